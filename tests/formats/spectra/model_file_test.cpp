#include <cmath>

#include <gmock/gmock.h>

#include "figures/chart.h"
#include "formats/spectra/model_file.h"
#include "tests/support/files.h"

namespace unscatter::formats {
namespace {

using test::refuses;

TEST(ModelFile, FixesAndFreesParameters) {
  const skin::Model model(parse_model(R"(
    skin = "Classic"
    window_nm = [500, 700.5]
    noise_sd = 0.002
    [parameters]
    oxygen_saturation = 1
    reduced_scattering_per_cm = { start = 30, max = 80 })"));
  EXPECT_EQ(model.preset(), skin::Preset::kClassic);
  EXPECT_EQ(model.window_nm(), (Interval{500, 700.5}));
  EXPECT_THAT(model.noise_sd(), testing::ElementsAre(0.002));
  EXPECT_EQ(model[skin::Quantity::kOxygenSaturation].bounds, (Interval{1, 1}));
  EXPECT_EQ(model[skin::Quantity::kReducedScattering].bounds, (Interval{12, 80}));
  EXPECT_EQ(model[skin::Quantity::kReducedScattering].value, 30);
}

TEST(ModelFile, NamesWhatIsWrong) {
  const auto parsing = [](const char* text) { return [=] { parse_model(text); }; };
  EXPECT_THAT(parsing("\nwindow = [1, 2]"), refuses("line 2", "did you mean \"window_nm\""));
  EXPECT_THAT(parsing("skin = \"tanned\""), refuses("\"tanned\"", "\"standard\""));
  EXPECT_THAT(parsing("noise_sd = 0,002"), refuses("line 1", "not TOML"));
  EXPECT_THAT(parsing("[parameters]\nwater_fraction = \"65%\""), refuses("line 2", "not a number"));
  EXPECT_THAT(parsing("[parameters]\nmelanin_per_cm = {mx = 3}"), refuses("\"mx\"", "max"));
  EXPECT_THAT(parsing("[parameters]\nwater_fraction = 65"), refuses("is 65", "0 to 1"));
}

/// CIE L*, a measure of lightness that the palettes were not built in.
double lightness(Srgb colour) {
  const auto linear = [](double code) {
    return code < 10.3 ? code / 255 / 12.92 : std::pow((code / 255 + 0.055) / 1.055, 2.4);
  };
  return 116 * std::cbrt(0.2126 * linear(colour.red) + 0.7152 * linear(colour.green) +
                         0.0722 * linear(colour.blue)) -
         16;
}

TEST(Palettes, ChangeLightnessEvenly) {
  for (const Palette palette : {Palette::kBrown, Palette::kRed, Palette::kFlame, Palette::kSea}) {
    const auto at = [&](double position) { return lightness(colour_at(palette, position)); };
    const double step = (at(1) - at(0)) / 10;
    EXPECT_GT(std::abs(step), 7);
    for (int i = 0; i < 10; ++i) {
      // L* and Oklab disagree by about this much on saturated colours.
      EXPECT_NEAR((at(0.1 * (i + 1)) - at(0.1 * i)) / step, 1, 0.2) << static_cast<int>(palette);
    }
  }
}

TEST(Ticks, SpreadOverALogarithmicScaleOfUnderTwoDecades) {
  using testing::_;
  using testing::Pair;
  EXPECT_THAT(
      (Scale{.range = {.low = 0.03, .high = 0.6}, .logarithmic = true}.ticks()),
      testing::ElementsAre(Pair(_, "0.05"), Pair(_, "0.1"), Pair(_, "0.2"), Pair(_, "0.5")));
}

TEST(Ticks, AreRoundAndInside) {
  EXPECT_THAT(round_ticks(37, 88, 6), testing::ElementsAre(40, 50, 60, 70, 80));
  EXPECT_THAT(round_ticks(-0.1, 1, 3), testing::ElementsAre(0, 0.5, 1));
}

TEST(Canvas, DrawsTextEvenFromBytesThatAreNotUtf8) {
  const test::Scratch folder;
  Canvas canvas(80, 30);
  canvas.save_png(folder / "blank.png");
  canvas.text("caf\xE9", {5, 20});
  canvas.save_png(folder / "text.png");
  EXPECT_THAT(test::contents(folder / "text.png"), testing::StartsWith("\x89PNG"));
  EXPECT_NE(test::contents(folder / "text.png"), test::contents(folder / "blank.png"));
}

}  // namespace
}  // namespace unscatter::formats
