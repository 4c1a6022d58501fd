// The reflectance of one band as a function of a fit's parameters, in three forms with one
// interface:
//
//   kCount                         how many parameters there are; the members of Skin come first
//   reflectance(band, values)      a Dual<Real, kCount>
//   dermal_absorption(band, values, measured)
#pragma once

#include "core/numerics/newton.h"
#include "core/skin/solvers/diffusion.h"
#include "core/skin/solvers/transport.h"

namespace unscatter::skin {

inline constexpr int kMaxParameters = 12;
inline constexpr int kMaxExtras = kMaxParameters - kParameters;

template <class Real, std::size_t N>
UNSCATTER_INLINE Skin<Real> as_skin(const std::array<Real, N>& values) {
  return {values[0], values[1], values[2], values[3]};
}

/// The dermal absorption, in 1/cm, at which this epidermis and scattering give the measured
/// reflectance. NaN if none does, or if the skin or the measurement is not finite.
template <class Real, class Number, class BandSolver>
UNSCATTER_INLINE Real solve_dermis(const Optics<Number>& optics, const BandSolver& solver,
                                   const Skin<Real>& skin, Real measured) {
  // Far below any camera's noise, and ten times float's rounding of the solvers.
  constexpr float kTolerance = 3e-6F;
  const Layers<Real> layers = layers_of(optics, skin);
  const Similarity<Real> similarity = similarity_of(optics, layers);
  const Real target = select(is_finite(skin.melanin_per_cm), measured, Real(kNaN));
  const Real darkness =
      solve_falling(solver.dermis_curve(similarity), target, similarity.darkness, kTolerance);
  const Real absorption = absorption_of(darkness, layers.dermis_reduced_scattering);
  return select(is_finite(absorption), absorption, Real(kNaN));
}

/// The usual fit: only the members of Skin vary, and each band is one wavelength.
template <class Solver>
struct PlainModel {
  static constexpr int kCount = kParameters;

  Solver solver;  ///< DiffusionSolver or TransportSolver.
  const BandOptics* optics;

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Dual<Real, kCount> reflectance(
      int band, const std::array<Real, kCount>& values) const {
    return sensitivity_of(optics[band], solver.band(band), as_skin(values)).reflectance;
  }

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Real dermal_absorption(int band,
                                                        const std::array<Real, kCount>& values,
                                                        Real measured) const {
    return solve_dermis(optics[band], solver.band(band), as_skin(values), measured);
  }
};

enum class SolverKind : std::uint8_t {
  kTable,
  kDiffusion,
  /// The table holds the fourth root of a fibre probe's signal, which spans decades. There is no
  /// epidermis, so the polynomial's first and finest variable is the scattering.
  kProbeTable,
};

/// Whichever solver was chosen at run time, for one band.
template <int Group>
struct AnyBandSolver {
  SolverKind kind;
  DiffusionSolver diffusion;
  typename TransportSolver<Group>::Band table;

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Dual<Real, 3> reflectance(const Similarity<Real>& skin) const {
    if (kind == SolverKind::kDiffusion) {
      return diffusion.reflectance(skin);
    }
    Dual<Real, 3> result = table.reflectance(as_tabulated(skin));
    if (kind == SolverKind::kProbeTable) {
      result = fourth_power(result);
      result.slope = {Real(0), result.slope[0], result.slope[2]};
    }
    return result;
  }

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE auto dermis_curve(const Similarity<Real>& skin) const {
    return [*this, skin](Real darkness) {
      const Dual<Real, 3> solved =
          reflectance<Real>({skin.absorption_depth, skin.scattering_depth, darkness});
      Dual<Real, 1> curve(solved.value);
      curve.slope[0] = solved.slope[2];
      return curve;
    };
  }

 private:
  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Similarity<Real> as_tabulated(const Similarity<Real>& skin) const {
    return kind == SolverKind::kProbeTable
               ? Similarity<Real>{skin.scattering_depth, Real(0), skin.darkness}
               : skin;
  }

