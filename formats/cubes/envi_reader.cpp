#include "formats/cubes/envi_reader.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/kinds/file_kind.h"

namespace unscatter::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxHeaderBytes = 8 << 20;

bool is_header(const Path& path) {
  return lower_case(path.extension().string()) == ".hdr";
}

bool is_file(const Path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// The file that has the header's name, with any extension or none. Those of the right size come
/// first, then those with an extension that is usual for ENVI data, then any but known sidecars.
std::optional<Path> data_beside(const Path& header_path, const EnviHeader& header) {
  constexpr std::array<std::string_view, 10> kUsual = {"",     ".sli", ".img", ".raw", ".dat",
                                                       ".bin", ".bil", ".bip", ".bsq", ".hyspex"};
  constexpr std::array<std::string_view, 16> kSidecars = {
      ".png", ".jpg",  ".jpeg", ".bmp", ".tif", ".tiff", ".txt", ".log",
      ".xml", ".json", ".csv",  ".sta", ".enp", ".nav",  ".bak", ".part"};
  const std::string stem = lower_case(header_path.stem().string());
  std::array<std::vector<Path>, 3> ranked;
  for (const Path& path : files_in(header_path.parent_path())) {
    const bool bare = lower_case(path.filename().string()) == stem;
    if ((!bare && lower_case(path.stem().string()) != stem) || is_header(path)) {
      continue;
    }
    const std::string extension = bare ? "" : lower_case(path.extension().string());
    std::error_code ignored;
    if (header.lines > 0 &&
        std::cmp_equal(fs::file_size(path, ignored), header.header_offset + header.data_bytes())) {
      ranked[0].push_back(path);
    } else if (std::ranges::count(kSidecars, extension) == 0) {
      ranked[std::ranges::count(kUsual, extension) > 0 ? 1 : 2].push_back(path);
    }
  }
  for (const std::vector<Path>& found : ranked) {
    if (found.size() > 1) {
      throw InvalidInput(fmt::format("both {} and {} could be its data; name the one to read",
                                     found[0].string(), found[1].string()));
    }
    if (!found.empty()) {
      return found[0];
    }
  }
  return std::nullopt;
}

std::int64_t stored_bytes(const EnviFile& file) {
  const bool present = file.data_path && is_file(*file.data_path);
  return present
             ? static_cast<std::int64_t>(fs::file_size(*file.data_path)) - file.header.header_offset
             : 0;
}

void settle_lines(EnviFile& file) {
  EnviHeader& header = file.header;
  if (header.lines == 0) {
    header.lines = file.lines_present();
    if (header.lines == 0 || header.data_bytes() != stored_bytes(file)) {
      throw InvalidInput(
          "\"lines\" is missing or 0, and the data file does not hold a whole number of them; "
          "expected a line \"lines = N\", or --follow if a camera is still writing");
    }
    header.notes.push_back(
        fmt::format("\"lines\" is missing or 0; the data file holds {}", header.lines));
  } else if (const std::int64_t spare = stored_bytes(file) - header.data_bytes(); spare > 0) {
    header.notes.push_back(
        fmt::format("the data file has {} bytes more than the header describes", spare));
  }
}

/// True if a line holds the values as they are stored.
bool is_plain(const EnviHeader& header) {
  return header.reflectance_scale.value_or(1) == 1 && !header.ignore_value && header.gains.empty();
}

LineFormat line_format(const EnviHeader& header) {
  SampleType type = SampleType::kFloat32;
  if (is_plain(header) && header.type.code == kEnviUint8) {
    type = SampleType::kUint8;
  } else if (is_plain(header) && header.type.code == kEnviUint16) {
    type = SampleType::kUint16;
  }
  return {.pixels = header.samples,
          .bands = header.bands,
          .type = type,
          .layout = header.interleave == Interleave::kBip ? Layout::kBip : Layout::kBil};
}

bool is_converted(const EnviHeader& header) {
  const bool as_stored = header.type.code == kEnviFloat32 && is_plain(header);
  return line_format(header).type == SampleType::kFloat32 && !as_stored;
}

double stored_saturation(const EnviHeader& header, const CubeOptions& options) {
  return options.saturation_level.value_or(header.type.largest.value_or(kInfinity));
}

/// Calls `use` with a zero of the C++ type that an ENVI type code stands for.
template <class Use>
void with_type(int code, Use use) {
  switch (code) {
    case kEnviUint8:
      return use(std::uint8_t{});
    case 2:
      return use(std::int16_t{});
    case 3:
      return use(std::int32_t{});
    case kEnviFloat32:
      return use(float{});
    case 5:
      return use(double{});
    case kEnviUint16:
      return use(std::uint16_t{});
    case 13:
      return use(std::uint32_t{});
    case 14:
      return use(std::int64_t{});
    default:
      return use(std::uint64_t{});
  }
}

}  // namespace

EnviFile EnviFile::open(const Path& path, bool growing) {
  const std::optional<Path> header = header_for(path);
  if (!header) {
    open_input(path);  // A file that is not there gets the plainer message.
    throw InvalidInput(fmt::format("{} has no ENVI header; expected {} beside it", path.string(),
                                   Path(path).replace_extension(".hdr").filename().string()));
  }
  EnviFile file{.header_path = *header};
  const std::string text = read_text(file.header_path, kMaxHeaderBytes);
  in_context(file.header_path.string(), [&] {
    file.header = parse_envi_header(text);
    file.data_path = is_header(path) ? data_beside(path, file.header) : path;
    if (!growing) {
      settle_lines(file);
    }
  });
  return file;
}

