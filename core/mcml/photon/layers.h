// Plane layers as a user gives them. Lengths are in cm.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/mcml/phase/phase_function.h"

namespace unscatter::mcml {

// These ranges keep every product in the walk inside float's.
inline constexpr Interval kLengthCm{.low = 0, .high = 1e12};
inline constexpr Interval kWidthCm{.low = 1e-12, .high = 1e12};

struct Layer {
  double refractive_index;
  double mua_per_cm;
  double mus_per_cm;
  double anisotropy;    ///< With a `phase`, a batch replaces it with that function's mean cosine.
  double thickness_cm;  ///< The last layer's may be infinite.
  std::optional<PhaseFunction> phase;  ///< Without one, Henyey-Greenstein's.

  [[nodiscard]] bool clear() const { return mua_per_cm + mus_per_cm == 0; }
  [[nodiscard]] double reduced_scattering() const { return mus_per_cm * (1 - anisotropy); }
};

/// These throw InvalidInput that names the field.
void check_index(std::string_view name, double refractive_index);
void check(const Layer& layer, bool is_last);
void check_aperture(const std::optional<double>& aperture, double refractive_index);
void check_count(std::string_view name, std::uint64_t count, std::uint64_t most);

/// A depth, by its layer. A boundary belongs to the layer under it, if there is one.
struct Place {
  int layer;        ///< From 0.
  double depth_cm;  ///< From the top of that layer.
};

/// A view of layers between the media above and below them.
struct Slab {
  std::span<const Layer> layers;
  double index_above;
  double index_below;

  [[nodiscard]] int size() const { return static_cast<int>(layers.size()); }

  /// -1 is the medium above, and `size()` the one below.
  [[nodiscard]] double index_of(int layer) const {
    if (layer < 0) {
      return index_above;
    }
    return layer < size() ? layers[layer].refractive_index : index_below;
  }

  [[nodiscard]] double thickness_cm() const;
  /// Of all the layers, in transport mean free paths.
  [[nodiscard]] double scattering_depth() const;
  /// Likewise, in absorption lengths.
  [[nodiscard]] double absorption_depth() const;
  [[nodiscard]] Place place_at(double depth_cm) const;
};

}  // namespace unscatter::mcml
