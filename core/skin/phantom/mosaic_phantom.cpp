#include "core/skin/phantom/mosaic_phantom.h"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/parallel.h"

namespace unscatter::skin {
namespace {

constexpr int kFilters = MosaicPhantom::kTile * MosaicPhantom::kTile;

/// In steps of 5 nm over the bandpass.
Phantom::Options in_fine_bands(Phantom::Options options) {
  if (options.scene.pixels % MosaicPhantom::kTile != 0 ||
      options.scene.lines % MosaicPhantom::kTile != 0) {
    throw InvalidInput(fmt::format("a frame of {} x {} pixels is no multiple of the mosaic's 4 x 4",
                                   options.scene.pixels, options.scene.lines));
  }
  check_within("the number of pixels in a frame", 1.0 * options.scene.pixels * options.scene.lines,
               {.low = 1, .high = 1 << 25});
  options.range_nm = {.low = 455, .high = 605};
  options.bands = 31;
  return options;
}

}  // namespace

MeasuredResponses phantom_responses() {
  const auto peak = [](int filter, double nm) {
    // The longest wavelengths are in the top row.
    const int rank = (4 * (3 - (filter / 4))) + (filter % 4);
    const double half_width = filter % 2 == 0 ? 6 : 8;
    return 1 / (1 + std::pow((nm - 462 - (9 * rank)) / half_width, 2));
  };
  MeasuredResponses responses;
  for (int filter = 0; filter < kFilters; ++filter) {
    Curve& curve = responses.bands.emplace_back();
    for (int nm = 450; nm <= 610; ++nm) {
      const double beside =
          peak((filter / 4 * 4) + ((filter + 1) % 4), nm) + peak((filter + 4) % kFilters, nm);
      const double bandpass = std::clamp((78 - std::abs(nm - 530.0)) / 6, 0.0, 1.0);
      curve.wavelengths_nm.push_back(nm);
      curve.values.push_back(bandpass * (peak(filter, nm) + (0.08 * beside) + 0.015));
    }
  }
  return responses;
}

MosaicPhantom::MosaicPhantom(const Phantom::Options& options)
    : options_(options),
      still_(in_fine_bands(options)),
      columns_(options.scene.pixels),
      rows_(options.scene.lines),
      reflectance_(static_cast<std::size_t>(columns_) * rows_) {
  std::vector<std::vector<double>> shares;
  for (const Curve& response : phantom_responses().bands) {
    std::vector<double>& own = shares.emplace_back();
    std::ranges::transform(still_.wavelengths_nm(), std::back_inserter(own),
                           [&](double nm) { return response.at(nm); });
    std::ranges::transform(
        own, own.begin(),
        [sum = std::reduce(own.begin(), own.end())](double share) { return share / sum; });
  }
  for_each_in_parallel(rows_, [&](int y) {
    for (int x = 0; x < columns_; ++x) {
      const Spot spot = still_.scene().at({.line = y, .pixel = x});
      double sum = 0;
      for (int band = 0; const double share : shares[(y % kTile * kTile) + (x % kTile)]) {
        sum += share * still_.reflectance(spot, band++);
      }
      reflectance_[(y * columns_) + x] = static_cast<float>(sum);
    }
  });
  for (int y = 0; y < rows_; ++y) {
    for (int x = 0; x < columns_; ++x) {
      const double off_axis = std::hypot((x + 0.5) / columns_ - 0.47, (y + 0.5) / rows_ - 0.55);
      const double light =
          (3500 - (60 * (y % kTile * kTile + x % kTile))) * (1 - (0.8 * off_axis * off_axis));
      dark_.push_back(static_cast<std::uint16_t>(100 + (5 * std::sin((1.7 * x) + (0.3 * y)))));
      white_.push_back(static_cast<std::uint16_t>(dark_.back() + light));
    }
  }
}

std::vector<std::uint16_t> MosaicPhantom::raw_frame(int frame) const {
  // A well of 40,000 electrons, which leaves about 1% of noise in light skin.
  constexpr double kCountsPerElectron = 0.1;
  constexpr double kReadNoise = 1.2;
  const std::vector<float> noise = normal_noise(options_.seed, frame, white_.size());
  std::vector<std::uint16_t> counts(white_.size());
  for (int y = 0, i = 0; y < rows_; ++y) {
    for (int x = 0; x < columns_; ++x, ++i) {
      const double light = white_[i] - dark_[i];
      const double signal = light * reflectance_[(line_at(frame, y) * columns_) + x];
      const double sd = options_.noise_sd
                            ? *options_.noise_sd * light
                            : std::sqrt((kCountsPerElectron * signal) + (kReadNoise * kReadNoise));
      counts[i] = static_cast<std::uint16_t>(
          std::lround(std::clamp(dark_[i] + signal + (sd * noise[i]), 0.0, 4095.0)));
    }
  }
  return counts;
}

}  // namespace unscatter::skin
