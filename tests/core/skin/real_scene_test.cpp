// What a stream makes of a whole scene: other materials, curved skin and noise.
#include <cstring>
#include <map>

#include <gmock/gmock.h>

#include "core/skin/fit/flags.h"
#include "core/skin/phantom/phantom.h"
#include "cpu/engine.h"
#include "formats/spectra/spectra_file.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/model_spectra.h"
#include "tests/support/skins.h"

namespace unscatter::skin {
namespace {

LineSettings plain_fit(LineSettings settings, bool gain) {
  settings.model.priors = Priors::kNone;
  if (gain) {
    settings.model.parameters["gain"] = Fitted{};
  }
  return settings;
}

/// All of a phantom's lines through one stream, with every slot in use.
std::vector<test::Inverted> scan(Engine& engine, const Phantom& phantom, int lines,
                                 LineSettings settings) {
  settings.pixels = phantom.format().pixels;
  settings.wavelengths_nm = phantom.wavelengths_nm();
  settings.type = SampleType::kUint16;
  settings.outputs.mask = SkinMask::kOfScene;
  const LinePlan plan = test::plan(settings);
  LineEngine stream(engine, plan);
  stream.calibrate(make_calibration(plan.format, plan.saturation_level,
                                    {.white = {plan.format, phantom.white().data()},
                                     .dark = LineView{plan.format, phantom.dark().data()}}),
                   plan.saturation_level);
  std::vector<std::vector<std::uint16_t>> raw(lines);
  for (int line = 0; line < lines; ++line) {
    raw[line] = phantom.raw_line(line);
  }
  std::vector<test::Inverted> results;
  for (int line = 0; line < lines + LineEngine::kSlots; ++line) {
    const int slot = line % LineEngine::kSlots;
    if (line >= LineEngine::kSlots) {
      results.push_back(test::finish(stream, slot, plan));
    }
    if (line < lines) {
      std::memcpy(stream.input(slot).data(), raw[line].data(), plan.format.bytes());
      stream.start(slot);
    }
  }
  return results;
}

/// Calls `visit(spot, result, pixel)` for every pixel.
template <class Visit>
void for_each_spot(const Phantom& phantom, std::vector<test::Inverted>& lines, Visit visit) {
  for (int line = 0; line < std::ssize(lines); ++line) {
    for (int pixel = 0; pixel < phantom.format().pixels; ++pixel) {
      visit(phantom.scene().at({line, pixel}), lines[line].result(), pixel);
    }
  }
}

class RealScene : public test::EngineTest {
 protected:
  /// The share of spectra that are flagged as not skin.
  double flagged_share(const std::vector<std::vector<double>>& spectra, LineSettings settings) {
    settings.pixels = static_cast<int>(spectra.size());
    settings.layout = Layout::kBip;
    settings.outputs.mask = SkinMask::kOfScene;
    std::vector<float> line;
    for (const std::vector<double>& spectrum : spectra) {
      line.insert(line.end(), spectrum.begin(), spectrum.end());
    }
    test::Inverted inverted = test::invert(*engine_, test::plan(settings), line.data());
    const auto flagged = std::ranges::count_if(std::span(inverted.result().flags(), spectra.size()),
                                               [](auto flags) { return (flags & kNotSkin) != 0; });
    return static_cast<double>(flagged) / settings.pixels;
  }
};

TEST_P(RealScene, OtherMaterialsAreFlaggedAndSkinOfEveryToneIsNot) {
  for (const double melanin : {0.5, 3.0, 12.0, 30.0}) {
    const Scene::Options scene{.pixels = 200, .lines = 70, .melanin_per_cm = melanin};
    const Phantom real({.scene = scene});
    const Phantom ideal({.scene = scene, .ideal = true});
    for (const LineSettings& settings :
         {LineSettings{}, plain_fit({}, false), plain_fit({}, true)}) {
      const Phantom& phantom = settings.model.priors ? ideal : real;
      std::vector<test::Inverted> lines = scan(*engine_, phantom, 70, settings);
      std::map<Material, std::array<double, 2>> counts;
      for_each_spot(phantom, lines, [&](const Spot& spot, const FitResult& result, int pixel) {
        counts[spot.material][(result.flags()[pixel] & kNotSkin) != 0 ? 1 : 0] += 1;
      });
      ASSERT_EQ(counts.size(), 6);
      if (!settings.model.priors) {
        counts.erase(Material::kShadow);  // It is skin, and the default fit sees some of that.
      }
      std::cout << "melanin " << melanin << ", flagged:";
      for (const auto& [material, count] : counts) {
        const double share = count[1] / (count[0] + count[1]);
        std::cout << ' ' << share;
        EXPECT_LE(material == Material::kSkin ? share : 1 - share, 0.02)
            << static_cast<int>(material);
      }
      std::cout << '\n';
    }
  }
}

TEST_P(RealScene, NoiseDoesNotMakeDarkSkinSomethingElse) {
  const Phantom phantom(
      {.scene = {.kind = Scene::Kind::kPatch, .pixels = 200, .lines = 20, .melanin_per_cm = 30},
       .noise_sd = 0.02});
  for (const LineSettings& settings :
       {LineSettings{}, LineSettings{.noise_filter = true}, plain_fit({}, false),
        plain_fit({}, true), plain_fit({.noise_filter = true}, true)}) {
    std::vector<test::Inverted> lines = scan(*engine_, phantom, 20, settings);
    int flagged = 0;
    for_each_spot(phantom, lines, [&](const Spot&, const FitResult& result, int pixel) {
      flagged += (result.flags()[pixel] & kNotSkin) != 0 ? 1 : 0;
    });
    EXPECT_LE(flagged, 0.02 * 4000);
  }
}

TEST_P(RealScene, RealPeopleAreSkin) {
  for (const char* name : {"nist_skin_reflectance.csv", "hyspex_cheek_reflectance.csv"}) {
    const test::Path path = test::reference_file("data/skin-spectra") / name;
    SKIP_WITHOUT(path);
    const formats::SpectraFile file = formats::read_spectra(path);
    std::vector<std::vector<double>> spectra(file.spectra.size());
    std::ranges::transform(file.spectra, spectra.begin(), &formats::NamedSpectrum::values);
    const LineSettings usual{.wavelengths_nm = file.wavelengths_nm};
    LineSettings classic = usual;
    classic.model.preset = Preset::kClassic;
    for (const LineSettings& settings :
         {usual, plain_fit(usual, false), plain_fit(usual, true), classic}) {
      const double share = flagged_share(spectra, settings);
      std::cout << name << ": " << share << " of " << spectra.size() << " flagged\n";
      EXPECT_LE(share, 0.02);
    }
  }
}

TEST_P(RealScene, TheFilterHalvesTheErrorOfDermalAbsorptionAndKeepsASmallMole) {
  constexpr int kLines = 50;
  for (const Scene::Kind kind : {Scene::Kind::kPatch, Scene::Kind::kForearm}) {
    const Phantom phantom(
        {.scene = {.kind = kind, .pixels = 300, .lines = kLines}, .noise_sd = 0.02, .ideal = true});
    const test::ModelSpectra spectra(phantom.wavelengths_nm());
    std::array<double, 2> errors{};
    for (const bool filter : {false, true}) {
      std::vector<test::Inverted> lines = scan(
          *engine_, phantom, kLines,
          {.noise_filter = filter, .model = test::plain(), .outputs = {.dermal_absorption = true}});
      std::vector<double> relative;
      std::vector<double> covered;
      for_each_spot(phantom, lines, [&](const Spot& spot, const FitResult& result, int pixel) {
        if (spot.material == Material::kSkin && spot.irradiance > 0.995) {
          for (int band = 0; band < 160; ++band) {
            const double truth = spectra.layers(band, spot.skin.value()).dermis_absorption;
            relative.push_back(std::abs(result.dermal_absorption(band)[pixel] / truth - 1));
          }
          covered.push_back(std::abs(result.value(2)[pixel] - spot.skin->oxygen_saturation) /
                            result.sd(2)[pixel]);
        }
      });
      errors[filter ? 1 : 0] = test::median(relative);
      // Half of all errors lie within 0.67 standard deviations. The filter makes them a little
      // less.
      EXPECT_THAT(test::median(covered), testing::AllOf(testing::Gt(0.35), testing::Lt(0.8)));

      const Scene::Place mole = phantom.scene().small_mole();
      const auto contrast = [&](auto melanin_at) {
        double sum = 0;
        for (int i = 0; i < 9; ++i) {
          const int line = mole.line - 1 + i / 3;
          sum +=
              melanin_at(line, mole.pixel - 1 + i % 3) - melanin_at(line, mole.pixel + 3 + i % 3);
        }
        return sum;
      };
      const double kept =
          contrast([&](int line, int pixel) { return lines[line].result().value(0)[pixel]; }) /
          contrast([&](int line, int pixel) {
            return phantom.scene().at({line, pixel}).skin.value().melanin_per_cm;
          });
      std::cout << "filter " << filter << ": median error " << test::median(relative)
                << ", the mole keeps " << kept << ", errors in sd " << test::median(covered)
                << '\n';
      EXPECT_GE(kept, 0.7);
    }
    EXPECT_LE(errors[1], errors[0] / 2);
  }
}

TEST_P(RealScene, TheFilterAgreesWithTheCpusAtAwkwardSizes) {
  const std::shared_ptr<Engine> reference =
      cpu::make_engine({.instructions = cpu::instruction_sets().back()});
  for (const auto& [pixels, bands] : {std::pair(5, 33), std::pair(601, 77), std::pair(70, 290)}) {
    const Phantom phantom(
        {.scene = {.pixels = pixels, .lines = 14}, .bands = bands, .noise_sd = 0.01});
    std::vector<test::Inverted> ours =
        scan(*engine_, phantom, 14, {.noise_filter = true, .model = test::plain()});
    std::vector<test::Inverted> theirs =
        scan(*reference, phantom, 14, {.noise_filter = true, .model = test::plain()});
    std::vector<double> differences;
    for (int line = 0; line < 14; ++line) {
      for (int pixel = 0; pixel < pixels; ++pixel) {
        if (phantom.scene().at({line, pixel}).material == Material::kSkin) {
          differences.push_back(std::abs(ours[line].result().residual_rms()[pixel] -
                                         theirs[line].result().residual_rms()[pixel]));
        }
      }
    }
    // Rounding alone: a thousandth of the noise.
    EXPECT_LT(test::median(differences), 1e-5) << pixels;
    std::vector<test::Inverted> again =
        scan(*engine_, phantom, 14, {.noise_filter = true, .model = test::plain()});
    EXPECT_EQ(std::memcmp(again[13].block.data(), ours[13].block.data(), 4 * ours[13].block.size()),
              0);
  }
}

TEST_P(RealScene, TheFilterKeepsALoneStrangerAndOutlivesWildSamples) {
  constexpr int kPixels = 500;
  const LinePlan plan = test::plan({.pixels = kPixels,
                                    .wavelengths_nm = test::camera_wavelengths(),
                                    .noise_filter = true,
                                    .model = test::plain()});
  const test::ModelSpectra spectra(test::camera_wavelengths());
  LineEngine stream(*engine_, plan);
  test::Draw draw(5);
  std::vector<float> line(plan.format.samples(), 0.5F);
  // Even skin, but for the melanin of pixel 7.
  const auto expose = [&](double melanin) {
    const std::vector<float> even = spectra({3, 0.01, 0.7, 45});
    const std::vector<float> odd = spectra({melanin, 0.01, 0.7, 45});
    for (const int band : plan.camera_bands) {
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        line[plan.format.position(pixel, band)] =
            static_cast<float>((pixel == 7 ? odd : even)[band] + draw.normal(0.02));
      }
    }
  };
  const auto send = [&](const std::vector<float>& samples) {
    std::memcpy(stream.input(0).data(), samples.data(), plan.format.bytes());
    stream.start(0);
    return test::finish(stream, 0, plan);
  };
  send(std::vector(line.size(), kNaN));
  expose(3);
  line[plan.format.position(1, 50)] = 3e38F;
  line[plan.format.position(2, 50)] = kInfinity;
  line[plan.format.position(3, 50)] = kNaN;
  test::Inverted wild = send(line);
  EXPECT_EQ(wild.result().flags()[2] & kSaturatedBands, kSaturatedBands);
  EXPECT_EQ(wild.result().flags()[3] & kInvalidBands, kInvalidBands);
  for (int count = 0; count < 60; ++count) {
    expose(3);
    send(line);
  }
  expose(9);
  test::Inverted last = send(line);
  EXPECT_LT(test::median({last.result().residual_rms(), last.result().residual_rms() + kPixels}),
            0.003);
  EXPECT_GT(last.result().value(0)[7], 3 + 0.7 * 6);
}

INSTANTIATE_TEST_SUITE_P(Engines, RealScene, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

TEST(NoiseFilterPlan, NeedsEnoughBands) {
  EXPECT_THAT(
      [] {
        test::plan({.pixels = 9,
                    .wavelengths_nm = {460, 500, 540, 580, 620, 660, 700},
                    .noise_filter = true});
      },
      test::refuses("7 modelled bands", "32 to 1024"));
}

}  // namespace
}  // namespace unscatter::skin
