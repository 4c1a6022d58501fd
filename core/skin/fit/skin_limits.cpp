#include "core/skin/fit/skin_limits.h"

#include <cmath>
#include <numeric>

namespace unscatter::skin {

SkinTest limits_of_skin(const Model& model, const ForwardTables& window, double span_nm) {
  const auto signal = [&](double melanin, double blood) {
    const std::vector<double> usual = model.values();
    std::vector<float> values(usual.begin(), usual.end());
    values[index_of(Quantity::kMelanin)] = static_cast<float>(melanin);
    values[index_of(Quantity::kBloodFraction)] = static_cast<float>(blood);
    const std::vector<float> seen = window.spectrum(values);
    return std::sqrt(std::inner_product(seen.begin(), seen.end(), seen.begin(), 0.0F) /
                     static_cast<float>(seen.size()));
  };
  const Interval melanin = model[Quantity::kMelanin].bounds;
  // An organ is darkest where it is full of blood and scatters little.
  const float darkest =
      has_epidermis(model.preset()) ? signal(melanin.high, 0.02) : 0.25F * signal(0, 0.5);
  const float lightest = signal(melanin.low, 0.003);
  const bool classic = model.preset() == Preset::kClassic;
  const bool has_gain = model[Quantity::kGain].fitted();

  if (model.priors() == Priors::kDefault && !classic) {
    // A gain without a prior says that the spectra have a scale of their own.
    const bool relative = has_gain && !model[Quantity::kGain].prior;
    // Real skin leaves 1 to 3%, in any light, and less over a mosaic's short range. There the model
    // can also imitate dark dyes, by more blood than any skin has.
    const bool is_short = span_nm < 200;
    const float misfit = is_short ? 0.018F : 0.045F;
    return {.wanted = true,
            .darkest_signal = relative ? 0 : 0.8F * darkest,
            .brightest_signal = relative ? kInfinity : 1.3F * lightest,
            .largest_misfit = misfit,
            .largest_red_misfit = misfit,
            .most_blood = is_short && has_epidermis(model.preset()) ? 0.3F : 1,
            .least_blood_in_sds = is_short ? 1.2F : 1.5F,
            .see_through_melanin = 2,
            .least_gain = has_gain && !relative ? 0.1F : 0,
            .under_priors = true};
  }
  // Here real skin leaves up to 2% with a gain. Without one, light that is 30% off leaves up to
  // 11%, and makes darker skin seem bloodless. The classic skin leaves 13% by itself.
  const float misfit = has_gain ? 0.05F : 0.12F;
  return {.wanted = true,
          .darkest_signal = 0.5F * darkest,
          .brightest_signal = (classic ? 1.25F : 1.1F) * lightest,
          .largest_misfit = classic ? 0.15F : misfit,
          .largest_red_misfit = classic ? 0.15F : 0.05F,
          .see_through_melanin = has_gain ? 15.0F : 3.0F,
          .least_gain = has_gain ? 0.4F : 0};
}

}  // namespace unscatter::skin
