// The photon walk against published tables, closed forms, MCML's own output and adding-doubling.
#include <gmock/gmock.h>

#include "core/mcml/simulation/results.h"
#include "formats/mcml/mci.h"
#include "tests/support/files.h"
#include "tests/support/model_spectra.h"
#include "tests/support/skins.h"
#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

using test::slab;

class WalkAccuracy : public test::WalkTest {
 protected:
  /// A run of totals walks in one dimension, and one with rings in three.
  [[nodiscard]] std::vector<Result> both_ways(mcml::Run run) const {
    mcml::Run radial = run;
    radial.grid = {.dr_cm = 0.01, .rings = 2};
    radial.profiles.add(Profile::kReflectanceR);
    radial.stream = 1;
    return simulate_all({std::move(run), radial});
  }
};

TEST_P(WalkAccuracy, VanDeHulstsSlab) {
  for (const Result& result : both_ways(slab({1, 10, 90, 0.75, 0.02}, photons(2e6)))) {
    EXPECT_EQ(result.specular_reflectance, 0);
    EXPECT_ESTIMATE(result.diffuse_reflectance, 0.09739, 1e-5);
    EXPECT_ESTIMATE(result.transmittance, 0.66096, 1e-5);
  }
}

TEST_P(WalkAccuracy, GiovanellisHalfSpace) {
  for (const Result& result : both_ways(slab({1.5, 10, 90, 0, HUGE_VAL}, photons(1e6)))) {
    EXPECT_NEAR(result.specular_reflectance, 0.04, 1e-15);
    EXPECT_ESTIMATE(result.diffuse_reflectance, 0.2200, 1e-4);
    EXPECT_EQ(result.transmittance.value, 0);
  }
}

TEST_P(WalkAccuracy, FiveLayerSkin) {
  for (const Result& result : both_ways(test::skin5(photons(1e6)))) {
    EXPECT_ESTIMATE(result.diffuse_reflectance, 0.24088, 3e-5);
    EXPECT_ESTIMATE(result.transmittance, 0.02149, 1e-5);
  }
}

TEST_P(WalkAccuracy, McmlsThreeLayers) {
  for (const Result& result : both_ways(
           {.layers = {{1.37, 1, 100, 0.9, 0.1}, {1.37, 1, 10, 0, 0.1}, {1.37, 2, 10, 0.7, 0.2}},
            .photons = photons(1e6)})) {
    EXPECT_ESTIMATE(result.diffuse_reflectance, 0.2375, 4e-4);
    // The MCML manual's 0.0965 is from 1e6 photons, which leaves a standard error of 2e-4.
    EXPECT_NEAR(result.transmittance.value, 0.0965,
                4 * std::hypot(result.transmittance.standard_error, 2e-4));
    // Adding-doubling, which has no noise.
    EXPECT_ESTIMATE(result.diffuse_reflectance, 0.23786, 2e-5);
    EXPECT_ESTIMATE(result.transmittance, 0.09605, 2e-5);
  }
}

TEST_P(WalkAccuracy, ASlabThatOnlyAbsorbs) {
  for (const Result& result : both_ways(slab({1.4, 10, 0, 0, 0.1}, photons(2e6)))) {
    EXPECT_ESTIMATE(result.diffuse_reflectance, 0.031332 - result.specular_reflectance, 1e-6);
    EXPECT_ESTIMATE(result.transmittance, 0.347762, 1e-6);
  }
}

