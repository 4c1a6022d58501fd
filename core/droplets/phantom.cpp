#include "core/droplets/phantom.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "core/base/parallel.h"
#include "core/droplets/camera/fan.h"
#include "core/droplets/mie/sphere.h"
#include "core/numerics/degrees.h"

namespace unscatter::droplets {

Phantom::Phantom(Optics optics, std::vector<Scatterer> scatterers, int rays)
    : optics_(std::move(optics)),
      scatterers_(std::move(scatterers)),
      mosaic_(optics_.sensor.mosaic()),
      light_(optics_.sensor.pixels()) {
  for_each_in_parallel(std::ssize(optics_.colours), [&](int i) {
    const Colour& colour = optics_.colours[i];
    const OpticalTrain<double> train = train_of<double>(optics_, colour.wavelength_nm);
    const Fan fan = fan_of(train);
    for (int number = 0; number < rays; ++number) {
      // A Fibonacci lattice.
      const double turns = number * std::numbers::phi;
      const double azimuth =
          std::lerp(fan.azimuth.low, fan.azimuth.high, turns - std::floor(turns));
      const double rise = std::lerp(fan.rise.low, fan.rise.high, (number + 0.5) / rays);
      Ray<double> ray = train.launch(azimuth, rise);
      const int pixel = train.follow(ray) == train.count ? train.screen.pixel(ray) : -1;
      if (pixel < 0 || mosaic_.channel(pixel) != colour.channel) {
        continue;
      }
      if (const double elevation = std::asin(rise) / kDegree;
          colour.elevation_deg.contains(elevation)) {
        const double angle = colour.scattering_angle_deg(azimuth / kDegree, elevation);
        Light& light = light_[pixel];
        light = {light.rays + 1, light.angles + angle, light.squares + angle * angle};
      }
    }
  });
  for (const Light& light : light_) {
    if (light.rays > 0) {
      angles_deg_.low = std::max(std::min(angles_deg_.low, light.angles / light.rays - 0.5), 0.0);
      angles_deg_.high =
          std::min(std::max(angles_deg_.high, light.angles / light.rays + 0.5), 180.0);
    }
  }
}

void Phantom::add_signal(std::size_t colour, double radius_nm, std::vector<double>& signal) const {
  constexpr int kSteps = 1200;
  const double step = (angles_deg_.high - angles_deg_.low) / kSteps;
  std::vector<double> angles(kSteps + 1);
  for (int i = 0; i <= kSteps; ++i) {
    angles[i] = std::lerp(angles_deg_.low, angles_deg_.high, static_cast<double>(i) / kSteps);
  }
  const auto [index, polarisation] = scatterers_[colour];
  const Scattering exact =
      scatter(size_parameter(radius_nm, optics_.colours[colour].wavelength_nm), index, angles);
  const std::vector<Complex>& amplitudes =
      polarisation == Polarisation::kPerpendicular ? exact.perpendicular : exact.parallel;
  const auto intensity = [&](double angle) {
    const double place = std::clamp((angle - angles_deg_.low) / step, 0.0, kSteps - 1e-9);
    const auto below = static_cast<int>(place);
    return std::lerp(norm(amplitudes[below]), norm(amplitudes[below + 1]), place - below);
  };

  std::vector<double> own(signal.size());
  for (int pixel = 0; pixel < std::ssize(own); ++pixel) {
    const Light& light = light_[pixel];
    if (light.rays > 0 && mosaic_.channel(pixel) == optics_.colours[colour].channel) {
      const double mean = light.angles / light.rays;
      const double spread = std::sqrt(std::max(light.squares / light.rays - mean * mean, 0.0));
      own[pixel] = light.rays * (intensity(mean - spread) + intensity(mean + spread));
    }
  }
  const double peak = std::max(std::ranges::max(own), 1e-300);
  for (std::size_t pixel = 0; pixel < own.size(); ++pixel) {
    signal[pixel] += own[pixel] / peak;
  }
}

std::vector<std::uint16_t> Phantom::frame(double radius_nm, double noise, Packing packing,
                                          std::uint64_t seed) const {
  constexpr double kPeakCounts = 10'000;
  std::vector<double> signal(light_.size());
  for (std::size_t colour = 0; colour < scatterers_.size(); ++colour) {
    add_signal(colour, radius_nm, signal);
  }
  const auto lit = std::ranges::count_if(signal, [](double value) { return value > 0; });
  const double mean =
      std::reduce(signal.begin(), signal.end()) / std::max(static_cast<double>(lit), 1.0);

  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::vector<std::uint16_t> words(signal.size());
  std::ranges::transform(signal, words.begin(), [&](double value) {
    const double noisy = value + noise * std::sqrt(value * value + mean * mean) * normal(random);
    return encode(
        std::clamp<long>(std::lround(kBackground + kPeakCounts * noisy), 0, full_scale(packing)),
        packing);
  });
  return words;
}

Optics misaligned_preset() {
  Optics optics = preset("pike");
  optics.droplet_mm = {0.08, 0.21, -0.13};
  optics.sensor.centre_mm = {83.2, -0.12, 0.17};
  optics.sensor.roll_deg = 0.8;
  return optics;
}

std::vector<Scatterer> glycol() {
  return {{.index = {1.45}, .polarisation = Polarisation::kPerpendicular},
          {.index = {1.46}, .polarisation = Polarisation::kParallel}};
}

double evaporated_radius_nm(double first_nm, double last_nm, double share) {
  return std::sqrt(std::lerp(first_nm * first_nm, last_nm * last_nm, share));
}

}  // namespace unscatter::droplets
