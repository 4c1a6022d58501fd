// The solvers that a kernel can run, behind one interface.
#pragma once

#include "core/numerics/newton.h"
#include "core/skin/solvers/diffusion.h"
#include "core/skin/solvers/transport.h"

namespace unscatter::skin {

enum class SolverKind : std::uint8_t {
  kTable,
  kDiffusion,
  /// The table holds the fourth root of a fibre probe's signal, which spans decades. There is no
  /// epidermis, so the polynomial's first and finest variable is the scattering.
  kProbeTable,
};

/// Whichever was chosen, for a list of samples.
struct FastSolver {
  SolverKind kind;
  DiffusionSolver diffusion;
  TransportSolver table;

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Dual<Real, 3> reflectance(int sample,
                                                           const Similarity<Real>& skin) const {
    if (kind == SolverKind::kDiffusion) {
      return diffusion.reflectance(skin);
    }
    Dual<Real, 3> result = table.band(sample).reflectance(as_tabulated(skin));
    if (kind == SolverKind::kProbeTable) {
      const Dual<Real, 3> square = result * result;
      result = square * square;
      result.derivatives = {Real(0), result.derivatives[0], result.derivatives[2]};
    }
    return result;
  }

  /// The dermis's root of the co-albedo at which this skin's epidermis gives the reflectance, or
  /// NaN if there is none.
  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Real dermis_for(int sample, const Similarity<Real>& skin,
                                                 Real reflectance) const {
    // Far below any camera's noise, and ten times float's rounding of the solvers.
    constexpr float kTolerance = 3e-6F;
    if (kind == SolverKind::kDiffusion) {
      return safeguarded_newton(diffusion.dermis_curve(skin), reflectance, skin.root_coalbedo,
                                kTolerance);
    }
    return safeguarded_newton(
        table.band(sample).dermis_curve(as_tabulated(skin)),
        kind == SolverKind::kProbeTable ? sqrt(sqrt(reflectance)) : reflectance, skin.root_coalbedo,
        kTolerance);
  }

 private:
  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Similarity<Real> as_tabulated(const Similarity<Real>& skin) const {
    return kind == SolverKind::kProbeTable
               ? Similarity<Real>{skin.scattering_depth, Real(0), skin.root_coalbedo}
               : skin;
  }
};

}  // namespace unscatter::skin
