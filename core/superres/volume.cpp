#include "core/superres/volume.h"

#include <numeric>

#include "core/numerics/quantile.h"
#include "core/superres/imaging.h"

namespace unscatter::superres {
namespace {

/// A binomial filter with a variance of 1.5. It removes most of the aliasing, which would
/// pull shifts toward whole voxels and pass for noise.
constexpr std::array kSmoothing = {1 / 64.0F,  6 / 64.0F, 15 / 64.0F, 20 / 64.0F,
                                   15 / 64.0F, 6 / 64.0F, 1 / 64.0F};

/// A volume as slabs, each of `length` rows along the axis, each of `width` neighbours in memory.
struct Slabs {
  Slabs(Triple<int> size, int axis)
      : length(size[axis]),
        width(std::accumulate(size.begin(), size.begin() + axis, 1, std::multiplies())) {}

  int length;
  int width;
};

Volume blurred(Volume volume, int axes) {
  for (int axis = 0; axis < axes; ++axis) {
    volume = filtered(volume, axis, kSmoothing, -static_cast<int>(kSmoothing.size() / 2), 0);
  }
  return volume;
}

/// A mean over one side only, as at a hole's rim, is off-centre. But with small holes all over,
/// every mean lacks some, and only those that lack more than by chance are left out.
float least_weight(const Volume& volume, const Volume& weights, int axes) {
  if (std::ranges::all_of(volume.values, is_finite<float>)) {
    return 0;
  }
  std::vector<float> known{1};
  for (std::size_t i = 0; i < volume.values.size(); ++i) {
    if (is_finite(volume.values[i])) {
      known.push_back(weights.values[i]);
    }
  }
  const double usual = std::min(quantile(std::move(known), 0.5), 1.0F);
  const double scatter = std::sqrt(usual * (1 - usual) * smoothed_variance(axes));
  return static_cast<float>(std::max(0.97 * usual - 3 * scatter, usual / 4));
}

/// Sets the border to NaN, or as much of it as a thin volume can spare.
void forget_border(Volume& volume, int axis) {
  const Slabs slabs(volume.size, axis);
  const int border = std::clamp(slabs.length / 4 - 1, 0, 2) * slabs.width;
  const int slab = slabs.length * slabs.width;
  for (auto start = volume.values.begin(); start != volume.values.end(); start += slab) {
    std::fill_n(start, border, kNaN);
    std::fill_n(start + slab - border, border, kNaN);
  }
}

}  // namespace

Volume filtered(const Volume& volume, int axis, std::span<const float> taps, int first,
                float outside) {
  const Slabs slabs(volume.size, axis);
  const int slab = slabs.length * slabs.width;
  Volume result{.size = volume.size, .values = std::vector<float>(volume.values.size())};
  for (std::size_t start = 0; start < volume.values.size(); start += slab) {
    const float* in = &volume.values[start];
    float* out = &result.values[start];
    for (int step = first; const float tap : taps) {
      const int away = std::clamp(step++, -slabs.length, slabs.length) * slabs.width;
      const int begin = std::max(-away, 0);
      const int end = std::min(slab - away, slab);
      for (int i = begin; tap != 0 && i < end; ++i) {
        out[i] += tap * in[i + away];
      }
      for (int i = away < 0 ? 0 : end; tap != 0 && i < (away < 0 ? begin : slab); ++i) {
        out[i] += tap * outside;
      }
    }
  }
  return result;
}

Volume smoothed(const Volume& volume, int axes) {
  Volume sums = volume;
  Volume weights = volume;
  for (std::size_t i = 0; i < volume.values.size(); ++i) {
    const bool is_known = is_finite(volume.values[i]);
    sums.values[i] = is_known ? volume.values[i] : 0;
    weights.values[i] = is_known ? 1 : 0;
  }
  sums = blurred(std::move(sums), axes);
  weights = blurred(std::move(weights), axes);
  const float least = least_weight(volume, weights, axes);
  for (std::size_t i = 0; i < volume.values.size(); ++i) {
    sums.values[i] = weights.values[i] > least ? sums.values[i] / weights.values[i] : kNaN;
  }
  for (int axis = 0; axis < axes; ++axis) {
    forget_border(sums, axis);
  }
  return sums;
}

double smoothed_variance(int axes) {
  return std::pow(std::inner_product(kSmoothing.begin(), kSmoothing.end(), kSmoothing.begin(), 0.0),
                  axes);
}

Volume moved(const Volume& volume, const Shift& by, int axes) {
  const auto along = [&](const Volume& from, int axis) {
    const int first = static_cast<int>(std::floor(by[axis])) - 1;
    std::array<float, 4> taps{};
    for (int tap = 0; tap < 4; ++tap) {
      taps[tap] = static_cast<float>(cubic_weight(first + tap - by[axis]));
    }
    return filtered(from, axis, taps, first, kNaN);
  };
  Volume result = along(volume, 0);
  for (int axis = 1; axis < axes; ++axis) {
    result = along(result, axis);
  }
  return result;
}

Volume halved(const Volume& volume, int axis) {
  const Slabs slabs(volume.size, axis);
  Volume result{.size = volume.size};
  result.size[axis] /= 2;
  result.values.resize(result.size[0] * result.size[1] * result.size[2]);
  float* out = result.values.data();
  for (std::size_t start = 0; start < volume.values.size(); start += slabs.length * slabs.width) {
    for (int pair = 0; pair < result.size[axis]; ++pair) {
      const float* in = &volume.values[start + 2 * pair * slabs.width];
      for (int i = 0; i < slabs.width; ++i) {
        const float other = in[i + slabs.width];
        *out++ = std::isnan(in[i] + other) ? std::fmax(in[i], other) : (in[i] + other) / 2;
      }
    }
  }
  return result;
}

}  // namespace unscatter::superres