TEST_P(WalkAccuracy, SevenLayerSkinBinByBin) {
  const test::Path input = test::reference_file("data/mcml/skin7_600nm.mci");
  SKIP_WITHOUT(input);
  auto theirs = test::mco_sections(test::contents(input.parent_path() / "skin7_600nm_cpu_1e8.mco"));

  // Each bin's noise is taken from the scatter of many runs.
  constexpr int kRuns = 40;
  std::vector runs(kRuns, formats::read_mci(input).runs[0].run);
  for (std::uint32_t i = 0; i < kRuns; ++i) {
    runs[i].stream = i;
    runs[i].photons = photons(1e4);
    runs[i].profiles = {Profile::kAbsorptionZ, Profile::kReflectanceR, Profile::kReflectanceAngle,
                        Profile::kAbsorptionByLayer};
  }
  const std::vector<Result> results = simulate_all(runs);
  const double their_share = static_cast<double>(kRuns * runs[0].photons) / 1e8;
  const auto pooled = [&](const std::function<double(const Result&)>& read) {
    double sum = 0;
    double squares = 0;
    for (const Result& result : results) {
      sum += read(result);
      squares += std::pow(read(result), 2);
    }
    return Estimate{sum / kRuns, std::sqrt((squares - sum * sum / kRuns) / kRuns / (kRuns - 1))};
  };
  EXPECT_ESTIMATE(pooled([](const Result& each) { return each.diffuse_reflectance.value; }), 0.5625,
                  1.5e-4);
  EXPECT_ESTIMATE(pooled([](const Result& each) { return each.transmittance.value; }), 0.00326,
                  1e-5);

  for (const auto& [profile, key] :
       std::map<Profile, std::string>{{Profile::kAbsorptionZ, "A_z"},
                                      {Profile::kReflectanceR, "Rd_r"},
                                      {Profile::kReflectanceAngle, "Rd_a"},
                                      {Profile::kAbsorptionByLayer, "A_l"}}) {
    ASSERT_EQ(results[0].profiles.at(profile).size(), theirs[key].size());
    double chi_squared = 0;
    int bins = 0;
    for (std::size_t bin = 0; bin < theirs[key].size(); ++bin) {
      const Estimate ours =
          pooled([&, which = profile](const Result& each) { return each.profiles.at(which)[bin]; });
      if (theirs[key][bin] == 0) {
        EXPECT_EQ(ours.value, 0) << key << bin;
      } else if (ours.standard_error < 0.15 * ours.value) {  // Sparser bins are not Gaussian.
        // The file has five digits, and four by layer.
        const double rounding = theirs[key][bin] * (key == "A_l" ? 2e-4 : 3e-5);
        const double error = std::hypot(ours.standard_error * std::sqrt(1 + their_share), rounding);
        EXPECT_NEAR(ours.value, theirs[key][bin], 5 * error) << key << bin;
        chi_squared += std::pow((ours.value - theirs[key][bin]) / error, 2);
        ++bins;
      }
    }
    std::cout << key << ": chi-squared " << chi_squared << " over " << bins << " bins\n";
    EXPECT_GT(bins, theirs[key].size() / 4);
    EXPECT_LT(chi_squared / bins, 3);  // Neighbouring depths share their photons, and err together.
  }
}

TEST_P(WalkAccuracy, AgreesWithTheTransportSolver) {
  const std::vector<double> wavelengths = {420, 470, 545, 580, 640, 760, 970};
  const test::ModelSpectra spectra(wavelengths);
  test::Draw draw(5);
  double worst = 0;
  for (int band = 0; band < std::ssize(wavelengths); ++band) {
    const skin::Skin<double> skin = draw.skin({1, 25});
    const auto layers = spectra.layers(band, skin);
    const double g = spectra.anisotropy(band);
    const Result result =
        simulate({.layers = {{1.4, layers.epidermis_absorption,
                              layers.epidermis_reduced_scattering / (1 - g), g, 0.01},
                             {1.4, layers.dermis_absorption,
                              layers.dermis_reduced_scattering / (1 - g), g, HUGE_VAL}},
                  .photons = kMaxPhotons,
                  .target_standard_error = GetParam() == "cuda" ? 2e-5 : 3e-4});
    worst = std::max(worst, std::abs(result.diffuse_reflectance.value - spectra(skin)[band]));
    EXPECT_ESTIMATE(result.diffuse_reflectance, spectra.direct(band, skin), 1e-4);
  }
  std::cout << "worst difference: " << worst << '\n';
  EXPECT_LT(worst, 1e-3);
}

