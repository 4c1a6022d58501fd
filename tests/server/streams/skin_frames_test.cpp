#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "core/numerics/quantile.h"
#include "core/skin/phantom/mosaic_phantom.h"
#include "core/skin/phantom/population.h"
#include "formats/cameras/response_file.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/served.h"
#include "wire/fields.h"
#include "wire/imaging.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

constexpr int kSide = 96;
constexpr int kTiles = kSide / 4;

v1::StreamSetup mosaic_setup(const MeasuredResponses& responses = skin::phantom_responses()) {
  v1::StreamSetup setup;
  setup.set_pixels(kSide);
  wire::assign(setup.mutable_wavelengths_nm(), responses.wavelengths_nm());
  *setup.mutable_responses() = wire::to_wire(responses);
  *setup.mutable_frame() = wire::to_wire(FrameSettings{.rows = kSide, .mosaic = {{4, 4}}});
  setup.set_sample_type(v1::SAMPLE_TYPE_FLOAT32);
  setup.set_layout(v1::LAYOUT_BIP);
  return setup;
}

/// Of a skin with a saturation of 0.7, solved apart from the fit's tables.
std::vector<float> seen_through(const MeasuredResponses& responses, double melanin = 3,
                                double saturation = 0.7) {
  std::vector<BandResponse> bands;
  for (int band = 0; const double nm : responses.wavelengths_nm()) {
    bands.push_back(responses.of_band(band++, nm, skin::kModelledNm));
  }
  const skin::Anatomy anatomy;
  std::map<double, double> solved;
  std::vector<float> seen;
  seen.reserve(bands.size());
  for (const BandResponse& band : bands) {
    seen.push_back(static_cast<float>(band.mean([&](double nm) {
      const auto [place, is_new] = solved.try_emplace(nm);
      return place->second =
                 is_new ? anatomy.reflectance(nm, {melanin, 0.015, saturation, 42}) : place->second;
    })));
  }
  return seen;
}

/// `value(x, y, filter)` for each of the sensor's pixels.
std::vector<float> raw_frame(const std::function<double(int, int, int)>& value) {
  std::vector<float> frame;
  frame.reserve(kSide * kSide);
  for (int i = 0; i < kSide * kSide; ++i) {
    frame.push_back(static_cast<float>(value(i % kSide, i / kSide, (i / kSide % 4 * 4) + (i % 4))));
  }
  return frame;
}

template <class Sample>
v1::SkinMaps maps_of(client::LineStream& stream, const std::vector<Sample>& frame) {
  stream.send(0, std::as_bytes(std::span(frame)));
  const v1::LineResult result = stream.receive().value();
  EXPECT_TRUE(result.has_maps()) << result.error();
  return result.maps();
}

/// In points, over the pixels that are not flagged as being at an edge.
double worst_unflagged(const v1::SkinMaps& maps, float truth) {
  const std::vector<std::uint32_t> flags = client::values<std::uint32_t>(maps.flags());
  double worst = 0;
  for (int i = 0; const float saturation : client::values(maps.oxygen_saturation())) {
    const double error = std::isnan(saturation) ? 100 : 100 * std::abs(saturation - truth);
    worst = (flags[i++] & v1::PIXEL_FLAG_AT_AN_EDGE) == 0 ? std::max(worst, error) : worst;
  }
  return worst;
}

double share_at_an_edge(const v1::SkinMaps& maps) {
  const std::vector<std::uint32_t> flags = client::values<std::uint32_t>(maps.flags());
  return static_cast<double>(std::ranges::count_if(
             flags, [](std::uint32_t each) { return (each & v1::PIXEL_FLAG_AT_AN_EDGE) != 0; })) /
         static_cast<double>(flags.size());
}

class SkinFrames : public test::EngineTest {
 protected:
  /// The error of opening a stream with a changed setup.
  static std::string refusal(const test::Served& served,
                             const std::function<void(v1::StreamSetup&)>& change) {
    v1::StreamSetup setup = mosaic_setup();
    change(setup);
    try {
      std::ignore = served.client.open_lines(setup);
    } catch (const client::Error& error) {
      return error.what();
    }
    return "";
  }
};

