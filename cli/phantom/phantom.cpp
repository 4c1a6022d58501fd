#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "cli/phantom/occlusion_study.h"
#include "core/skin/phantom/mosaic_phantom.h"

namespace unscatter::cli {
namespace {

constexpr const char* kResponses = "responses.csv";

std::string responses_csv() {
  const std::vector<Curve> bands = skin::phantom_responses().bands;
  std::string text = fmt::format("# {}the responses of its bands\nnm", kPhantomMark);
  for (std::size_t band = 0; band < bands.size(); ++band) {
    text += fmt::format(",band{}", band);
  }
  for (std::size_t i = 0; i < bands[0].values.size(); ++i) {
    text += fmt::format("\n{}", bands[0].wavelengths_nm[i]);
    for (const Curve& band : bands) {
      text += fmt::format(",{:.5f}", band.values[i]);
    }
  }
  return text + '\n';
}

class MakePhantom final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {
        output_flag(folder_),
        {.names = "--pixels",
         .target = &pixels_,
         .help = "The width of a line (default: 1600, or 320 for an occlusion)",
         .placeholder = "N"},
        {.names = "--lines",
         .target = &lines_,
         .help = "The length of the scan (default: 480, or 96 for an occlusion)",
         .placeholder = "N"},
        {.names = "--bands",
         .target = &options_.bands,
         .help = "Bands from 400 to 1000 nm",
         .placeholder = "N"},
        {.names = "--mosaic-frames",
         .target = &frames_,
         .help =
             "Make a video of so many raw frames from a 4 x 4 mosaic sensor, with its responses",
         .placeholder = "N"},
        {.names = "--melanin",
         .target = &options_.scene.melanin_per_cm,
         .help = "The untanned skin's melanin, from 0.1 to 32",
         .placeholder = "PER_CM"},
        {.names = "--scene",
         .target = &scene_,
         .help = "A forearm among other things, a patch of flat skin alone, or a study of the "
                 "forearm under a cuff",
         .choices = {"forearm", "patch", "occlusion"}},
        {.names = "--scans",
         .target = &scans_,
         .help = "The scans of an occlusion (default: 20)",
         .placeholder = "N"},
        {.names = "--panel-start",
         .target = &options_.scene.panel_start,
         .help = "The white panel's first line (default: a sixtieth of the forearm's lines)",
         .placeholder = "LINE"},
        {.names = "--panel-lines",
         .target = &options_.scene.panel_lines,
         .help = "Its length, or 0 for none (default: a sixteenth of the forearm's lines)",
         .placeholder = "N"},
        {.names = "--noise-sd",
         .target = &options_.noise_sd,
         .help = "The noise in reflectance (default: shot and read noise, about 0.002)",
         .placeholder = "SD"},
        {.names = "--seed",
         .target = &options_.seed,
         .help = "The seed of the noise",
         .placeholder = "N"},
        {.names = "--ideal",
         .target = &options_.ideal,
         .help = "Skin that follows the fit's model, under a camera without faults"},
        json_flag(json_)};
  }

  void run() override {
    options_.scene.kind = named<skin::Scene::Kind>(skin::Scene::kKindNames, scene_);
    const int scans = scans_of_a_study();
    options_.scene.pixels = pixels_.value_or(scans > 0 ? 320 : options_.scene.pixels);
    options_.scene.lines = lines_.value_or(scans > 0 ? 96 : options_.scene.lines);
    std::vector<formats::ResultFile> files;
    for (const char* name : {"white", "dark", "truth"}) {
      formats::add_envi_files(files, name, kPhantomMark);
    }
    formats::add_envi_files(files, "scan", kPhantomMark, scans == 0);
    files.push_back(formats::text_file(kResponses, kPhantomMark).only_if(frames_.has_value()));
    add_occlusion_files(files, scans);
    formats::ResultFolder folder(folder_, files);
    catch_interrupts();
    if (scans > 0) {
      write_occlusion_study(folder, skin::Phantom(options_), scans);
    } else {
      frames_ ? write_video(folder, *frames_) : write_scan(folder);
    }
    commit(folder);
    json_ ? print_json(describe(scans)) : print(scans);
  }

 private:
  /// 0 unless it is one.
  [[nodiscard]] int scans_of_a_study() const {
    if (options_.scene.kind != skin::Scene::Kind::kOcclusion) {
      if (scans_) {
        throw InvalidInput("--scans belongs to a study; expected --scene occlusion");
      }
      return 0;
    }
    if (frames_) {
      throw InvalidInput("an occlusion is a study of line scans; expected no --mosaic-frames");
    }
    check_within("--scans", scans_.value_or(2), {.low = 2, .high = kMostPhantomScans});
    return scans_.value_or(20);
  }

