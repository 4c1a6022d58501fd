#include "core/skin/phantom/population.h"

#include <cmath>
#include <random>

#include "core/base/parallel.h"
#include "core/imaging/response_matrix.h"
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

/// A person, and the faults of the camera that looks at them.
struct Subject {
  Skin<double> skin;
  Anatomy anatomy;
  double gain = 1;
  double offset = 0;
  double error_nm = 0;

  Subject(const Population& population, Chance& chance)
      : skin{chance.log_between(population.melanin_per_cm.low, population.melanin_per_cm.high),
             chance.log_between(0.004, 0.05), chance.between(0.1, 0.98), 42 * chance.factor(0.2)} {
    skin.reduced_scattering_per_cm *= std::exp(chance.shift(0.25));
  }

  void depart_from_the_model(const Population& population, Chance& chance) {
    anatomy = draw_anatomy(chance, population.other_blood);
    gain = chance.between(0.8, 1.2);
    offset = chance.between(0, 0.015);
    error_nm = chance.between(-1, 1);
  }

  [[nodiscard]] double seen_at(double nm) const {
    return (gain * anatomy.reflectance(std::clamp(nm + error_nm, 380.0, 1000.0), skin)) + offset;
  }
};

/// `spectrum_of(subject, chance)` gives each person's bands.
template <class SpectrumOf>
Measurements measure_each(const Population& population, std::size_t bands, bool follow_the_model,
                          SpectrumOf spectrum_of) {
  Measurements all{.truth = std::vector<Skin<double>>(population.people),
                   .spectra = std::vector<float>(population.people * bands)};
  for_each_in_parallel(population.people, [&](int person) {
    Chance chance(population, person);
    Subject subject(population, chance);
    if (!follow_the_model) {
      subject.depart_from_the_model(population, chance);
    }
    all.truth[person] = subject.skin;
    std::ranges::copy(spectrum_of(subject, chance), &all.spectra[person * bands]);
  });
  return all;
}

}  // namespace

Measurements measure(const Population& population, std::span<const double> wavelengths_nm) {
  const double band_sd_nm = (wavelengths_nm[1] - wavelengths_nm[0]) / 2.355;
  return measure_each(
      population, wavelengths_nm.size(), false, [&](const Subject& subject, Chance& chance) {
        std::vector<double> spectrum;
        for (const double nm : wavelengths_nm) {
          // Gauss's rule of two points. Past haemoglobin's peaks, a band's width changes nothing.
          const double seen =
              nm < 630 ? (subject.seen_at(nm - band_sd_nm) + subject.seen_at(nm + band_sd_nm)) / 2
                       : subject.seen_at(nm);
          spectrum.push_back(seen + chance.normal(population.noise_sd));
        }
        return spectrum;
      });
}

Measurements measure(const Population& population, std::span<const BandResponse> bands,
                     double noise_share, bool follow_the_model) {
  // Twice as fine as the fit's samples.
  const ResponseMatrix instrument =
      sample_responses(bands, [](double nm) { return nm < 620 ? 2.0 : 6.0; });
  return measure_each(population, bands.size(), follow_the_model,
                      [&](const Subject& subject, Chance& chance) {
                        std::vector<double> spectrum;
                        spectrum.reserve(instrument.samples.size());
                        for (const BandResponse& sample : instrument.samples) {
                          spectrum.push_back(subject.seen_at(sample.centre_nm()));
                        }
                        spectrum = instrument.apply(spectrum);
                        for (double& value : spectrum) {
                          value *= 1 + chance.normal(noise_share);
                        }
                        return spectrum;
                      });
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
