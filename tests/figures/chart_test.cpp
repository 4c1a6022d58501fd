#include "figures/chart.h"

#include <cmath>

#include <gmock/gmock.h>

namespace unscatter::figures {
namespace {

/// CIE L*, a measure of lightness that the palettes were not built in.
double lightness(Srgb colour) {
  const auto linear = [](double code) {
    return code < 10.3 ? code / 255 / 12.92 : std::pow((code / 255 + 0.055) / 1.055, 2.4);
  };
  return 116 * std::cbrt(0.2126 * linear(colour.red) + 0.7152 * linear(colour.green) +
                         0.0722 * linear(colour.blue)) -
         16;
}

TEST(Chart, CanHaveTheShapeOfItsMap) {
  Canvas canvas(600, 500);
  const Box area{.left = 0, .top = 0, .width = 510, .height = 424};
  for (const double shape : {0.6, 1.0, 3.0}) {
    const Box frame = Chart(canvas, Chart::area_for(area, shape), "", {}, {}).box();
    EXPECT_NEAR(frame.width, shape * frame.height, 1);
    EXPECT_LT(frame.right(), area.right());
    EXPECT_LT(frame.bottom(), area.bottom());
  }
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

TEST(Ticks, OfACountAreWhole) {
  using testing::Pair;
  EXPECT_THAT((Scale{.range = {.low = 0.95, .high = 2.05}, .counts = true}.ticks()),
              testing::ElementsAre(Pair(testing::_, "1"), Pair(testing::_, "2")));
}

TEST(Ticks, AreRoundAndInside) {
  EXPECT_THAT(round_ticks(37, 88, 6), testing::ElementsAre(40, 50, 60, 70, 80));
  EXPECT_THAT(round_ticks(-0.1, 1, 3), testing::ElementsAre(0, 0.5, 1));
}

TEST(Canvas, DrawsTextEvenFromBytesThatAreNotUtf8) {
  Canvas canvas(80, 30);
  const std::string blank = canvas.png("a test");
  canvas.text("caf\xE9", {5, 20});
  EXPECT_THAT(canvas.png("a test"), testing::StartsWith("\x89PNG"));
  EXPECT_NE(canvas.png("a test"), blank);
}

}  // namespace
}  // namespace unscatter::figures
