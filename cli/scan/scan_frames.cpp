#include "cli/scan/scan_frames.h"

#include <cstring>
#include <memory>
#include <numeric>

#include "core/base/text.h"
#include "wire/imaging.h"
#include "wire/skin_lines.h"

namespace unscatter::cli {
namespace {

class FrameSpectraReader {
 public:
  FrameSpectraReader(const formats::Cube& raw, FramePlan plan, LineFormat format,
                     std::shared_ptr<const std::pair<Calibration, WhiteCheck>> calibration)
      : read_(whole_frames(raw)),
        plan_(std::move(plan)),
        format_(format),
        calibration_(std::move(calibration)),
        line_(format.samples()) {}

  LineView read(int line) {
    if (const int frame = line / plan_.rows(); std::exchange(frame_, frame) != frame) {
      raw_ = {.raw = read_(frame),
              .calibration = calibration_->first.data(),
              .saturation_level = calibration_->second.saturation_level};
    }
    const int row = line % plan_.rows();
    for (int pixel = 0; pixel < format_.pixels; ++pixel) {
      const auto keep = [&](int band, float value) {
        line_[format_.position(pixel, band)] = value;
      };
      if (plan_.is_mosaic()) {
        plan_.mosaic(raw_).demosaic(pixel, row, keep);
      }
      for (int band = 0; band < format_.bands && !plan_.is_mosaic(); ++band) {
        keep(band, raw_((row * format_.pixels) + pixel, band));
      }
    }
    return {.format = format_, .data = line_.data()};
  }

 private:
  formats::Cube::Reader read_;
  FramePlan plan_;
  LineFormat format_;
  std::shared_ptr<const std::pair<Calibration, WhiteCheck>> calibration_;
  std::vector<float> line_;
  int frame_ = -1;
  CalibratedLine raw_{};
};

}  // namespace

formats::Cube::Reader whole_frames(const formats::Cube& video) {
  const int rows = video.frame_lines();
  LineFormat format = video.format;
  format.pixels *= rows;
  return [=, read = video.reader(),
          samples = std::vector<std::byte>(format.bytes())](int frame) mutable {
    const std::size_t pieces = format.layout == Layout::kBil ? format.bands : 1;
    const std::size_t bytes = format.bytes() / rows / pieces;
    for (int row = 0; row < rows; ++row) {
      const auto* line = static_cast<const std::byte*>(read((frame * rows) + row).data);
      for (std::size_t piece = 0; piece < pieces; ++piece) {
        std::memcpy(&samples[((piece * rows) + row) * bytes], line + (piece * bytes), bytes);
      }
    }
    return LineView{.format = format, .data = samples.data()};
  };
}

formats::Cube spectra_of(const formats::Cube& raw, const v1::StreamSetup& setup,
                         const std::optional<v1::References>& references) {
  LineFormat row = raw.format;
  row.bands = setup.wavelengths_nm_size();
  const FramePlan plan(wire::from_wire(setup.frame()), row);
  formats::Cube spectra = raw;
  spectra.format = {.pixels = plan.columns(), .bands = row.bands};
  spectra.lines = plan.rows() * raw.frames;
  spectra.saturation_level = kInfinity;
  if (plan.is_mosaic()) {
    // The others are in the sensor's pixels.
    std::erase_if(spectra.provenance,
                  [](const auto& each) { return !is_any_of(each.first, {"*time", "*date"}); });
  }
  std::vector<int> bands(row.bands);
  std::iota(bands.begin(), bands.end(), 0);
  const auto calibration = std::make_shared<const std::pair<Calibration, WhiteCheck>>(
      references ? plan.calibrate(wire::from_wire(*references), raw.saturation_level, bands,
                                  raw.wavelengths_nm)
                 : std::pair(Calibration(plan.raw_format().samples()),
                             WhiteCheck{.saturation_level = raw.saturation_level}));
  spectra.reader = [=, format = spectra.format]() -> formats::Cube::Reader {
    return std::bind_front(&FrameSpectraReader::read,
                           std::make_shared<FrameSpectraReader>(raw, plan, format, calibration));
  };
  return spectra;
}

}  // namespace unscatter::cli
