#include "tests/support/walks.h"

#include <cctype>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/mcml/simulation/simulation.h"

namespace unscatter::test {

mcml::Run skin5(std::uint64_t photons) {
  return {.layers = {{1.5, 4.3, 107, 0.79, 0.01},
                     {1.4, 2.7, 187, 0.82, 0.02},
                     {1.4, 3.3, 192, 0.82, 0.02},
                     {1.4, 2.7, 187, 0.82, 0.09},
                     {1.4, 3.4, 194, 0.82, 0.06}},
          .grid = {.dz_cm = 0.002, .dr_cm = 0.002, .depths = 120, .rings = 200, .angles = 9},
          .photons = photons};
}

mcml::Run slab(mcml::Layer layer, std::uint64_t photons) {
  return {.layers = {layer}, .photons = photons};
}

mcml::Run with_all_profiles(mcml::Run run) {
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (!profile.is_map()) {
      run.profiles.add(profile.profile);
    }
  }
  return run;
}

std::uint64_t WalkTest::photons(double on_cpu) {
  return static_cast<std::uint64_t>(on_cpu * (GetParam() == "cuda" ? 300 : 1));
}

std::vector<mcml::Result> WalkTest::simulate_all(std::vector<mcml::Run> runs, std::uint64_t seed,
                                                 Slice slice) const {
  mcml::Simulation simulation(*engine_, mcml::Batch(std::move(runs), seed));
  for (StepLog log; !simulation.advance(slice, log);) {
    log.steps.clear();
  }
  std::vector<mcml::Result> results(simulation.batch().runs.size());
  for (std::size_t run = 0; run < results.size(); ++run) {
    results[run] = simulation.result(run);
  }
  return results;
}

std::vector<mcml::Run> repeats_and_plain(mcml::Run run, int repeats) {
  std::vector<mcml::Run> runs;
  for (; std::ssize(runs) <= repeats; ++run.stream) {
    runs.push_back(run);
  }
  runs.back().mcml_roulette = true;
  runs.back().photons *= repeats / 2;
  return runs;
}

Agreement agreement_of(std::span<const mcml::Estimate> estimates) {
  const mcml::Estimate plain = estimates.back();
  const std::span<const mcml::Estimate> repeats = estimates.first(estimates.size() - 1);
  const auto count = static_cast<double>(repeats.size());
  double mean = 0;
  double claimed = 0;
  for (const mcml::Estimate& each : repeats) {
    mean += each.value / count;
    claimed += each.standard_error * each.standard_error / count;
  }
  double scatter = 0;
  for (const mcml::Estimate& each : repeats) {
    scatter += std::pow(each.value - mean, 2) / (count - 1);
  }
  return {.errors_apart =
              (mean - plain.value) / std::hypot(plain.standard_error, std::sqrt(scatter / count)),
          .claimed_over_scatter = std::sqrt(claimed / scatter)};
}

std::vector<mcml::Estimate> totals_and_fibres(const mcml::Result& result) {
  std::vector estimates{result.diffuse_reflectance, result.transmittance, result.absorbed_fraction};
  estimates.insert(estimates.end(), result.fibres.begin(), result.fibres.end());
  return estimates;
}

void expect_agreement(const std::string& name, std::span<const mcml::Result> results) {
  std::cout << name;
  for (std::size_t i = 0; i < totals_and_fibres(results[0]).size(); ++i) {
    std::vector<mcml::Estimate> estimates(results.size());
    std::ranges::transform(results, estimates.begin(),
                           [&](const mcml::Result& each) { return totals_and_fibres(each)[i]; });
    const auto [apart, claimed] = agreement_of(estimates);
    std::cout << fmt::format(" | {:+.1f} {:.2f}", apart, claimed);
    EXPECT_LT(std::abs(apart), 4) << name << ": result " << i;
    EXPECT_NEAR(claimed, 1, 0.25) << name << ": result " << i;
  }
  std::cout << '\n';
}

std::map<std::string, std::vector<double>> mco_sections(const std::string& text) {
  std::map<std::string, std::vector<double>> histograms;
  std::string key;
  for (const std::string_view line : split(text, "\r\n")) {
    for (const std::string_view word : split(line.substr(0, line.find('#')), " \t")) {
      if (const std::optional<double> number = parse_number(word)) {
        histograms[key].push_back(*number);
      } else if (word == "InParm" || word == "RAT" || (word.size() <= 5 && word.find('_') <= 2)) {
        key = word;
      }
    }
  }
  return histograms;
}

}  // namespace unscatter::test
