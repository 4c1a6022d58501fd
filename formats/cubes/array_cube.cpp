#include "formats/cubes/array_cube.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/arrays/stored_array.h"

namespace unscatter::formats {
namespace {

enum AxisRole : std::uint8_t { kFrameAxis, kLineAxis, kPixelAxis, kBandAxis };
constexpr std::array<std::string_view, 4> kAxisNames = {"frame", "line", "pixel", "band"};

/// In the order that its user knows.
Shape seen_shape(const StoredArray& array) {
  return array.is_reversed ? Shape(array.shape.rbegin(), array.shape.rend()) : array.shape;
}

std::string shape_text(const StoredArray& array) {
  return fmt::format("{}", fmt::join(seen_shape(array), " x "));
}

std::ptrdiff_t long_axes(const StoredArray& array) {
  return std::ranges::count_if(array.shape, [](std::int64_t length) { return length > 1; });
}

const StoredArray& choose_array(const std::vector<StoredArray>& arrays, std::string_view variable,
                                const CubeOptions& options) {
  std::vector<const StoredArray*> candidates;
  for (const std::ptrdiff_t least : {options.bands == 1 ? 2 : 3, 2, 0}) {
    for (const StoredArray& array : arrays) {
      if (variable.empty() ? long_axes(array) >= least
                           : array.name == variable || "/" + array.name == variable) {
        candidates.push_back(&array);
      }
    }
    if (!candidates.empty()) {
      break;
    }
  }
  if (candidates.size() == 1) {
    return *candidates[0];
  }
  std::string list;
  for (const StoredArray& array :
       std::span(arrays).first(std::min<std::size_t>(arrays.size(), 12))) {
    list +=
        fmt::format("{}{} ({})", list.empty() ? "" : ", ", quote(array.name), shape_text(array));
  }
  throw InvalidInput(
      arrays.empty() ? "it holds no array of numbers, outside any struct or cell"
                     : fmt::format("it holds {}; expected FILE:NAME to say which is meant", list));
}

bool lists_wavelengths(const StoredArray& list, const StoredArray& cube) {
  const std::string name = lower_case(Path(list.name).filename().string());
  const bool is_named = is_any_of(name, {"*wavelength", "*wavelengths", "wavelength*nm", "wave",
                                         "wl", "wls", "wvl", "lambda", "lambdas", "nm"});
  return is_named && long_axes(list) == 1 && std::ranges::count(list.shape, 0) == 0 &&
         std::ranges::max(list.shape) <= 100'000 &&
         std::ranges::count(cube.shape, std::ranges::max(list.shape)) > 0;
}

std::vector<double> in_nm(std::vector<double> wavelengths) {
  const double unit_nm = !wavelengths.empty() && std::ranges::max(wavelengths) < 20 ? 1000 : 1;
  for (double& each : wavelengths) {
    each = std::round(1000 * unit_nm * each) / 1000;
  }
  return wavelengths;
}

/// The cube's own, or those of a list in its group, or else of the file's lists if they agree.
std::vector<double> listed_wavelengths(const std::vector<StoredArray>& arrays,
                                       const StoredArray& cube) {
  std::map<bool, std::set<std::vector<double>>> by_nearness;
  for (const StoredArray& list : arrays) {
    if (cube.wavelengths_nm.empty() && lists_wavelengths(list, cube)) {
      std::vector<float> values(std::ranges::max(list.shape));
      list.reader()({.start = Shape(list.shape.size()), .count = list.shape}, values);
      by_nearness[Path(list.name).parent_path() == Path(cube.name).parent_path()].insert(
          in_nm({values.begin(), values.end()}));
    }
  }
  const bool is_clear = !by_nearness.empty() && by_nearness.rbegin()->second.size() == 1;
  return is_clear ? *by_nearness.rbegin()->second.begin() : in_nm(cube.wavelengths_nm);
}

/// A reference has the scan's axes, but may lack its frames, and then its lines.
std::vector<AxisRole> named_roles(std::string_view axes, const StoredArray& array) {
  std::vector<AxisRole> roles;
  for (const std::string_view word : split(axes, " ,")) {
    const auto role =
        static_cast<AxisRole>(std::ranges::find(kAxisNames, word) - kAxisNames.begin());
    if (role > kBandAxis || std::ranges::count(roles, role) > 0) {
      throw InvalidInput(fmt::format(
          "--axes has {}; expected each of frame, line, pixel and band at most once", quote(word)));
    }
    roles.push_back(role);
  }
  for (const AxisRole role : {kFrameAxis, kLineAxis}) {
    if (roles.size() > array.shape.size()) {
      std::erase(roles, role);
    }
  }
  if (roles.size() != array.shape.size() || std::ranges::count(roles, kPixelAxis) == 0) {
    throw InvalidInput(fmt::format(
        "it is {}, but --axes is {}; expected a name for each axis, and pixel among them",
        shape_text(array), quote(axes)));
  }
  return roles;
}

/// The bands' axis is known by its length, and the others keep their usual order.
std::vector<AxisRole> likely_roles(const StoredArray& array, std::int64_t bands) {
  const Shape shape = seen_shape(array);
  const bool has_bands = bands != 1 || (shape.size() > 2 && shape.back() == 1);
  const std::vector<std::vector<AxisRole>> orders = {
      {kPixelAxis},
      {kLineAxis, kPixelAxis},
      array.is_from_matlab ? std::vector{kLineAxis, kPixelAxis, kFrameAxis}
                           : std::vector{kFrameAxis, kLineAxis, kPixelAxis}};
  const std::ptrdiff_t others = std::ssize(shape) - (has_bands ? 1 : 0);
  if (others < 1 || others > 3) {
    throw InvalidInput(fmt::format("it is {}; expected lines, pixels and bands, and perhaps frames",
                                   shape_text(array)));
  }
  std::vector<AxisRole> roles = orders[others - 1];
  if (bands > 1 && std::ranges::count(shape, bands) != 1) {
    throw InvalidInput(fmt::format(
        "it is {}, and there are {} bands; expected {}", shape_text(array), bands,
        std::ranges::count(shape, bands) == 0
            ? "an axis of that length, or --mosaic for raw frames"
            : "--axes, such as \"line pixel band\", since more than one axis could hold them"));
  }
  if (has_bands) {
    roles.insert(
        bands > 1 ? roles.begin() + (std::ranges::find(shape, bands) - shape.begin()) : roles.end(),
        kBandAxis);
  }
  return roles;
}

/// Frames come first in most programs and last in MATLAB, but either may hold the other's arrays.
void check_frames_are_plain(const StoredArray& array, const std::vector<AxisRole>& roles) {
  if (std::ranges::count(roles, kFrameAxis) == 0) {
    return;
  }
  const Shape shape = seen_shape(array);
  const std::size_t far_end = array.is_from_matlab ? 0 : roles.size() - 1;
  const std::size_t next = array.is_from_matlab ? 1 : roles.size() - 2;
  const bool is_sliver =
      roles[far_end] != kBandAxis && roles[next] != kBandAxis && 3 * shape[far_end] < shape[next];
  if (is_sliver || (roles.size() == 4 && (roles[2] == kBandAxis) != array.is_from_matlab)) {
    throw InvalidInput(
        fmt::format("it is {}, whose frames could be at either end; expected --axes, with the "
                    "words frame, line, pixel and band",
                    shape_text(array)));
  }
}

/// No compression shrinks a camera's data by more than this.
void check_array_size(const StoredArray& array, const Path& path) {
  double bytes = array.type.bytes;
  for (const std::int64_t length : array.shape) {
    check_within("the length of an axis", static_cast<double>(length), {.low = 1, .high = 1e9});
    bytes *= static_cast<double>(length);
  }
  if (const auto present = static_cast<double>(file_size(path)); bytes > 1e7 + (1100 * present)) {
    throw InvalidInput(fmt::format("it claims {} of {}, but has only {:.0f} bytes",
                                   shape_text(array), array.type.name(), present));
  }
}

/// Reads lines in blocks, since one line may be spread over all of the file.
class ArrayLines {
 public:
  /// `roles` are in the stored order.
  ArrayLines(const StoredArray& array, std::vector<AxisRole> roles, const Cube& cube)
      : path_(cube.path),
        read_(array.reader()),
        roles_(std::move(roles)),
        format_(cube.format),
        frame_lines_(cube.frame_lines()),
        frames_(cube.frames),
        line_(format_.samples()) {}

