#include "wire/superres.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/common/console.h"
#include "cli/superres/frame_files.h"
#include "core/base/check.h"
#include "core/base/text.h"
#include "figures/superres.h"
#include "formats/kinds/file_kind.h"
#include "formats/nifti/nifti.h"

namespace unscatter::cli {
namespace {

/// Keeps the middle slice of the first channel as a series' values go by.
class MiddleSlice {
 public:
  MiddleSlice(const superres::Shape& shape, std::int64_t slice)
      : image_{.width = static_cast<int>(shape.voxels[0]),
               .height = static_cast<int>(shape.voxels[1])},
        to_skip_(slice * image_.width * image_.height) {}

  void see(std::span<const float> values) {
    const std::size_t skipped = std::min(to_skip_, values.size());
    to_skip_ -= skipped;
    values = values.subspan(skipped);
    values = values.first(
        std::min(values.size(),
                 static_cast<std::size_t>(image_.width) * image_.height - image_.pixels.size()));
    image_.pixels.insert(image_.pixels.end(), values.begin(), values.end());
  }

  [[nodiscard]] figures::Image<float> image(bool y_rises) const {
    figures::Image<float> image = image_;
    for (int row = 0; y_rises && row < image.height; ++row) {
      std::copy_n(&image_.pixels[row * image.width], image.width,
                  &image.pixels[(image.height - 1 - row) * image.width]);
    }
    return image;
  }

