// Every engine against the same mathematics run plainly, one pixel at a time, in double precision.
#include <cstring>

#include <gmock/gmock.h>

#include "cpu/engine.h"
#include "tests/support/engines.h"
#include "tests/support/model_spectra.h"
#include "tests/support/skins.h"

namespace unscatter::skin {

/// For the fit in double precision, which the engines are compared with.
// NOLINTNEXTLINE(misc-use-anonymous-namespace): argument-dependent lookup would not find it there.
static KnownSkin<double> gather(const KnownSkin<float>* skins, double index) {
  KnownSkin<double> skin{};
  std::ranges::copy(skins[static_cast<int>(index)].unknowns, skin.unknowns.begin());
  return skin;
}

namespace {

/// A float32 line of random skins, with its plan. Unless it asks for priors, it has none.
struct Skins {
  explicit Skins(LineSettings asked, double noise = 0.002) : settings(completed(std::move(asked))) {
    test::Draw draw(11);
    for (int pixel = 0; pixel < plan.format.pixels; ++pixel) {
      Skin<double>& skin = skins.emplace_back(draw.skin({1, 25}));
      if (const Parameter& scattering = plan.model[Quantity::kReducedScattering];
          !scattering.fitted()) {
        skin.reduced_scattering_per_cm = scattering.value;
      }
      paint(pixel, skin);
      for (int band = 0; band < plan.format.bands; ++band) {
        at(pixel, band) += static_cast<float>(draw.normal(noise));
      }
    }
  }

  static LineSettings completed(LineSettings settings) {
    if (settings.wavelengths_nm.empty()) {
      settings.wavelengths_nm = test::camera_wavelengths();
    }
    settings.outputs.dermal_absorption = true;
    settings.model.priors = settings.model.priors.value_or(Priors::kNone);
    return settings;
  }

  float& at(int pixel, int band) { return line[plan.format.position(pixel, band)]; }

  void paint(int pixel, const Skin<double>& skin) {
    for (int band = 0; const float reflectance : spectra(skin)) {
      at(pixel, band++) = reflectance;
    }
  }

  void fill(int pixel, float value, int first = 0, int end = 160) {
    for (int band = first; band < end; ++band) {
      at(pixel, band) = value;
    }
  }

  LineSettings settings;
  LinePlan plan = test::plan(settings);
  test::ModelSpectra spectra{settings.wavelengths_nm, settings.model, settings.solver};
  std::vector<float> line = std::vector<float>(plan.format.samples());
  std::vector<Skin<double>> skins;
};

struct Expected {
  std::array<double, kMainMaps> value;
  std::array<double, kMainMaps> sd;
  double residual_rms;
};

Expected expected_from(const FitResult& result, int pixel) {
  Expected expected{.residual_rms = result.residual_rms()[pixel]};
  for (int i = 0; i < kMainMaps; ++i) {
    expected.value[i] = result.value(i)[pixel];
    expected.sd[i] = result.sd(i)[pixel];
  }
  return expected;
}

struct DoublePixel {
  using Real = double;

  int index;
  TeamVector<double>* scratch;
  Alone team;

  [[nodiscard]] TeamVector<double>* memory() const { return scratch; }
  [[nodiscard]] double gather(auto read) const { return read(index); }
  static double load(const float* row) { return row[0]; }
  template <class Word>
  static void store(double value, Word* row) {
    row[0] = static_cast<Word>(value);
  }
};

Expected reference_fit(const Skins& scene, int pixel) {
  LineWork work = scene.plan.work(kInPlace);
  std::vector<float> block(scene.plan.layout.words(1));
  std::vector<TeamVector<double>> memory(1 + (work.memory_words(work.fit.bands()) / kTeamWidth));
  work.line = {.raw = {scene.plan.format, scene.line.data()},
               .calibration = nullptr,
               .saturation_level = kInfinity};
  work.result = {block.data(), 1, scene.plan.layout};
  FitSkin{{}, work}(DoublePixel{pixel, memory.data()});
  return expected_from(work.result, 0);
}

/// Engines stop within a tenth of a standard deviation of the minimum, and rounding decides on
/// which iteration. So two of them may differ by twice that. Under priors, the last step may be
/// over a standard deviation long in the constants, which leaves half of one in the maps.
void expect_same_fit(const FitResult& result, int pixel, const Expected& expected,
                     Priors priors = Priors::kNone) {
  const bool plain = priors == Priors::kNone;
  for (int i = 0; i < kMainMaps; ++i) {
    EXPECT_NEAR(result.value(i)[pixel], expected.value[i],
                (plain ? 0.2 : 0.5) * expected.sd[i] + 1e-6 * expected.value[i])
        << "parameter " << i << " of pixel " << pixel;
    EXPECT_NEAR(result.sd(i)[pixel], expected.sd[i], (plain ? 0.1 : 0.2) * expected.sd[i]) << pixel;
  }
  EXPECT_NEAR(result.residual_rms()[pixel], expected.residual_rms,
              (plain ? 1e-3 : 0.05) * expected.residual_rms);
}

class LineEngineTest : public test::EngineTest {
 protected:
  test::Inverted invert(const Skins& scene) {
    return test::invert(*engine_, scene.plan, scene.line.data());
  }

