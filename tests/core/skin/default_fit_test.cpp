// The fit with priors, on skins and instruments that depart from its model.
#include <gmock/gmock.h>

#include "core/skin/phantom/population.h"
#include "tests/support/engines.h"
#include "tests/support/model_spectra.h"
#include "tests/support/skins.h"

namespace unscatter::skin {
namespace {

std::vector<double> evenly_nm(double first, double step, int count) {
  std::vector<double> wavelengths(count);
  std::ranges::generate(wavelengths, [&, band = 0]() mutable { return first + step * band++; });
  return wavelengths;
}

std::vector<float> seen_with(std::vector<float> spectrum, double gain, double offset = 0) {
  for (float& value : spectrum) {
    value = static_cast<float>(gain * value + offset);
  }
  return spectrum;
}

class DefaultFit : public test::EngineTest {
 protected:
  test::Inverted fit(const std::vector<float>& spectra, LineSettings settings = {}) {
    if (settings.wavelengths_nm.empty()) {
      settings.wavelengths_nm = window_;
    }
    settings.pixels = static_cast<int>(spectra.size() / settings.wavelengths_nm.size());
    settings.layout = Layout::kBip;
    settings.outputs.mask = SkinMask::kOfScene;
    return test::invert(*engine_, test::plan(settings), spectra.data());
  }

  static Accuracy accuracy(const Measurements& measured, test::Inverted& found) {
    const FitResult result = found.result();
    return accuracy_of(measured.truth, {result.value(0), result.value(1), result.value(2)},
                       result.sd(2));
  }

