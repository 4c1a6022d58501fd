#include <cstring>

#include "core/droplets/camera/alignment.h"
#include "core/droplets/camera/fan.h"
#include "core/droplets/mie/sphere.h"
#include "core/droplets/phantom.h"
#include "core/droplets/track.h"
#include "core/numerics/degrees.h"
#include "tests/support/droplets.h"
#include "tests/support/skins.h"

namespace unscatter::droplets {
namespace {

using test::refuses;

TEST(MieSeries, GivesWiscombesEfficiencies) {
  struct Case {
    Complex index;
    double size;
    double extinction;
    double scattering;
    double anisotropy;
  };
  for (const Case& known : {Case{{0.75}, 10, 2.2322648, 2.2322648, 0.8964726},
                            Case{{1.33, 1e-5}, 100, 2.1013207, 2.0965935, 0.8689593},
                            Case{{1.33, 1e-5}, 10000, 2.0040889, 1.7238572, 0.9078404},
                            Case{{1.5, 1}, 1, 2.3363210, 0.6634538, 0.1921364}}) {
    const Scattering found = scatter(known.size, known.index, {});
    // The table has seven decimals.
    EXPECT_NEAR(found.extinction, known.extinction, 1e-7) << known.size;
    EXPECT_NEAR(found.scattering, known.scattering, 1e-7) << known.size;
    EXPECT_NEAR(found.anisotropy, known.anisotropy, 1e-7) << known.size;
  }
}

TEST(MieSeries, ATinySphereScattersAsRayleighSays) {
  constexpr double kSize = 0.01;
  const Scattering found = scatter(kSize, {1.5}, std::array{60.0});
  const double amplitude = std::pow(kSize, 3) * 1.25 / 4.25;
  // The next order is the size squared.
  EXPECT_NEAR(std::sqrt(norm(found.perpendicular[0])) / amplitude, 1, 1e-4);
  EXPECT_NEAR(std::sqrt(norm(found.parallel[0])) / amplitude, 0.5, 1e-4);
}

TEST(DropletRays, LandWhereAnotherTracerPutsThem) {
  EXPECT_NEAR(refractive_index(Glass::kBk7, 658), 1.514269, 1e-6);
  EXPECT_NEAR(refractive_index(Glass::kFusedSilica, 587.56), 1.45846, 1e-5);
  const auto landing = [](const auto& train, double azimuth_deg) {
    auto ray = train.launch(static_cast<decltype(train.droplet_y)>(azimuth_deg * kDegree), 0);
    return train.follow(ray) == train.count ? train.screen.meet(ray)[0] : NAN;
  };
  for (const auto& [azimuth, y] :
       {std::pair(2, -0.093276), {5, -0.257398}, {10, -0.675773}, {15, -1.340455}}) {
    EXPECT_NEAR(landing(train_of<double>(preset("pike"), 658), azimuth), y, 1e-6);
    EXPECT_NEAR(landing(train_of<float>(preset("pike"), 658), azimuth), y, 2e-5);
  }
  EXPECT_TRUE(std::isnan(landing(train_of<double>(preset("pike"), 658), 17)));
}

TEST(DropletRays, OpticsThatNoRayPassesNameTheSurface) {
  Optics optics = preset("pike");
  optics.droplet_mm = {0, 30, 0};
  EXPECT_THAT([&] { fan_of(train_of<double>(optics, 658)); },
              refuses("no ray passes", "surface 4"));
}

TEST(Mosaic, ThePikesPackingIsItsUpperByteAndSixReversedBits) {
  EXPECT_EQ(decode(0x3412, Packing::kPike), 1196);
  EXPECT_EQ(decode(0x3712, Packing::kPike), 1196);
  for (unsigned value = 0; value <= full_scale(Packing::kPike); ++value) {
    ASSERT_EQ(decode(encode(value, Packing::kPike), Packing::kPike), value);
  }
}

std::vector<float> mean_of_frames(const Phantom& phantom, int pixels) {
  std::vector<float> sum(pixels);
  for (int i = 0; i < 24; ++i) {
    const auto frame = phantom.frame(9000 + 217 * i, 0.05, Packing::kUint16, i);
    std::ranges::transform(sum, frame, sum.begin(), std::plus());
  }
  return sum;
}

TEST(Alignment, FindsTheDropletAndTheSensorFromAnywhereNear) {
  test::Draw draw(1);
  for (int trial = 0; trial < 3; ++trial) {
    Optics truth = preset("pike");
    for (int axis = 0; axis < 3; ++axis) {
      truth.droplet_mm[axis] = draw.uniform(-0.3, 0.3);
      truth.sensor.centre_mm[axis] += draw.uniform(-0.3, 0.3);
    }
    truth.sensor.roll_deg = draw.uniform(-2, 2);
    if (trial == 2) {
      // As in the camera of Derkachov et al. (2017): polarisers give each colour half of the view.
      truth.colours[0].elevation_deg.low = 0;
      truth.colours[1].elevation_deg.high = 0;
    }
    const SummedFrame summed{
        mean_of_frames(Phantom(truth, glycol(), 4'000'000), truth.sensor.pixels())};
    const Alignment found = align(preset("pike"), summed, [] { return false; });
    // At the port's edge, either tolerance turns the angles by a tenth of a 15 um droplet's finest
    // fringe.
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_NEAR(found.optics.droplet_mm[axis], truth.droplet_mm[axis], axis == 0 ? 0.05 : 0.015)
          << trial;
    }
    EXPECT_THAT(found.optics.sensor.centre_mm,
                testing::Pointwise(testing::DoubleNear(0.015), truth.sensor.centre_mm));
    EXPECT_NEAR(found.optics.sensor.roll_deg, truth.sensor.roll_deg, 0.05);
    EXPECT_EQ(found.notes.empty(), trial != 2);
  }
}

TEST(Alignment, RefusesAFrameWithoutAShadow) {
  const Optics optics = test::binned_optics();
  test::Draw draw(2);
  SummedFrame summed{std::vector<float>(optics.sensor.pixels(), 100)};
  const auto try_it = [&] { align(optics, summed, [] { return false; }); };
  EXPECT_THAT(try_it, refuses("no shadow"));
  std::ranges::generate(summed.values, [&] { return static_cast<float>(100 + draw.normal(5)); });
  EXPECT_THAT(try_it, refuses("no shadow"));
  summed.channel = Channel::kGreen;
  EXPECT_THAT(try_it, refuses("none of the optics' colours"));
}

TEST(Alignment, FindsTheEdgeOfTheRealShadow) {
  const test::Path path = test::reference_file("data/mie/summed_red_480x640.u32");
  SKIP_WITHOUT(path);
  const std::vector<std::uint32_t> counts = test::binary_values<std::uint32_t>(path);
  const Optics found = align(preset("pike"), {{counts.begin(), counts.end()}, Channel::kRed}, [] {
                         return false;
                       }).optics;
  const OpticalTrain<double> train = train_of<double>(found, 658);
  const std::vector<Spot<double>> outline = outline_of(train, fan_of(train), 2000);
  // The lower edge is where the brightness of a column falls most steeply.
  for (const int column : {80, 200, 320, 440}) {
    int edge = 320;
    const auto fall = [&](int row) {
      return 1.0 * counts[(row - 2) * 640 + column] - counts[(row + 2) * 640 + column];
    };
    for (int row = edge; row < 420; ++row) {
      edge = fall(row) > fall(edge) ? row : edge;
    }
    const auto distance = [&](Spot<double> spot) {
      return std::hypot(spot.column - column, spot.row - edge);
    };
    EXPECT_LT(distance(std::ranges::min(outline, {}, distance)), 2.5) << column;
  }
}

/// The true radius and a neighbour, of which the second is the better fit if `is_misled`.
Sizing two_solutions(double radius_nm, bool is_misled) {
  Sizing sizing{.solutions = {{radius_nm, {0.3}}, {radius_nm + 400, {is_misled ? 0.25 : 0.4}}}};
  std::ranges::sort(sizing.solutions, {}, &Solution::cost);
  return sizing;
}

TEST(Track, SuppressesHopsButFollowsARealJumpAndBridgesGaps) {
  const auto truth = [](std::uint64_t index) {
    return (index < 1500 ? 20'000 : 16'000) - 3.0 * static_cast<double>(index);
  };
  Track track;
  std::vector<Track::Entry> entries;
  for (std::uint64_t index = 0; index < 3000; index += index % 100 == 0 ? 30 : 1) {
    track.add(index, index % 50 == 7 ? Sizing{} : two_solutions(truth(index), index % 9 == 4));
    std::ranges::move(track.take_settled(), std::back_inserter(entries));
  }
  EXPECT_GT(entries.size(), 1000);
  std::ranges::move(track.take(), std::back_inserter(entries));
  ASSERT_EQ(entries.size(), 30 * 71);
  for (const auto& [index, sizing] : entries) {
    if (index % 50 == 7) {
      EXPECT_EQ(sizing.flags(), kNoSignal);
      continue;
    }
    ASSERT_EQ(sizing.answer()->radius_nm, truth(index)) << index;
    EXPECT_EQ((sizing.flags() & kMovedByTrack) != 0, index % 9 == 4);
  }
}

TEST(Theory, ATablePastItsLimitsIsRefusedByName) {
  const auto with = [](RadiusGrid radii) { return [=] { check(radii, 500, 700); }; };
  EXPECT_THAT(with({1000, 100'000, 0.5}), refuses("198001 radii x 700 angles", "1e+08"));
  EXPECT_THAT(with({1000, 200'000, 10}), refuses("limits are 8 and 159154 nm"));
  EXPECT_THAT(with({2000, 1000, 2}), refuses("MIN:MAX:STEP"));
  EXPECT_THAT(with({1000, 2000, NAN}), refuses("MIN:MAX:STEP"));
  EXPECT_EQ((RadiusGrid{0.1, 0.3, 0.1}.count()), 3);
}

}  // namespace
}  // namespace unscatter::droplets
