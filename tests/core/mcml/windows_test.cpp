// Which weight windows a run gets, and how its photons use them.
#include <set>

#include <gmock/gmock.h>

#include "core/mcml/batch.h"
#include "core/mcml/tracker.h"
#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

TEST(WeightWindows, SplitForAFibreOnlyWhereThatHelps) {
  const auto splits = [](const Layer& layer, double distance_cm) {
    const mcml::Run run{.layers = {layer}, .fibres = {{distance_cm, 0.005}}, .photons = 100'000};
    const Batch batch({run}, 0);
    EXPECT_NE(batch.facts[0].quantities[2].is_pursued, batch.facts[0].pilots_roulette);
    EXPECT_NE(batch.facts[0].quantities[2].is_pursued, batch.residuals.empty());
    return batch.facts[0].quantities[2].is_pursued;
  };
  const Layer dark{1.4, 40, 100, 0.9, HUGE_VAL};
  EXPECT_TRUE(splits({1.4, 1, 100, 0.9, HUGE_VAL}, 0.02));
  EXPECT_TRUE(splits(dark, 0.15));
  EXPECT_FALSE(splits(dark, 0.01));
  EXPECT_FALSE(splits({1.4, 0.1, 5, 0.9, 0.02}, 0.5));
}

/// A probe on skin, at 160 wavelengths.
std::vector<Run> spectrum() {
  std::vector<Run> runs;
  for (std::uint32_t band = 0; band < 160; ++band) {
    const double scattering = 150 * std::pow(0.5, band / 160.0);
    runs.push_back({.layers = {{1.4, 10 * std::pow(0.2, band / 160.0), scattering, 0.8, 0.01},
                               {1.4, 2 * std::pow(0.1, band / 160.0), scattering, 0.8, HUGE_VAL}},
                    .fibres = {{0.5, 0.02}},
                    .photons = 5000,
                    .stream = band});
  }
  return runs;
}

std::size_t tables_in(const Batch& batch) {
  std::set<int> firsts;
  for (const RunParameters& run : batch.run_parameters) {
    firsts.insert(run.windows.first);
  }
  return firsts.size();
}

TEST(WeightWindows, ASpectrumsNeighboursShareThem) {
  EXPECT_THAT(tables_in(Batch(spectrum(), 1)), testing::AllOf(testing::Gt(10), testing::Lt(50)));
}

TEST(WeightWindows, RunsOfAnotherShapeOrAimHaveTheirOwn) {
  std::vector runs(9, spectrum()[0]);
  runs[1].fibres[0].distance_cm = 0.6;
  runs[2].fibres.push_back({0.2, 0.02});
  runs[3].layers[0].thickness_cm = 0.02;
  runs[4].layers[1].refractive_index = 1.6;
  runs[5].index_above = 1.33;
  runs[6].beam = {.shape = BeamShape::kFlat, .radius_cm = 0.1};
  runs[7].beam = {.shape = BeamShape::kIsotropic, .depth_cm = 0.1};
  runs[8].target_standard_error = 1e-7;
  runs[8].target_result = TargetResult::kFibres;
  EXPECT_EQ(tables_in(Batch(runs, 1)), runs.size());
}

class SharedTables : public test::WalkTest {};

TEST_P(SharedTables, LeaveEachRunTheResultThatItHasAlone) {
  const std::vector<mcml::Run> runs = spectrum();
  const std::vector<Result> together = simulate_all(runs);
  for (const int band : {0, 1, 2, 3, 80, 81, 158, 159}) {
    const Result alone = simulate(runs[band]);
    EXPECT_GT(alone.fibres[0].value, 0);
    EXPECT_EQ(together[band].fibres[0].value, alone.fibres[0].value);
    EXPECT_EQ(together[band].diffuse_reflectance.value, alone.diffuse_reflectance.value);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, SharedTables, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

struct NoTally {
  void add(std::uint32_t /*word*/, std::uint32_t /*units*/) const {}
  void add_wide(std::uint32_t /*word*/, std::uint64_t /*units*/) const {}
  [[nodiscard]] NoTally busiest() const { return *this; }
};

TEST(WeightWindows, AnOvergrownFamilyTakesFewerAndHeavierPackets) {
  const Batch batch({spectrum()[0]}, 1);
  const Tables tables = batch.tables();
  const RunParameters& run = batch.run_parameters[0];
  const Assignment assignment;
  const Tracker<Features{}, NoTally> tracker(tables, run, assignment, {});
  std::vector<float> store(batch.scratch_size());
  const auto copies_after = [&](float families) {
    Packet<float> packet{.photon = {.weight = 1}};
    PhotonState state{.draws = static_cast<std::uint32_t>(families * run.usual_family_draws)};
    tracker.review(packet, state, {.store = {store.data(), 1}}, {0.01F, 0.08F}, 0.5F);
    return 1 / packet.photon.weight;
  };
  EXPECT_FLOAT_EQ(copies_after(0), 25);
  EXPECT_FLOAT_EQ(copies_after(1), 25);
  EXPECT_FLOAT_EQ(copies_after(1.5F), 6);
  EXPECT_FLOAT_EQ(copies_after(2), 1);

  FlightState<float> flight{.packet = {.photon = {.weight = 1}}};
  PhotonState state{};
  const Scratch scratch{.store = {store.data(), 1}};
  tracker.review(flight.packet, state, scratch, {0.01F, 0.08F}, 0.5F);
  state.draws = static_cast<std::uint32_t>(2.01F * run.usual_family_draws);
  for (const float joined : {16.0F, 8.0F}) {
    tracker.follow_up(flight, state, scratch, 0.5F);
    EXPECT_FLOAT_EQ(flight.packet.photon.weight, joined / 25);
  }
  EXPECT_EQ(state.banked, 0);
}

}  // namespace
}  // namespace unscatter::mcml