  void expect_agreement(const Skins& scene) {
    test::Inverted inverted = invert(scene);
    for (int pixel = 0; pixel < scene.plan.format.pixels; ++pixel) {
      expect_same_fit(inverted.result(), pixel, reference_fit(scene, pixel),
                      scene.plan.model.priors());
    }
  }
};

TEST_P(LineEngineTest, AgreesWithTheReferenceAtAwkwardWidths) {
  for (const int pixels : {1, 33, 1601}) {
    expect_agreement(Skins({.pixels = pixels}));
  }
}

TEST_P(LineEngineTest, AgreesWithTheReferenceUnderPriors) {
  const ModelSettings priors{.priors = Priors::kDefault};
  expect_agreement(Skins({.pixels = 333, .model = priors}));
  expect_agreement(Skins({.pixels = 33, .fwhm_nm = {13}, .model = priors}));
  expect_agreement(Skins({.pixels = 33, .solver = Solver::kDiffusion, .model = priors}));
  expect_agreement(
      Skins({.pixels = 33,
             .model = {.priors = Priors::kDefault, .window_min_nm = 400, .window_max_nm = 1000}}));
}

TEST_P(LineEngineTest, AgreesWithTheReferenceForEachSolverSkinAndLayout) {
  expect_agreement(Skins({.pixels = 33, .layout = Layout::kBip, .solver = Solver::kDiffusion}));
  expect_agreement(
      Skins({.pixels = 33, .layout = Layout::kBip, .model = {.preset = Preset::kClassic}}));
  expect_agreement(
      Skins({.pixels = 33, .solver = Solver::kDiffusion, .model = {.preset = Preset::kClassic}}));
}

TEST_P(LineEngineTest, AgreesWithTheReferenceForFewAndManyBands) {
  for (const int bands : {12, 32, 33, kMaxBands}) {
    std::vector<double> falling(bands);
    for (int band = 0; band < bands; ++band) {
      falling[band] = 800 - 350.0 * band / (bands - 1);
    }
    expect_agreement(Skins({.pixels = 5, .wavelengths_nm = falling}));
    expect_agreement(
        Skins({.pixels = 5, .wavelengths_nm = falling, .model = {.priors = Priors::kDefault}}));
  }
}

TEST_P(LineEngineTest, AgreesWithTheCpuEngine) {
  for (const int pixels : {1, 33, 1601}) {
    const Skins scene({.pixels = pixels});
    test::Inverted ours = invert(scene);
    const auto plain =
        cpu::make_engine({.threads = 1, .instructions = cpu::instruction_sets().back()});
    test::Inverted theirs = test::invert(*plain, scene.plan, scene.line.data());
    std::vector<double> absorption_errors;
    for (int pixel = 0; pixel < pixels; ++pixel) {
      expect_same_fit(ours.result(), pixel, expected_from(theirs.result(), pixel));
      absorption_errors.push_back(std::abs(ours.result().dermal_absorption(60)[pixel] /
                                               theirs.result().dermal_absorption(60)[pixel] -
                                           1));
    }
    EXPECT_LT(test::median(absorption_errors), 1e-3);
  }
}

TEST_P(LineEngineTest, RecoversSpectraWithoutNoise) {
  const Skins scene({.pixels = 200}, 0);
  test::Inverted inverted = invert(scene);
  for (int pixel = 0; pixel < 200; ++pixel) {
    const Skin<float> found = inverted.result().skin(pixel);
    // The fit stops at what a noise of 1e-4 would leave, and then takes one more step.
    EXPECT_NEAR(found.blood_fraction / scene.skins[pixel].blood_fraction, 1, 2e-3) << pixel;
    EXPECT_NEAR(found.oxygen_saturation, scene.skins[pixel].oxygen_saturation, 1e-3) << pixel;
    EXPECT_EQ(inverted.result().flags()[pixel], 0);
  }
}

TEST_P(LineEngineTest, DermalAbsorptionGivesBackTheMeasurement) {
  for (const Solver solver : {Solver::kTransport, Solver::kDiffusion}) {
    Skins scene({.pixels = 301, .solver = solver});
    test::Inverted inverted = invert(scene);
    int solved = 0;
    double worst = 0;
    for (int pixel = 0; pixel < 301; ++pixel) {
      const auto [melanin, blood, oxygen, scattering] = inverted.result().skin(pixel);
      bool missing = false;
      for (int band = 0; band < 160; ++band) {
        const double absorption = inverted.result().dermal_absorption(band)[pixel];
        missing = missing || std::isnan(absorption);
        if (!std::isnan(absorption)) {
          const double again =
              scene.spectra.with_dermis(band, {melanin, blood, oxygen, scattering}, absorption);
          worst = std::max(worst, std::abs(again - scene.at(pixel, band)));
          ++solved;
        }
      }
      EXPECT_EQ((inverted.result().flags()[pixel] & kDermalBandsMissing) != 0, missing);
    }
    std::cout << "worst round trip: " << worst << '\n';
    EXPECT_LT(worst, 1e-4);
    EXPECT_GT(solved, 0.98 * 301 * 160);
  }
}

TEST_P(LineEngineTest, DermalAbsorptionIsNaNWhereNoneCouldDo) {
  Skins scene({.pixels = 2, .bad_bands = {150}});
  scene.paint(0, {3, 0.01, 0.7, 45});
  scene.paint(1, {3, 0.01, 0.7, 45});
  scene.at(0, 140) = 0.99F;
  scene.at(0, 141) = -0.01F;
  test::Inverted inverted = invert(scene);
  for (const int band : {140, 141, 150}) {
    EXPECT_TRUE(std::isnan(inverted.result().dermal_absorption(band)[0])) << band;
  }
  EXPECT_EQ(inverted.result().flags()[0], kDermalBandsMissing);
  EXPECT_EQ(inverted.result().flags()[1], 0);
}

TEST_P(LineEngineTest, BadPixelsAreFlaggedAndLeaveTheirNeighboursAlone) {
  Skins scene({.pixels = 40, .saturation_level = 1e30F});
  test::Inverted clean = invert(scene);
  scene.fill(1, kNaN);
  scene.fill(3, 2e30F);
  scene.fill(5, 1e-9F);
  scene.fill(7, 0.99F);
  scene.fill(9, -0.05F);
  scene.fill(11, 1e29F);
  scene.fill(13, -kInfinity, 20, 160);
  test::Inverted spoiled = invert(scene);

  const std::map<int, std::uint32_t> expected = {{1, kTooFewBands | kInvalidBands},
                                                 {3, kTooFewBands | kSaturatedBands},
                                                 {5, kModelMismatch},
                                                 {7, kModelMismatch},
                                                 {9, kModelMismatch},
                                                 {11, kModelMismatch},
                                                 {13, kTooFewBands | kInvalidBands}};
  for (int pixel = 0; pixel < 40; ++pixel) {
    const bool bad = expected.contains(pixel);
    EXPECT_EQ(spoiled.result().flags()[pixel],
              bad ? expected.at(pixel) | kDermalBandsMissing : clean.result().flags()[pixel])
        << pixel;
    for (int i = 0; i < kMainMaps; ++i) {
      EXPECT_THAT(spoiled.result().value(i)[pixel],
                  testing::NanSensitiveFloatNear(bad ? kNaN : clean.result().value(i)[pixel], 0));
      EXPECT_EQ(std::isnan(spoiled.result().sd(i)[pixel]), bad);
    }
    EXPECT_EQ(std::isnan(spoiled.result().dermal_absorption(100)[pixel]), bad);
  }
}

TEST_P(LineEngineTest, LeavesSaturatedAndDeadBandsOut) {
  Skins scene({.pixels = 2, .saturation_level = 0.95F}, 0);
  scene.fill(0, 0.95F, 70, 90);
  scene.fill(1, kNaN, 30, 33);
  scene.fill(1, 0, 33, 34);
  scene.fill(1, -0.2F, 34, 35);
  test::Inverted inverted = invert(scene);
  EXPECT_EQ(inverted.result().flags()[0], kSaturatedBands | kDermalBandsMissing);
  EXPECT_EQ(inverted.result().flags()[1], kInvalidBands | kDermalBandsMissing);
  for (const int pixel : {0, 1}) {
    EXPECT_NEAR(inverted.result().value(2)[pixel], scene.skins[pixel].oxygen_saturation, 1e-3);
  }
}

TEST_P(LineEngineTest, FlagsParametersOnTheirBounds) {
  Skins scene({.pixels = 4, .solver = Solver::kDiffusion});
  scene.paint(0, {0.01, 0.01, 0.7, 45});
  scene.paint(1, {3, 0.0002, 0.7, 45});
  scene.paint(2, {3, 0.01, 1.03, 45});
  scene.paint(3, {3, 0.01, 0.7, 135});
  test::Inverted inverted = invert(scene);
  const std::array<float, 4> bounds = {0.05F, 0.0003F, 1, 120};
  for (unsigned i = 0; i < 4; ++i) {
    EXPECT_EQ(inverted.result().flags()[i] & ~kDermalBandsMissing, kMelaninAtBound << i);
    EXPECT_NEAR(inverted.result().value(i)[i], bounds[i], 1e-5 * bounds[i]);
  }
}

TEST_P(LineEngineTest, FlagsParametersThatTheBandsCannotTellApart) {
  const Skins scene({.pixels = 1, .wavelengths_nm = {500, 500, 500, 650, 650, 650}}, 0);
  test::Inverted inverted = invert(scene);
  EXPECT_EQ(inverted.result().flags()[0] & kNotFitted, kUndetermined);
  EXPECT_TRUE(std::isnan(inverted.result().value(0)[0]));
}

TEST_P(LineEngineTest, HoldsFixedParameters) {
  const Skins scene({.pixels = 3, .model = {.parameters = {{"reduced_scattering_per_cm", 37.0}}}});
  test::Inverted inverted = invert(scene);
  EXPECT_EQ(inverted.result().value(3)[2], 37);
  EXPECT_EQ(inverted.result().sd(3)[2], 0);
  EXPECT_EQ(inverted.result().flags()[2] & kScatteringAtBound, 0);
}

TEST_P(LineEngineTest, GivenNoiseWeighsTheBandsAndSetsTheDeviations) {
  std::vector<double> noise(160, 0.002);
  noise[50] = 10;
  Skins weighed({.pixels = 1, .model = {.noise_sd = noise}}, 0);
  weighed.at(0, 50) += 0.1F;
  test::Inverted inverted = invert(weighed);
  EXPECT_NEAR(inverted.result().value(2)[0], weighed.skins[0].oxygen_saturation, 1e-3);
  EXPECT_NEAR(inverted.result().residual_rms()[0], 0.1 / std::sqrt(93), 1e-4);

  test::Inverted quiet = invert(Skins({.pixels = 1, .model = {.noise_sd = {0.001}}}, 0));
  test::Inverted loud = invert(Skins({.pixels = 1, .model = {.noise_sd = {0.003}}}, 0));
  EXPECT_NEAR(loud.result().sd(2)[0] / quiet.result().sd(2)[0], 3, 1e-3);
}

TEST_P(LineEngineTest, CalibratesEachSampleType) {
  for (const SampleType type : {SampleType::kUint8, SampleType::kUint16}) {
    Skins scene({.pixels = 33});
    LineSettings settings = scene.settings;
    settings.type = type;
    settings.layout = Layout::kBip;
    const LinePlan raw_plan = test::plan(settings);
    Calibration calibration(scene.line.size());
    std::vector<std::uint16_t> words(scene.line.size());
    for (int i = 0; i < std::ssize(words); ++i) {
      calibration[i] = {.dark = static_cast<float>(5 + i % 7),
                        .gain = 1 / static_cast<float>(200 + i % 13)};
      float& reflectance = scene.at(i / 160, i % 160);
      words[i] = static_cast<std::uint16_t>(
          std::lround(reflectance / calibration[i].gain + calibration[i].dark));
      reflectance = (static_cast<float>(words[i]) - calibration[i].dark) * calibration[i].gain;
    }
    const std::vector<std::uint8_t> bytes(words.begin(), words.end());
    const void* raw =
        type == SampleType::kUint8 ? static_cast<const void*>(bytes.data()) : words.data();
    test::Inverted inverted = test::invert(*engine_, raw_plan, raw, &calibration);
    for (int pixel = 0; pixel < 33; ++pixel) {
      expect_same_fit(inverted.result(), pixel, reference_fit(scene, pixel));
    }
  }
}

TEST_P(LineEngineTest, KeepsOverlappingLinesApartAndTimesEachKernel) {
  Skins scene({.pixels = 64});
  LineEngine lines(*engine_, scene.plan);
  for (int round = 0; round < 2; ++round) {
    for (int slot = 0; slot < LineEngine::kSlots; ++slot) {
      scene.paint(63, {1.0 + slot + 3 * round, 0.01, 0.7, 45});
      std::memcpy(lines.input(slot).data(), scene.line.data(), lines.input(slot).size());
      lines.start(slot);
    }
    for (int slot = 0; slot < LineEngine::kSlots; ++slot) {
      test::StepLog log;
      EXPECT_NEAR(lines.finish(slot, log).value(0)[63], 1 + slot + 3 * round, 0.01);
      EXPECT_THAT(log.steps,
                  testing::IsSupersetOf({testing::Pair("fit_skin", testing::Gt(0)),
                                         testing::Pair("dermal_absorption", testing::Gt(0))}));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, LineEngineTest, testing::ValuesIn(test::all_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::skin
