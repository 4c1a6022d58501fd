// What every engine's walk promises: exact sums, honest errors, reproducibility, and termination.
#include <numeric>

#include <gmock/gmock.h>

#include "core/mcml/simulation/results.h"
#include "core/mcml/simulation/simulation.h"
#include "cpu/engine.h"
#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

using std::numbers::pi;
using test::skin5;
using test::slab;

class WalkEngine : public test::WalkTest {};

void expect_balance(const Result& result) {
  // Only roulette upsets the sum, and its noise is less than that of the absorbed fraction.
  EXPECT_ESTIMATE(result.absorbed_fraction,
                  1 - result.specular_reflectance - result.diffuse_reflectance.value -
                      result.transmittance.value - result.unfinished_fraction,
                  1e-7);
}

void expect_bit_identical(const Result& ours, const Result& theirs) {
  EXPECT_EQ(ours.photons, theirs.photons);
  EXPECT_EQ(ours.diffuse_reflectance.value, theirs.diffuse_reflectance.value);
  EXPECT_EQ(ours.absorbed_fraction.standard_error, theirs.absorbed_fraction.standard_error);
  EXPECT_EQ(ours.transmittance.value, theirs.transmittance.value);
  EXPECT_TRUE(ours.profiles == theirs.profiles);
}

TEST_P(WalkEngine, BinsTimesTheirSizesGiveTheTotals) {
  mcml::Run run = test::with_all_profiles(skin5(photons(1e5)));
  for (const Grid grid : {run.grid, Grid{0.05, 0.001, 3, 7, 1}, Grid{1, 1, 1, 1, 1}}) {
    run.grid = grid;
    const Result result = simulate(run);
    expect_balance(result);
    const double width = pi / 2 / static_cast<double>(grid.angles);
    const auto total = [&](Profile profile, std::uint64_t columns, auto size) {
      double sum = 0;
      for (std::size_t bin = 0; const double value : result.profiles.at(profile)) {
        sum += value * size(ring_area_cm2(grid, bin / columns),
                            (static_cast<double>(bin % columns) + 0.5) * width);
        ++bin;
      }
      return sum;
    };
    const double absorbed = result.absorbed_fraction.value;
    EXPECT_NEAR(total(Profile::kAbsorptionByLayer, 1, [](double, double) { return 1; }), absorbed,
                1e-12);
    EXPECT_NEAR(total(Profile::kAbsorptionZ, 1, [&](double, double) { return grid.dz_cm; }),
                absorbed, 1e-12);
    EXPECT_NEAR(total(Profile::kAbsorptionRz, grid.depths,
                      [&](double area, double) { return area * grid.dz_cm; }),
                absorbed, 1e-12);

    const auto ring = [](double area, double) { return area; };
    const auto cone = [&](double, double angle) { return 2 * pi * std::sin(angle) * width; };
    const auto both = [&](double area, double angle) {
      return area * std::cos(angle) * 2 * pi *
             (std::cos(angle - width / 2) - std::cos(angle + width / 2));
    };
    const double reflected = result.diffuse_reflectance.value;
    EXPECT_NEAR(total(Profile::kReflectanceR, 1, ring), reflected, 1e-12);
    EXPECT_NEAR(total(Profile::kReflectanceAngle, grid.angles, cone), reflected, 1e-12);
    EXPECT_NEAR(total(Profile::kReflectanceRAngle, grid.angles, both), reflected, 1e-12);
    EXPECT_NEAR(total(Profile::kTransmittanceR, 1, ring), result.transmittance.value, 1e-12);
    EXPECT_NEAR(total(Profile::kTransmittanceRAngle, grid.angles, both), result.transmittance.value,
                1e-12);
  }
}

TEST_P(WalkEngine, FluenceTimesAbsorptionIsWhatIsAbsorbed) {
  mcml::Run run = skin5(photons(3e4));
  run.profiles = {Profile::kFluenceZ, Profile::kAbsorptionZ};
  run.layers.push_back({1.4, 0, 0, 0, 1e8});
  const Result result = simulate(run);
  for (const auto& [bin, mua] : {std::pair(2, 4.3), std::pair(20, 3.3), std::pair(90, 3.4)}) {
    EXPECT_NEAR(mua * result.profiles.at(Profile::kFluenceZ)[bin] /
                    result.profiles.at(Profile::kAbsorptionZ)[bin],
                1, 1e-4);
  }
}

