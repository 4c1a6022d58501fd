#include "core/superres/imaging.h"

#include <numbers>
#include <numeric>

namespace unscatter::superres {
namespace {

/// In fine voxels.
double gaussian_sd(const Settings& settings) {
  return settings.fwhm_voxels * settings.scale / std::sqrt(8 * std::numbers::ln2);
}

/// How many fine voxels a filter reaches beyond its own coarse one.
int overhang_of(const Settings& settings) {
  const double reach = 3 * gaussian_sd(settings) - (settings.scale - 1) / 2.0;
  return settings.blur == Blur::kBox ? 1 : std::max(1, static_cast<int>(std::ceil(reach)));
}

/// The weight of the fine voxel that lies this far past the first one in a coarse voxel.
double blur_weight(const Settings& settings, double distance) {
  if (settings.blur == Blur::kGaussian) {
    return std::exp(-std::pow((distance - (settings.scale - 1) / 2.0) / gaussian_sd(settings), 2) /
                    2);
  }
  double weight = 0;
  for (int own = 0; own < settings.scale; ++own) {
    weight += cubic_weight(distance - own);
  }
  return weight;
}

}  // namespace

double cubic_weight(double distance) {
  const double t = std::abs(distance);
  if (t < 1) {
    return (1.5 * t - 2.5) * t * t + 1;
  }
  return t < 2 ? ((-0.5 * t + 2.5) * t - 4) * t + 2 : 0;
}

Grid::Grid(const Shape& shape, const Settings& settings) {
  for (int axis = 0; axis < settings.axes(); ++axis) {
    coarse[axis] = static_cast<int>(shape.voxels[axis]);
    scale[axis] = settings.scale;
    taps[axis] = settings.scale + 2 * overhang_of(settings) + 1;
    margin[axis] = settings.scale + overhang_of(settings);
    fine[axis] = coarse[axis] * settings.scale + 2 * margin[axis];
  }
}

Imaging::Imaging(const Grid& grid, const Settings& settings, const Shift& frame_shift) {
  weights[2][0] = settings.in_three_dimensions ? 0 : 1;
  for (int axis = 0; axis < settings.axes(); ++axis) {
    shift[axis] = static_cast<float>(frame_shift[axis]);
    whole_shift[axis] = static_cast<int>(frame_shift[axis]);
    const double fine_shift = settings.scale * (frame_shift[axis] - whole_shift[axis]);
    const int below = std::min(static_cast<int>(std::floor(fine_shift)), settings.scale - 1);
    start[axis] = below < 0 ? 0 : settings.scale;
    lead[axis] = settings.scale + below - start[axis];

    std::vector<double> taps(grid.taps[axis]);
    for (int tap = 0; tap < grid.taps[axis]; ++tap) {
      taps[tap] =
          blur_weight(settings, start[axis] + lead[axis] + tap - grid.margin[axis] - fine_shift);
    }
    const double sum = std::reduce(taps.begin(), taps.end());
    std::ranges::transform(taps, weights[axis].begin() + lead[axis],
                           [&](double tap) { return static_cast<float>(tap / sum); });
  }
}

}  // namespace unscatter::superres