TEST_P(SkinFrames, AMosaicIsCalibratedByPixelAndUnmovedBySlopingLight) {
  const test::Served served(engine_);
  const std::vector<float> spectrum = seen_through(skin::phantom_responses());
  const auto lens = [](int x, int y, int filter) {
    return (900 + (50 * filter)) * (1.2 + std::sin((0.9 * x) + (y * y)));
  };
  const v1::StreamSetup setup = mosaic_setup();
  v1::References references;
  *references.mutable_white() = client::samples_like(
      setup, std::as_bytes(std::span<const float>(
                 raw_frame([&](int x, int y, int filter) { return x + lens(x, y, filter); }))));
  *references.mutable_dark() = client::samples_like(
      setup, std::as_bytes(std::span<const float>(
                 raw_frame([](int x, int /*y*/, int /*filter*/) { return x; }))));
  client::LineStream stream = served.client.open_lines(setup);
  EXPECT_EQ(stream.opened().map_columns(), kTiles);
  EXPECT_EQ(stream.opened().map_rows(), kTiles);
  stream.send_references(references);
  const auto light = [](double x, double y) { return 0.7 + (0.002 * x) + (0.004 * y); };
  const v1::SkinMaps maps =
      maps_of(stream, raw_frame([&](int x, int y, int filter) {
                return x + (lens(x, y, filter) * spectrum[filter] * light(x, y));
              }));
  EXPECT_EQ(share_at_an_edge(maps), 0);

  v1::StreamSetup of_centres = mosaic_setup();
  of_centres.clear_frame();
  of_centres.set_pixels(kTiles * kTiles);
  std::vector<float> spectra;
  for (int i = 0; i < 16 * kTiles * kTiles; ++i) {
    const std::div_t tile = std::div(i / 16, kTiles);
    spectra.push_back(spectrum[i % 16] *
                      static_cast<float>(light((4 * tile.rem) + 1.5, (4 * tile.quot) + 1.5)));
  }
  client::LineStream centres = served.client.open_lines(of_centres);
  // Without interpolation, this slope would be worth over ten points.
  EXPECT_THAT(client::values(maps.oxygen_saturation()),
              testing::Pointwise(testing::FloatNear(0.002F),
                                 client::values(maps_of(centres, spectra).oxygen_saturation())));
}

TEST_P(SkinFrames, AShadowsEdgeLeavesNoFalseSaturationUnflagged) {
  const test::Served served(engine_);
  client::LineStream stream = served.client.open_lines(mosaic_setup());
  for (const double melanin : {3, 15}) {
    const std::vector<float> spectrum = seen_through(skin::phantom_responses(), melanin);
    for (const double shade : {0.999, 0.98, 0.5}) {
      const auto evenly = [&](double light) {
        return client::values(maps_of(stream, raw_frame([&](int, int, int filter) {
                                        return light * spectrum[filter];
                                      }))
                                  .oxygen_saturation())[0];
      };
      const float middle = std::midpoint(evenly(1), evenly(shade));
      const double by_light = 100 * std::abs(evenly(1) - middle);
      for (int edge = 0; edge < 20; ++edge) {
        const double angle = std::array{0.0, 0.3, 0.785, 1.571, 2.2}.at(edge / 4);
        const v1::SkinMaps maps = maps_of(
            stream, raw_frame([&](int x, int y, int filter) {
              return spectrum[filter] *
                     ((std::cos(angle) * (x - 48)) + (std::sin(angle) * (y - 48)) > (edge % 4) + 0.5
                          ? shade
                          : 1);
            }));
        EXPECT_LE(worst_unflagged(maps, middle) - by_light, 2)
            << melanin << " " << shade << " " << edge;
        EXPECT_LT(share_at_an_edge(maps), 0.3);
      }
    }
  }
}

TEST_P(SkinFrames, PoolingLessensNoiseAndKeepsEdgesAndChanges) {
  const test::Served served(engine_);
  const MeasuredResponses responses = skin::phantom_responses();
  const std::array spectra = {seen_through(responses, 3, 0.9), seen_through(responses, 12, 0.3)};
  constexpr int kPixels = kTiles * kTiles;
  std::mt19937 random(1);
  // A mole of one pixel, and a border that moves.
  const auto is_dark = [](int pixel, int border) {
    return pixel == (5 * kTiles) + 5 || pixel % kTiles >= border;
  };
  const auto errors = [&](int radius, int frames) {
    v1::StreamSetup setup = mosaic_setup();
    setup.set_pixels(kTiles);
    *setup.mutable_frame() =
        wire::to_wire(FrameSettings{.rows = kTiles, .pool_radius = radius, .pool_frames = frames});
    client::LineStream stream = served.client.open_lines(setup);
    v1::SkinMaps maps;
    for (const int border : {16, 16, 16, 16, 16, 16, 16, 16, 14}) {
      std::vector<float> cube;
      cube.reserve(16 * kPixels);
      for (int i = 0; i < 16 * kPixels; ++i) {
        cube.push_back(spectra.at(is_dark(i / 16, border) ? 1 : 0)[i % 16] +
                       std::normal_distribution(0.0F, 0.002F)(random));
      }
      maps = maps_of(stream, cube);
    }
    std::vector<double> missed;
    const std::vector<float> melanin = client::values(maps.melanin_per_cm());
    for (int pixel = 0; const float saturation : client::values(maps.oxygen_saturation())) {
      EXPECT_EQ(melanin[pixel] > 6, is_dark(pixel, 14)) << pixel;
      missed.push_back(std::abs(saturation - (is_dark(pixel++, 14) ? 0.3 : 0.9)));
    }
    return quantile(missed, 0.5);
  };
  const double alone = errors(0, 1);
  EXPECT_LT(errors(2, 1), 0.55 * alone);
  EXPECT_LT(errors(0, 8), 0.7 * alone);
}

