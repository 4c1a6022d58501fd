#include "cli/scan/scan_reflectance.h"

#include <algorithm>
#include <cmath>

#include "unscatter/array.h"
#include "wire/skin_lines.h"

namespace unscatter::cli {

ScanReflectance::ScanReflectance(const ScanInput& input, const Settled& settled)
    : setup_(input.setup),
      saturation_level_(input.scan.saturation_level),
      read_(input.scan.reader()) {
  // The lines of frames come calibrated.
  if (settled.references && !input.frame) {
    saturation_level_ = settled.saturation_level;
    calibration_ = make_calibration(input.scan.format, saturation_level_,
                                    wire::from_wire(*settled.references));
  }
  std::vector<double> wavelengths;
  for (int band = 0; band < bands(); ++band) {
    if (!std::ranges::binary_search(settled.ignored_bands, band)) {
      used_bands_.push_back(band);
      wavelengths.push_back(input.scan.wavelengths_nm[band]);
    }
  }
  const std::vector<LinearRgb> weights = colour_weights(wavelengths);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i].red != 0) {
      visible_bands_.push_back({.index = used_bands_[i], .weight = weights[i]});
    }
  }
}

v1::FitRequest ScanReflectance::fit_request(std::span<const float> spectra,
                                            std::int64_t pixels) const {
  v1::FitRequest request;
  v1::FitSettings& settings = *request.mutable_settings();
  *settings.mutable_wavelengths_nm() = setup_.wavelengths_nm();
  *settings.mutable_fwhm_nm() = setup_.fwhm_nm();
  if (setup_.has_responses()) {
    *settings.mutable_responses() = setup_.responses();
  }
  *settings.mutable_model() = setup_.model();
  for (double& noise : *settings.mutable_model()->mutable_noise_sd()) {
    noise /= std::sqrt(static_cast<double>(pixels));
  }
  settings.set_solver(setup_.solver());
  v1::FitOutputs& outputs = *settings.mutable_outputs();
  outputs.set_fitted_reflectance(true);
  outputs.set_indices(setup_.outputs().indices());
  if (setup_.outputs().has_unmixing()) {
    *outputs.mutable_unmixing() = setup_.outputs().unmixing();
  }
  *request.mutable_reflectance() =
      v1::make_array(spectra, {spectra.size() / bands(), static_cast<std::uint64_t>(bands())});
  return request;
}

void ScanReflectance::Lines::read(int line) {
  line_ = {.raw = scan_->read_(line),
           .calibration = scan_->calibration_.empty() ? nullptr : scan_->calibration_.data(),
           .saturation_level = scan_->saturation_level_};
}

void ScanReflectance::Lines::spectrum(int pixel, std::span<float> values) const {
  std::ranges::fill(values, kNaN);
  for (const int band : scan_->used_bands_) {
    values[band] = line_(pixel, band);
  }
}

LinearRgb ScanReflectance::Lines::colour(int pixel) const {
  LinearRgb colour;
  float reflectance = 0;
  for (const VisibleBand& band : scan_->visible_bands_) {
    // A dead band borrows from the one before it, and a saturated one is white.
    const float measured = line_(pixel, band.index);
    reflectance = std::isnan(measured) ? reflectance : std::min(measured, 1.0F);
    colour.red += reflectance * band.weight.red;
    colour.green += reflectance * band.weight.green;
    colour.blue += reflectance * band.weight.blue;
  }
  return colour;
}

}  // namespace unscatter::cli
