// The totals' shares of the gap in the balance, and absorption that is scored along flights.
#include <gmock/gmock.h>

#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

constexpr std::array kEachTotal{&Result::diffuse_reflectance, &Result::transmittance,
                                &Result::absorbed_fraction};

/// Which total is noisiest differs among them, and the eigenmodes describe few of them well.
std::map<std::string, Run> slabs() {
  const Layer glass{1.5, 0, 0, 0, 0.1};
  return {
      {"film", {.layers = {{1, 0.05, 10, 0.85, 0.01}}}},
      {"dyed film", {.layers = {{1, 8, 17, 0.2, 0.01}}}},
      {"trapping film", {.layers = {{1.45, 8, 5, 0.75, 0.006}}}},
      {"pale", {.layers = {{1.4, 0.04, 80, 0.9, 0.06}}}},
      {"white film", {.layers = {{1.3, 0.03, 115, 0.7, 0.025}}}},
      {"pale on a dye", {.layers = {{1, 0.05, 380, 0.9, 0.04}, {1, 0.8, 2, 0.35, 0.01}}}},
      {"on a filter", {.layers = {{1.5, 0.1, 16, 0, 0.06}, {1.45, 13, 0, 0, 0.01}}}},
      {"three films",
       {.layers = {{1, 0.04, 7, 0.75, 0.02}, {1, 11, 200, 0.8, 0.006}, {1, 25, 17, 0.5, 0.006}}}},
      {"between slides", {.layers = {glass, {1.36, 0.5, 30, 0.75, 0.02}, glass}}},
      {"oblique", {.layers = {{1.4, 2, 20, 0.6, 0.03}}, .beam = {.incidence_deg = 60}}},
      {"buried",
       {.layers = {{1.33, 1, 30, 0.7, 0.04}},
        .beam = {.shape = BeamShape::kIsotropic, .depth_cm = 0.01}}}};
}

class Balance : public test::WalkTest {};

TEST_P(Balance, TotalsAgreeWithThePlainWalkAndMatchTheirScatter) {
  for (auto [name, run] : slabs()) {
    run.photons = GetParam() == "cuda" ? 3'000'000 : 20'000;
    test::expect_agreement(name, simulate_all(test::repeats_and_plain(run, 200)));
  }
}

// A total that gained nothing for each photon would lose for the time, since the others' gains have
// a cost.
TEST_P(Balance, EveryTotalIsQuieterThanThePlainWalksAndTheyAddUpToOne) {
  for (auto [name, run] : slabs()) {
    run.photons = 500'000;
    const Result ours = simulate(run);
    run.mcml_roulette = true;
    const Result plain = simulate(run);
    double sum = ours.specular_reflectance;
    for (const auto total : kEachTotal) {
      EXPECT_GT(std::pow((plain.*total).standard_error / (ours.*total).standard_error, 2), 1.5)
          << name;
      sum += (ours.*total).value;
    }
    EXPECT_NEAR(sum, 1, 1e-6) << name;
  }
}

// Shares that were measured on the very photons that take them would bias such short runs.
TEST_P(Balance, ARunThatIsAllPilotHasNoBias) {
  for (const char* name : {"trapping film", "three films", "oblique", "between slides"}) {
    mcml::Run run = slabs().at(name);
    run.photons = 4096;
    std::vector<mcml::Run> runs = test::repeats_and_plain(run, 2000);
    // The plain walk would be too noisy to show it.
    runs.back().mcml_roulette = false;
    runs.back().photons *= 4;
    test::expect_agreement(name, simulate_all(runs));
  }
}

TEST_P(Balance, ATargetTakesNoMorePhotonsThanTheMeasuredSharesNeed) {
  mcml::Run run = test::slab({1.4, 1, 100, 0.9, 0.01}, kMaxPhotons);
  run.target_standard_error = 4e-5;
  run.target_result = TargetResult::kAbsorbed;
  EXPECT_NEAR(simulate(run).absorbed_fraction.standard_error, 3.6e-5, 0.4e-5);
  // Finer than the tables' rounding, which so small a fraction does not take on.
  run.layers = {{1, 1, 1, 0.9, 0.01}};
  run.target_standard_error = 1e-6;
  EXPECT_LT(simulate(run).photons, 5'000'000);
}

TEST_P(Balance, AnAbsorbedFractionNextTo1HasTheErrorOfTheReflectance) {
  mcml::Run run = test::slab({1.4, 2, 100, 0.8, HUGE_VAL}, 5000);
  run.beam = {.shape = BeamShape::kIsotropic, .depth_cm = 0.8};
  const Result result = simulate(run);
  EXPECT_LT(result.diffuse_reflectance.value, 1e-3);
  EXPECT_NEAR(result.absorbed_fraction.standard_error / result.diffuse_reflectance.standard_error,
              1, 0.1);
}

// Hardly a photon of so few is scattered, and so the transmittance seems to have no noise.
TEST_P(Balance, WhatOneTotalMayHaveMissedIsInTheOthersErrors) {
  const Layer haze{1, 0, 0.05, 0, 0.01};
  // Half of the scattered light goes back, but for terms in the square of the optical depth.
  const double truth = 1 - 0.5 * haze.mus_per_cm * haze.thickness_cm;
  for (const Result& result : simulate_all(test::repeats_and_plain(test::slab(haze, 2000), 50))) {
    EXPECT_ESTIMATE(result.transmittance, truth, 2e-6);
  }
}

TEST_P(Balance, WaterUnderGlassLeavesItsSmallAbsorptionToItself) {
  const Result result =
      simulate({.layers = {{1.5, 0, 0, 0, 0.1}, {1.33, 1e-7, 0, 0, 0.1}, {1.4, 0, 100, 0, 0.03}},
                .photons = 200'000});
  EXPECT_LT(result.absorbed_fraction.standard_error, 1e-5);
}

TEST_P(Balance, NothingIsAbsorbedWhereNothingAbsorbs) {
  const Result result = simulate(test::slab({1.4, 0, 30, 0.8, 0.02}, 100'000));
  EXPECT_EQ(result.absorbed_fraction.value, 0);
  EXPECT_EQ(result.absorbed_fraction.standard_error, 0);
}

INSTANTIATE_TEST_SUITE_P(Engines, Balance, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::mcml