 private:
  figures::Image<float> image_;
  std::size_t to_skip_;
};

Json resolve_summary(const v1::ResolveReport& report, const FrameFiles::Description& frames,
                     const superres::Settings& settings) {
  const superres::Shape resolved = settings.resolved(frames.shape);
  Json shifts = Json::array();
  for (const v1::Shift& shift : report.shifts()) {
    shifts.push_back({shift.x_voxels(), shift.y_voxels(), shift.z_voxels()});
  }
  std::vector<std::string> notes = frames.notes;
  notes.insert(notes.end(), report.notes().begin(), report.notes().end());
  Json channels = Json::array();
  for (const v1::ChannelWeights& channel : report.channels()) {
    channels.push_back(
        {{"name",
          frames.channel_names.empty() ? Json() : Json(frames.channel_names[channels.size()])},
         {"noise_sd", channel.noise_sd()},
         {"prior_weight", channel.prior_weight()},
         {"edge_slope", channel.has_edge_slope() ? channel.edge_slope() : NAN}});
  }
  return {
      {"frames", frames.shape.frames},
      {"window", settings.window},
      {"results", resolved.frames},
      {"voxels", resolved.voxels},
      {"scale", settings.scale},
      {"prior", settings.prior == superres::Prior::kQuadratic ? "quadratic" : "edge-preserving"},
      {"blur", settings.blur == superres::Blur::kBox ? "box" : "gaussian"},
      {"shifts_voxels", shifts},
      {"redundant_frames",
       std::vector(report.redundant_frames().begin(), report.redundant_frames().end())},
      {"channels", channels},
      {"objective", std::vector(report.objective().begin(), report.objective().end())},
      {"notes", notes},
      {"kernel_seconds", report.timing().kernel_seconds()},
      {"seconds", report.timing().server_seconds()},
      {"device", report.device().name()},
      {"version", report.version()}};
}

void print_resolved(const v1::ResolveReport& report, const FrameFiles::Description& frames) {
  constexpr int kMostRows = 16;
  fmt::print("frame   shift in voxels: x, y, z\n");
  for (int frame = 0; frame < std::min(report.shifts_size(), kMostRows); ++frame) {
    const v1::Shift& shift = report.shifts(frame);
    fmt::print("{:>5}{:>10.3f}{:>10.3f}{:>10.3f}\n", frame, shift.x_voxels(), shift.y_voxels(),
               shift.z_voxels());
  }
  for (int i = 0; i < std::min(report.channels_size(), kMostRows); ++i) {
    fmt::print("{}noise {:.3g}, prior weight {:.3g}\n",
               frames.channel_names.empty() ? "" : quote(frames.channel_names[i]) + ": ",
               report.channels(i).noise_sd(), report.channels(i).prior_weight());
  }
  if (std::max(report.shifts_size(), report.channels_size()) > kMostRows) {
    fmt::print("The report has the rest.\n");
  }
}

/// With another ending in place of .nii, .nii.gz or .hdr.
std::string beside(formats::Path path, const char* ending) {
  if (lower_case(path.extension().string()) == ".gz") {
    path.replace_extension();
  }
  return path.replace_extension(ending).string();
}

class Superres final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "FRAME",
         .target = &paths_,
         .help = "NIfTI or ENVI files of one scene, shifted against each other, or one 4-D series",
         .required = true},
        {.names = "-o,--output",
         .target = &output_,
         .help = "A .nii, .nii.gz or .hdr, of the frames' kind, or a folder",
         .placeholder = "OUT",
         .required = true},
        {.names = "--scale", .target = &scale_, .help = "2, 3 or 4", .placeholder = "N"},
        {.names = "--3d", .target = &three_dimensions_, .help = "Resolve across the slices too"},
        {.names = "--prior",
         .target = &prior_,
         .help = "What is expected of the image",
         .choices = {"edge-preserving", "quadratic"}},
        {.names = "--blur",
         .target = &blur_,
         .help = "What a frame's voxel sees",
         .choices = {"box", "gaussian"}},
        {.names = "--fwhm",
         .target = &fwhm_voxels_,
         .help = "The Gaussian's, in the frames' voxels; 1 unless given",
         .placeholder = "W"},
        {.names = "--window",
         .target = &window_,
         .help = "The frames in each result; 4 of one series, or else one from each file",
         .placeholder = "N"},
        {.names = "--no-slide",
         .target = &no_slide_,
         .help = "Let a series' windows follow one another; without --window, all its frames make "
                 "one result"},
        {.names = "--shift",
         .target = &shifts_,
         .help = "In the frames' voxels, once for each frame or for each of a window's; estimated "
                 "unless given",
         .placeholder = "X,Y[,Z]"},
        {.names = "--noise-sd",
         .target = &noise_sd_,
         .help = "Estimated unless given",
         .placeholder = "SD"},
        {.names = "--prior-weight",
         .target = &prior_weight_,
         .help = "From the noise unless given",
         .placeholder = "W"},
        {.names = "--iterations",
         .target = &iterations_,
         .help = "Of conjugate gradients",
         .placeholder = "N"},
        {.names = "--plot", .target = &plot_, .help = "Draw before and after, beside the output"},
        json_flag(json_)};
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    const std::unique_ptr<FrameFiles> files = open_files();
    const FrameFiles::Description& frames = files->description();
    say_notes(frames.notes);
    v1::SeriesSetup setup;
    *setup.mutable_shape() = wire::to_wire(frames.shape);
    *setup.mutable_settings() = settings_for(frames);
    const superres::Settings settings =
        wire::settings_from(*setup.mutable_settings(), frames.shape);
    FrameFiles::Output output = files->output_at(output_);
    const std::string name = output.files.front().name;
    // NAME.json would be taken for the image's BIDS sidecar.
    const std::string report_name = beside(name, ".report.json");
    const std::string plot_name = beside(name, ".png");
    output.files.insert(output.files.end(),
                        {formats::text_file(report_name, "\"shifts_voxels\":"),
                         formats::picture_file(plot_name, "super-resolution").only_if(plot_)});
    formats::ResultFolder folder(output.folder, output.files, frames.inputs);
    files->create(folder, name, settings);
    const formats::Path path = folder / name;

    const std::int64_t slice = frames.shape.voxels[2] / 2;
    MiddleSlice before(frames.shape, slice);
    MiddleSlice after(settings.resolved(frames.shape),
                      three_dimensions_ ? slice * scale_ + scale_ / 2 : slice);
    const Connection connection = connect(connection_);
    catch_interrupts();
    const v1::ResolveReport report = connection.client.resolve_series(
        setup,
        [&] {
          const std::span<const float> values = interrupted() ? throw Cancelled() : files->read();
          before.see(values);
          return values;
        },
        [&](std::span<const float> values) {
          files->write(values);
          after.see(values);
        },
        with_progress_bar("iterations"));
    files->finish();
    say_notes(report.notes());

    Json summary = resolve_summary(report, frames, settings);
    summary["output"] = path.string();
    if (plot_) {
      const std::string what = frames.channel_names.empty() ? fmt::format("slice {}", slice)
                                                            : frames.channel_names.front();
      folder.write(
          plot_name,
          figures::resolved_png(
              path.filename().string(),
              fmt::format("{}, from {} frames, with the {} prior", what, settings.window, prior_),
              before.image(frames.y_rises), after.image(frames.y_rises), frames.aspect));
      summary["plot"] = (folder / plot_name).string();
    }
    folder.write(report_name, to_text(summary) + "\n");
    commit(folder);
    if (json_) {
      print_json(summary);
    } else {
      print_resolved(report, frames);
      fmt::print("It took {:.3g} s on {}. The result is {}, and the report {}\n",
                 report.timing().server_seconds(), report.device().name(), path.string(),
                 (folder / report_name).string());
    }
  }

 private:
  [[nodiscard]] std::unique_ptr<FrameFiles> open_files() const {
    constexpr std::size_t kMostFiles = 512;
    if (paths_.size() > kMostFiles) {
      throw InvalidInput(fmt::format("there are {} files; expected at most {}, or one 4-D series",
                                     paths_.size(), kMostFiles));
    }
    const std::vector<formats::Path> paths(paths_.begin(), paths_.end());
    const auto is_nifti = [](const formats::Path& path) {
      using enum formats::FileKind;
      const formats::FileKind kind = formats::expect_kind(path, {kCube, kNifti, kNiftiPair});
      return kind != kCube;
    };
    const auto nifti = std::ranges::count_if(paths, is_nifti);
    if (nifti > 0 && nifti < std::ssize(paths)) {
      throw InvalidInput(fmt::format(
          "{} is not a .nii or .nii.gz, as other frames are; expected all NIfTI, or all ENVI",
          quote(std::ranges::find_if_not(paths, is_nifti)->string())));
    }
    return nifti > 0 ? open_nifti_frames(paths) : open_envi_frames(paths);
  }

  [[nodiscard]] v1::ResolveSettings settings_for(const FrameFiles::Description& frames) const {
    constexpr Interval kWindows{.low = 2, .high = 64};
    v1::ResolveSettings settings;
    settings.set_scale(whole_number("--scale", scale_, {.low = 2, .high = 4}));
    settings.set_three_dimensions(three_dimensions_);
    settings.set_prior(prior_ == "quadratic" ? v1::PRIOR_QUADRATIC : v1::PRIOR_EDGE_PRESERVING);
    settings.set_blur(blur_ == "box" ? v1::BLUR_BOX : v1::BLUR_GAUSSIAN);
    settings.set_iterations(whole_number("--iterations", iterations_, {.low = 1, .high = 1000}));
    if (fwhm_voxels_) {
      if (blur_ == "box") {
        throw InvalidInput("--fwhm is given, and the blur is a box; expected --blur gaussian");
      }
      settings.set_fwhm_voxels(*fwhm_voxels_);
    }
    if (noise_sd_) {
      settings.set_noise_sd(*noise_sd_);
    }
    if (prior_weight_) {
      settings.set_prior_weight(*prior_weight_);
    }

    // Files are the shifted frames, unless there is only one or a window is to slide over them.
    const bool is_one_series = frames.files == 1 || window_;
    if (window_ && frames.files > 1 && frames.shape.frames > frames.files) {
      throw InvalidInput(
          "--window is given with several series, whose windows are a moment of each; expected one "
          "series");
    }
    settings.set_slides(is_one_series && !no_slide_);
    if (window_ || !is_one_series) {
      settings.set_window(
          whole_number(window_ ? "--window" : "the number of files, without --window,",
                       window_.value_or(frames.files), kWindows));
    }
    v1::ResolveSettings filled = settings;
    add_shifts(wire::settings_from(filled, frames.shape).window, frames.shape.frames, settings);
    return settings;
  }

  void add_shifts(std::int64_t window, std::int64_t frames, v1::ResolveSettings& settings) const {
    if (!shifts_.empty() && std::ssize(shifts_) != frames && std::ssize(shifts_) != window) {
      throw InvalidInput(fmt::format(
          "--shift is given {} times; expected it for each of {} frames{}, the first too",
          shifts_.size(), frames,
          window < frames ? fmt::format(", or {} times for a pattern that repeats", window) : ""));
    }
    for (std::int64_t frame = 0; frame < frames && !shifts_.empty(); ++frame) {
      std::vector<double> shift =
          parse_numbers("--shift", shifts_[frame % shifts_.size()], ',', three_dimensions_ ? 3 : 2,
                        three_dimensions_ ? "X,Y,Z" : "X,Y");
      shift.resize(3);
      *settings.add_shifts() = wire::to_wire(superres::Shift{shift[0], shift[1], shift[2]});
    }
  }

  std::vector<std::string> paths_;
  std::string output_;
  int scale_ = superres::Settings{}.scale;
  bool three_dimensions_ = false;
  std::string prior_ = "edge-preserving";
  std::string blur_ = "box";
  std::optional<double> fwhm_voxels_;
  std::optional<int> window_;
  bool no_slide_ = false;
  std::vector<std::string> shifts_;
  std::optional<double> noise_sd_;
  std::optional<double> prior_weight_;
  int iterations_ = superres::Settings{}.iterations;
  bool plot_ = false;
  bool json_ = false;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> superres_command() {
  return std::make_unique<Superres>();
}

}  // namespace unscatter::cli
