#include "core/skin/phantom/phantom.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <Random123/philox.h>

#include "core/skin/line_passes.h"

namespace unscatter::skin {
namespace {

constexpr double kFullScale = 65535;

/// The white's counts above the dark: a 3200 K lamp that hangs to one side, a silicon sensor and a
/// vignetting lens.
double exposure(double wavelength_nm, double across) {
  const auto lamp = [](double nm) { return std::pow(nm, -4) / std::expm1(1.4388e7 / (3200 * nm)); };
  const double sensor = std::exp(-std::pow((wavelength_nm - 540) / 300, 2));
  const double evenness = 1 - std::pow(across - 0.42, 2) + 0.015 * std::sin(19 * across);
  return 52000 * lamp(wavelength_nm) / lamp(700) * sensor * evenness;
}

std::vector<double> even_wavelengths(int bands, Interval range_nm) {
  check_within("the phantom's bands", bands, {.low = 2, .high = kMaxBands});
  std::vector<double> wavelengths(bands);
  for (int band = 0; band < bands; ++band) {
    wavelengths[band] = range_nm.low + (range_nm.high - range_nm.low) * band / (bands - 1);
  }
  return wavelengths;
}

/// The bands as they really are.
std::vector<Band> true_bands(std::span<const double> wavelengths_nm, bool ideal) {
  std::vector<Band> bands = bands_at(wavelengths_nm);
  if (!ideal) {
    const double width = std::min(wavelengths_nm[1] - wavelengths_nm[0], 5.0);
    for (Band& band : bands) {
      band = {.nm = band.nm + 0.7, .fwhm_nm = width};
    }
  }
  return bands;
}

}  // namespace

std::vector<float> normal_noise(std::uint64_t seed, int line, std::size_t count) {
  using Generator = r123::Philox4x32;
  const Generator::key_type key{
      {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)}};
  std::vector<float> noise;
  noise.reserve(count + 3);
  for (std::uint32_t block = 0; noise.size() < count; ++block) {
    const Generator::ctr_type bits = Generator{}({{block, static_cast<std::uint32_t>(line)}}, key);
    for (const int pair : {0, 2}) {
      const float radius =
          std::sqrt(-2 * std::log((static_cast<float>(bits[pair]) + 1) * 0x1p-32F));
      const float angle = static_cast<float>(bits[pair + 1]) * 0x1p-31F * std::numbers::pi_v<float>;
      noise.push_back(radius * std::cos(angle));
      noise.push_back(radius * std::sin(angle));
    }
  }
  return noise;
}

Phantom::Phantom(const Options& options)
    : options_(options),
      scene_(options.scene),
      wavelengths_nm_(even_wavelengths(options.bands, options.range_nm)),
      spectra_(options.ideal ? Anatomy() : Anatomy::of_a_person(),
               true_bands(wavelengths_nm_, options.ideal), scene_.skins()) {
  check_within("the phantom's noise", options.noise_sd.value_or(0), {.low = 0, .high = 0.05});
  const int pixels = options.scene.pixels;
  // High enough that noise is never clipped at zero.
  const double floor = 400 + 200'000 * options.noise_sd.value_or(0);
  for (int band = 0; band < options.bands; ++band) {
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const double offset = floor + 25 * std::sin(1.7 * pixel + 0.3 * band);
      const double light = exposure(wavelengths_nm_[band], (pixel + 0.5) / pixels);
      dark_.push_back(static_cast<std::uint16_t>(offset));
      white_.push_back(static_cast<std::uint16_t>(offset + light));
    }
  }
  if (options.scene.kind != Scene::Kind::kPatch) {
    add_faults();
  }
}

void Phantom::add_faults() {
  // One sample in 4,999 is dead, and as many are hot. A wide sensor also has a dead pixel.
  constexpr std::size_t kSpacing = 4999;
  for (std::size_t i = kSpacing / 3; i < white_.size(); i += kSpacing) {
    white_[i] = dark_[i];
  }
  for (std::size_t i = 2 * kSpacing / 3; i < white_.size(); i += kSpacing) {
    white_[i] = dark_[i] = static_cast<std::uint16_t>(kFullScale);
  }
  for (int band = 0; band < options_.bands && format().pixels >= 400; ++band) {
    const int i = format().position(format().pixels * 94 / 100, band);
    white_[i] = dark_[i];
  }
}

LineFormat Phantom::format() const {
  return {.pixels = options_.scene.pixels,
          .bands = options_.bands,
          .type = SampleType::kUint16,
          .layout = Layout::kBil};
}

double Phantom::gain(const Spot& spot) const {
  return spot.irradiance * (spot.skin && !options_.ideal ? 0.9 : 1);
}

double Phantom::reflectance(const Spot& spot, int band) const {
  const double surface = options_.ideal ? 0 : 0.008;
  const double own = spot.skin ? spectra_.reflectance(band, *spot.skin) + surface
                               : spot.dye.reflectance(wavelengths_nm_[band]);
  return (gain(spot) * own) + spot.gloss;
}

std::vector<std::uint16_t> Phantom::raw_line(int line, const Occlusion& stage) const {
  // Together they leave a noise of about 0.002 in the reflectance of light skin.
  constexpr double kCountsPerElectron = 0.3;
  constexpr double kReadNoise = 12;

  const LineFormat shape = format();
  const std::vector<float> noise =
      normal_noise(options_.seed, (stage.scan * scene_.lines()) + line, shape.samples());
  std::vector<Spot> spots(shape.pixels);
  for (int pixel = 0; pixel < shape.pixels; ++pixel) {
    spots[pixel] = stage.changed(scene_.at({.line = line, .pixel = pixel}));
  }
  std::vector<std::uint16_t> counts(shape.samples());
  for (int band = 0; band < shape.bands; ++band) {
    for (int pixel = 0; pixel < shape.pixels; ++pixel) {
      const int i = shape.position(pixel, band);
      const double light = white_[i] - dark_[i];
      const double signal = reflectance(spots[pixel], band) * light;
      const double sd = options_.noise_sd
                            ? *options_.noise_sd * light
                            : std::sqrt(kCountsPerElectron * signal + kReadNoise * kReadNoise);
      const double count = dark_[i] + signal + (light > 0 ? sd * noise[i] : 0);
      counts[i] = static_cast<std::uint16_t>(std::lround(std::clamp(count, 0.0, kFullScale)));
    }
  }
  return counts;
}

}  // namespace unscatter::skin
