#pragma once

#include <map>
#include <string>

#include "core/device/job.h"
#include "core/mcml/run.h"
#include "tests/support/engines.h"

namespace unscatter::test {

/// Five layers of skin at 633 nm (Jiang et al. 2012), with a grid but no profiles.
mcml::Run skin5(std::uint64_t photons);

mcml::Run slab(mcml::Layer layer, std::uint64_t photons);

/// But for the maps.
mcml::Run with_all_profiles(mcml::Run run);

class WalkTest : public EngineTest {
 protected:
  /// A GPU walks far more in the same time, and so tests more sharply.
  [[nodiscard]] static std::uint64_t photons(double on_cpu);

  [[nodiscard]] std::vector<mcml::Result> simulate_all(std::vector<mcml::Run> runs,
                                                       std::uint64_t seed = 1,
                                                       Slice slice = {0.01, 0.01}) const;

  [[nodiscard]] mcml::Result simulate(const mcml::Run& run) const { return simulate_all({run})[0]; }
};

/// Copies of `run` with streams of their own, and last a plain walk of half of all their photons.
std::vector<mcml::Run> repeats_and_plain(mcml::Run run, int repeats);

struct Agreement {
  double errors_apart;          ///< Of the repeats' mean from the plain walk.
  double claimed_over_scatter;  ///< Of the repeats' standard errors.
};

/// `estimates` are from those runs.
Agreement agreement_of(std::span<const mcml::Estimate> estimates);

/// The diffuse reflectance, the transmittance, the absorbed fraction, and then each fibre.
std::vector<mcml::Estimate> totals_and_fibres(const mcml::Result& result);

/// Each of those is within four errors of the last run's, and its error within 25% of its scatter.
void expect_agreement(const std::string& name, std::span<const mcml::Result> results);

/// The numbers under each key of an .mco file.
std::map<std::string, std::vector<double>> mco_sections(const std::string& text);

}  // namespace unscatter::test

/// Within four standard errors, beside the reference's own error.
#define EXPECT_ESTIMATE(estimate, reference, its_error) \
  EXPECT_NEAR((estimate).value, reference, 4 * (estimate).standard_error + (its_error))