TEST_P(SkinFrames, ACubeGivesWhatItsLinesDo) {
  const test::Served served(engine_);
  const test::Camera camera;
  client::LineStream lines = camera.open(served.client);
  std::string expected;
  std::vector<std::uint16_t> cube;
  std::vector<std::uint16_t> white;
  std::vector<std::uint16_t> dark;
  for (const std::vector<std::uint16_t>& line : camera.lines) {
    expected += maps_of(lines, line).blood_fraction();
  }
  const int pixels = camera.phantom.format().pixels;
  for (int start = 0; start < std::ssize(camera.lines[0]); start += pixels) {
    for (const std::vector<std::uint16_t>& line : camera.lines) {
      std::copy_n(&line[start], pixels, std::back_inserter(cube));
      std::copy_n(&camera.phantom.white()[start], pixels, std::back_inserter(white));
      std::copy_n(&camera.phantom.dark()[start], pixels, std::back_inserter(dark));
    }
  }
  v1::StreamSetup setup = camera.setup;
  setup.mutable_frame()->set_rows(camera.lines.size());
  setup.set_layout(v1::LAYOUT_BSQ);
  v1::References references;
  *references.mutable_white() = client::samples_like(setup, std::as_bytes(std::span(white)));
  *references.mutable_dark() = client::samples_like(setup, std::as_bytes(std::span(dark)));
  client::LineStream frames = served.client.open_lines(setup);
  frames.send_references(references);
  frames.send(0, camera.line(0));
  EXPECT_THAT(frames.receive().value().error(), HasSubstr("the frame has"));
  EXPECT_EQ(maps_of(frames, cube).blood_fraction(), expected);
}

TEST_P(SkinFrames, ThreeBandsInABayerPatternGiveWideErrors) {
  const test::Served served(engine_);
  MeasuredResponses colours;
  for (const double nm : {610, 540, 445}) {
    colours.bands.push_back({.wavelengths_nm = {nm - 60, nm, nm + 60}, .values = {0, 1, 0}});
  }
  v1::StreamSetup setup = mosaic_setup(colours);
  *setup.mutable_frame() =
      wire::to_wire(FrameSettings{.rows = kSide, .mosaic = {{2, 2, {0, 1, 1, 2}}}});
  client::LineStream stream = served.client.open_lines(setup);
  EXPECT_EQ(stream.opened().fitted_bands_size(), 3);
  const std::vector<float> spectrum = seen_through(colours, 8);
  const v1::SkinMaps maps =
      maps_of(stream, raw_frame([&](int x, int y, int) { return spectrum[(x % 2) + (y % 2)]; }));
  const float sd = client::values(maps.oxygen_saturation_sd())[99];
  EXPECT_GT(sd, 0.25);
  EXPECT_NEAR(client::values(maps.oxygen_saturation())[99], 0.7, 2 * sd);
  EXPECT_NEAR(client::values(maps.melanin_per_cm())[99], 8,
              2 * client::values(maps.melanin_per_cm_sd())[99]);
  EXPECT_NE(client::values<std::uint32_t>(maps.flags())[99] & v1::PIXEL_FLAG_MOSTLY_PRIOR, 0);
}

TEST_P(SkinFrames, ARealSensorsResponsesGiveTheSaturationWithHonestErrors) {
  const test::Path path = test::reference_file("data/real-skin/camera_ximea_4x4_460_600.csv");
  SKIP_WITHOUT(path);
  const test::Served served(engine_);
  const MeasuredResponses responses = formats::read_responses(path);
  v1::StreamSetup setup = mosaic_setup(responses);
  setup.clear_frame();
  setup.set_pixels(150);
  std::vector<BandResponse> bands;
  for (int band = 0; const double nm : setup.wavelengths_nm()) {
    bands.push_back(responses.of_band(band++, nm, skin::kModelledNm));
  }
  client::LineStream stream = served.client.open_lines(setup);
  const auto accuracy = [&](double noise, bool follow_the_model) {
    const skin::Measurements measured =
        skin::measure({.melanin_per_cm = {1, 25}, .people = 150}, bands, noise, follow_the_model);
    const v1::SkinMaps maps = maps_of(stream, measured.spectra);
    return skin::accuracy_of(
        measured.truth,
        {client::values(maps.melanin_per_cm()).data(), client::values(maps.blood_fraction()).data(),
         client::values(maps.oxygen_saturation()).data()},
        client::values(maps.oxygen_saturation_sd()).data());
  };
  EXPECT_LE(accuracy(0, true).saturation_error, 5);
  EXPECT_GE(accuracy(0.005, false).within_two_sd, 88);
}

