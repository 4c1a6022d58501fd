#include "core/skin/phantom/population.h"

#include <cmath>
#include <random>

#include "core/base/parallel.h"
#include "core/numerics/quantile.h"

namespace unscatter::skin {
namespace {

class Chance {
 public:
  Chance(const Population& population, int person) : off_centre_(population.off_centre) {
    std::seed_seq seeds{population.seed, static_cast<std::uint64_t>(person)};
    generator_.seed(seeds);
  }

  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(generator_);
  }
  double log_between(double low, double high) {
    return std::exp(between(std::log(low), std::log(high)));
  }
  double normal(double sd) { return sd * std::normal_distribution()(generator_); }
  double factor(double log_sd) { return std::exp(normal(log_sd)); }
  /// Up or down by this much in a population that is off centre, and otherwise 0.
  double shift(double size) { return std::copysign(off_centre_ ? size : 0, between(-1, 1)); }

 private:
  bool off_centre_;
  std::mt19937_64 generator_;
};

Anatomy draw_anatomy(Chance& chance, bool other_blood) {
  const auto spread = [&](double log_sd, double shift) {
    const double own = chance.factor(log_sd);
    return own * std::exp(chance.shift(shift));
  };
  const auto between = [&](double low, double high, double shift) {
    const double own = chance.between(low, high);
    return std::max(0.0, own + chance.shift(shift));
  };
  return {.absorbers = other_absorbers(other_blood),
          .refractive_index = between(1.37, 1.44, 0),
          .anisotropy_at_500_nm = between(0.7, 0.82, 0),
          .epidermis_cm = 0.01 * spread(0.25, 0.3),
          .epidermis_scattering = chance.factor(0.2),
          .melanin_power = between(2.9, 4, 0.4),
          .mie_power = between(0.5, 1.1, 0.25),
          .rayleigh_share = between(0.1, 0.4, 0),
          .haemoglobin_g_per_l = between(130, 170, 0),
          .vessel_radius_cm = 0.0015 * spread(0.5, 0.7),
          .background_per_cm = 0.06 * spread(0.6, 0.8),
          .background_power = between(0, 2, 0),
          .bilirubin_umol_per_l = between(0, 10, 6),
          .bilirubin_peak_nm = between(456, 466, 0),
          .carotene_umol_per_l = between(0, 1, 0.6),
          .carotene_peak_nm = between(460, 470, 0),
          .epidermis_carotene = between(1, 5, 0),
          .dermis = {{{.thickness_cm = between(0.01, 0.03, 0),
                       .blood = spread(0.4, 0.4),
                       .scattering = chance.factor(0.1),
                       .water = between(0.5, 0.8, 0.15)},
                      {.thickness_cm = between(0.08, 0.2, 0),
                       .blood = chance.factor(0.4),
                       .water = between(0.5, 0.8, 0.15)},
                      {.thickness_cm = 1e9,
                       .blood = chance.factor(0.4),
                       .scattering = between(0.4, 0.7, 0),
                       .water = 0.2,
                       .fat = 0.7}}}};
}

}  // namespace

Measurements measure(const Population& population, std::span<const double> wavelengths_nm) {
  const std::size_t bands = wavelengths_nm.size();
  const double band_sd_nm = (wavelengths_nm[1] - wavelengths_nm[0]) / 2.355;
  Measurements all{.truth = std::vector<Skin<double>>(population.people),
                   .spectra = std::vector<float>(population.people * bands)};
  for_each_in_parallel(population.people, [&](int person) {
    Chance chance(population, person);
    Skin<double>& skin = all.truth[person];
    skin = {chance.log_between(population.melanin_per_cm.low, population.melanin_per_cm.high),
            chance.log_between(0.004, 0.05), chance.between(0.1, 0.98), 42 * chance.factor(0.2)};
    skin.reduced_scattering_per_cm *= std::exp(chance.shift(0.25));
    const Anatomy anatomy = draw_anatomy(chance, population.other_blood);
    const double gain = chance.between(0.8, 1.2);
    const double offset = chance.between(0, 0.015);
    const double error_nm = chance.between(-1, 1);
    for (std::size_t band = 0; band < bands; ++band) {
      const auto at = [&](double deviations) {
        return anatomy.reflectance(
            std::min(wavelengths_nm[band] + error_nm + deviations * band_sd_nm, 1000.0), skin);
      };
      // Gauss's rule of two points. Past haemoglobin's peaks, a band's width changes nothing.
      const double seen = wavelengths_nm[band] < 630 ? (at(-1) + at(1)) / 2 : at(0);
      all.spectra[(person * bands) + band] =
          static_cast<float>(gain * seen + offset + chance.normal(population.noise_sd));
    }
  });
  return all;
}

Accuracy accuracy_of(std::span<const Skin<double>> truth, const Skin<const float*>& found,
                     const float* saturation_sd) {
  const auto median = [&](auto of_person) {
    std::vector<double> values(truth.size());
    for (std::size_t i = 0; i < truth.size(); ++i) {
      values[i] = std::isnan(of_person(i)) ? HUGE_VAL : 100 * of_person(i);
    }
    return quantile(std::move(values), 0.5);
  };
  const auto missed = [&](std::size_t i) {
    return found.oxygen_saturation[i] - truth[i].oxygen_saturation;
  };
  double covered = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    covered += std::abs(missed(i)) <= 2 * saturation_sd[i] ? 1 : 0;
  }
  return {.saturation_error = median([&](std::size_t i) { return std::abs(missed(i)); }),
          .saturation_bias = median(missed),
          .saturation_sd = median([&](std::size_t i) { return double{saturation_sd[i]}; }),
          .blood_error = median([&](std::size_t i) {
            return std::abs(found.blood_fraction[i] / truth[i].blood_fraction - 1);
          }),
          .melanin_error = median([&](std::size_t i) {
            return std::abs(found.melanin_per_cm[i] / truth[i].melanin_per_cm - 1);
          }),
          .within_two_sd = 100 * covered / static_cast<double>(truth.size())};
}

}  // namespace unscatter::skin
