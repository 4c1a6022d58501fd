#pragma once

#include <algorithm>
#include <cmath>

#include "core/base/check.h"
#include "core/superres/volume.h"

namespace unscatter::superres {

/// Statistics of one channel of the first frame, in its own units.
struct Contrast {
  Interval usual;  ///< Values beyond it are taken for faults of the sensor.
  double level;    ///< The median.
  double slope;    ///< The root mean square of the differences between neighbours.

  /// A step that float can square, in which the channel is measured.
  [[nodiscard]] double unit() const {
    return slope > 1e-30 ? std::min(slope, 1e30) : std::max(std::abs(level), 1.0);
  }
};

/// For each channel: how bright a frame is, over the first.
using Gains = std::vector<double>;

enum class Doubt : std::uint8_t {
  kNone,
  kLittleDetail,
  kUnlike,
  kNotTranslated,  ///< Its parts need different shifts, as if it were turned.
  kOtherShift,     ///< The frames do not bear out the shift that was given.
};

/// True if a frame would make the result worse.
constexpr bool rules_out(Doubt doubt) {
  return doubt == Doubt::kUnlike || doubt == Doubt::kNotTranslated;
}

struct Registration {
  Shift shift{};
  /// For each channel, from what the two frames do not share. NaN if they have no voxel in common.
  std::vector<double> noise_sd;
  Gains gains;
  Doubt doubt = Doubt::kNone;
};

/// Registers frames to the first one, by translation. Thread-safe.
///
/// Both are smoothed. The whole part of a shift is searched for from coarse to fine, within a
/// quarter of the frame, and the rest is found by Gauss-Newton. Noisy channels count less.
class Registrar {
 public:
  Registrar(std::span<const float> first, const Shape& shape, int axes);

  [[nodiscard]] const std::vector<Contrast>& contrasts() const { return contrasts_; }

  /// With a shift that is `given`, it measures only the noise and the gains, and checks the shift.
  [[nodiscard]] Registration match(std::span<const float> frame, const Shift* given) const;

 private:
  using Channels = std::vector<Volume>;
  struct Misfit;
  struct Judgement;

  [[nodiscard]] Channels prepared(std::span<const float> frame) const;
  [[nodiscard]] std::vector<Channels> pyramid_of(Channels channels) const;
  [[nodiscard]] Shift whole_shift(const std::vector<Channels>& pyramid) const;
  [[nodiscard]] Misfit misfit(std::size_t channel, const Volume& frame, const Shift& shift) const;

  /// Fills in the noise and the gains at its shift.
  Judgement judge(const Channels& frame, Registration& registration) const;

  /// The root mean square of what the frame's parts would still have to move, each by itself, in
  /// voxels. What noise can explain is left out.
  [[nodiscard]] double warp(const Channels& frame, const Registration& registration) const;

  Triple<int> size_{};
  int axes_;
  std::vector<Contrast> contrasts_;
  std::vector<Channels> pyramid_;    ///< From the finest.
  std::vector<Channels> gradients_;  ///< The finest level's gradient, by channel and axis.
};

}  // namespace unscatter::superres
