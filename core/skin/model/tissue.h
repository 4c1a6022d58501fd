// The tissue: from what a skin is made of to what light meets in it, at one wavelength, and the
// derivatives on the way back. docs/physics.md has the formulas.
#pragma once

#include <array>

#include "core/skin/model/model.h"
#include "core/skin/model/similarity.h"

namespace unscatter::skin {

/// The spectra at one wavelength, or their means over a narrow band. Coefficients are in 1/cm.
struct alignas(16) TissueSample {
  /// Of 1 g/L of haemoglobin, as polynomials in the wavelength's offset.
  std::array<float, 3> oxygenated;
  std::array<float, 3> deoxygenated;
  Absorption fixed_pigments;
  float melanin_logarithm;     ///< ln(694 nm / wavelength)
  float scattering_logarithm;  ///< ln(500 nm / wavelength)
  float scattering_shape;      ///< What multiplies the power law.
  float blood_scattering;      ///< Reduced.
};

/// A view of a TissueTable, wherever an engine keeps it.
struct TissueSpectra {
  const TissueSample* samples;
  const Absorption* fitted_pigments;  ///< All samples of one pigment, then of the next.
  int count;
  int pigment_count;
  std::array<Quantity, kMaxFitted> pigments;
  /// 1 if blood takes the place of tissue, with its own scattering; 0 if it only adds absorption.
  float displacement;
};

/// Coefficients in 1/cm.
template <class Real>
struct Layers {
  Real epidermis_absorption;
  Real epidermis_reduced_scattering;
  Real dermis_absorption;
  Real dermis_reduced_scattering;
};

/// One skin at one sample. `value(quantity)` gives its numbers.
template <class Real, class Values>
class Tissue {
 public:
  UNSCATTER_INLINE Tissue(const TissueSpectra& spectra, int sample, Values value)
      : spectra_(&spectra), index_(sample), sample_(spectra.samples[sample]), value_(value) {
    using enum Quantity;
    const Real offset = value(kWavelengthOffset);
    const auto shifted = [&](const std::array<float, 3>& c) {
      return c[0] + offset * (c[1] + offset * c[2]);
    };
    oxygenated_ = shifted(sample_.oxygenated);
    deoxygenated_ = shifted(sample_.deoxygenated);
    blood_ = value(kHaemoglobin) * mixed(oxygenated_, deoxygenated_);
    // The insides of vessels lie in their own shadow.
    packing_ = mean_decay(2.0F * value(kVesselRadius) * blood_);

    background_shape_ = exp(background_logarithm() * value(kBackgroundPower));
    const Real background = background_shape_ * value(kBackgroundAbsorption);
    epidermis_pigments_ = background + sample_.fixed_pigments.epidermis;
    dermis_pigments_ = background + sample_.fixed_pigments.dermis;
    for (int i = 0; i < spectra.pigment_count; ++i) {
      epidermis_pigments_ = epidermis_pigments_ + pigment(i).epidermis * value(spectra.pigments[i]);
      dermis_pigments_ = dermis_pigments_ + pigment(i).dermis * value(spectra.pigments[i]);
    }
    melanin_shape_ = exp(sample_.melanin_logarithm * value(kMelaninPower));
    scattering_shape_ =
        sample_.scattering_shape *
        exp(sample_.scattering_logarithm *
            (value(kScatteringPower) + sample_.scattering_logarithm * value(kScatteringCurvature)));

    const Real fraction = value(kBloodFraction);
    const Real dermis_scattering = scattering_with(fraction);
    // Light that goes deeper meets other blood. `depth_` runs from -1 to 1 as it does.
    even_absorption_ = fraction * packing_ * blood_ + dermis_pigments_;
    depth_ =
        2.0F / (1.0F + kDepthScale * even_absorption_ * (even_absorption_ + dermis_scattering)) -
        1.0F;
    depth_factor_ = exp(value(kBloodDepthGradient) * depth_);

    const Real epidermal_blood = value(kEpidermisBloodFraction);
    layers_ = {.epidermis_absorption = value(kMelanin) * melanin_shape_ + epidermal_blood * blood_ +
                                       undisplaced(epidermal_blood) * epidermis_pigments_,
               .epidermis_reduced_scattering =
                   value(kEpidermisScatteringRatio) * scattering_with(epidermal_blood),
               .dermis_absorption = fraction * depth_factor_ * packing_ * blood_ +
                                    undisplaced(fraction) * dermis_pigments_,
               .dermis_reduced_scattering = dermis_scattering};
  }

