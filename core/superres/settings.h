// What a series of frames is, and how it is to be super-resolved.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace unscatter::superres {

/// Along x, y and z, of which x varies fastest.
template <class Value>
using Triple = std::array<Value, 3>;

/// In the frames' voxels: voxel i of a frame shows what the first frame would at i + shift.
using Shift = Triple<double>;

struct Shape {
  std::int64_t frames;
  std::int64_t channels;  ///< Quantities in units of their own, which share their shifts.
  Triple<std::int64_t> voxels;

  [[nodiscard]] std::int64_t channel_values() const { return voxels[0] * voxels[1] * voxels[2]; }
  [[nodiscard]] std::int64_t frame_values() const { return channels * channel_values(); }
};

enum class Prior : std::uint8_t { kEdgePreserving, kQuadratic };
enum class Blur : std::uint8_t { kBox, kGaussian };

struct Settings {
  int scale = 2;
  bool in_three_dimensions = false;
  Prior prior = Prior::kEdgePreserving;
  Blur blur = Blur::kBox;
  double fwhm_voxels = 1;  ///< Of a Gaussian blur.
  int iterations = 50;
  std::int64_t window = 0;  ///< The frames that make one result.
  /// Each frame has a result from the window around it. Otherwise windows follow one another.
  bool slides = false;

  // Each is estimated unless given.
  std::vector<Shift> shifts;
  std::optional<double> noise_sd;
  std::optional<double> prior_weight;

  [[nodiscard]] int axes() const { return in_three_dimensions ? 3 : 2; }
  [[nodiscard]] Shape resolved(const Shape& shape) const;
  /// The first frame of a result's window.
  [[nodiscard]] std::int64_t first_frame(std::int64_t result, const Shape& shape) const;
};

/// Throws InvalidInput, as for a size past the limits.
void check(const Shape& shape, const Settings& settings);

}  // namespace unscatter::superres
