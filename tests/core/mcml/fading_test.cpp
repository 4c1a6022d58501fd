// Packets that fade along their flights through a dark layer.
#include <gmock/gmock.h>

#include "core/mcml/batch.h"
#include "core/mcml/variance/flights.h"
#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const Layer kGlass{1.5, 0, 0, 0, 0.1};
const Layer kCover{1.4, 0.5, 80, 0.85, 0.03};
const Layer kInk{1.4, 60, 6, 0.5, 0.05};
const Layer kFilter{1.5, 30, 0, 0, 0.1};

std::vector<int> fading_of(const std::vector<Layer>& layers, Place source = {}) {
  return fading_layers({.layers = layers, .index_above = 1, .index_below = 1}, source);
}

TEST(FadingLayers, AreDarkAndGiveLittleOfTheReflectance) {
  EXPECT_THAT(fading_of({kCover, kInk, kCover, kFilter, kGlass}), ElementsAre(1, 3));
  EXPECT_THAT(fading_of({kGlass, kInk, kCover}), IsEmpty());
  EXPECT_THAT(fading_of({{1.4, 0.5, 80, 0.85, 1e-4}, kInk}), IsEmpty());
  EXPECT_THAT(fading_of({kCover, {1.4, 60, 6, 0.5, HUGE_VAL}}), IsEmpty());
}

TEST(FadingLayers, LeaveASourceAtDepthTheCollisionsThatTurnItsLight) {
  EXPECT_THAT(fading_of({kCover, kInk}, {.layer = 1, .depth_cm = 0.001}), IsEmpty());
  EXPECT_THAT(fading_of({kCover, kInk}, {.layer = 0, .depth_cm = 0.0299}), IsEmpty());
  EXPECT_THAT(fading_of({kInk, kCover}, {.layer = 1, .depth_cm = 0.01}), ElementsAre(0));
}

std::map<std::string, Run> backed_slabs() {
  const auto with = [](std::vector<Layer> layers, Beam beam = {}) {
    return Run{.layers = std::move(layers), .beam = beam};
  };
  const auto from = [](double depth_cm) {
    return Beam{.shape = BeamShape::kIsotropic, .depth_cm = depth_cm};
  };
  Run probed = with({kCover, kInk});
  probed.fibres = {{.distance_cm = 0.1, .radius_cm = 0.02, .below = true}};
  return {{"on ink", with({kCover, kInk})},
          {"on a filter", with({kCover, kFilter})},
          {"on grey", with({kCover, {1.4, 20, 40, 0.8, 0.1}})},
          {"between slides", with({kGlass, kCover, kInk, kGlass})},
          {"ink within", with({kCover, {1.4, 60, 6, 0.5, 0.01}, {1.4, 0.1, 100, 0.8, 0.1}})},
          {"over a gap", with({kCover, {1, 0, 0, 0, 0.1}, {2.2, 25, 2, -0.3, 0.05}})},
          {"thinly covered", with({{1, 0.1, 100, 0.85, 0.002}, {1, 40, 1, 0, 0.05}})},
          {"oblique", with({kCover, kInk}, {.incidence_deg = 60})},
          {"lit between inks", with({kInk, kCover, kInk}, from(0.06))},
          {"with a fibre", probed}};
}

class Fading : public test::WalkTest {};

TEST_P(Fading, AgreesWithThePlainWalkAndMatchesItsScatter) {
  for (auto [name, run] : backed_slabs()) {
    run.photons = GetParam() == "cuda" ? 1'000'000 : 20'000;
    ASSERT_TRUE(kWalks[Batch({run}, 1).run_parameters[0].walk].fading) << name;
    test::expect_agreement(name, simulate_all(test::repeats_and_plain(run, 200)));
  }
}

TEST_P(Fading, QuietsTheTransmittanceAtNoCostToTheOtherResults) {
  for (auto [name, run] : backed_slabs()) {
    run.photons = 500'000;
    const std::vector<Estimate> ours = test::totals_and_fibres(simulate(run));
    run.mcml_roulette = true;
    const std::vector<Estimate> plain = test::totals_and_fibres(simulate(run));
    for (std::size_t i = 0; i < ours.size(); ++i) {
      EXPECT_GT(std::pow(plain[i].standard_error / ours[i].standard_error, 2), i == 1 ? 3 : 1.2)
          << name << ": result " << i;
    }
  }
}

TEST_P(Fading, ServesLightOnItsWayUpAsOnItsWayDown) {
  mcml::Run run{.layers = {kCover, {1.4, 100, 10, 0.5, 0.1}, kCover},
                .beam = {.shape = BeamShape::kIsotropic, .depth_cm = 0.02},
                .photons = 500'000};
  const Estimate down = simulate(run).transmittance;
  run.beam.depth_cm = 0.14;
  const Estimate up = simulate(run).diffuse_reflectance;
  EXPECT_NEAR(up.value, down.value, 4 * std::hypot(up.standard_error, down.standard_error));
  EXPECT_LT(std::max(up.standard_error, down.standard_error), 0.02 * down.value);
}

TEST_P(Fading, AddsNoNoiseToTheAbsorbedFractionWithoutControlVariates) {
  mcml::Run run{.layers = {kFilter, kFilter},
                .beam = {.shape = BeamShape::kIsotropic, .depth_cm = 0.17},
                .photons = 200'000};
  const Estimate ours = simulate(run).absorbed_fraction;
  run.mcml_roulette = true;
  const Estimate plain = simulate(run).absorbed_fraction;
  EXPECT_ESTIMATE(ours, plain.value, 4 * plain.standard_error);
  EXPECT_LT(ours.standard_error, 1.1 * plain.standard_error);
}

// The references are iadpython's, from 24 angles.
TEST_P(Fading, AgreesWithAddingDoubling) {
  const Result result = simulate(
      {.layers = {{1, 0.5, 80, 0.85, 0.03}, {1, 60, 6, 0.5, 0.08}}, .photons = photons(2e6)});
  EXPECT_ESTIMATE(result.diffuse_reflectance, 0.11121, 1e-5);
  EXPECT_ESTIMATE(result.transmittance, 0.0032140, 1e-7);
  EXPECT_LT(result.transmittance.standard_error, 3e-6);
}

INSTANTIATE_TEST_SUITE_P(Engines, Fading, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::mcml