  template <class Number>
  UNSCATTER_INLINE static Number fourth_power(const Number& root) {
    const Number square = root * root;
    return square * square;
  }
};

/// How a parameter beyond the members of Skin acts.
enum class Effect : std::uint8_t {
  kNone,
  kAbsorber,
  kThickness,
  kEpidermalBlood,
  kMelaninPower,
  kScatteringPower,
  kVesselRadius,
  kHaemoglobin,
  kGain,
  kOffset,
};

struct Extra {
  Effect effect = Effect::kNone;
  float reference = 0;  ///< The value that the bands' optics were worked out for.
};

/// What one unit of an extra adds at one wavelength: to each layer's absorption, or for a power, to
/// the logarithm of its shape.
struct alignas(8) ExtraSpectrum {
  float epidermis;
  float dermis;
};

/// The most wavelengths that a band's response is sampled at.
inline constexpr int kMaxSamples = 11;

/// All of a general model that is not a table over bands.
struct ModelShape {
  SolverKind solver = SolverKind::kTable;
  DiffusionSolver diffusion{};
  std::array<Extra, kMaxExtras> extras{};
  float gain = 1;    ///< Unless it is an extra.
  float offset = 0;  ///< Likewise.
  int bands = 0;
  /// Sample s of a band stands at s * bands + band in the tables. Sample 0 is its centre.
  int samples = 1;
  std::array<float, kMaxSamples> sample_weights{1};

  /// The centre may be there only for the dermal absorption.
  [[nodiscard]] UNSCATTER_INLINE int first_weighted() const {
    return sample_weights[0] == 0 ? 1 : 0;
  }
  [[nodiscard]] UNSCATTER_INLINE bool fits_gain_first() const {
    return extras[0].effect == Effect::kGain;
  }
};

/// A real camera's usual fit: the plain one by the table, with a gain and with band widths.
template <int Group>
struct CameraModel {
  static constexpr int kCount = kParameters + 1;

  ModelShape shape;
  TransportSolver<Group> table;
  const BandOptics* optics;

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Dual<Real, kCount> reflectance(
      int band, const std::array<Real, kCount>& values) const {
    Dual<Real, kCount> seen;
    for (int sample = shape.first_weighted(); sample < shape.samples; ++sample) {
      const int at = (sample * shape.bands) + band;
      const auto own = sensitivity_of(optics[at], table.band(at), as_skin(values)).reflectance;
      const Real weight = shape.sample_weights[sample] * gain(values);
      seen.value = seen.value + weight * own.value;
      UNSCATTER_UNROLL
      for (int i = 0; i < kParameters; ++i) {
        seen.slope[i] = seen.slope[i] + weight * own.slope[i];
      }
    }
    seen.slope[kParameters] = seen.value / gain(values);
    return seen;
  }

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Real dermal_absorption(int band,
                                                        const std::array<Real, kCount>& values,
                                                        Real measured) const {
    return solve_dermis(optics[band], table.band(band), as_skin(values), measured / gain(values));
  }

 private:
  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Real gain(const std::array<Real, kCount>& values) const {
    return shape.fits_gain_first() ? values[kParameters] : Real(shape.gain);
  }
};

/// Any of the model's numbers may vary, and a band is averaged over its response.
template <int N, int Group>
struct GeneralModel {
  static constexpr int kCount = N;

  ModelShape shape;
  TransportSolver<Group> table;
  const BandOptics* optics;
  const ExtraSpectrum* spectra;  ///< kMaxExtras for each of `optics`.

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Dual<Real, N> reflectance(
      int band, const std::array<Real, N>& values) const {
    const Skin<Real> skin = as_skin(values);
    Dual<Real, N> mean;
    for (int sample = shape.first_weighted(); sample < shape.samples; ++sample) {
      const int at = (sample * shape.bands) + band;
      const Optics<Real> own = optics_at(at, values);
      const Sensitivity<Real> found = sensitivity_of(own, solver_at(at), skin);
      const float weight = shape.sample_weights[sample];
      mean.value = mean.value + weight * found.reflectance.value;
      UNSCATTER_UNROLL
      for (int i = 0; i < N; ++i) {
        const Real slope = i < kParameters ? found.reflectance.slope[i % kParameters]
                                           : slope_by(extra(i).effect, spectrum(at, i), values[i],
                                                      own, skin, found);
        mean.slope[i] = mean.slope[i] + weight * slope;
      }
    }

    const Real gain = value_of(Effect::kGain, values, shape.gain);
    Dual<Real, N> seen =
        mean.chain(gain * mean.value + value_of(Effect::kOffset, values, shape.offset), gain);
    UNSCATTER_UNROLL
    for (int i = kParameters; i < N; ++i) {
      if (extra(i).effect == Effect::kGain || extra(i).effect == Effect::kOffset) {
        seen.slope[i] = extra(i).effect == Effect::kGain ? mean.value : Real(1);
      }
    }
    return seen;
  }