TEST_P(WalkEngine, OneBinHoldsEveryPhoton) {
  // Enough to overflow 32 bits many times, and on a GPU to exhaust a double's precision.
  mcml::Run run =
      slab({1, 1000, 0, 0, HUGE_VAL}, GetParam() == "cuda" ? 10'000'000'000 : 1'000'000);
  run.grid = {.dz_cm = 1, .dr_cm = 1, .depths = 2, .rings = 2};
  run.profiles = {Profile::kAbsorptionRz};
  const Result result = simulate(run);
  EXPECT_NEAR(result.absorbed_fraction.value, 1, 1e-7);
  EXPECT_NEAR(result.profiles.at(Profile::kAbsorptionRz)[0] * pi, 1, 1e-7);
}

TEST_P(WalkEngine, AnAbsorberFillsEachDepthAsBeersLawSays) {
  // A thickness of -0 passes for 0, and must walk as that.
  const mcml::Run run{.layers = {{1, 1e3, 0, 0, -0.0}, {1, 2, 0, 0, 0.25}, {1, 2, 0, 0, HUGE_VAL}},
                      .grid = {.dz_cm = 0.1, .dr_cm = 1, .depths = 7, .rings = 3},
                      .profiles = {Profile::kAbsorptionRz},
                      .photons = photons(1e5)};
  const std::vector<double> absorbed = simulate(run).profiles.at(Profile::kAbsorptionRz);
  for (int depth = 0; depth < 7; ++depth) {
    const double share = std::exp(-0.2 * depth) * (depth < 6 ? -std::expm1(-0.2) : 1);
    EXPECT_NEAR(absorbed[depth] * pi * 0.1, share,
                4 * std::sqrt(share / static_cast<double>(run.photons)));
  }
}

TEST_P(WalkEngine, AVerticalBeamKeepsToTheAxisThroughGlassOfNegativeZeros) {
  for (const bool plain : {false, true}) {
    const Result result =
        simulate({.layers = {{1, -0.0, -0.0, 0, 1}, {1, 1, 0, 0, 1}},
                  .fibres = {{.distance_cm = 0, .radius_cm = 1e-12, .below = true}},
                  .photons = photons(1e4),
                  .mcml_roulette = plain});
    EXPECT_ESTIMATE(result.fibres[0], std::exp(-1), 0);
  }
}

TEST_P(WalkEngine, TotalsSumToOne) {
  expect_balance(simulate(skin5(GetParam() == "cuda" ? 10'000'000'000 : 1'000'000)));
  mcml::Run weak = slab({1.4, 1e-6, 100, 0.9, 0.1}, photons(1e5));
  weak.mcml_roulette = true;
  const Result result = simulate(weak);
  expect_balance(result);
  // Paths average a few thicknesses. Each collision absorbs a sixth of a unit.
  EXPECT_THAT(result.absorbed_fraction.value, testing::AllOf(testing::Gt(1e-7), testing::Lt(1e-6)));
}

TEST_P(WalkEngine, StandardErrorsMatchTheScatterOfRepeatedRuns) {
  constexpr int kRuns = 300;
  std::vector runs(kRuns, slab({1.4, 10, 90, 0.5, 0.03}, 8000));
  for (std::uint32_t i = 0; i < kRuns; ++i) {
    runs[i].stream = i;
    runs[i].fibres = {{0.02, 0.01, 0.6}};
  }
  const std::vector<Result> results = simulate_all(runs);
  for (std::size_t which = 0; which < 4; ++which) {
    double sum = 0;
    double squares = 0;
    double claimed = 0;
    for (const Result& result : results) {
      const Estimate each = std::array{result.diffuse_reflectance, result.transmittance,
                                       result.absorbed_fraction, result.fibres[0]}[which];
      sum += each.value;
      squares += each.value * each.value;
      claimed += each.standard_error / kRuns;
    }
    const double scatter = std::sqrt((squares - sum * sum / kRuns) / (kRuns - 1));
    EXPECT_NEAR(scatter / claimed, 1, 4 / std::sqrt(2 * kRuns)) << which;
  }
}

TEST_P(WalkEngine, TinyResultsHaveStandardErrorsToo) {
  mcml::Run run = slab({1, 1e-5, 10, 0, 0.1}, 20'000);
  run.fibres = {{0.1, 1e-5}};
  const Result result = simulate(run);
  // Paths vary by about their mean, and a few photons land on the fibre's ring.
  EXPECT_NEAR(
      result.absorbed_fraction.standard_error * std::sqrt(20'000) / result.absorbed_fraction.value,
      1, 0.5);
  EXPECT_GE(result.fibres[0].standard_error, 0.1 * result.fibres[0].value);
}

TEST_P(WalkEngine, BesideProfilesTheRouletteCostsAtMostATenthOfVariance) {
  const std::vector<std::vector<Layer>> media = {
      skin5(0).layers,
      {{1.4, 80, 20, 0, 1}},
      {{1.4, 60, 500, 0.95, 0.02}, {1.4, 1, 500, 0, 0.1}},
      {{1, 1, 100, 0, HUGE_VAL}}};
  for (const std::vector<Layer>& layers : media) {
    mcml::Run run{.layers = layers,
                  .grid = {.angles = 2},
                  .profiles = {Profile::kReflectanceAngle},
                  .photons = photons(3e5)};
    const Result fast = simulate(run);
    run.mcml_roulette = true;
    const Result plain = simulate(run);
    EXPECT_GT(fast.roulette_threshold, 1e-3);
    EXPECT_EQ(plain.roulette_threshold, 1e-4F);
    EXPECT_LT(
        std::pow(fast.diffuse_reflectance.standard_error / plain.diffuse_reflectance.standard_error,
                 2),
        1.1);
    EXPECT_ESTIMATE(fast.diffuse_reflectance, plain.diffuse_reflectance.value, 0);
  }
}

TEST_P(WalkEngine, OneSeedGivesIdenticalResultsHoweverTheWorkIsSliced) {
  mcml::Run to_target = skin5(kMaxPhotons);
  to_target.target_standard_error = 2e-3;
  for (const mcml::Run& run : {test::with_all_profiles(skin5(photons(2e4) + 1)), to_target}) {
    const Result alone = simulate_all({run}, 7, {1, 1})[0];
    expect_bit_identical(simulate_all({run}, 7, {4e-5, 1e-5})[0], alone);
    expect_bit_identical(simulate_all({slab({1, 1, 9, 0, 1}, 999), run, skin5(33)}, 7)[1], alone);
    EXPECT_NE(simulate_all({run}, 8)[0].diffuse_reflectance.value, alone.diffuse_reflectance.value);
  }
}

TEST_P(WalkEngine, StopsAtATargetOrAtTheMostPhotons) {
  mcml::Run run = skin5(kMaxPhotons);
  run.target_standard_error = 3e-5;
  run.target_result = TargetResult::kTransmittance;
  EXPECT_THAT(simulate(run).transmittance.standard_error,
              testing::AllOf(testing::Le(3e-5), testing::Gt(2.5e-5)));
  run.photons = 5000;
  EXPECT_EQ(simulate(run).photons, 5000);
}

TEST_P(WalkEngine, AWalkWithoutEndIsReportedAsUnfinished) {
  mcml::Run run = slab({1.4, 0, 100, 0.9, HUGE_VAL}, 3000);
  run.max_steps = 10'000;
  const Result result = simulate(run);
  EXPECT_GT(result.unfinished_fraction, 0.01);
  expect_balance(result);

  // Nor does it hold the device: this one would go on for a billion steps.
  run.layers[0].anisotropy = 1;
  run.max_steps = kMaxSteps;
  Simulation endless(*engine_, Batch({run}, 1));
  test::StepLog log;
  EXPECT_FALSE(endless.advance({1e-3, 1e-3}, log));
}

TEST_P(WalkEngine, ManyTinyRunsAreAllAnswered) {
  std::vector runs(3001, slab({1, 1, 0, 0, HUGE_VAL}, 1));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].photons += i % 70;
  }
  for (const Result& result : simulate_all(runs)) {
    ASSERT_NEAR(result.absorbed_fraction.value, 1, 1e-7);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, WalkEngine, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

class EveryWalkEngine : public test::WalkTest {};

TEST_P(EveryWalkEngine, WalksTheSamePhotonsAsTheBestCpuEngine) {
  mcml::Run run = test::with_all_profiles(skin5(20'001));
  run.mcml_roulette = true;
  const Result ours = simulate(run);
  engine_ = cpu::make_engine({.threads = 3});
  const Result theirs = simulate(run);
  // Rounding sends only a few photons another way.
  EXPECT_NEAR(ours.diffuse_reflectance.value, theirs.diffuse_reflectance.value,
              0.3 * theirs.diffuse_reflectance.standard_error);
  EXPECT_NEAR(
      ours.profiles.at(Profile::kReflectanceR)[9] / theirs.profiles.at(Profile::kReflectanceR)[9],
      1, 0.03);
}

// Through an absorber, a photon's fate follows from its first random number.
TEST_P(EveryWalkEngine, DrawsTheNumbersThatRandom123Does) {
  constexpr std::uint32_t kStream = 0x8000'0007;
  const Assignment some{.first = (5ULL << 32U) - 10'000, .end = (5ULL << 32U) + 10'000};
  double passed = 0;
  for (std::uint64_t photon = some.first; photon < some.end; ++photon) {
    const philox4x32_ctr_t counter{
        {RandomStream::low(photon), RandomStream::low(photon >> 32U), 1, kStream}};
    const Draw draw = draw_from(philox4x32_R(kRounds, counter, {{0xF654'3210, 0xFEDC'BA98}}));
    passed += draw.steps[0].flight < std::exp(-1) ? 1 : 0;
  }
  mcml::Run run = slab({1, 1, 0, 0, 1}, some.end);
  run.stream = kStream;
  const Batch batch({run}, 0xFEDC'BA98'F654'3210);
  const std::unique_ptr<Walk> walk = engine_->open_walk(batch);
  walk->assign({&some, 1});
  test::run_to_the_end(*walk);
  // Other numbers would differ by about a hundred.
  EXPECT_NEAR(batch.facts[0].quantities[1].sums(walk->tallies()).plain, passed, 1.5);
}

INSTANTIATE_TEST_SUITE_P(Engines, EveryWalkEngine, testing::ValuesIn(test::all_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::mcml
