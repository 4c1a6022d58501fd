// The plain fit against spectra that it had no part in making.
#include <future>
#include <numeric>

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/model_spectra.h"
#include "tests/support/skins.h"

namespace unscatter::skin {
namespace {

class LineAccuracy : public test::EngineTest {
 protected:
  static constexpr int kSkins = 100;
  static constexpr int kPixels = 10 * kSkins;  ///< Each skin under ten draws of noise.

  struct Errors {
    double melanin;
    double blood;
    double oxygen;
    double covered;  ///< The share of true saturations within two standard deviations.
  };

  /// Median errors on spectra from the direct solver, with a noise of 0.002 in each band.
  Errors errors_on_exact_spectra(Interval melanin, const LineSettings& asked,
                                 double unevenness = 0) {
    LineSettings settings = asked;
    settings.pixels = kPixels;
    settings.model.priors = Priors::kNone;
    settings.wavelengths_nm = test::camera_wavelengths();
    const LinePlan plan = test::plan(settings);
    const test::ModelSpectra spectra(settings.wavelengths_nm);
    test::Draw draw(7);
    std::vector<Skin<double>> skins(kSkins);
    std::ranges::generate(skins, [&] { return draw.skin(melanin); });

    std::vector<float> line(plan.format.samples());
    std::vector<std::future<void>> solving;
    solving.reserve(plan.camera_bands.size());
    for (const int band : plan.camera_bands) {
      solving.push_back(std::async(std::launch::async, [&, band] {
        test::Draw noise(100 + band);
        for (int i = 0; i < kSkins; ++i) {
          const double exact = spectra.direct(band, skins[i]);
          for (int pixel = i; pixel < kPixels; pixel += kSkins) {
            line[plan.format.position(pixel, band)] = static_cast<float>(
                (1 + unevenness * std::sin(pixel)) * exact + noise.normal(0.002));
          }
        }
      }));
    }
    solving.clear();

    test::Inverted inverted = test::invert(*engine_, plan, line.data());
    std::array<std::vector<double>, 3> errors;
    int covered = 0;
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const Skin<float> found = inverted.result().skin(pixel);
      const Skin<double>& truth = skins[pixel % kSkins];
      errors[0].push_back(std::abs(found.melanin_per_cm / truth.melanin_per_cm - 1));
      errors[1].push_back(std::abs(found.blood_fraction / truth.blood_fraction - 1));
      errors[2].push_back(std::abs(found.oxygen_saturation - truth.oxygen_saturation));
      covered += errors[2].back() <= 2 * inverted.result().sd(2)[pixel] ? 1 : 0;
      EXPECT_EQ(inverted.result().flags()[pixel] & kNotFitted, 0) << pixel;
    }
    const Errors result{test::median(errors[0]), test::median(errors[1]), test::median(errors[2]),
                        static_cast<double>(covered) / kPixels};
    std::cout << "median errors: melanin " << result.melanin << ", blood " << result.blood
              << ", saturation " << result.oxygen << "; within 2 sd: " << result.covered << '\n';
    return result;
  }
};

TEST_P(LineAccuracy, RecoversLightSkin) {
  const Errors errors = errors_on_exact_spectra({1, 8}, {});
  EXPECT_LE(errors.melanin, 0.015);
  EXPECT_LE(errors.blood, 0.03);
  EXPECT_LE(errors.oxygen, 0.008);
  EXPECT_GE(errors.covered, 0.90);
  EXPECT_LE(errors.covered, 0.99);
}

TEST_P(LineAccuracy, RecoversDarkSkin) {
  const Errors errors = errors_on_exact_spectra({8, 25}, {});
  EXPECT_LE(errors.melanin, 0.015);
  EXPECT_LE(errors.blood, 0.06);
  EXPECT_LE(errors.oxygen, 0.025);
}

TEST_P(LineAccuracy, AGainTakesUpUnevenLight) {
  const LineSettings gain{.model = {.parameters = {{"gain", Fitted{}}}}};
  EXPECT_LE(errors_on_exact_spectra({1, 8}, gain, 0.3).oxygen, 0.012);
  EXPECT_LE(errors_on_exact_spectra({8, 25}, gain, 0.3).oxygen, 0.035);
}

TEST_P(LineAccuracy, AllowsForTheWidthOfBands) {
  const Skin<double> skin{2, 0.02, 0.9, 45};
  std::vector<double> exact(450);  // At every nm from 400.
  std::iota(exact.begin(), exact.end(), 400);
  const test::ModelSpectra spectra(exact);
  for (int i = 0; i < std::ssize(exact); ++i) {
    exact[i] = spectra.direct(i, skin);
  }
  for (const double fwhm : {5, 9, 13, 22}) {
    LineSettings settings{.pixels = 1, .model = test::plain()};
    std::vector<float> line;
    for (int nm = 450; nm <= 800; nm += 4) {
      double sum = 0;
      double weights = 0;
      for (int offset = -45; offset <= 45; ++offset) {
        const double weight = std::exp2(-4 * offset * offset / (fwhm * fwhm));
        sum += weight * exact[nm + offset - 400];
        weights += weight;
      }
      settings.wavelengths_nm.push_back(nm);
      line.push_back(static_cast<float>(sum / weights));
    }
    test::Inverted unaware = test::invert(*engine_, test::plan(settings), line.data());
    settings.fwhm_nm = {fwhm};
    test::Inverted aware = test::invert(*engine_, test::plan(settings), line.data());
    // Half of the 6e-4 that the model may be off in any one band.
    const float floor = 3e-4F;
    EXPECT_GT(unaware.result().residual_rms()[0], floor);
    EXPECT_LT(aware.result().residual_rms()[0],
              std::max(floor, unaware.result().residual_rms()[0] / 3));
    // Half of what a noise of 0.002 costs.
    EXPECT_NEAR(aware.result().value(2)[0], skin.oxygen_saturation, 0.0018) << fwhm;
  }
}

TEST_P(LineAccuracy, EndsInNoWrongMinimumAnywhereInsideTheBounds) {
  constexpr int kMany = 20'000;
  const LinePlan plan = test::plan({.pixels = kMany,
                                    .wavelengths_nm = test::camera_wavelengths(),
                                    .layout = Layout::kBip,
                                    .model = test::plain()});
  const test::ModelSpectra spectra(test::camera_wavelengths());
  test::Draw draw(9);
  std::vector<Skin<double>> skins(kMany);
  std::vector<float> line;
  for (Skin<double>& skin : skins) {
    skin = draw.any_skin();
    std::ranges::copy(spectra(skin), std::back_inserter(line));
  }
  test::Inverted inverted = test::invert(*engine_, plan, line.data());
  for (int i = 0; i < kMany; ++i) {
    // A look-alike has at least half as much blood again, or less.
    ASSERT_NEAR(inverted.result().skin(i).blood_fraction / skins[i].blood_fraction, 1, 0.1) << i;
  }
}

TEST_P(LineAccuracy, FitsRealPeople) {
  const test::Path path = test::reference_file("data/skin-spectra/nist_skin_reflectance.csv");
  SKIP_WITHOUT(path);
  // Each row has a wavelength, then three measurements and their mean for each person.
  constexpr int kPeople = 67;
  LineSettings settings{.pixels = kPeople, .model = test::plain()};
  std::vector<float> line;
  const std::string table = test::contents(path);
  for (const std::string_view row : split(table, "\r\n")) {
    const std::vector<std::string_view> cells = split(row, ",");
    if (cells.size() == 1 + 4 * kPeople && parse_number(cells[0])) {
      settings.wavelengths_nm.push_back(parse_number(cells[0]).value());
      for (int person = 1; person <= kPeople; ++person) {
        line.push_back(static_cast<float>(parse_number(cells[4 * person]).value()));
      }
    }
  }
  ASSERT_EQ(settings.wavelengths_nm.size(), 751);

  test::Inverted inverted = test::invert(*engine_, test::plan(settings), line.data());
  const FitResult result = inverted.result();
  const double residual = test::median({result.residual_rms(), result.residual_rms() + kPeople});
  std::cout << "median residual: " << residual << '\n';
  EXPECT_LE(residual, 0.0055);
  for (int person = 0; person < kPeople; ++person) {
    EXPECT_EQ(result.flags()[person] & kNotFitted, 0) << person;
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, LineAccuracy, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::skin
