// Control variates and weight windows: no bias against the plain walk, and honest errors.
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/mcml/variance/eigenmodes.h"
#include "core/numerics/quadrature.h"
#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

TEST(Eigenmodes, IsotropicScatteringHasCasesOneRoot) {
  for (const double albedo : {0.8, 0.99, 1 - 1e-6}) {
    const std::vector<Eigenmode> modes =
        eigenmodes(1 - albedo, albedo, henyey_greenstein_moments(0));
    ASSERT_EQ(modes.size(), 1);
    EXPECT_NEAR(albedo * std::atanh(modes[0].rate_per_cm) / modes[0].rate_per_cm, 1, 1e-9);
  }
  EXPECT_THAT(eigenmodes(1, 1, henyey_greenstein_moments(1)), testing::IsEmpty());
}

// The scattering is integrated over the sphere here, with no use of Legendre moments.
TEST(Eigenmodes, SolveTheTransportEquation) {
  const Quadrature rule = gauss_legendre(200);
  for (const auto& [mua, mus, g] :
       {std::array{2.7, 187.0, 0.82}, {0.0, 10.0, 0.9}, {30.0, 100.0, -0.3}}) {
    const std::vector<Eigenmode> modes = eigenmodes(mua, mus, henyey_greenstein_moments(g));
    EXPECT_FALSE(modes.empty());
    for (const Eigenmode& mode : modes) {
      const auto shape = [&](double cosine) {
        double sum = 0;
        for (unsigned n = 0; n < kMoments; ++n) {
          sum += mode.series[n] * std::legendre(n, std::clamp(cosine, -1.0, 1.0));
        }
        return sum;
      };
      constexpr double kCosine = 0.6;
      constexpr int kAzimuths = 24;
      double scattered = 0;
      for (std::size_t i = 0; i < rule.nodes.size() * kAzimuths; ++i) {
        const double haversine = rule.nodes[i / kAzimuths];
        const double azimuth =
            std::numbers::pi * (static_cast<double>(i % kAzimuths) + 0.5) / kAzimuths;
        scattered += rule.weights[i / kAzimuths] / kAzimuths * henyey_greenstein(g, haversine) *
                     shape(kCosine * (1 - 2 * haversine) +
                           1.6 * std::sqrt(haversine * (1 - haversine)) * std::cos(azimuth));
      }
      EXPECT_NEAR((mua + mus - kCosine * mode.rate_per_cm) * shape(kCosine), mus * scattered,
                  1e-7 * mus * std::abs(shape(1)));
    }
  }
}

struct Case {
  std::string name;
  Run run;
  std::uint64_t photons_on_cpu = 6000;
};

