#include <fmt/format.h>

#include "cli/superres/frame_files.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "formats/cubes/envi_reader.h"
#include "formats/cubes/envi_writer.h"
#include "unscatter/v1/skin.pb.h"

namespace unscatter::cli {
namespace {

/// Bands of our maps that describe one frame's fit, and are no image of the scene.
bool describes_the_fit(const std::string& name) {
  return name == "flags" || name == "residual_rms" || name.ends_with("_sd");
}

std::string size_text(const formats::EnviHeader& header) {
  return fmt::format("{} samples x {} lines x {} bands", header.samples, header.lines,
                     header.bands);
}

/// The same place on the ground, for pixels that are split `scale` times each way.
std::map<std::string, std::string> split_provenance(std::map<std::string, std::string> provenance,
                                                    int scale) {
  // Places in pixels count from 1 at the corner.
  const auto change = [&](const std::string& key, const std::vector<std::size_t>& places,
                          const std::vector<std::size_t>& sizes) {
    const auto node = provenance.extract(key);
    std::vector<std::string> items;
    for (const std::string_view item :
         node ? split(node.mapped(), ",") : std::vector<std::string_view>()) {
      const bool is_place = std::ranges::count(places, items.size()) > 0;
      const std::optional<double> value = parse_number(trim(item));
      if (!is_place && std::ranges::count(sizes, items.size()) == 0) {
        items.emplace_back(trim(item));
      } else if (value) {
        items.push_back(fmt::format("{}", is_place ? 1 + (*value - 1) * scale : *value / scale));
      } else {
        return;
      }
    }
    if (node) {
      provenance[key] = fmt::format("{}", fmt::join(items, ", "));
    }
  };
  change("map info", {1, 2}, {5, 6});
  change("pixel size", {}, {0, 1});
  for (const char* in_old_pixels :
       {"geo points", "pixelsize x", "pixelsize y", "x start", "y start"}) {
    provenance.erase(in_old_pixels);
  }
  return provenance;
}

class EnviFrames final : public FrameFiles {
 public:
  explicit EnviFrames(const std::vector<formats::Path>& paths) {
    for (const formats::Path& path : paths) {
      const formats::EnviFile& file = files_.emplace_back(
          formats::EnviFile::open(std::filesystem::is_directory(path) ? path / "maps.hdr" : path));
      file.check_data();
      if (size_text(file.header) != size_text(first())) {
        throw InvalidInput(fmt::format("the frames have different shapes: {} has {}, and {} has {}",
                                       paths[0].string(), size_text(first()), path.string(),
                                       size_text(file.header)));
      }
      if (file.header.band_names != first().band_names ||
          file.header.wavelengths_nm != first().wavelengths_nm) {
        throw InvalidInput(fmt::format(
            "the bands of {} are not those of {}; expected the same names and wavelengths",
            path.string(), paths[0].string()));
      }
    }
    description_ = {.files = std::ssize(paths), .notes = first().notes};
    for (const formats::EnviFile& file : files_) {
      description_.inputs.insert(description_.inputs.end(),
                                 {file.header_path, file.data_path.value_or("")});
    }
    for (int band = 0; band < first().bands; ++band) {
      const std::string name =
          first().band_names.empty() ? fmt::format("band {}", band + 1) : first().band_names[band];
      flags_band_ = name == "flags" ? band : flags_band_;
      if (!describes_the_fit(name)) {
        resolved_bands_.push_back(band);
        description_.channel_names.push_back(name);
      }
    }
    description_.shape = {.frames = std::ssize(paths),
                          .channels = std::ssize(resolved_bands_),
                          .voxels = {first().samples, first().lines, 1}};
  }

  [[nodiscard]] const Description& description() const override { return description_; }

  std::span<const float> read() override {
    if (frames_read_ == files_.size()) {
      return {};
    }
    const formats::EnviFile& file = files_[frames_read_++];
    values_ = planes_of(file, resolved_bands_);
    if (flags_band_) {
      keep_only_skin(planes_of(file, {*flags_band_}));
    }
    return values_;
  }

  [[nodiscard]] Output output_at(const formats::Path& output) const override {
    const std::string ending = lower_case(output.extension().string());
    const formats::Path path = ending == ".hdr" || ending == ".img"
                                   ? output
                                   : folder_or_refusal(output, ".hdr") / "resolved.hdr";
    Output result{.folder = path.parent_path()};
    formats::add_envi_files(result.files, path.stem().string(), " frames by unscatter ");
    return result;
  }

  void create(formats::ResultFolder& folder, const std::string& name,
              const superres::Settings& settings) override {
    if (settings.resolved(description_.shape).frames > 1) {
      throw InvalidInput(
          "--window is less than the frames; an ENVI file holds one result, so expected all of "
          "them");
    }
    scale_ = settings.scale;
    header_ = &folder.open(name);
    data_ = &folder.open(formats::Path(name).replace_extension(".img").string());
  }

