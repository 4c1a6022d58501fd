#include "core/imaging/uncalibrated.h"

#include <algorithm>
#include <cmath>

namespace unscatter {

BloodBands BloodBands::over(const BloodBands& other) const {
  return {.green = green / other.green, .yellow = yellow / other.yellow, .red = red / other.red};
}

float BloodBands::sag() const {
  return ((std::log(green) + std::log(red)) / 2) - std::log(yellow);
}

std::vector<float> UncalibratedCamera::brightness(const LineView& line,
                                                  std::span<const int> bands) const {
  constexpr std::size_t kEnoughBands = 32;
  std::vector<float> sums(format.pixels);
  for (std::size_t i = 0; i < bands.size(); i += 1 + (bands.size() / (kEnoughBands + 1))) {
    for (int pixel = 0; pixel < format.pixels; ++pixel) {
      const float light = std::min(line(pixel, bands[i]), saturation_level) -
                          dark[(bands[i] * format.pixels) + pixel];
      sums[pixel] += std::abs(light) < 1e30F ? light : 0;
    }
  }
  return sums;
}

std::vector<float> UncalibratedCamera::blue_brightness(const LineView& line) const {
  return brightness(line, std::span(window).first((window.size() + 2) / 3));
}

std::vector<float> UncalibratedCamera::red_brightness(const LineView& line) const {
  return brightness(line, std::span(window).last((window.size() + 2) / 3));
}

float UncalibratedCamera::typical_light(const LineView& line, int band, int first, int last) const {
  std::vector<float> across;
  for (int pixel = first; pixel <= last; ++pixel) {
    const float light = line(pixel, band) >= saturation_level
                            ? kInfinity
                            : line(pixel, band) - dark[(band * format.pixels) + pixel];
    across.push_back(std::isnan(light) ? 0 : light);
  }
  return quantile(std::move(across), 0.5);
}

BloodBands UncalibratedCamera::blood_bands(const LineView& line, int first, int last) const {
  const auto light_at = [&](double nm) {
    const auto distance = [&](int band) { return std::abs(wavelengths_nm[band] - nm); };
    const int band = std::ranges::min(window, {}, distance);
    const float light = typical_light(line, band, first, last);
    return distance(band) < 8 && std::isfinite(light) ? light : kNaN;
  };
  return {.green = light_at(540), .yellow = light_at(578), .red = light_at(616)};
}

}  // namespace unscatter
