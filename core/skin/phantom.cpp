#include "core/skin/phantom.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <Random123/philox.h>
#include <fmt/format.h>

#include "core/error.h"
#include "core/skin/line_plan.h"

namespace unscatter::skin {
namespace {

/// A place in the scene. Both coordinates are in widths of a line.
struct Point {
  double x;
  double y;
};

/// The scene's length, which the lines share however many there are.
constexpr double kSceneLength = 0.3;

/// 1 at the centre, and falling off as a Gaussian.
double bump(double distance, double radius) {
  return std::exp(-(distance * distance) / (radius * radius));
}

double bump(Point at, Point centre, double radius) {
  return bump(at.x - centre.x, radius) * bump(at.y - centre.y, radius);
}

/// An irregular pattern between -1 and 1, with about `frequency` radians to the line.
double mottle(Point at, double frequency) {
  const double x = frequency * at.x;
  const double y = frequency * at.y;
  return (std::sin(x + 1.7 * std::sin(0.61 * y)) + std::sin(1.13 * y + 1.3 * std::sin(0.47 * x)) +
          std::sin(0.73 * x - 0.89 * y + 2)) /
         3;
}

/// How much of a vein lies under a point, from 0 to 1.
double veins(Point at) {
  const double trunk = 0.11 + 0.035 * std::sin(7 * at.x) + 0.008 * std::sin(23 * at.x);
  const double parting = 0.5 * (1 + std::tanh((at.x - 0.42) / 0.13));
  const double branch = trunk + 0.13 * parting + 0.006 * parting * std::sin(31 * at.x);
  return std::max(bump(at.y - trunk, 0.009), 0.8 * bump(at.y - branch, 0.006));
}

Skin<double> skin_at(Point at, double melanin) {
  const double tan = 0.5 * (1 + std::tanh((at.x - 0.7 + 0.25 * at.y) / 0.02));
  const double freckles = std::pow(std::max(0.0, mottle(at, 190) * mottle(at, 71)), 3);
  const double moles =
      bump(at, {.x = 0.56, .y = 0.15}, 0.011) + bump(at, {.x = 0.1, .y = 0.05}, 0.006);
  const double bruise = bump(at, {.x = 0.24, .y = 0.225}, 0.05) * (1 + 0.3 * mottle(at, 110));
  const double flush = bump(at, {.x = 0.5, .y = 0.03}, 0.06);
  const double vein = veins(at);
  return {
      .melanin_per_cm =
          melanin * (1 + 0.08 * mottle(at, 40) + 1.2 * tan + 2.5 * freckles + 3 * moles),
      .blood_fraction =
          0.009 * (1 + 0.25 * mottle(at, 55)) + 0.03 * vein + 0.045 * bruise + 0.02 * flush,
      .oxygen_saturation =
          (0.74 + 0.06 * mottle(at, 23) + 0.17 * flush) * (1 - 0.35 * vein) * (1 - 0.55 * bruise),
      .reduced_scattering_per_cm = 45 + 7 * mottle(at, 11) - 8 * bruise,
  };
}

/// The white's counts above the dark: a 3200 K lamp, a silicon sensor and a vignetting lens.
double exposure(double wavelength_nm, double across) {
  const auto lamp = [](double nm) { return std::pow(nm, -4) / std::expm1(1.4388e7 / (3200 * nm)); };
  const double sensor = bump(wavelength_nm - 540, 300);
  return 52000 * lamp(wavelength_nm) / lamp(700) * sensor * (1 - std::pow(across - 0.5, 2));
}

/// Standard normal numbers that depend only on the seed, the line and their place in it.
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

Phantom::Options checked(const Phantom::Options& options) {
  check_within("the phantom's pixels", options.pixels, {.low = 1, .high = 16384});
  check_within("the phantom's lines", options.lines, {.low = 1, .high = 1e6});
  check_within("the phantom's bands", options.bands, {.low = 2, .high = kMaxBands});
  // Moles on tanned skin must stay inside the table.
  check_within("the phantom's melanin", options.melanin_per_cm, {.low = 0.1, .high = 15});
  return options;
}

std::vector<double> even_wavelengths(int bands) {
  std::vector<double> wavelengths(bands);
  for (int band = 0; band < bands; ++band) {
    wavelengths[band] = 400 + 600.0 * band / (bands - 1);
  }
  return wavelengths;
}

ForwardModel standard_skin(const std::vector<double>& wavelengths_nm) {
  TransportTableCache tables;
  return {Model(), Solver::kTransport, bands_at(wavelengths_nm), tables.source()};
}

}  // namespace

Phantom::Phantom(const Options& options)
    : options_(checked(options)),
      wavelengths_nm_(even_wavelengths(options.bands)),
      forward_(standard_skin(wavelengths_nm_)) {
  for (int band = 0; band < options.bands; ++band) {
    for (int pixel = 0; pixel < options.pixels; ++pixel) {
      const double offset = 400 + 25 * std::sin(1.7 * pixel + 0.3 * band);
      const double light = exposure(wavelengths_nm_[band], (pixel + 0.5) / options.pixels);
      dark_.push_back(static_cast<std::uint16_t>(offset));
      white_.push_back(static_cast<std::uint16_t>(offset + light));
    }
  }
}

LineFormat Phantom::format() const {
  return {.pixels = options_.pixels,
          .bands = options_.bands,
          .type = SampleType::kUint16,
          .layout = Layout::kBil};
}

Skin<double> Phantom::truth(int line, int pixel) const {
  return skin_at(
      {.x = (pixel + 0.5) / options_.pixels, .y = kSceneLength * (line + 0.5) / options_.lines},
      options_.melanin_per_cm);
}

std::vector<std::uint16_t> Phantom::raw_line(int line) const {
  // Together they leave a noise of about 0.002 in the reflectance of light skin.
  constexpr double kCountsPerElectron = 0.3;
  constexpr double kReadNoise = 12;

  const LineFormat shape = format();
  const std::vector<float> noise = normal_noise(options_.seed, line, shape.samples());
  std::vector<Skin<double>> skins(shape.pixels);
  for (int pixel = 0; pixel < shape.pixels; ++pixel) {
    skins[pixel] = truth(line, pixel);
  }
  std::vector<std::uint16_t> counts(shape.samples());
  for (int band = 0; band < shape.bands; ++band) {
    for (int pixel = 0; pixel < shape.pixels; ++pixel) {
      const int i = shape.position(pixel, band);
      const double signal = forward_.reflectance(band, skins[pixel]) * (white_[i] - dark_[i]);
      const double sd = std::sqrt(kCountsPerElectron * signal + kReadNoise * kReadNoise);
      counts[i] = static_cast<std::uint16_t>(std::lround(dark_[i] + signal + sd * noise[i]));
    }
  }
  return counts;
}

}  // namespace unscatter::skin