  void write(std::span<const float> values) override {
    const std::size_t each = description_.shape.channel_values() * scale_ * scale_;
    while (!values.empty()) {
      enlarge_until(resolved_bands_.at(written_ / each));
      const std::span<const float> some =
          values.first(std::min(values.size(), each - written_ % each));
      data_->append(std::as_bytes(within_range(some, written_ / each)));
      written_ += some.size();
      next_band_ += written_ % each == 0 ? 1 : 0;
      values = values.subspan(some.size());
    }
  }

  void finish() override {
    enlarge_until(first().bands);
    const bool has_others = std::ssize(resolved_bands_) < first().bands;
    const formats::EnviHeader header{
        .samples = first().samples * scale_,
        .lines = first().lines * scale_,
        .bands = first().bands,
        .interleave = formats::Interleave::kBsq,
        .wavelengths_nm = first().wavelengths_nm,
        .fwhm_nm = first().fwhm_nm,
        .band_names = first().band_names,
        .bad_bands = first().bad_bands,
        .provenance = split_provenance(first().provenance, scale_),
        .description = fmt::format(
            "Resolved {} times from {} frames by unscatter {}.{}", scale_, files_.size(), version(),
            has_others ? " Flags, residuals and standard deviations are the first frame's." : "")};
    header_->append(formats::format_envi_header(header));
  }

 private:
  [[nodiscard]] const formats::EnviHeader& first() const { return files_.front().header; }

  static std::vector<float> planes_of(const formats::EnviFile& file,
                                      const std::vector<int>& bands) {
    formats::EnviReader reader(file, {.saturation_level = kInfinity});
    const std::size_t samples = file.header.samples;
    const std::size_t lines = file.header.lines;
    std::vector<float> values(bands.size() * lines * samples);
    for (std::size_t line = 0; line < lines; ++line) {
      const LineView view = reader.read(static_cast<int>(line));
      for (std::size_t plane = 0; plane < bands.size(); ++plane) {
        for (int sample = 0; sample < file.header.samples; ++sample) {
          values[(plane * lines + line) * samples + sample] = view(sample, bands[plane]);
        }
      }
    }
    return values;
  }

  /// What is not skin lies at the fit's bounds, and its steps would ring far into the skin. So
  /// would its neighbours, which are partly skin.
  void keep_only_skin(const std::vector<float>& flags) {
    const int samples = first().samples;
    std::vector<bool> is_near_other(flags.size());
    for (int pixel = 0; pixel < std::ssize(flags); ++pixel) {
      const float bits = flags[pixel];
      const bool is_skin = bits >= 0 && bits < 0x1p24F &&
                           (static_cast<std::uint32_t>(bits) & v1::PIXEL_FLAG_NOT_SKIN) == 0;
      for (int i = 0; i < 9 && !is_skin; ++i) {
        is_near_other[std::clamp(pixel / samples + i / 3 - 1, 0, first().lines - 1) * samples +
                      std::clamp(pixel % samples + i % 3 - 1, 0, samples - 1)] = true;
      }
    }
    ranges_.resize(resolved_bands_.size(), {kInfinity, -kInfinity});
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] = is_near_other[i % flags.size()] ? kNaN : values_[i];
      auto& [least, most] = ranges_[i / flags.size()];
      least = std::fmin(least, values_[i]);
      most = std::fmax(most, values_[i]);
    }
  }

  /// Sharpening overshoots, and a saturation above 1 is no result.
  std::span<const float> within_range(std::span<const float> values, std::size_t channel) {
    if (!flags_band_) {
      return values;
    }
    const std::pair range = ranges_[channel];
    clamped_.resize(values.size());
    std::ranges::transform(values, clamped_.begin(), [&](float value) {
      return std::min(std::max(value, range.first), range.second);
    });
    return clamped_;
  }

  /// Writes the first frame's own bands up to this one, each pixel repeated.
  void enlarge_until(int band) {
    for (; next_band_ < band; ++next_band_) {
      const std::vector<float> plane = planes_of(files_.front(), {next_band_});
      std::vector<float> row(first().samples * scale_);
      for (std::size_t line = 0; line < static_cast<std::size_t>(first().lines) * scale_; ++line) {
        for (std::size_t sample = 0; sample < row.size(); ++sample) {
          row[sample] = plane[line / scale_ * first().samples + sample / scale_];
        }
        data_->append(std::as_bytes(std::span(row)));
      }
    }
  }

  std::vector<formats::EnviFile> files_;
  std::vector<int> resolved_bands_;
  std::optional<int> flags_band_;  ///< Only our own maps have one.
  Description description_;
  /// Of each resolved band of our maps, over all frames. It is whole before any result comes.
  std::vector<std::pair<float, float>> ranges_;

  std::size_t frames_read_ = 0;
  std::vector<float> values_;

  std::vector<float> clamped_;
  formats::OutputFile* header_ = nullptr;
  formats::OutputFile* data_ = nullptr;
  int scale_ = 1;
  std::size_t written_ = 0;  ///< Of the resolved values.
  int next_band_ = 0;        ///< The first that is not whole in the file.
};

}  // namespace

std::unique_ptr<FrameFiles> open_envi_frames(const std::vector<formats::Path>& paths) {
  return std::make_unique<EnviFrames>(paths);
}

}  // namespace unscatter::cli
