#include "core/skin/phantom/phantom.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "core/base/parallel.h"
#include "core/skin/model/model.h"
#include "core/skin/phantom/mosaic_phantom.h"
#include "formats/cubes/envi_writer.h"

namespace unscatter::cli {
namespace {

template <class Sample>
void append(formats::EnviWriter& writer, const std::vector<Sample>& line) {
  writer.append(std::as_bytes(std::span(line)));
}

constexpr const char* kOrigin = "Synthetic skin by unscatter: ";

constexpr const char* kResponses = "responses.csv";

/// The members of Skin, then the gain and the material.
constexpr int kTruthBands = skin::kMainMaps + 2;

/// At the middle of every so many pixels.
std::vector<float> truth_line(const skin::Phantom& phantom, int line, int every = 1) {
  constexpr skin::Skin<double> kNone{kNaN, kNaN, kNaN, kNaN};
  const LineFormat format{.pixels = phantom.format().pixels / every, .bands = kTruthBands};
  std::vector<float> values(format.samples());
  for (int pixel = 0; pixel < format.pixels; ++pixel) {
    const skin::Spot spot =
        phantom.scene().at({.line = line, .pixel = (pixel * every) + (every / 2)});
    const auto [melanin, blood, oxygen, scattering] =
        spot.material == skin::Material::kSkin ? spot.skin.value_or(kNone) : kNone;
    int band = 0;
    for (const double value : {melanin, blood, oxygen, scattering, phantom.gain(spot),
                               static_cast<double>(spot.material)}) {
      values[format.position(pixel, band++)] = static_cast<float>(value);
    }
  }
  return values;
}

std::string responses_csv() {
  const std::vector<Curve> bands = skin::phantom_responses().bands;
  std::string text = fmt::format("# {}the responses of its bands\nnm", kOrigin);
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

void stop_if_interrupted() {
  if (interrupted()) {
    throw std::runtime_error("interrupted; nothing was written");
  }
}

class MakePhantom final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {
        output_flag(folder_),
        {.names = "--pixels",
         .target = &options_.scene.pixels,
         .help = "The width of a line",
         .placeholder = "N"},
        {.names = "--lines",
         .target = &options_.scene.lines,
         .help = "The length of the scan",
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
         .help = "A forearm among other things, or a patch of flat skin alone",
         .choices = {"forearm", "patch"}},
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
    std::vector<formats::ResultFile> files;
    for (const char* name : {"scan", "white", "dark", "truth"}) {
      formats::add_envi_files(files, name, kOrigin);
    }
    files.push_back(formats::text_file(kResponses, kOrigin).only_if(frames_.has_value()));
    formats::ResultFolder folder(folder_, files);
    catch_interrupts();
    frames_ ? write_video(folder, *frames_) : write_scan(folder);
    commit(folder);

    if (json_) {
      Json paths = {{"scan", path("scan")},
                    {"white", path("white")},
                    {"dark", path("dark")},
                    {"truth", path("truth")}};
      if (frames_) {
        paths["responses"] = (formats::Path(folder_) / kResponses).string();
      }
      print_json(paths);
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

 private:
  [[nodiscard]] std::string path(const std::string& name) const {
    return (formats::Path(folder_) / (name + ".hdr")).string();
  }

  /// The scan, the white, the dark and the truth.
  static std::array<formats::EnviWriter, 4> open_files(formats::ResultFolder& folder,
                                                       formats::EnviHeader counts,
                                                       const formats::EnviHeader& truth) {
    counts.type = formats::envi_type(formats::kEnviUint16);
    const auto open = [&](const char* name, const char* content) {
      counts.description = kOrigin + std::string(content);
      return formats::EnviWriter(folder, name, counts);
    };
    return {open("scan", "raw counts"),
            open("white", "white reference"),
            open("dark", "dark reference"),
            {folder, "truth", truth}};
  }

  void write_scan(formats::ResultFolder& folder) const {
    const skin::Phantom phantom(options_);
    auto files = open_files(folder,
                            {.samples = options_.scene.pixels,
                             .bands = options_.bands,
                             .wavelengths_nm = phantom.wavelengths_nm()},
                            truth_header(options_.scene.pixels, 0));
    auto& [scan, white, dark, truth] = files;
    append(white, phantom.white());
    append(dark, phantom.dark());
    write_lines(phantom, scan, truth);
    std::ranges::for_each(files, &formats::EnviWriter::finish);
  }

  void write_video(formats::ResultFolder& folder, int frames) const {
    constexpr int kTile = skin::MosaicPhantom::kTile;
    check_within("--mosaic-frames", frames, {.low = 1, .high = 100'000});
    const skin::MosaicPhantom phantom(options_);
    const int columns = options_.scene.pixels;
    const int rows = options_.scene.lines;
    auto files = open_files(folder, {.samples = columns, .bands = 1, .lines_per_frame = rows},
                            truth_header(columns / kTile, rows / kTile));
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
        append(truth, truth_line(phantom.still(), phantom.line_at(frame, row), kTile));
      }
    }
    folder.write(kResponses, responses_csv());
    std::ranges::for_each(files, &formats::EnviWriter::finish);
  }

  static formats::EnviHeader truth_header(int pixels, int lines_per_frame) {
    formats::EnviHeader header{.samples = pixels,
                               .bands = kTruthBands,
                               .lines_per_frame = lines_per_frame,
                               .description = kOrigin + std::string("the true parameters")};
    for (int band = 0; band < skin::kMainMaps; ++band) {
      header.band_names.emplace_back(skin::Model()[static_cast<skin::Quantity>(band)].name);
    }
    header.band_names.insert(header.band_names.end(), {"gain", "material"});
    return header;
  }

  void write_lines(const skin::Phantom& phantom, formats::EnviWriter& scan,
                   formats::EnviWriter& truth) const {
    ProgressBar bar("lines");
    ThreadPool pool(available_cores());
    const int lines = options_.scene.lines;
    for (int first = 0; first < lines; first += 4 * pool.threads()) {
      stop_if_interrupted();
      std::vector<std::vector<std::uint16_t>> raw(std::min(4 * pool.threads(), lines - first));
      pool.for_each(std::ssize(raw), [&](int i) { raw[i] = phantom.raw_line(first + i); });
      for (int line = first; const std::vector<std::uint16_t>& samples : raw) {
        append(scan, samples);
        append(truth, truth_line(phantom, line));
        bar.show(++line, lines);
      }
    }
  }

  std::string folder_;
  std::string scene_ = "forearm";
  skin::Phantom::Options options_;
  std::optional<int> frames_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> phantom_command() {
  return std::make_unique<MakePhantom>();
}

}  // namespace unscatter::cli
