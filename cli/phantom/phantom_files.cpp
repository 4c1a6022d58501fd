#include "cli/phantom/phantom_files.h"

#include "cli/common/console.h"
#include "core/base/parallel.h"
#include "core/skin/model/model.h"

namespace unscatter::cli {
namespace {

/// The members of Skin, then the gain and the material.
constexpr int kTruthBands = skin::kMainMaps + 2;

}  // namespace

formats::EnviWriter open_counts(formats::ResultFolder& folder, const std::string& name,
                                formats::EnviHeader header, const char* content) {
  header.type = formats::envi_type(formats::kEnviUint16);
  header.description = kPhantomMark + std::string(content);
  return {folder, name, std::move(header)};
}

formats::EnviWriter open_truth(formats::ResultFolder& folder, int pixels, int lines_per_frame) {
  formats::EnviHeader header{.samples = pixels,
                             .bands = kTruthBands,
                             .lines_per_frame = lines_per_frame,
                             .description = kPhantomMark + std::string("the true parameters")};
  for (int band = 0; band < skin::kMainMaps; ++band) {
    header.band_names.emplace_back(skin::Model()[static_cast<skin::Quantity>(band)].name);
  }
  header.band_names.insert(header.band_names.end(), {"gain", "material"});
  return {folder, "truth", std::move(header)};
}

formats::EnviHeader line_camera_header(const skin::Phantom& phantom) {
  return {.samples = phantom.format().pixels,
          .bands = phantom.format().bands,
          .wavelengths_nm = phantom.wavelengths_nm()};
}

void write_references(formats::ResultFolder& folder, const skin::Phantom& phantom) {
  const formats::EnviHeader header = line_camera_header(phantom);
  formats::EnviWriter white = open_counts(folder, "white", header, "white reference");
  formats::EnviWriter dark = open_counts(folder, "dark", header, "dark reference");
  append_line(white, phantom.white());
  append_line(dark, phantom.dark());
  white.finish();
  dark.finish();
}

std::vector<float> truth_line(const skin::Phantom& phantom, int line, int every,
                              const skin::Occlusion& stage) {
  constexpr skin::Skin<double> kNone{kNaN, kNaN, kNaN, kNaN};
  const LineFormat format{.pixels = phantom.format().pixels / every, .bands = kTruthBands};
  std::vector<float> values(format.samples());
  for (int pixel = 0; pixel < format.pixels; ++pixel) {
    const skin::Spot spot =
        stage.changed(phantom.scene().at({.line = line, .pixel = (pixel * every) + (every / 2)}));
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

void write_lines(const skin::Phantom& phantom, const skin::Occlusion& stage,
                 formats::EnviWriter& scan, formats::EnviWriter& truth,
                 const std::function<void(int)>& progress) {
  ThreadPool pool(available_cores());
  const int lines = phantom.scene().lines();
  for (int first = 0; first < lines; first += 4 * pool.threads()) {
    stop_if_interrupted();
    std::vector<std::vector<std::uint16_t>> raw(std::min(4 * pool.threads(), lines - first));
    pool.for_each(std::ssize(raw), [&](int i) { raw[i] = phantom.raw_line(first + i, stage); });
    for (int line = first; const std::vector<std::uint16_t>& samples : raw) {
      append_line(scan, samples);
      append_line(truth, truth_line(phantom, line, 1, stage));
      progress(++line);
    }
  }
}

}  // namespace unscatter::cli