  LineView read(int line) {
    if (line < first_ || line >= end_) {
      in_context(path_.string(), [&] { fetch(line); });
    }
    const std::div_t place = std::div(line - first_, frame_lines_);
    const float* const start =
        &block_[(place.quot * strides_[kFrameAxis]) + (place.rem * strides_[kLineAxis])];
    const auto gather = [&](auto* samples) {
      for (int pixel = 0; pixel < format_.pixels; ++pixel) {
        for (int band = 0; band < format_.bands; ++band) {
          *samples++ = static_cast<std::remove_pointer_t<decltype(samples)>>(
              start[(pixel * strides_[kPixelAxis]) + (band * strides_[kBandAxis])]);
        }
      }
    };
    format_.type == SampleType::kUint16 ? gather(reinterpret_cast<std::uint16_t*>(line_.data()))
                                        : gather(line_.data());
    return {.format = format_, .data = line_.data()};
  }

 private:
  void fetch(int line) {
    constexpr std::size_t kBlockSamples = 1 << 23;
    const int in_frame = line % frame_lines_;
    const auto lines = static_cast<int>(
        std::clamp<std::size_t>(kBlockSamples / format_.samples(), 1, frame_lines_ - in_frame));
    const int frames = lines < frame_lines_
                           ? 1
                           : std::clamp(static_cast<int>(kBlockSamples / format_.samples() / lines),
                                        1, frames_ - (line / frame_lines_));
    const Shape starts = {line / frame_lines_, in_frame, 0, 0};
    const Shape counts = {frames, lines, format_.pixels, format_.bands};
    Box box;
    for (const AxisRole role : roles_) {
      box.start.push_back(starts[role]);
      box.count.push_back(counts[role]);
    }
    for (std::size_t axis = 0; const std::int64_t stride : strides_of(box.count)) {
      strides_[roles_[axis++]] = stride;
    }
    block_.resize(format_.samples() * lines * frames);
    end_ = 0;
    read_(box, block_);
    first_ = line;
    end_ = line + (lines * frames);
  }

