#pragma once

#include <span>

#include "core/mcml/run.h"

namespace unscatter::skin {

/// How the beam feeds the diffuse light.
enum class DiffusionSource : bool {
  /// It decays with the reduced coefficients, and scatters equally in all directions.
  kIsotropic,
  /// Only the forward peak, a share g^2, counts as unscattered, and the rest keeps an anisotropy of
  /// g / (1 + g) (Joseph, Wiscombe and Weinman, 1976).
  kDeltaEddington,
};

/// The flux that leaves any stack of layers by diffusion, for a unit beam under its surface. The
/// last layer is semi-infinite, and the surface lets out `boundary` times the fluence.
double diffuse_flux(std::span<const mcml::Layer> layers, double boundary, DiffusionSource source);

}  // namespace unscatter::skin