  [[nodiscard]] UNSCATTER_INLINE const Layers<Real>& layers() const { return layers_; }

  /// What 1 g/L of each haemoglobin absorbs, as it is packed into this skin's vessels.
  [[nodiscard]] UNSCATTER_INLINE std::array<Real, 2> packed_haemoglobins() const {
    return {packing_ * oxygenated_, packing_ * deoxygenated_};
  }

  [[nodiscard]] UNSCATTER_INLINE Similarity<Real> similarity() const {
    // Far below any real absorption. It keeps derivatives finite where all of it is set to zero.
    const Real least(1e-7F);
    const Real dermis = max(layers_.dermis_absorption, least);
    const Real thickness = value_(Quantity::kEpidermisThickness);
    return {.absorption_depth = thickness * max(layers_.epidermis_absorption, least),
            .scattering_depth = thickness * layers_.epidermis_reduced_scattering,
            .root_coalbedo = sqrt(dermis / (dermis + layers_.dermis_reduced_scattering))};
  }

  /// From a reflectance's derivatives by the Similarity, calls `take(quantity, derivative)` for
  /// each of the tissue's numbers that can be fitted. Going backward by hand takes a fraction of
  /// the work of carrying derivatives forward.
  template <class Take>
  UNSCATTER_INLINE void differentiate(const std::array<Real, 3>& by_similarity, Take take) const {
    using enum Quantity;
    const Real root = similarity().root_coalbedo;
    const Real by_ratio =
        by_similarity[2] /
        (2.0F * root * (layers_.dermis_absorption + layers_.dermis_reduced_scattering));
    Layers<Real> by{.epidermis_absorption = value_(kEpidermisThickness) * by_similarity[0],
                    .epidermis_reduced_scattering = value_(kEpidermisThickness) * by_similarity[1],
                    .dermis_absorption = by_ratio * (1.0F - root * root),
                    .dermis_reduced_scattering = -by_ratio * root * root};
    take(kEpidermisThickness, by_similarity[0] * layers_.epidermis_absorption +
                                  by_similarity[1] * layers_.epidermis_reduced_scattering);
    take(kMelanin, by.epidermis_absorption * melanin_shape_);
    take(kMelaninPower,
         by.epidermis_absorption * melanin_shape_ * value_(kMelanin) * sample_.melanin_logarithm);

    const Real fraction = value_(kBloodFraction);
    const Real packed = packing_ * blood_;
    const Real by_exponent = by.dermis_absorption * fraction * depth_factor_ * packed;
    const Real by_product = (-0.5F * kDepthScale) * by_exponent * value_(kBloodDepthGradient) *
                            (depth_ + 1.0F) * (depth_ + 1.0F);
    const Real by_even = by_product * (2.0F * even_absorption_ + layers_.dermis_reduced_scattering);
    by.dermis_reduced_scattering = by.dermis_reduced_scattering + by_product * even_absorption_;
    take(kBloodDepthGradient, by_exponent * depth_);

    const Real epidermal_blood = value_(kEpidermisBloodFraction);
    const Real by_epidermis_pigments = by.epidermis_absorption * undisplaced(epidermal_blood);
    const Real by_dermis_pigments = by.dermis_absorption * undisplaced(fraction) + by_even;
    const Real by_background = (by_epidermis_pigments + by_dermis_pigments) * background_shape_;
    take(kBackgroundAbsorption, by_background);
    take(kBackgroundPower, by_background * value_(kBackgroundAbsorption) * background_logarithm());
    for (int i = 0; i < spectra_->pigment_count; ++i) {
      take(spectra_->pigments[i],
           by_epidermis_pigments * pigment(i).epidermis + by_dermis_pigments * pigment(i).dermis);
    }

    const Real by_epidermis_scattering =
        by.epidermis_reduced_scattering * value_(kEpidermisScatteringRatio);
    const Real by_scattering =
        scattering_shape_ * (by_epidermis_scattering * undisplaced(epidermal_blood) +
                             by.dermis_reduced_scattering * undisplaced(fraction));
    take(kEpidermisScatteringRatio,
         by.epidermis_reduced_scattering * scattering_with(epidermal_blood));
    take(kReducedScattering, by_scattering);
    const Real by_power = by_scattering * value_(kReducedScattering) * sample_.scattering_logarithm;
    take(kScatteringPower, by_power);
    take(kScatteringCurvature, by_power * sample_.scattering_logarithm);

    const float displacement = spectra_->displacement;
    const Real swapped = scattering_with(Real(1)) - scattering_with(Real(0));
    const Real by_packed = by.dermis_absorption * depth_factor_ + by_even;
    take(kBloodFraction, by_packed * packed + by.dermis_reduced_scattering * swapped -
                             displacement * by.dermis_absorption * dermis_pigments_);
    take(kEpidermisBloodFraction,
         by.epidermis_absorption * (blood_ - displacement * epidermis_pigments_) +
             by_epidermis_scattering * swapped);
    differentiate_blood(by_packed * fraction, by.epidermis_absorption * epidermal_blood, take);
  }

