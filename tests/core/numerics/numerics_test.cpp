#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/numerics/chebyshev.h"
#include "core/numerics/horner.h"
#include "core/numerics/log_histogram.h"
#include "core/numerics/newton.h"
#include "core/optics/colour.h"
#include "core/optics/fresnel.h"
#include "tests/support/skins.h"

namespace unscatter {
namespace {

using testing::ElementsAre;

TEST(MeanDecay, KeepsFloatPrecisionThroughItsRemovableSingularity) {
  EXPECT_EQ(mean_decay(0.0F), 1);
  for (const float x : {1e-8F, 1e-3F, 0.2499F, 0.25F, 1.0F, 30.0F, 1e4F}) {
    const double exact = -std::expm1(-double{x}) / x;
    EXPECT_NEAR(mean_decay(x), exact, 4e-7 * exact) << x;
  }
}

TEST(Dual, DifferentiatesAFormula) {
  using Number = Dual<double, 2>;
  const Number x = Number::variable(2, 0);
  const Number y = Number::variable(9, 1);
  const Number f = exp(-x) * sqrt(y) / (1.0F + x);
  EXPECT_DOUBLE_EQ(f.value, std::exp(-2));
  EXPECT_DOUBLE_EQ(f.derivatives[0], -4.0 / 3 * std::exp(-2));
  EXPECT_DOUBLE_EQ(f.derivatives[1], std::exp(-2) / 18);
}

TEST(Horner, NestsIntoAGradient) {
  // The sum of (i + 1) (j + 1) x^i y^j over i + j <= 2, at x = 2 and y = 3.
  const auto sum = horner<2>(3.0, [](auto j) {
    return horner<2 - decltype(j)::value>(
        2.0, [&](int i) { return Dual<double, 0>((i + 1) * (j + 1)); });
  });
  EXPECT_EQ(sum.value, 1 + 4 + 12 + 6 + 24 + 27);
  EXPECT_THAT(sum.derivatives, ElementsAre(2 + 12 + 12, 2 + 8 + 18));
}

TEST(SolveFalling, SurvivesWhereNewtonAloneWouldDiverge) {
  const auto cliff = [](double x) {
    const double steep = 200 * (x - 0.3);
    return Dual<double, 1>::variable(x, 0).chain(-std::atan(steep), -200 / (1 + steep * steep));
  };
  EXPECT_NEAR(safeguarded_newton(cliff, 0.0, 0.9, 1e-6F), 0.3, 1e-7);
  EXPECT_TRUE(std::isnan(safeguarded_newton(cliff, 2.0, 0.5, 1e-6F)));
  EXPECT_TRUE(std::isnan(safeguarded_newton(cliff, std::nan(""), 0.5, 1e-6F)));
}

TEST(Chebyshev, RecoversAPolynomialFromItsValues) {
  chebyshev::Grid grid({1, 5, 2, 1});
  const std::vector<double> nodes = chebyshev::nodes(5);
  for (int i = 0; i < 5; ++i) {
    grid[{0, i, 1, 0}] = 3 - 2 * nodes[i] + 7 * std::pow(nodes[i], 4);
  }
  const chebyshev::Grid powers =
      grid.along(1, chebyshev::analysis(5)).along(1, chebyshev::to_powers(5));
  const std::vector<double> found(powers.values().begin(), powers.values().end());
  EXPECT_THAT(found,
              testing::Pointwise(testing::DoubleNear(1e-12), {0, 3, 0, -2, 0, 0, 0, 0, 0, 7}));
}

TEST(LogHistogram, GivesPercentilesWithinItsResolution) {
  LogHistogram histogram;
  EXPECT_TRUE(std::isnan(histogram.median()));
  for (int i = 1; i <= 1000; ++i) {
    histogram.add(1e-6 * i);
    histogram.add(std::nan(""));
  }
  EXPECT_EQ(histogram.count(), 1000);
  EXPECT_NEAR(histogram.median(), 500e-6, 0.0025 * 500e-6);
  EXPECT_NEAR(histogram.percentile(0.99), 990e-6, 0.0025 * 990e-6);
}

TEST(LogHistogram, TakesNegativeValues) {
  LogHistogram histogram;
  for (const double value : {-3.0, -0.02, -0.01, 0.0, 5.0}) {
    histogram.add(value);
  }
  EXPECT_NEAR(histogram.median(), -0.01, 0.0025 * 0.01);
  EXPECT_EQ(histogram.percentile(0.8), 0);
}

TEST(Fresnel, MatchesTheClosedForms) {
  EXPECT_NEAR(refract(1.0, 1.4).reflectance, std::pow(0.4 / 2.4, 2), 1e-15);
  // At Brewster's angle only the perpendicular half is reflected.
  const double brewster = std::cos(std::atan(1.5));
  EXPECT_NEAR(refract(brewster, 1 / 1.5).reflectance, 0.5 * std::pow(1.25 / 3.25, 2), 1e-15);
  EXPECT_EQ(refract(0.69, 1.4).reflectance, 1);
  EXPECT_EQ(refract(0.0, 1 / 1.4).reflectance, 1);
  EXPECT_EQ(refract(1e-6F, 1.0F).reflectance, 0);
}

TEST(Fresnel, IsTheSameInBothDirections) {
  for (const double cosine : {0.05, 0.4, 0.9}) {
    const Refraction<double> in = refract(cosine, 1 / 1.4);
    EXPECT_NEAR(refract(in.cosine, 1.4).reflectance, in.reflectance, 1e-12);
    EXPECT_NEAR(refract(in.cosine, 1.4).cosine, cosine, 1e-12);
  }
}

TEST(Colour, MakesFlatSpectraWhiteAndLongWavesRed) {
  const std::vector<double> falling = {900, 700, 620, 590, 550, 500, 450};
  const std::vector<LinearRgb> weights = colour_weights(falling);
  LinearRgb white;
  for (const LinearRgb weight : weights) {
    white = {white.red + weight.red, white.green + weight.green, white.blue + weight.blue};
  }
  EXPECT_THAT((std::array{white.red, white.green, white.blue}),
              testing::Each(testing::FloatNear(1, 1e-5F)));
  EXPECT_GT(weights[2].red, 5 * std::abs(weights[2].green));
  EXPECT_GT(weights[6].blue, 5 * std::abs(weights[6].green));
}

TEST(Text, ParsesNumbersAsPeopleSpellThem) {
  EXPECT_EQ(parse_number(" +20E-4 "), 0.002);
  EXPECT_EQ(parse_number("1."), 1);
  for (const char* bad : {"", "1,5", "1 2", "+-1", "12nm", "1e999"}) {
    EXPECT_EQ(parse_number(bad), std::nullopt) << bad;
  }
}

TEST(Text, QuotesAreShortAndPrintable) {
  EXPECT_EQ(quote("a\n\033[2J"), R"("a\x0a\x1b[2J")");
  EXPECT_LT(quote(std::string(1 << 20, 'x')).size(), 70);
}

}  // namespace
}  // namespace unscatter