TEST_P(WalkAccuracy, TheExtremeAnisotropiesHaveClosedForms) {
  // Straight on is Beer's law. Straight back is Kubelka and Munk's two-stream model.
  const double b = std::sqrt(1.1 * 1.1 - 1);
  const double denominator = 1.1 * std::sinh(b) + b * std::cosh(b);
  for (const double extreme : {1.0, 0.999}) {
    // One collision in a thousand is then a wide one, and there is about one collision.
    const double slack = 3 * (1 - extreme) + 1e-6;
    for (const Result& result : both_ways(slab({1, 1, 10, extreme, 0.1}, photons(3e5)))) {
      EXPECT_ESTIMATE(result.transmittance, std::exp(-0.1), slack);
    }
    for (const Result& result : both_ways(slab({1, 1, 10, -extreme, 0.1}, photons(3e5)))) {
      EXPECT_ESTIMATE(result.diffuse_reflectance, std::sinh(b) / denominator, slack);
      EXPECT_ESTIMATE(result.transmittance, b / denominator, slack);
    }
  }
}

TEST_P(WalkAccuracy, DiffuseLightThroughAnAbsorberIsAnExponentialIntegral) {
  mcml::Run run = slab({1, 1, 0, 0, 1}, photons(1e6));
  run.beam.shape = BeamShape::kDiffuse;
  for (const Result& result : both_ways(run)) {
    EXPECT_ESTIMATE(result.transmittance, 0.219384, 1e-6);  // 2 E3(1)
  }
}

TEST_P(WalkAccuracy, FluenceIsUniformInALosslessStackLitFromAllSides) {
  // Radiance over n^2 is the same everywhere in equilibrium, so the fluence is 4 n^2 times the
  // irradiance. By symmetry, light from below gives the mirror image of light from above.
  const mcml::Run run{.layers = {{1.2, 0, 0, 0, 0.1}, {1.4, 0, 10, 0.5, 0.2}, {1.2, 0, 0, 0, 0.1}},
                      .beam = {.shape = BeamShape::kDiffuse},
                      .grid = {.dz_cm = 0.05, .depths = 8},
                      .profiles = {Profile::kFluenceZ},
                      .photons = photons(1e6)};
  const Result result = simulate(run);
  const std::vector<double>& fluence = result.profiles.at(Profile::kFluenceZ);
  for (int bin = 0; bin < 4; ++bin) {
    const double expected = 4 * (bin < 2 ? 1.2 * 1.2 : 1.4 * 1.4);
    EXPECT_NEAR((fluence[bin] + fluence[7 - bin]) / expected, 1, 0.02) << bin;
  }
  EXPECT_ESTIMATE(result.transmittance,
                  1 - result.specular_reflectance - result.diffuse_reflectance.value,
                  4 * result.diffuse_reflectance.standard_error);
  EXPECT_EQ(result.absorbed_fraction.value, 0);
}

TEST_P(WalkAccuracy, BeamsHaveTheirShapesAndFibresTheirShares) {
  mcml::Run run = slab({1, 0, 0, 0, 1e-9}, photons(1e6));
  run.fibres = {{0, 0.05, {}, true}, {0.06, 0.02, {}, true}, {0, 1, 0.3, true}, {0, 1, {}, false}};
  run.beam = {BeamShape::kFlat, 0.1};
  const Result flat = simulate(run);
  EXPECT_ESTIMATE(flat.fibres[0], 0.25, 0);
  EXPECT_ESTIMATE(flat.fibres[1], 0.04, 0);
  EXPECT_EQ(flat.fibres[3].value, 0);

  run.beam = {BeamShape::kGaussian, 0.1};
  const Result gaussian = simulate(run);
  EXPECT_ESTIMATE(gaussian.fibres[0], 1 - std::exp(-0.5), 0);

  run.beam = {BeamShape::kDiffuse, 0.1, 0.6};
  const Result cone = simulate(run);
  EXPECT_ESTIMATE(cone.fibres[2], 0.25, 0);
}

TEST_P(WalkAccuracy, AClearHalfSpaceIsTheMediumBelow) {
  mcml::Run below = slab({1.4, 1, 20, 0.5, 0.1}, photons(3e5));
  mcml::Run layer = below;
  below.index_below = 1.6;
  layer.layers.push_back({1.6, 0, 0, 0, HUGE_VAL});
  const Result expected = simulate(below);
  const Result result = simulate(layer);
  EXPECT_ESTIMATE(result.transmittance, expected.transmittance.value,
                  2 * expected.transmittance.standard_error);
  EXPECT_EQ(result.unfinished_fraction, 0);
}

INSTANTIATE_TEST_SUITE_P(Engines, WalkAccuracy, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::mcml
