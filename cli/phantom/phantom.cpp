#include "core/skin/phantom/phantom.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "core/base/parallel.h"
#include "core/skin/model/model.h"
#include "formats/cubes/envi_writer.h"

namespace unscatter::cli {
namespace {

template <class Sample>
void append(formats::EnviWriter& writer, const std::vector<Sample>& line) {
  writer.append(std::as_bytes(std::span(line)));
}

constexpr const char* kOrigin = "Synthetic skin by unscatter: ";

/// The members of Skin, then the gain and the material.
constexpr int kTruthBands = skin::kMainMaps + 2;

std::vector<float> truth_line(const skin::Phantom& phantom, int line) {
  constexpr skin::Skin<double> kNone{kNaN, kNaN, kNaN, kNaN};
  const LineFormat format{.pixels = phantom.format().pixels, .bands = kTruthBands};
  std::vector<float> values(format.samples());
  for (int pixel = 0; pixel < format.pixels; ++pixel) {
    const skin::Spot spot = phantom.scene().at({.line = line, .pixel = pixel});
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

class MakePhantom final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {output_flag(folder_),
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
    formats::ResultFolder folder(folder_, files);
    catch_interrupts();
    const skin::Phantom phantom(options_);
    formats::EnviWriter scan(folder, "scan",
                             counts_header(phantom, options_.scene.lines, "raw counts"));
    formats::EnviWriter white(folder, "white", counts_header(phantom, 1, "white reference"));
    formats::EnviWriter dark(folder, "dark", counts_header(phantom, 1, "dark reference"));
    formats::EnviWriter truth(folder, "truth", truth_header());
    append(white, phantom.white());
    append(dark, phantom.dark());
    write_lines(phantom, scan, truth);
    for (formats::EnviWriter* writer : {&white, &dark, &truth, &scan}) {
      writer->finish();
    }
    commit(folder);

    if (json_) {
      print_json({{"scan", path("scan")},
                  {"white", path("white")},
                  {"dark", path("dark")},
                  {"truth", path("truth")}});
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

  [[nodiscard]] formats::EnviHeader counts_header(const skin::Phantom& phantom, int lines,
                                                  const std::string& content) const {
    return {.samples = options_.scene.pixels,
            .lines = lines,
            .bands = options_.bands,
            .type = formats::envi_type(formats::kEnviUint16),
            .wavelengths_nm = phantom.wavelengths_nm(),
            .description = kOrigin + content};
  }

  [[nodiscard]] formats::EnviHeader truth_header() const {
    formats::EnviHeader header{.samples = options_.scene.pixels,
                               .lines = options_.scene.lines,
                               .bands = kTruthBands,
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
      if (interrupted()) {
        throw std::runtime_error("interrupted; nothing was written");
      }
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
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> phantom_command() {
  return std::make_unique<MakePhantom>();
}

}  // namespace unscatter::cli
