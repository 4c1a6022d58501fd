#include <set>

#include <gmock/gmock.h>

#include "core/imaging/calibration.h"
#include "core/skin/line_plan.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/skins.h"

namespace unscatter::skin {
namespace {

using test::refuses;

auto model_with(const std::string& name, std::variant<double, Fitted> setting) {
  return [=] { return Model({.parameters = {{name, setting}}}); };
}

TEST(Model, FitsScatteringInTheStandardSkinOnly) {
  EXPECT_TRUE(Model()[Quantity::kReducedScattering].fitted());
  EXPECT_FALSE(Model({.preset = Preset::kClassic})[Quantity::kReducedScattering].fitted());
}

TEST(Model, MovesTheDefaultStartInsideNewBounds) {
  EXPECT_EQ(model_with("melanin_per_cm", Fitted{.min = 10})()[Quantity::kMelanin].value, 10);
}

TEST(Model, NamesWhatIsWrong) {
  EXPECT_THAT(model_with("melanin", 3.0),
              refuses("\"melanin\"", "did you mean \"melanin_per_cm\""));
  EXPECT_THAT(model_with("oxygen_saturation", 70.0), refuses("oxygen_saturation is 70", "0 to 1"));
  EXPECT_THAT(model_with("water_fraction", std::nan("")), refuses("water_fraction is nan"));
  EXPECT_THAT(model_with("blood_fraction", Fitted{.min = 0.2, .max = 0.1}),
              refuses("min 0.2", "max 0.1"));
  EXPECT_THAT(model_with("blood_fraction", Fitted{.min = 0}),
              refuses("min of blood_fraction is 0"));
  EXPECT_THAT(model_with("melanin_per_cm", Fitted{.start = 95}), refuses("start", "95", "90"));
  EXPECT_THAT(model_with("anisotropy", 0.94), refuses("anisotropy at 1000 nm"));
  EXPECT_THAT(model_with("anisotropy", Fitted{}), refuses("cannot be fitted"));
  EXPECT_THAT([] { Model({.window_max_nm = 1100}); }, refuses("window_max_nm is 1100", "1000"));
  EXPECT_THAT([] { model_with("refractive_index", 1.5)().check_suits(Solver::kDiffusion); },
              refuses("diffusion_boundary"));
}

TEST(Model, HasPriorsByDefaultOnlyInTheStandardSkin) {
  EXPECT_EQ(Model().fitted().size(), 17);
  EXPECT_EQ(Model({.window_max_nm = 1000}).fitted().size(), 19) << "with water and lipid";
  EXPECT_EQ(Model({.priors = Priors::kNone}).fitted().size(), 4);
  EXPECT_EQ(Model({.preset = Preset::kClassic}).priors(), Priors::kNone);
  EXPECT_EQ(Model({.preset = Preset::kHomogeneous}).priors(), Priors::kNone);
  EXPECT_EQ(Model({.preset = Preset::kClassic, .priors = Priors::kDefault}).fitted().size(), 6);
}

TEST(Model, KeepsADefaultPriorUnlessTheUserSaysOtherwise) {
  const auto gain = [](std::variant<double, Fitted> setting) {
    return model_with("gain", setting)()[Quantity::kGain];
  };
  EXPECT_TRUE(gain(Fitted{}).prior);
  EXPECT_TRUE(gain(Fitted{.min = 0.5, .max = 2}).prior);
  EXPECT_EQ(gain(Fitted{.min = 2, .max = 3}).prior.value().centre, 2);
  const Model wider({.parameters = {{"reduced_scattering_per_cm", Fitted{.min = 10}},
                                    {"vessel_radius_cm", Fitted{.start = 0, .min = 0}}}});
  EXPECT_EQ(wider[Quantity::kReducedScattering].prior.value().centre, 42);
  EXPECT_EQ(wider[Quantity::kVesselRadius].prior.value().centre, 0.0015);
  EXPECT_FALSE(gain(Fitted{.max = 1000}).prior);
  EXPECT_FALSE(gain(Fitted{.prior_sd = HUGE_VAL}).prior);
  EXPECT_FALSE(gain(0.9).prior || gain(0.9).fitted());
  const Prior own = gain(Fitted{.prior_sd = 0.02}).prior.value();
  EXPECT_EQ(std::pair(own.centre, own.sd), std::pair(1.0, 0.02));
  EXPECT_FALSE(model_with("bilirubin_umol_per_l", 0.0)()[Quantity::kTissueBilirubin].fitted());
}

TEST(Model, NamesWhatIsWrongWithAPrior) {
  EXPECT_THAT(model_with("bilirubin_umol_per_l", Fitted{.prior_centre = 0.2}),
              refuses("prior of bilirubin_umol_per_l", "no width"));
  for (const double sd : {0.0, -1.0, std::nan("")}) {
    EXPECT_THAT(model_with("gain", Fitted{.prior_sd = sd}), refuses("prior of gain", "width"));
  }
  EXPECT_THAT(model_with("water_fraction", Fitted{.max = 0.5, .prior_centre = 0.6}),
              refuses("centre of the prior of water_fraction is 0.6", "0 to 0.5"));
  EXPECT_THAT(model_with("gaim", Fitted{.prior_centre = 1, .prior_sd = 1}),
              refuses("\"gaim\"", "\"gain\""));
}

TEST(Model, AUsersChromophoreTakesThePlaceOfAYellowPigmentOfItsName) {
  const Model model({.chromophores = {{"carotene_umol_per_l", {{380, 1000}, {2, 2}}}}});
  EXPECT_EQ(model.absorption_of(Quantity::kCarotene, 900).dermis, 2);
  EXPECT_FALSE(model[Quantity::kCarotene].prior);
}

LineSettings camera() {
  return {.pixels = 4, .wavelengths_nm = test::camera_wavelengths(), .solver = Solver::kDiffusion};
}

TEST(LinePlan, PutsTheWindowFirstAndEachBandOnce) {
  LineSettings settings = camera();
  settings.outputs.dermal_absorption = true;
  settings.bad_bands = {20, 150};
  settings.wavelengths_nm.back() = 1000.5;
  const LinePlan plan = test::plan(settings);

  EXPECT_EQ(plan.fit.bands(), 92);
  EXPECT_THAT(plan.ignored_bands, testing::ElementsAre(20, 150, 159));
  EXPECT_TRUE(std::ranges::is_sorted(std::span(plan.camera_bands).first(92)));
  EXPECT_EQ(plan.camera_bands[0], 14);
  EXPECT_EQ(std::set(plan.camera_bands.begin(), plan.camera_bands.end()).size(), 157);
  EXPECT_EQ(plan.camera_bands.size(), 157);
}

TEST(LinePlan, AssumesTheBandsWidthOnlyUnderPriorsAndSaysSo) {
  LineSettings settings = camera();
  EXPECT_THAT(test::plan(settings).notes, testing::ElementsAre(testing::HasSubstr("3.8 nm")));
  settings.wavelengths_nm = {700, 460, 500, 540, 580, 620};
  EXPECT_THAT(test::plan(settings).notes, testing::ElementsAre(testing::HasSubstr("as 8 nm")));
  settings.fwhm_nm = {0};
  EXPECT_THAT(test::plan(settings).notes, testing::IsEmpty());
  settings.fwhm_nm.clear();
  settings.model.priors = Priors::kNone;
  EXPECT_THAT(test::plan(settings).notes, testing::IsEmpty());
}

TEST(LinePlan, TheUsualCameraTakesOneSampleForEachMergedBand) {
  EXPECT_EQ(test::plan(camera()).fit.view(kInPlace).settings.shared_samples, 0);
}

TEST(LinePlan, ListsTheMapsThatAreAskedFor) {
  LineSettings settings = camera();
  EXPECT_EQ(test::plan(settings).maps.size(), 9 + 4);
  settings.model.parameters["gain"] = Fitted{};
  settings.outputs.parameters = {"offset"};
  std::vector<std::string> names;
  std::ranges::transform(test::plan(settings).maps, std::back_inserter(names), &Map::name);
  EXPECT_THAT(std::vector(names.begin() + 8, names.end() - 4),
              testing::ElementsAre("gain", "gain_sd", "offset", "offset_sd", "residual_rms"));
  settings.outputs.parameters = {"all"};
  EXPECT_EQ(test::plan(settings).maps.size(), 2 * 17 + 1 + 4);
  settings.outputs.parameters = {"haemoglobin_g_per_l"};
  EXPECT_THAT([&] { test::plan(settings); }, refuses("haemoglobin_g_per_l", "fixed"));
}

TEST(LinePlan, NamesWhatIsWrong) {
  const auto plan_with = [](auto change) {
    return [=] {
      LineSettings settings = camera();
      change(settings);
      test::plan(settings);
    };
  };
  EXPECT_THAT(plan_with([](auto& s) { s.wavelengths_nm = {900, 1200, 1700}; }),
              refuses("900 to 1700 nm", "0 usable bands", "450 to 800 nm", "at least 3"));
  EXPECT_THAT(plan_with([](auto& s) { s.wavelengths_nm[7] = std::nan(""); }),
              refuses("[7] is nan"));
  EXPECT_THAT(plan_with([](auto& s) { s.wavelengths_nm.resize(4097, 500); }),
              refuses("4097", "4096"));
  EXPECT_THAT(plan_with([](auto& s) { s.pixels = 0; }), refuses("pixels is 0"));
  EXPECT_THAT(plan_with([](auto& s) { s.bad_bands = {160}; }), refuses("160", "0 to 159"));
  EXPECT_THAT(plan_with([](auto& s) { s.model.noise_sd = {1, 2}; }), refuses("2 values", "160"));
  EXPECT_THAT(plan_with([](auto& s) { s.saturation_level = 0; }), refuses("saturation_level is 0"));
}

constexpr LineFormat kRaw{
    .pixels = 3, .bands = 2, .type = SampleType::kUint16, .layout = Layout::kBil};
constexpr LineFormat kFloats{.pixels = 3, .bands = 2, .layout = Layout::kBip};

TEST(Calibration, ScalesByThePanelAndMarksWhatItCannotUse) {
  const std::array<float, 6> white = {1100, 2100, 90, 4095, kNaN, 1100};
  const std::array<std::uint16_t, 6> dark = {100, 100, 100, 100, 100, 100};
  const std::array<std::uint16_t, 6> raw = {600, 600, 600, 600, 600, 4095};
  const Calibration calibration = make_calibration(kRaw, 4095,
                                                   {.white = {kFloats, white.data()},
                                                    .dark = LineView{kRaw, dark.data()},
                                                    .panel_reflectance = {0.8, 0.4}});
  const CalibratedLine line{{kRaw, raw.data()}, calibration.data(), 4095};

  EXPECT_FLOAT_EQ(line(0, 0), 0.4F);
  EXPECT_FLOAT_EQ(line(0, 1), 0.1F);
  EXPECT_TRUE(std::isnan(line(1, 0))) << "white below dark";
  EXPECT_TRUE(std::isnan(line(1, 1))) << "white saturated";
  EXPECT_TRUE(std::isnan(line(2, 0))) << "white not a number";
  EXPECT_EQ(line(2, 1), kInfinity);
}

TEST(Calibration, NamesWhatIsWrong) {
  const std::array<float, 6> ones = {1, 1, 1, 1, 1, 1};
  const LineView white{kFloats, ones.data()};
  const auto with = [](const References& references) {
    return [=] { make_calibration(kRaw, 4095, references); };
  };
  EXPECT_THAT(with({.white = {{.pixels = 2, .bands = 3}, ones.data()}}),
              refuses("white", "2 pixels x 3 bands", "3 pixels x 2 bands"));
  EXPECT_THAT(with({.white = white, .panel_reflectance = {99}}), refuses("is 99", "fraction"));
  EXPECT_THAT(with({.white = white, .panel_reflectance = {1, 1, 1}}), refuses("3 values"));
  EXPECT_THAT(with({.white = white, .dark = white}), refuses("nowhere above the dark"));
}

}  // namespace
}  // namespace unscatter::skin