  [[nodiscard]] Json describe(int scans) const {
    const formats::Path folder = folder_;
    Json paths = {{"scan", path("scan")},
                  {"white", path("white")},
                  {"dark", path("dark")},
                  {"truth", path("truth")}};
    if (frames_) {
      paths["responses"] = (folder / kResponses).string();
    }
    if (scans > 0) {
      paths.erase("scan");
      for (int scan = 0; scan < scans; ++scan) {
        paths["scans"].push_back(path(occlusion_scan_name(scan)));
      }
      paths["regions"] = (folder / kPhantomRegions).string();
      paths["true_course"] = (folder / kPhantomCourse).string();
    }
    return paths;
  }

  void print(int scans) const {
    if (scans > 0) {
      fmt::print(
          "Wrote {} scans from {} on ({} lines of {} pixels x {} bands), with white.hdr, dark.hdr, "
          "truth.hdr, {} and {}.\n",
          scans, path(occlusion_scan_name(0)), options_.scene.lines, options_.scene.pixels,
          options_.bands, kPhantomCourse, kPhantomRegions);
    } else if (frames_) {
      fmt::print(
          "Wrote {} ({} frames of {} x {} pixels), with white.hdr, dark.hdr, truth.hdr and {}.\n",
          path("scan"), *frames_, options_.scene.pixels, options_.scene.lines, kResponses);
    } else {
      fmt::print(
          "Wrote {} ({} lines of {} pixels x {} bands), with white.hdr, dark.hdr and truth.hdr.\n",
          path("scan"), options_.scene.lines, options_.scene.pixels, options_.bands);
    }
  }

  [[nodiscard]] std::string path(const std::string& name) const {
    return (formats::Path(folder_) / (name + ".hdr")).string();
  }

  void write_scan(formats::ResultFolder& folder) const {
    const skin::Phantom phantom(options_);
    write_references(folder, phantom);
    formats::EnviWriter scan =
        open_counts(folder, "scan", line_camera_header(phantom), "raw counts");
    formats::EnviWriter truth = open_truth(folder, options_.scene.pixels, 0);
    ProgressBar bar("lines");
    write_lines(phantom, {}, scan, truth,
                [&](int lines) { bar.show(lines, options_.scene.lines); });
    scan.finish();
    truth.finish();
  }

  void write_video(formats::ResultFolder& folder, int frames) const {
    constexpr int kTile = skin::MosaicPhantom::kTile;
    check_within("--mosaic-frames", frames, {.low = 1, .high = 100'000});
    const skin::MosaicPhantom phantom(options_);
    const int columns = options_.scene.pixels;
    const int rows = options_.scene.lines;
    const formats::EnviHeader raw{.samples = columns, .bands = 1, .lines_per_frame = rows};
    std::array files = {open_counts(folder, "scan", raw, "raw counts"),
                        open_counts(folder, "white", raw, "white reference"),
                        open_counts(folder, "dark", raw, "dark reference"),
                        open_truth(folder, columns / kTile, rows / kTile)};
    auto& [scan, white, dark, truth] = files;
    const auto append_frame = [&](formats::EnviWriter& writer,
                                  std::span<const std::uint16_t> frame) {
      for (; !frame.empty(); frame = frame.subspan(columns)) {
        writer.append(std::as_bytes(frame.first(columns)));
      }
    };
    append_frame(white, phantom.white());
    append_frame(dark, phantom.dark());
    ProgressBar bar("frames");
    for (int frame = 0; frame < frames; bar.show(++frame, frames)) {
      stop_if_interrupted();
      append_frame(scan, phantom.raw_frame(frame));
      for (int row = kTile / 2; row < rows; row += kTile) {
        append_line(truth, truth_line(phantom.still(), phantom.line_at(frame, row), kTile));
      }
    }
    folder.write(kResponses, responses_csv());
    std::ranges::for_each(files, &formats::EnviWriter::finish);
  }

  std::string folder_;
  std::string scene_ = "forearm";
  skin::Phantom::Options options_;
  std::optional<int> pixels_;
  std::optional<int> lines_;
  std::optional<int> scans_;
  std::optional<int> frames_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> phantom_command() {
  return std::make_unique<MakePhantom>();
}

}  // namespace unscatter::cli