  Path path_;
  StoredArray::Reader read_;
  std::vector<AxisRole> roles_;
  LineFormat format_;
  int frame_lines_;
  int frames_;
  std::vector<float> line_;
  std::vector<float> block_;
  std::array<std::int64_t, kAxisNames.size()> strides_{};
  int first_ = 0;
  int end_ = 0;
};

}  // namespace

Cube open_array_cube(const Path& path, const std::string& variable, const CubeOptions& options) {
  const std::vector<StoredArray> arrays = arrays_in(path);
  const StoredArray& array = choose_array(arrays, variable, options);
  check_array_size(array, path);
  std::vector<double> wavelengths = listed_wavelengths(arrays, array);
  const std::string& axes = array.axes.empty() ? options.axes : array.axes;
  std::vector<AxisRole> roles =
      axes.empty()
          ? likely_roles(array, options.bands > 0 ? options.bands : std::ssize(wavelengths))
          : named_roles(axes, array);
  if (axes.empty()) {
    check_frames_are_plain(array, roles);
  }
  if (array.is_reversed) {
    std::ranges::reverse(roles);
  }
  std::array<double, kAxisNames.size()> lengths = {1, 1, 1, 1};
  for (std::size_t axis = 0; axis < roles.size(); ++axis) {
    lengths[roles[axis]] = static_cast<double>(array.shape[axis]);
  }
  check_within("the number of samples in a line", lengths[kPixelAxis] * lengths[kBandAxis],
               {.low = 1, .high = 1 << 27});
  check_within("the number of lines", lengths[kFrameAxis] * lengths[kLineAxis],
               {.low = 1, .high = 1e9});
  const auto length = [&](AxisRole role) { return static_cast<int>(lengths[role]); };
  const bool is_narrow = array.type.kind == 'u' && array.type.bytes <= 2;

  Cube cube{.path = variable.empty() ? path : Path(path.string() + ":" + variable),
            .files = {path},
            .format = {.pixels = length(kPixelAxis),
                       .bands = length(kBandAxis),
                       .type = is_narrow ? SampleType::kUint16 : SampleType::kFloat32,
                       .layout = Layout::kBip},
            .lines = length(kFrameAxis) * length(kLineAxis),
            .frames = length(kFrameAxis),
            .saturation_level = static_cast<float>(
                options.saturation_level.value_or(array.type.largest().value_or(HUGE_VAL))),
            .wavelengths_nm = std::ssize(wavelengths) == length(kBandAxis) ? std::move(wavelengths)
                                                                           : std::vector<double>(),
            .stored_type = array.type.name(),
            .stores_integers = array.type.kind != 'f'};
  cube.lines_present = [lines = cube.lines] { return lines; };
  cube.reader = [array, roles, cube]() -> Cube::Reader {
    return std::bind_front(&ArrayLines::read, std::make_shared<ArrayLines>(array, roles, cube));
  };
  return cube;
}

}  // namespace unscatter::formats