/// Each has a fibre that is far off, but that a plain walk still reaches.
std::vector<Case> unlike_media() {
  const Layer glass{1.5, 0, 0, 0, 0.1};
  const auto with = [](std::vector<Layer> layers, double fibre_cm, Beam beam = {}) {
    return Run{.layers = std::move(layers), .beam = beam, .fibres = {{fibre_cm, fibre_cm / 4}}};
  };
  Run immersed = with({{1.33, 2, 60, 0.9, 0.1}}, 0.2, {.shape = BeamShape::kDiffuse});
  immersed.index_above = 1.6;
  return {
      {"skin", with(test::skin5(0).layers, 0.2)},
      {"dark", with({{1.4, 100, 200, 0.8, 0.01}, {1.4, 5, 150, 0.8, 0.1}}, 0.08)},
      {"thin", with({{1.4, 0.1, 5, 0.9, 0.02}}, 0.1), 100'000},
      {"between slides", with({glass, {1.33, 1, 100, 0.9, 0.1}, glass}, 0.6)},
      {"clear gap", with({{1.4, 1, 50, 0.8, 0.1}, {1, 0, 0, 0, 0.1}, {1.4, 5, 50, 0.8, 0.2}}, 0.5)},
      {"mismatched",
       with({{2.4, 2, 40, 0.3, 0.05}, {1.1, 4, 80, -0.3, 0.05}}, 0.2, {.incidence_deg = 50})},
      {"immersed", immersed},
      {"thick", with({{1.4, 5, 100, 0.9, 0.45}}, 0.35)},
      {"absorbing", with({{1.4, 40, 0, 0, 0.01}, {1.4, 30, 30, 0.7, 0.06}}, 0.05), 30'000},
      {"buried", with({{1.4, 3, 80, 0, 0.4, MieSpheres{1, 600, 1.59}}}, 0.25,
                      {.shape = BeamShape::kIsotropic, .depth_cm = 0.3})}};
}

std::map<std::string, Estimate> estimates_of(const Result& result) {
  return {{"reflectance", result.diffuse_reflectance},
          {"absorbed", result.absorbed_fraction},
          {"transmittance", result.transmittance},
          {"fibre", result.fibres[0]},
          {"path", result.details[0].at(Detail::kMeanPath)[0]},
          {"time", result.details[1].at(Detail::kMeanTime)[0]},
          {"fibre's depth", result.details[2].at(Detail::kMeanGreatestDepth)[0]},
          {"amplitude", result.details[0].at(Detail::kAmplitude)[0]}};
}

class Estimators : public test::WalkTest {};

TEST_P(Estimators, AgreeWithThePlainWalkAndMatchTheirScatter) {
  // The scatter of so many is itself known to 5%, so a quarter is five of its errors.
  constexpr int kSeeds = 200;
  for (auto [name, run, photons_on_cpu] : unlike_media()) {
    run.details = {.paths = true, .time = {{0, 1, 1}}, .spatial_frequencies_per_cm = {0.5}};
    run.photons = GetParam() == "cuda" ? 1'000'000 : photons_on_cpu;
    const std::vector<Result> results = simulate_all(test::repeats_and_plain(run, kSeeds));
    std::cout << name;
    for (const auto& [quantity, first] : estimates_of(results[0])) {
      std::vector<Estimate> estimates;
      estimates.reserve(results.size());
      for (const Result& result : results) {
        estimates.push_back(estimates_of(result).at(quantity));
      }
      const auto [apart, claimed] = test::agreement_of(estimates);
      std::cout << fmt::format(" | {:+.1f} {:.2f}", apart, claimed);
      EXPECT_LT(std::abs(apart), 4) << name << ": " << quantity;
      // The error of a total that few packets reach is widened on purpose, and a mean gets a note.
      const bool is_widened = first.packets > 0 && first.packets < 100;
      const bool is_noted = quantity == "fibre's depth" && !results[0].notes.empty();
      EXPECT_TRUE(claimed > 0.75 || is_noted) << name << ": " << quantity;
      EXPECT_TRUE(claimed < 1.25 || is_widened) << name << ": " << quantity;
    }
    std::cout << '\n';
  }
}

TEST_P(Estimators, NeedFarFewerPhotonsThanThePlainWalk) {
  mcml::Run run = test::skin5(photons(1e5));
  run.fibres = {{0.35, 0.01}};
  const Result fast = simulate(run);
  run.mcml_roulette = true;
  const Result plain = simulate(run);
  const auto gain = [](const Estimate& ours, const Estimate& theirs) {
    return std::pow(theirs.standard_error / ours.standard_error, 2);
  };
  EXPECT_GT(gain(fast.diffuse_reflectance, plain.diffuse_reflectance), 5);
  EXPECT_GT(gain(fast.absorbed_fraction, plain.absorbed_fraction), 5);
  EXPECT_GT(gain(fast.transmittance, plain.transmittance), 5);
  EXPECT_GT(gain(fast.fibres[0], plain.fibres[0]), 4);
  EXPECT_EQ(plain.roulette_threshold, 1e-4F);
}

// Its light comes up from the pale layer, as much at its far edge as at its near one.
TEST_P(Estimators, SplitForAllOfAWideFibresFace) {
  const mcml::Run run{
      .layers = {{1.3, 10, 300, 0.86, 0.1}, {1.3, 1, 280, 0.92, 0.4}, {1.3, 0.08, 30, 0.92, 0.25}},
      .fibres = {{0.75, 0.15}},
      .photons = photons(2e6)};
  const Estimate found = simulate(run).fibres[0];
  EXPECT_GT(found.packets, 2e-4 * static_cast<double>(run.photons));
}

TEST_P(Estimators, GiveNoTotalMoreNoiseForEachPhotonThanThePlainWalk) {
  const Layer glass{1.5, 0, 0, 0, 0.1};
  const auto errors = [&](const std::vector<Layer>& layers, std::uint64_t count = photons(1e5)) {
    mcml::Run run{.layers = layers, .photons = count};
    const Result ours = simulate(run);
    run.mcml_roulette = true;
    const Result plain = simulate(run);
    EXPECT_ESTIMATE(plain.absorbed_fraction, ours.absorbed_fraction.value,
                    2 * ours.absorbed_fraction.standard_error);
    return std::pair(
        ours.diffuse_reflectance.standard_error / plain.diffuse_reflectance.standard_error,
        ours.absorbed_fraction.standard_error / plain.absorbed_fraction.standard_error);
  };
  using testing::Lt;
  using testing::Pair;
  // Its small absorbed fraction is best taken from the other totals, until their rounding is more
  // than its own noise.
  const Layer pale{1.4, 0.02, 100, 0.9, 0.05};
  EXPECT_THAT(errors({pale}, 100'000), Pair(Lt(0.5), Lt(0.5)));
  EXPECT_THAT(errors({pale}, photons(4e6)), Pair(Lt(0.5), Lt(1.1)));
  // They give it too where no light gets through, and where all is dark.
  EXPECT_THAT(errors({{1.4, 0.2, 50, 0.8, 15}}), Pair(Lt(0.5), Lt(0.5)));
  EXPECT_THAT(errors({{1.5, 30, 5, 0, HUGE_VAL}}), Pair(Lt(1.1), Lt(1.1)));
  // Not so with a thin layer that the eigenmodes describe badly.
  EXPECT_THAT(errors({{1.3, 0.02, 125, 0.84, 0.08}, {1.3, 1, 5, 0.74, 0.005}, glass}),
              Pair(Lt(0.7), Lt(1.1)));
  EXPECT_THAT(errors({glass, {1.33, 55, 7, 0.8, 0.3}, {1.33, 26, 170, 0.8, 0.1}}),
              Pair(Lt(1.3), Lt(1.1)));
}

TEST_P(Estimators, AddNoNoiseToTheTransmittanceOfAThinMatchedSlab) {
  mcml::Run run = test::slab({1, 4, 23, 0.88, 0.013}, photons(3e5));
  const double ours = simulate(run).transmittance.standard_error;
  run.mcml_roulette = true;
  EXPECT_LT(ours, 1.05 * simulate(run).transmittance.standard_error);
}

TEST_P(Estimators, SplittingReachesLightThatNoPlainWalkWould) {
  // iadpython gives 9.019e-9 at 1.33 cm, and a fall by e every 0.07237 cm from 1 cm on.
  const Result result = simulate(test::slab({1.4, 5, 100, 0.9, 1.7}, photons(3e5)));
  const double truth = 9.019e-9 * std::exp(-0.37 / 0.07237);
  EXPECT_ESTIMATE(result.transmittance, truth, 0.003 * truth);
  EXPECT_LT(result.transmittance.standard_error, 0.1 * truth);
}

// The second run's walk has every feature, and its layer that hardly absorbs needs exact sums.
TEST_P(Estimators, FaintPacketsKeepTheirWeightAndTheirDetailsInEveryWalk) {
  mcml::Run run{.layers = {{1.4, 0.01, 100, 0.9, 0.002}, {1.4, 0.9, 100, 0.9, HUGE_VAL}},
                .fibres = {{3.5, 0.1}},
                .details = {.paths = true},
                .photons = photons(1e5)};
  const Result lean = simulate(run);
  run.layers[0].mua_per_cm = 1e-4;
  const Result careful = simulate(run);
  EXPECT_LT(lean.fibres[0].value, 1e-11);
  EXPECT_ESTIMATE(careful.fibres[0], lean.fibres[0].value, 2 * lean.fibres[0].standard_error);
  EXPECT_LT(careful.fibres[0].standard_error, 2 * lean.fibres[0].standard_error);
  EXPECT_LT(careful.details[2].at(Detail::kMeanPath)[1].standard_error,
            2 * lean.details[2].at(Detail::kMeanPath)[1].standard_error);
}

TEST_P(Estimators, OddRunsSayWhatIsInDoubtAndNoMore) {
  const Layer tissue{1.4, 1, 100, 0.9, 0.1};
  const std::vector<Result> results = simulate_all(
      {{.layers = {{1.4, 10, 100, 0.9, 1}}, .details = {.paths = true}, .photons = 10'000},
       {.layers = {tissue, {1.6, 1e-7, 0, 0, 0.1}, tissue},
        .beam = {.shape = BeamShape::kIsotropic, .depth_cm = 0.15},
        .photons = 4000,
        .max_steps = 10'000},
       {.layers = {tissue}, .index_above = 2, .beam = {.incidence_deg = 80}, .photons = 5000}});
  EXPECT_THAT(results[0].notes, testing::Contains(testing::HasSubstr("the transmittance")));
  EXPECT_ESTIMATE(results[1].absorbed_fraction,
                  1 - results[1].unfinished_fraction - results[1].diffuse_reflectance.value -
                      results[1].transmittance.value,
                  0);
  EXPECT_EQ(results[2].specular_reflectance, 1);
  EXPECT_THAT(results[2].notes, testing::IsEmpty());
}

TEST_P(Estimators, ProfilesAddUpToTotalsThatHaveControlVariates) {
  mcml::Run run = test::skin5(kMaxPhotons);
  run.profiles = {Profile::kAbsorptionByLayer};
  run.target_standard_error = 4e-4;
  const Result result = simulate(run);
  EXPECT_LT(result.photons, 0.03 / std::pow(4e-4, 2));
  const std::vector<double>& layers = result.profiles.at(Profile::kAbsorptionByLayer);
  EXPECT_NEAR(std::reduce(layers.begin(), layers.end()), result.absorbed_fraction.value, 1e-12);
  EXPECT_NEAR(result.specular_reflectance + result.diffuse_reflectance.value +
                  result.absorbed_fraction.value + result.transmittance.value,
              1, 1e-6);
}

TEST_P(Estimators, SplitPacketsSurviveSlicingAndOtherRuns) {
  mcml::Run run = test::skin5(photons(5e3) + 1);
  run.fibres = {{0.5, 0.05}, {0.1, 0.05}};
  run.details = {.paths = true, .time = {{0, 10, 20}}};
  const Result alone = simulate_all({run}, 7, {1, 1})[0];
  const Result sliced =
      simulate_all({test::skin5(5000), run, test::with_all_profiles(run)}, 7, {4e-5, 1e-5})[1];
  EXPECT_GT(alone.fibres[0].value, 0);
  for (const auto& [ours, theirs] :
       {std::pair(sliced.fibres[0], alone.fibres[0]),
        {sliced.diffuse_reflectance, alone.diffuse_reflectance},
        {sliced.details[2].at(Detail::kMeanPath)[3], alone.details[2].at(Detail::kMeanPath)[3]}}) {
    EXPECT_EQ(ours.value, theirs.value);
    EXPECT_EQ(ours.standard_error, theirs.standard_error);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Estimators, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::mcml