 private:
  /// 3 (0.06 cm)^2. Where light penetrates 0.06 cm, it meets just the blood fraction.
  static constexpr float kDepthScale = 0.0108F;

  template <class Take>
  UNSCATTER_INLINE void differentiate_blood(Real by_packed, Real by_unpacked, Take take) const {
    using enum Quantity;
    const Real crossing = 2.0F * value_(kVesselRadius) * blood_;
    const Real passing = 1.0F - crossing * packing_;
    // The quotient cancels for thin vessels.
    const Real packing_slope = select(crossing < Real(0.05F), crossing * (1.0F / 3) - 0.5F,
                                      (passing - packing_) / crossing);
    take(kVesselRadius, 2.0F * by_packed * blood_ * blood_ * packing_slope);

    const Real by_blood = by_packed * passing + by_unpacked;
    const Real by_spectrum = by_blood * value_(kHaemoglobin);
    const auto slope = [&](const std::array<float, 3>& c) {
      return c[1] + 2.0F * c[2] * value_(kWavelengthOffset);
    };
    take(kHaemoglobin, by_blood * mixed(oxygenated_, deoxygenated_));
    take(kOxygenSaturation, by_spectrum * (oxygenated_ - deoxygenated_));
    take(kWavelengthOffset,
         by_spectrum * mixed(slope(sample_.oxygenated), slope(sample_.deoxygenated)));
  }

  /// ln(600 nm / wavelength)
  [[nodiscard]] UNSCATTER_INLINE float background_logarithm() const {
    return sample_.scattering_logarithm + 0.18232156F;
  }

  [[nodiscard]] UNSCATTER_INLINE Absorption pigment(int i) const {
    return spectra_->fitted_pigments[(i * spectra_->count) + index_];
  }

  [[nodiscard]] UNSCATTER_INLINE Real mixed(Real oxygenated, Real deoxygenated) const {
    return deoxygenated + (oxygenated - deoxygenated) * value_(Quantity::kOxygenSaturation);
  }

  [[nodiscard]] UNSCATTER_INLINE Real undisplaced(Real blood_fraction) const {
    return 1.0F - spectra_->displacement * blood_fraction;
  }

  [[nodiscard]] UNSCATTER_INLINE Real scattering_with(Real blood_fraction) const {
    const Real tissue = scattering_shape_ * value_(Quantity::kReducedScattering);
    return tissue + spectra_->displacement * blood_fraction * (sample_.blood_scattering - tissue);
  }

  const TissueSpectra* spectra_;
  int index_;
  TissueSample sample_;
  Values value_;

  Real oxygenated_;
  Real deoxygenated_;
  Real blood_;  ///< Whole blood's absorption.
  Real packing_;
  Real epidermis_pigments_;
  Real dermis_pigments_;
  Real background_shape_;
  Real melanin_shape_;
  Real scattering_shape_;
  Real even_absorption_;  ///< The dermis's, if its blood did not change with depth.
  Real depth_;
  Real depth_factor_;
  Layers<Real> layers_;
};

/// The numbers of a skin, as an array in the order of Quantity.
template <class Real>
struct ValuesIn {
  const Real* values;

  UNSCATTER_INLINE Real operator()(Quantity quantity) const { return values[index_of(quantity)]; }
};

}  // namespace unscatter::skin