  /// It is taken as level across the band, under the epidermis of the band's centre.
  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Real dermal_absorption(int band, const std::array<Real, N>& values,
                                                        Real measured) const {
    const Real own = (measured - value_of(Effect::kOffset, values, shape.offset)) /
                     value_of(Effect::kGain, values, shape.gain);
    return solve_dermis(optics_at(band, values), solver_at(band), as_skin(values), own);
  }

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Optics<Real> optics_at(int at,
                                                        const std::array<Real, N>& values) const {
    const BandOptics& base = optics[at];
    Optics<Real> own{
        base.epidermis_thickness_cm,   base.melanin_shape,        base.scattering_shape,
        base.oxygenated_blood,         base.deoxygenated_blood,   base.vessel_diameter_cm,
        base.epidermis_blood_fraction, base.epidermis_background, base.dermis_background,
        base.blood_scattering,         base.displacement,         base.anisotropy};
    UNSCATTER_UNROLL
    for (int i = kParameters; i < N; ++i) {
      apply(extra(i), spectrum(at, i), values[i], own);
    }
    return own;
  }

 private:
  [[nodiscard]] UNSCATTER_INLINE const Extra& extra(int parameter) const {
    return shape.extras[std::max(parameter - kParameters, 0)];
  }

  [[nodiscard]] UNSCATTER_INLINE const ExtraSpectrum& spectrum(int at, int parameter) const {
    return spectra[(at * kMaxExtras) + parameter - kParameters];
  }

  [[nodiscard]] UNSCATTER_INLINE AnyBandSolver<Group> solver_at(int at) const {
    return {.kind = shape.solver,
            .diffusion = shape.diffusion,
            .table = table.band(shape.solver == SolverKind::kDiffusion ? 0 : at)};
  }

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Real value_of(Effect effect, const std::array<Real, N>& values,
                                               float otherwise) const {
    Real value(otherwise);
    UNSCATTER_UNROLL
    for (int i = kParameters; i < N; ++i) {
      value = extra(i).effect == effect ? values[i] : value;
    }
    return value;
  }

  template <class Real>
  UNSCATTER_INLINE static void apply(const Extra& what, const ExtraSpectrum& unit, Real value,
                                     Optics<Real>& own) {
    const Real change = value - what.reference;
    switch (what.effect) {
      case Effect::kAbsorber:
        own.epidermis_background = own.epidermis_background + unit.epidermis * change;
        own.dermis_background = own.dermis_background + unit.dermis * change;
        break;
      case Effect::kThickness:
        own.epidermis_thickness_cm = value;
        break;
      case Effect::kEpidermalBlood:
        own.epidermis_blood_fraction = value;
        break;
      case Effect::kMelaninPower:
        own.melanin_shape = own.melanin_shape * exp(unit.epidermis * change);
        break;
      case Effect::kScatteringPower:
        own.scattering_shape = own.scattering_shape * exp(unit.epidermis * change);
        break;
      case Effect::kVesselRadius:
        own.vessel_diameter_cm = 2.0F * value;
        break;
      case Effect::kHaemoglobin:
        own.oxygenated_blood = own.oxygenated_blood * (value / what.reference);
        own.deoxygenated_blood = own.deoxygenated_blood * (value / what.reference);
        break;
      default:
        break;
    }
  }

  template <class Real>
  UNSCATTER_INLINE static Real slope_by(Effect effect, const ExtraSpectrum& unit, Real value,
                                        const Optics<Real>& own, const Skin<Real>& skin,
                                        const Sensitivity<Real>& found) {
    const Layers<Real>& by = found.by_layers;
    const Real blood = blood_absorption(own, skin.oxygen_saturation);
    const Real tissue = own.scattering_shape * skin.reduced_scattering_per_cm;
    switch (effect) {
      case Effect::kAbsorber:
        return by.epidermis_absorption * unit.epidermis *
                   (1.0F - own.displacement * own.epidermis_blood_fraction) +
               by.dermis_absorption * unit.dermis * (1.0F - own.displacement * skin.blood_fraction);
      case Effect::kThickness:
        return found.by_thickness;
      case Effect::kEpidermalBlood:
        return by.epidermis_absorption * (blood - own.displacement * own.epidermis_background) +
               by.epidermis_reduced_scattering * own.displacement * (own.blood_scattering - tissue);
      case Effect::kMelaninPower:
        return found.reflectance.slope[0] * skin.melanin_per_cm * unit.epidermis;
      case Effect::kScatteringPower:
        return found.by_tissue_scattering * tissue * unit.epidermis;
      case Effect::kVesselRadius:
        return 2.0F * by.dermis_absorption * skin.blood_fraction * blood * blood *
               mean_decay(Dual<Real, 1>::variable(own.vessel_diameter_cm * blood, 0)).slope[0];
      case Effect::kHaemoglobin:
        return found.by_blood_absorption * blood / value;
      default:
        return Real(0);
    }
  }
};

}  // namespace unscatter::skin
