// Results that few packets reach.
#include <gmock/gmock.h>

#include "core/mcml/simulation/simulation.h"
#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

using testing::Contains;
using testing::HasSubstr;

class WeakLight : public test::WalkTest {
 protected:
  /// Fifty times the run, each on a stream of its own. A CPU takes fewer photons, which is harder.
  [[nodiscard]] std::vector<Result> fifty(mcml::Run run) const {
    run.photons = GetParam() == "cuda" ? 100'000 : 8000;
    std::vector runs(50, run);
    for (std::uint32_t stream = 0; mcml::Run & each : runs) {
      each.stream = stream++;
    }
    return simulate_all(runs);
  }
};

template <class Pick>
void expect_honest(const std::vector<Result>& results, Pick pick, double truth) {
  const auto beyond = std::ranges::count_if(results, [&](const Result& result) {
    const Estimate found = pick(result);
    EXPECT_TRUE(found.packets >= 30 || !result.notes.empty());
    return std::abs(found.value - truth) > 3 * found.standard_error;
  });
  std::cout << truth << ": " << beyond << " of 50 beyond three errors\n";
  EXPECT_LE(beyond, 2) << truth;
}

mcml::Run thick_slab(double thickness_cm, std::uint64_t photons = 0) {
  return test::slab({1.4, 5, 100, 0.9, thickness_cm}, photons);
}

mcml::Run probe(double distance_cm, std::uint64_t photons = 0) {
  return {
      .layers = {{1.4, 1, 50, 0.8, HUGE_VAL}}, .fibres = {{distance_cm, 0.05}}, .photons = photons};
}

// The truths are iadpython's.
TEST_P(WeakLight, ATransmittanceLiesWithinItsError) {
  for (const auto& [thickness_cm, truth] : {std::pair(0.28, 1.8033e-2),
                                            {0.45, 1.7213e-3},
                                            {0.62, 1.6433e-4},
                                            {0.8, 1.3664e-5},
                                            {1, 8.618e-7},
                                            {1.15, 1.0847e-7},
                                            {1.33, 9.019e-9}}) {
    expect_honest(fifty(thick_slab(thickness_cm)), std::mem_fn(&Result::transmittance), truth);
  }
}

// The truths are from 1e10 photons under MCML's roulette. A separate program gives 5.0e-9 ± 0.7e-9
// at 2 cm.
TEST_P(WeakLight, ADistantFibreLiesWithinItsError) {
  for (const auto& [distance_cm, truth] : {std::pair(0.5, 2.2203e-4),
                                           {1, 4.714e-6},
                                           {1.5, 1.4307e-7},
                                           {2, 5.168e-9},
                                           {2.5, 2.069e-10},
                                           {3, 8.86e-12}}) {
    expect_honest(
        fifty(probe(distance_cm)), [](const Result& result) { return result.fibres[0]; }, truth);
  }
}

// A rare packet hops along the glass, and outweighs all that come through the tissue.
TEST_P(WeakLight, AFibreOnGlassLiesWithinItsError) {
  mcml::Run run = probe(2);
  run.layers = {{1.5, 0, 0, 0, 0.1}, {1.4, 10, 100, 0.9, 0.5}};
  expect_honest(fifty(run), [](const Result& result) { return result.fibres[0]; }, 1.41e-8);
}

TEST_P(WeakLight, TheRouletteSuitsAllThatARunReports) {
  mcml::Run far_rings = probe(1, 300'000);
  far_rings.fibres.clear();
  const mcml::Run totals = far_rings;
  far_rings.grid = {.dr_cm = 0.1, .rings = 30};
  far_rings.profiles = {Profile::kReflectanceR};
  const std::vector<Result> results = simulate_all(
      {test::skin5(300'000), totals, thick_slab(1, 300'000), probe(2, 300'000), far_rings});
  // Only rings need a low threshold everywhere. The others have weight windows.
  for (int run = 0; run < 5; ++run) {
    EXPECT_EQ(results[run].roulette_threshold > 0.05, run < 4) << run;
    EXPECT_EQ(results[run].roulette_threshold < 0.01, run == 4) << run;
  }
  EXPECT_ESTIMATE(results[3].fibres[0], 5.168e-9, 5e-11);
  EXPECT_LT(results[3].fibres[0].standard_error, 0.1 * 5.168e-9);
  EXPECT_ESTIMATE(results[2].transmittance, 8.618e-7, 0);
  EXPECT_LT(results[2].transmittance.standard_error, 1e-8);
  EXPECT_EQ(results[1].transmittance.standard_error, 0);
  EXPECT_THAT(results[1].notes, testing::IsEmpty());
}

TEST_P(WeakLight, ATargetMayBeRelativeAndAFibresAndIsToldWhenMissed) {
  mcml::Run run = probe(1, 1'000'000'000);
  run.target_standard_error = 0.05;
  run.target_is_relative = true;
  run.target_result = TargetResult::kFibres;
  const Result met = simulate(run);
  EXPECT_THAT(met.fibres[0].standard_error / met.fibres[0].value,
              testing::AllOf(testing::Le(0.05), testing::Gt(0.025)));
  EXPECT_THAT(met.notes, testing::IsEmpty());
  run.photons = 5000;
  EXPECT_THAT(simulate(run).notes, Contains(HasSubstr("the target of 0.05 was missed")));

  run = thick_slab(20, kMaxPhotons);
  run.target_standard_error = 0.05;
  run.target_is_relative = true;
  run.target_result = TargetResult::kTransmittance;
  EXPECT_THAT(simulate(run).notes, Contains(HasSubstr("was missed: after 4096 photons")));
}

TEST_P(WeakLight, TheFluenceOfAVeryThickClearLayerIsNotKnown) {
  const mcml::Run run{.layers = {{1, 1, 10, 0, 0.2}, {1, 0, 0, 0, 1000}},
                      .grid = {.dz_cm = 0.1, .depths = 4},
                      .profiles = {Profile::kFluenceZ},
                      .photons = 1000};
  EXPECT_THAT(
      simulate(run).profiles.at(Profile::kFluenceZ),
      testing::ElementsAre(testing::Gt(1), testing::Gt(0.5), testing::IsNan(), testing::IsNan()));
}

// Glass, air and tissue. Either way all light that comes back is counted once.
TEST_P(WeakLight, OnlyTheFirstClearLayerIsSpecularButInACheckpointOfVersion1) {
  const mcml::Run run{.layers = {{1.5, 0, 0, 0, 0.1}, {1, 0, 0, 0, 0.1}, {1.4, 10, 100, 0.9, 0.1}},
                      .photons = 200'000};
  for (const auto& [layers, specular] : {std::pair(1, 0.076923), {kMaxLayers, 0.100642}}) {
    Simulation simulation(*engine_, Batch({run}, 1, layers));
    test::run_to_the_end(simulation);
    EXPECT_NEAR(simulation.result(0).specular_reflectance, specular, 1e-6);
    EXPECT_ESTIMATE(simulation.result(0).diffuse_reflectance, 0.0769 + 0.0519 - specular, 4e-4);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, WeakLight, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::mcml