  /// Those of a camera's 160 bands from 400 to 1000 nm.
  std::vector<double> window_ = evenly_nm(400 + (14 * 600.0 / 159), 600.0 / 159, 93);
};

TEST_P(DefaultFit, IsRightOnFourLayerSkinOfEachTone) {
  const std::array limits = {3.0, 3.5, 5.5};
  for (unsigned tone = 0; tone < limits.size(); ++tone) {
    const Measurements measured = measure(
        {.melanin_per_cm = kTones[tone].melanin_per_cm, .people = 500, .seed = 1 + tone}, window_);
    test::Inverted found = fit(measured.spectra);
    const Accuracy errors = accuracy(measured, found);
    EXPECT_LE(errors.saturation_error, limits[tone]) << tone;
    EXPECT_LE(std::abs(errors.saturation_bias), 2.5) << tone;
    EXPECT_LE(errors.blood_error, 30) << tone;
    EXPECT_THAT(errors.within_two_sd, testing::AllOf(testing::Ge(88), testing::Le(99))) << tone;

    std::vector<double> ischaemic;
    for (int i = 0; i < 500; ++i) {
      EXPECT_EQ(found.result().flags()[i] & (kNotFitted | kNotSkin), 0) << i;
      if (const double truth = measured.truth[i].oxygen_saturation; truth < 0.3) {
        ischaemic.push_back(found.result().value(2)[i] - truth);
      }
    }
    EXPECT_LE(test::median(ischaemic), 0.025) << "no pull toward normal";
  }
}

TEST_P(DefaultFit, ItsErrorsWidenWithTheNoise) {
  const Measurements noisy =
      measure({.melanin_per_cm = {1, 10}, .people = 150, .noise_sd = 0.02}, window_);
  for (const LineSettings& settings :
       {LineSettings{}, LineSettings{.model = {.noise_sd = {0.02}}}}) {
    test::Inverted found = fit(noisy.spectra, settings);
    EXPECT_GE(accuracy(noisy, found).saturation_sd, 10);
    EXPECT_GE(accuracy(noisy, found).within_two_sd, 88);
  }
}

TEST_P(DefaultFit, SaysWhereTheValueIsMostlyThePriors) {
  const auto share_flagged = [&](Interval melanin) {
    test::Inverted found = fit(measure({.melanin_per_cm = melanin, .people = 40}, window_).spectra);
    int flagged = 0;
    for (int i = 0; i < 40; ++i) {
      EXPECT_EQ(found.result().flags()[i] & kNotSkin, 0);
      flagged += (found.result().flags()[i] & kMostlyPrior) != 0 ? 1 : 0;
    }
    return flagged / 40.0;
  };
  EXPECT_EQ(share_flagged({1, 4}), 0);
  EXPECT_GE(share_flagged({60, 80}), 0.9);
}

TEST_P(DefaultFit, IsNotMovedByTheLightOrTheSurface) {
  struct Case {
    Skin<double> skin;
    double gain;
    double offset;
  };
  const std::vector<double> wavelengths = evenly_nm(450, 10, 36);
  const test::ModelSpectra spectra(wavelengths);
  for (const auto& [skin, gain, offset] : std::vector<Case>{{{3, 0.01, 0.7, 45}, 0.9, 0},
                                                            {{3, 0.01, 0.7, 45}, 1.05, 0},
                                                            {{3, 0.01, 0.7, 45}, 0.3, 0},
                                                            {{20, 0.01, 0.2, 45}, 1, 0.01},
                                                            {{20, 0.01, 0.2, 45}, 1, 0.028},
                                                            {{15, 0.02, 0.6, 45}, 1, 0.0278},
                                                            {{8, 0.0008, 0.3, 45}, 1, 0}}) {
    test::Inverted found = fit(seen_with(spectra(skin), gain, offset),
                               {.wavelengths_nm = wavelengths, .fwhm_nm = {0}});
    EXPECT_EQ(found.result().flags()[0] & ~kMostlyPrior, 0);
    EXPECT_NEAR(found.result().value(2)[0], skin.oxygen_saturation, 0.03) << gain << ' ' << offset;
    EXPECT_NEAR(found.result().value(1)[0], skin.blood_fraction, 2 * found.result().sd(1)[0]);
  }
}

TEST_P(DefaultFit, FindsTheSaturationAnywhereInsideTheBounds) {
  constexpr int kSkins = 3000;
  const test::ModelSpectra spectra(window_);
  test::Draw draw(4);
  std::vector<Skin<double>> skins(kSkins);
  std::vector<float> line;
  for (Skin<double>& skin : skins) {
    skin = draw.any_skin();
    std::ranges::copy(spectra(skin), std::back_inserter(line));
  }
  const LinePlan plan = test::plan(
      {.pixels = kSkins, .wavelengths_nm = window_, .fwhm_nm = {0}, .layout = Layout::kBip});
  test::Inverted found = test::invert(*engine_, plan, line.data());
  for (int i = 0; i < kSkins; ++i) {
    ASSERT_NEAR(found.result().value(2)[i], skins[i].oxygen_saturation, 2 * found.result().sd(2)[i])
        << i;
  }
}

TEST_P(DefaultFit, JaundiceDoesNotMoveTheSaturation) {
  for (const double bilirubin : {30.0, 100.0, 200.0}) {
    const test::ModelSpectra spectra(
        window_, test::plain({.parameters = {{"tissue_bilirubin_umol_per_l", bilirubin}}}));
    test::Inverted found = fit(spectra({3, 0.01, 0.7, 45}), {.fwhm_nm = {0}});
    EXPECT_EQ(found.result().flags()[0], 0) << bilirubin;
    EXPECT_NEAR(found.result().value(2)[0], 0.7, found.result().sd(2)[0]) << bilirubin;
    EXPECT_NEAR(found.result().value(3)[0], 45, 2 * found.result().sd(3)[0]) << bilirubin;
  }
}

TEST_P(DefaultFit, GreyIsNotSkin) {
  for (const std::vector<double>& wavelengths :
       {window_, evenly_nm(460, 9, 16), evenly_nm(400, 10, 31)}) {
    for (const float level : {0.01F, 0.02F, 0.04F, 0.06F, 0.09F, 0.13F, 0.18F, 0.3F, 0.5F, 0.95F}) {
      test::Inverted found =
          fit(std::vector(wavelengths.size(), level), {.wavelengths_nm = wavelengths});
      EXPECT_NE(found.result().flags()[0] & kNotSkin, 0) << level << " in " << wavelengths.size();
    }
  }
}

TEST_P(DefaultFit, MissingBandsDoNotTiltTheMergedOnes) {
  const std::vector<float> whole = test::ModelSpectra(window_)({3, 0.02, 0.4, 45});
  std::vector<float> line = whole;
  for (std::size_t phase = 0; phase < 7; ++phase) {
    for (std::size_t band = 0; band < whole.size(); ++band) {
      line.push_back(band % 7 == phase ? kNaN : whole[band]);
    }
  }
  test::Inverted found = fit(line);
  for (int pixel = 1; pixel <= 7; ++pixel) {
    EXPECT_EQ(found.result().flags()[pixel], kInvalidBands);
    EXPECT_NEAR(found.result().value(2)[pixel], found.result().value(2)[0],
                0.5 * found.result().sd(2)[0]);
    // The error that the fit allows its own model at this signal.
    EXPECT_LT(found.result().residual_rms()[pixel], 1e-3);
  }
}

TEST_P(DefaultFit, APixelDoesNotDependOnItsNeighbours) {
  const Measurements people = measure({.melanin_per_cm = {1, 30}, .people = 20}, window_);
  test::Inverted together = fit(people.spectra);
  for (int i = 0; i < 20; ++i) {
    const auto first = people.spectra.begin() + (i * std::ssize(window_));
    test::Inverted alone = fit({first, first + std::ssize(window_)});
    for (int row = 1; row < std::ssize(alone.block); ++row) {
      ASSERT_EQ(alone.block[row], together.result().row(row)[i]) << row << " of " << i;
    }
  }
}

TEST_P(DefaultFit, AUsersPriorHoldsWithOrWithoutTheDefaults) {
  const std::vector<float> dim = seen_with(test::ModelSpectra(window_)({3, 0.01, 0.7, 45}), 0.8);
  for (const Priors priors : {Priors::kDefault, Priors::kNone}) {
    const LineSettings settings{
        .wavelengths_nm = window_,
        .model = {
            .priors = priors,
            .parameters = {{"oxygen_saturation", Fitted{.prior_centre = 0.2, .prior_sd = 1e-4}}}}};
    EXPECT_NEAR(fit(dim, settings).result().value(2)[0], 0.2, 1e-3);
  }
}

TEST_P(DefaultFit, UnmixesTheDermisOfDimSkinWithASheen) {
  const std::vector<float> seen =
      seen_with(test::ModelSpectra(window_)({5, 0.02, 0.35, 42}), 0.7, 0.02);
  const LineOutputs outputs{.unmixing = UnmixSettings{.windows_nm = {{510, 590}}}};
  test::Inverted found = fit(seen, {.fwhm_nm = {0}, .outputs = outputs});
  const double oxygenated = found.result().unmixed(0)[0];
  const double total = oxygenated + found.result().unmixed(1)[0];
  EXPECT_NEAR(oxygenated / total, 0.35, 0.03);
  // As uncertain as the blood is.
  EXPECT_NEAR(total, 0.02 * 150, 2 * 150 * found.result().sd(1)[0]);
}

INSTANTIATE_TEST_SUITE_P(Engines, DefaultFit, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::skin