int EnviFile::lines_present() const {
  return static_cast<int>(
      std::clamp<std::int64_t>(stored_bytes(*this) / header.line_bytes(), 0, kEnviMaxLines));
}

void EnviFile::check_data() const {
  if (!data_path) {
    throw InvalidInput(
        fmt::format("{} has no data file; expected {}.img, .raw or the like beside it",
                    header_path.string(), header_path.stem().string()));
  }
  open_input(*data_path);
  const std::uintmax_t size = fs::file_size(*data_path);
  const std::int64_t expected = header.header_offset + header.data_bytes();
  if (std::cmp_less(size, expected)) {
    throw InvalidInput(fmt::format(
        "{} is truncated: it has {} bytes; expected {}, for {} samples x {} lines x {} bands of {} "
        "after an offset of {}",
        data_path->string(), size, expected, header.samples, header.lines, header.bands,
        header.type.name, header.header_offset));
  }
}

EnviReader::EnviReader(EnviFile file, const CubeOptions& options)
    : file_(std::move(file)),
      format_(line_format(file_.header)),
      stored_saturation_(stored_saturation(file_.header, options)) {
  if (!options.growing || !file_.data_path) {
    file_.check_data();
  }
  if (options.growing && header().interleave == Interleave::kBsq && header().bands > 1) {
    throw InvalidInput(fmt::format(
        "{} is BSQ, in which no line is whole before the last band; expected BIL or BIP to follow",
        file_.header_path.string()));
  }
  stream_ = open_input(file_.data_path.value_or(file_.header_path));
  stored_.resize(header().line_bytes());
  if (is_converted(header())) {
    converted_.resize(format_.samples());
  }
}

LineView EnviReader::read(int line) {
  const std::span<std::byte> bytes = stored_;
  if (header().interleave == Interleave::kBsq) {
    const std::int64_t row = std::ssize(bytes) / header().bands;
    for (std::int64_t band = 0; band < header().bands; ++band) {
      read_at((band * header().lines + line) * row, bytes.subspan(band * row, row));
    }
  } else {
    read_at(line * std::ssize(bytes), bytes);
  }
  if (header().big_endian) {
    const int size = header().type.bytes;
    for (auto sample = bytes.begin(); sample != bytes.end(); sample += size) {
      std::reverse(sample, sample + size);
    }
  }
  if (converted_.empty()) {
    return {.format = format_, .data = stored_.data()};
  }
  convert();
  return {.format = format_, .data = converted_.data()};
}

void EnviReader::read_at(std::int64_t offset, std::span<std::byte> bytes) {
  stream_.seekg(header().header_offset + offset);
  if (!stream_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    file_.check_data();  // It may have been cut short since it was opened.
    throw std::runtime_error(fmt::format("cannot read the data of {}", file_.header_path.string()));
  }
}

void EnviReader::convert() {
  with_type(header().type.code, [&]<class Stored>(Stored stored) {
    // A float32 file holds its ignore value only as well as a float can.
    double ignored = header().ignore_value.value_or(kNaN);
    if (std::is_same_v<Stored, float>) {
      ignored = static_cast<float>(ignored);
    }
    const double scale = header().reflectance_scale.value_or(1);
    for (std::size_t i = 0; i < converted_.size(); ++i) {
      std::memcpy(&stored, &stored_[i * sizeof stored], sizeof stored);
      const auto raw = static_cast<double>(stored);
      double value = raw;
      if (!header().gains.empty()) {
        const std::size_t band =
            format_.layout == Layout::kBil ? i / format_.pixels : i % format_.bands;
        value = (header().gains[band] * raw) + header().offsets[band];
      }
      value = raw >= stored_saturation_ ? kInfinity : value / scale;
      converted_[i] = raw == ignored ? kNaN : static_cast<float>(value);
    }
  });
}

Cube open_envi(EnviFile file, const CubeOptions& options) {
  EnviHeader& header = file.header;
  const int frame_lines =
      header.lines_per_frame > 0 ? header.lines_per_frame : std::max(header.lines, 1);
  if (header.lines % frame_lines != 0) {
    throw InvalidInput(fmt::format("{} has {} lines; expected a multiple of its {} lines per frame",
                                   file.header_path.string(), header.lines, frame_lines));
  }
  if (options.as_counts || options.as_stored) {
    header.reflectance_scale.reset();
    if (std::exchange(header.gains_give_reflectance, false) || options.as_stored) {
      header.gains.clear();
    } else if (!header.unused_gains.empty()) {
      header.gains = header.unused_gains;
      header.offsets = header.unused_offsets;
    }
  }
  return {
      .path = file.header_path,
      .files = {file.header_path, file.data_path.value_or(file.header_path)},
      .format = line_format(header),
      .lines = header.lines,
      .frames = std::max(header.lines / frame_lines, 1),
      .saturation_level =
          is_converted(header) ? kInfinity : static_cast<float>(stored_saturation(header, options)),
      .wavelengths_nm = header.wavelengths_nm,
      .fwhm_nm = header.fwhm_nm,
      .band_names = header.band_names,
      .bad_bands = header.bad_bands,
      .exposure = header.exposure,
      .provenance = header.provenance,
      .stored_type = std::string(header.type.name),
      .stores_integers = header.type.largest.has_value(),
      .gains = header.gains,
      .is_reflectance = header.gains_give_reflectance || header.reflectance_scale.value_or(1) != 1,
      .notes = header.notes,
      .lines_present = [file] { return file.lines_present(); },
      .reader = [file, options]() -> Cube::Reader {
        return std::bind_front(&EnviReader::read, std::make_shared<EnviReader>(file, options));
      }};
}

}  // namespace unscatter::formats