TEST_P(SkinFrames, ABadSetupIsRefusedByName) {
  const test::Served served(engine_);
  using Setup = v1::StreamSetup;
  const auto expect = [&](const char* words, const std::function<void(Setup&)>& change) {
    EXPECT_THAT(refusal(served, change), HasSubstr(words));
  };
  expect("no multiple of the mosaic's 4 x 4", [](Setup& s) { s.set_pixels(98); });
  expect("there are 15 responses",
         [](Setup& s) { s.mutable_responses()->mutable_bands()->RemoveLast(); });
  expect("but its response peaks at",
         [](Setup& s) { std::ranges::sort(*s.mutable_wavelengths_nm()); });
  expect("lies outside the model's", [](Setup& s) {
    s.mutable_responses()->mutable_bands(3)->add_wavelengths_nm(1500);
    s.mutable_responses()->mutable_bands(3)->add_values(0.9);
  });
  expect("outside the lamp's", [](Setup& s) {
    *s.mutable_responses()->mutable_lamp() =
        wire::to_wire(MeasuredResponses{.lamp = {{500, 700}, {1, 1}}}).lamp();
  });
  expect("far from Gaussian", [](Setup& s) { s.clear_responses(); });
  expect("both responses and fwhm_nm", [](Setup& s) { s.add_fwhm_nm(9); });
  expect("has band 12", [](Setup& s) { s.mutable_frame()->mutable_mosaic()->set_height(3); });
  expect("the radius of pooling", [](Setup& s) { s.mutable_frame()->set_pool_radius(4); });
  expect("this server takes at most", [](Setup& s) { s.mutable_frame()->set_rows(4'000'000'000); });
  expect("expected LAYOUT_BIP or LAYOUT_BSQ", [](Setup& s) {
    s.mutable_frame()->clear_mosaic();
    s.set_layout(v1::LAYOUT_BIL);
  });
}

TEST_P(SkinFrames, WaterAndLipidAreMappedWhereTheBandsReachThem) {
  const test::Served served(engine_);
  v1::StreamSetup setup = mosaic_setup({});
  setup.clear_frame();
  setup.clear_responses();
  setup.set_pixels(2);
  // Other absorption spectra and another solver than the fit's, with one mixture at every depth.
  const std::array<std::pair<double, double>, 2> mixtures = {{{0.7, 0.05}, {0.25, 0.6}}};
  std::vector<float> spectra;
  for (const auto& [water, fat] : mixtures) {
    skin::Anatomy anatomy = skin::Anatomy::of_a_person();
    for (auto& layer : anatomy.dermis) {
      layer.water = water;
      layer.fat = fat;
      layer.scattering = 1;
    }
    setup.clear_wavelengths_nm();
    for (int nm = 500; nm < 1000; nm += 5) {
      setup.add_wavelengths_nm(nm);
      spectra.push_back(static_cast<float>(anatomy.reflectance(nm, {4, 0.015, 0.7, 42})));
    }
  }
  client::LineStream stream = served.client.open_lines(setup);
  ASSERT_THAT(stream.opened().other_maps(),
              testing::ElementsAre("water_fraction", "water_fraction_sd", "lipid_fraction",
                                   "lipid_fraction_sd"));
  const v1::SkinMaps maps = maps_of(stream, spectra);
  const auto at = [&](int map, int pixel) { return client::values(maps.others(map))[pixel]; };
  for (int pixel = 0; const auto& [water, fat] : mixtures) {
    EXPECT_NEAR(at(0, pixel), water, 2 * at(1, pixel));
    EXPECT_NEAR(at(2, pixel), fat, 2 * at(3, pixel));
    EXPECT_LT(std::max(at(1, pixel), at(3, pixel)), 0.25);
    ++pixel;
  }
  setup.mutable_wavelengths_nm()->Truncate(80);
  EXPECT_EQ(served.client.open_lines(setup).opened().other_maps_size(), 0);
}

INSTANTIATE_TEST_SUITE_P(Engines, SkinFrames, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter
