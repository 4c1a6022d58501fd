// The totals' shares of the gap in the balance, and absorption that is scored along flights.
#include <fmt/format.h>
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
    const std::vector<Result> results = simulate_all(test::repeats_and_plain(run, 200));
    std::cout << name;
    for (const auto total : kEachTotal) {
      std::vector<Estimate> estimates(results.size());
      std::ranges::transform(results, estimates.begin(), total);
      const auto [apart, claimed] = test::agreement_of(estimates);
      std::cout << fmt::format(" | {:+.1f} {:.2f}", apart, claimed);
      EXPECT_LT(std::abs(apart), 4) << name;
      EXPECT_NEAR(claimed, 1, 0.25) << name;
    }
    std::cout << '\n';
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

TEST_P(Balance, NothingIsAbsorbedWhereNothingAbsorbs) {
  const Result result = simulate(test::slab({1.4, 0, 30, 0.8, 0.02}, 100'000));
  EXPECT_EQ(result.absorbed_fraction.value, 0);
  EXPECT_EQ(result.absorbed_fraction.standard_error, 0);
}

INSTANTIATE_TEST_SUITE_P(Engines, Balance, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::mcml
