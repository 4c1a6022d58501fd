#include <numeric>

#include "core/base/parallel.h"
#include "core/droplets/camera/alignment.h"
#include "core/droplets/diagram_fit.h"
#include "core/droplets/frame_engine.h"
#include "core/droplets/mie/sphere.h"
#include "core/droplets/passes.h"
#include "core/droplets/phantom.h"
#include "core/droplets/track.h"
#include "core/numerics/degrees.h"
#include "formats/tables/cells.h"
#include "tests/support/droplets.h"
#include "tests/support/engines.h"
#include "tests/support/plain_workspace.h"

namespace unscatter::droplets {
namespace {

using test::refuses;
using Words = std::vector<std::uint16_t>;

class Droplets : public test::EngineTest {
 protected:
  /// A camera's stream, without a server.
  struct Stream {
    Stream(Engine& engine, const FramePlan& plan, RadiusGrid radii)
        : workspace(engine.open_workspace(Priority::kBatch)) {
      Theory theory{radii, {{658, glycol()[0]}, {458, glycol()[1]}}};
      plan.lend_angles_to(theory);
      table = std::make_unique<Table>(theory, *workspace);
      test::run_to_the_end(*table);
      frames = std::make_unique<FrameEngine>(engine, plan, table.get());
    }

    [[nodiscard]] FrameResult size(const Words& frame, int slot = 0) const {
      std::memcpy(frames->input(slot).data(), frame.data(), 2 * frame.size());
      frames->start(slot);
      Unobserved nobody;
      return frames->finish(slot, nobody);
    }

    std::unique_ptr<Workspace> workspace;
    std::unique_ptr<Table> table;
    std::unique_ptr<FrameEngine> frames;
  };

  [[nodiscard]] std::unique_ptr<Workspace> workspace() const {
    return engine_->open_workspace(Priority::kBatch);
  }

  [[nodiscard]] std::vector<PixelMap> trace(const Optics& optics, std::uint64_t rays,
                                            Slice slice = {0.008, 0.008}) const {
    Tracing tracing(optics, rays, workspace());
    test::run_to_the_end(tracing, slice);
    return tracing.maps();
  }

  [[nodiscard]] std::vector<Sizing> fit(const Theory& theory,
                                        std::vector<std::span<const float>> diagrams) const {
    check(theory);
    DiagramFit job(theory, std::move(diagrams), workspace());
    test::run_to_the_end(job);
    return job.sizings();
  }
};

TEST_P(Droplets, ABareSensorIsLitByTheInverseSquareAndTheCosine) {
  const Optics optics{
      .surfaces = {{.position_mm = 9, .width_mm = 12, .height_mm = 9}},
      .sensor = {.centre_mm = {10, 0.3, 0}, .columns = 51, .rows = 37, .pixel_mm = 0.2},
      .droplet_mm = {0, 0.3, 0},
      .colours = {{Channel::kRed, 658, 90}}};
  const PixelMap map = trace(optics, 16'000'000).front();
  for (int pixel = 0; pixel < optics.sensor.pixels(); ++pixel) {
    const auto [row, column] = std::div(pixel, 51);
    const double y = 0.2 * (column - 25);
    const double z = 0.2 * (18 - row);
    const double distance = std::hypot(10, y, z);
    // A pixel has several thousand rays, of which the lattice misplaces a few.
    ASSERT_NEAR(
        map.irradiance[pixel] * map.peak_solid_angle_sr / (0.04 * 10 / std::pow(distance, 3)), 1,
        0.01);
    ASSERT_NEAR(map.azimuth_deg[pixel], std::atan2(y, 10) / kDegree, 0.01);
    ASSERT_NEAR(map.elevation_deg[pixel], std::asin(z / distance) / kDegree, 0.01);
  }
}

TEST_P(Droplets, LensesKeepThePortsSolidAngleAndSlicesChangeNoBit) {
  Optics optics = preset("pike");
  optics.surfaces[0].width_mm = 8;  // So that the lenses do not cut its corners.
  optics.colours.resize(1);
  const PixelMap map = trace(optics, 2'000'000).front();
  const double exact = 4 * std::asin(4 / std::hypot(4, 15) * 2.135 / std::hypot(2.135, 15));
  EXPECT_NEAR(std::reduce(map.irradiance.begin(), map.irradiance.end(), 0.0) *
                  map.peak_solid_angle_sr / exact,
              1, 1e-4);
  EXPECT_EQ(trace(optics, 2'000'000, {1e-5, 2e-6}).front().irradiance, map.irradiance);

  Tracing plain(optics, 2'000'000, std::make_unique<test::PlainWorkspace>(Passes()));
  test::run_to_the_end(plain);
  // Rounding may move a ray to the next pixel.
  EXPECT_THAT(plain.maps().front().irradiance,
              testing::Pointwise(testing::FloatNear(0.025F), map.irradiance));

  optics.sensor.centre_mm[1] = 50;
  EXPECT_THAT([&] { return trace(optics, 10'000); }, refuses("no ray reaches the sensor"));
}

TEST_P(Droplets, TheRealMosaicDemosaicsToTheRealFrame) {
  const test::Path path = test::reference_file("data/mie/frame_mosaic_480x640.u16");
  SKIP_WITHOUT(path);
  Words words = test::binary_values<std::uint16_t>(path);
  const Words rgb =
      test::binary_values<std::uint16_t>(path.parent_path() / "frame_rgb_480x640x3.u16");
  for (std::uint16_t& word : words) {
    word = encode(word, Packing::kPike);
  }
  std::vector<std::int32_t> pixels(words.size());
  std::iota(pixels.begin(), pixels.end(), 0);
  const std::unique_ptr<Workspace> device = workspace();
  for (int channel = 0; channel < 3; ++channel) {
    const Demosaic pass{{device->copy_of(words), Packing::kPike},
                        {640, 480},
                        static_cast<Channel>(channel),
                        0x3FFF,
                        device->copy_of(pixels),
                        device->copy_of(std::vector{0.0F}),
                        device->allocate<float>(words.size())};
    device->run(pass, 0, std::ssize(words));
    Unobserved nobody;
    device->wait(nobody);
    const std::vector<float> values = device->read(pass.out, words.size());
    for (const int pixel : pixels) {
      ASSERT_EQ(values[pixel], rgb[3 * pixel + channel]) << pixel << " " << channel;
    }
  }
}

std::vector<float> exact_diagram(const ColourTheory& theory, double radius_nm, double scale) {
  const Scattering exact = scatter(size_parameter(radius_nm, theory.wavelength_nm),
                                   theory.scatterer.index, theory.angles_deg);
  std::vector<float> diagram;
  for (const Complex amplitude : theory.scatterer.polarisation == Polarisation::kParallel
                                     ? exact.parallel
                                     : exact.perpendicular) {
    diagram.push_back(static_cast<float>(scale * norm(amplitude)));
  }
  return diagram;
}

TEST_P(Droplets, ExactDiagramsOfAnyScaleFindTheirRadiiAndTheEdgeIsFlagged) {
  for (const Polarisation polarisation : {Polarisation::kPerpendicular, Polarisation::kParallel}) {
    Theory theory{{3000, 9006, 3}, {{532, {{1.4, 1e-4}, polarisation}}}};
    for (int i = 0; i < 131; ++i) {
      theory.colours[0].angles_deg.push_back(105 - 0.23 * i);
    }
    std::vector<float> diagrams;
    for (int i = 0; i < 35; ++i) {
      std::ranges::copy(exact_diagram(theory.colours[0], 3003 + 174 * i, std::pow(10, i - 17)),
                        std::back_inserter(diagrams));
    }
    diagrams[5] = kNaN;
    for (const double radius : {2998, 9006}) {
      std::ranges::copy(exact_diagram(theory.colours[0], radius, 1), std::back_inserter(diagrams));
    }
    diagrams.resize(diagrams.size() + 131);

    const std::vector<Sizing> sizings = fit(theory, {diagrams});
    ASSERT_EQ(sizings.size(), 38);
    for (int i = 0; i < 35; ++i) {
      ASSERT_EQ(sizings[i].flags(), 0) << i;
      EXPECT_EQ(sizings[i].answer()->radius_nm, 3003 + 174 * i);
      EXPECT_LT(sizings[i].answer()->residuals[0], 1.5e-3);  // The root of float's rounding.
      EXPECT_GT(std::abs(sizings[i].runner_up()->radius_nm - (3003 + 174 * i)), 50);
    }
    EXPECT_EQ(sizings[35].flags(), kOnTheEdge);
    EXPECT_EQ(sizings[36].flags(), kOnTheEdge);
    EXPECT_EQ(sizings[37].flags(), kNoSignal);
  }
}

TEST_P(Droplets, NoDropletOutsideTheTableGoesUnflagged) {
  ColourTheory red{658, glycol()[0]};
  for (int i = 0; i < 300; ++i) {
    red.angles_deg.push_back(75 + 0.1 * i);
  }
  std::vector<double> radii;
  std::vector<float> diagrams;
  for (int radius = 1500; radius < 20'000; radius += 37) {
    radii.push_back(radius);
    std::ranges::copy(exact_diagram(red, radius, 1), std::back_inserter(diagrams));
  }
  const std::vector<Sizing> sizings = fit({{6000, 8000, 1}, {red}}, {diagrams});
  for (std::size_t i = 0; i < radii.size(); ++i) {
    EXPECT_EQ(sizings[i].flags() == 0, radii[i] > 6000 && radii[i] < 8000) << radii[i];
  }
}

TEST_P(Droplets, AGlowADarkColourAndAnglesWithoutWeightAreToldFromFringes) {
  ColourTheory red{658, glycol()[0]};
  for (int i = 0; i < 300; ++i) {
    red.angles_deg.push_back(75 + 0.1 * i);
  }
  const std::vector<float> fringes = exact_diagram(red, 5000, 1);
  std::vector<float> glow = fringes;
  const float mean = std::reduce(fringes.begin(), fringes.end()) / 300;
  std::ranges::transform(fringes, glow.begin(), [&](float value) { return value + 3 * mean; });
  const RadiusGrid radii{500, 6000, 4};
  EXPECT_NE(fit({radii, {red}}, {glow})[0].flags() & kNoFringes, 0);

  const Sizing one = fit({radii, {red, red}}, {fringes, std::vector<float>(300)})[0];
  EXPECT_EQ(one.flags(), kOneColourDark);
  EXPECT_EQ(one.answer()->radius_nm, 5000);

  red.response.weights.resize(40, 1);
  red.response.weights.resize(300, 0);
  EXPECT_LT(fit({radii, {red}}, {fringes})[0].solutions.at(0).residuals[0], 1.5e-3);
}

std::vector<double> csv_column(const test::Path& path, int column) {
  const std::string text = test::contents(path);
  const formats::Cells table(text);
  std::vector<double> values;
  for (std::size_t row = 1; row < table.rows(); ++row) {
    values.push_back(table.number(row, column).value_or(NAN));
  }
  return values;
}

TEST_P(Droplets, TheRealDiagramsGiveTheAuthorsRadiiAndATrackSmoothsThem) {
  const test::Path folder = test::reference_file("data/mie");
  SKIP_WITHOUT(folder);
  Theory theory{{6600, 31'206, 2},
                {{654.25, {{1.4737037}, Polarisation::kPerpendicular}},
                 {532.07, {{1.4805626}, Polarisation::kParallel}}}};
  for (int i = 0;
       const char* name : {"droplet_red_calibration.csv", "droplet_green_calibration.csv"}) {
    theory.colours[i].angles_deg = csv_column(folder / name, 0);
    const std::vector<double> weights = csv_column(folder / name, 1);
    theory.colours[i++].response.weights.assign(weights.begin(), weights.end());
  }
  const auto red = test::binary_values<float>(folder / "droplet_red_264x581.f32");
  const auto green = test::binary_values<float>(folder / "droplet_green_264x589.f32");
  const std::vector<Sizing> sizings = fit(theory, {red, green});
  const std::vector<double> theirs = csv_column(folder / "droplet_radii.csv", 3);
  int agreeing = 0;
  for (int i = 0; i < 264; ++i) {
    agreeing += std::abs(sizings.at(i).answer()->radius_nm - theirs.at(i)) <= 2 ? 1 : 0;
  }
  EXPECT_GE(agreeing, 255);

  // Before frame 37, the droplet is larger than the table.
  const auto kinks = [](const std::vector<Sizing>& all) {
    int count = 0;
    for (int i = 37; i < 263; ++i) {
      const auto radius = [&](int at) { return all[at].answer()->radius_nm; };
      count += std::abs(radius(i - 1) - 2 * radius(i) + radius(i + 1)) > 100 ? 1 : 0;
    }
    return count;
  };
  const int tracked_kinks = kinks(tracked(sizings, [] { return false; }));
  EXPECT_LT(4 * tracked_kinks, kinks(sizings));
  std::cout << agreeing << " agree; " << kinks(sizings) << " kinks become " << tracked_kinks
            << "\n";
}

TEST_P(Droplets, AShrinkingDropletOffCentreIsAlignedAndSized) {
  constexpr int kFrames = 100;
  const Phantom phantom(misaligned_preset(), glycol());
  const auto truth = [](int i) { return evaporated_radius_nm(15'000, 1000, i / (kFrames - 1.0)); };
  std::vector<Words> frames(kFrames);
  for_each_in_parallel(
      kFrames, [&](int i) { frames[i] = phantom.frame(truth(i), 0.05, Packing::kPike, i); });
  SummedFrame summed{std::vector<float>(frames[0].size())};
  for (const Words& frame : frames) {
    std::ranges::transform(summed.values, frame, summed.values.begin(),
                           [](float sum, unsigned word) {
                             return sum + static_cast<float>(decode(word, Packing::kPike));
                           });
  }
  const Optics optics = align(preset("pike"), summed, [] { return false; }).optics;
  const Stream stream(*engine_, plan_frames(optics, trace(optics, 20'000'000), {Packing::kPike}),
                      {500, 16'000, 2});
  double worst = 0;
  for (int i = 0; i < kFrames; ++i) {
    const Sizing sizing = stream.size(frames[i], i % FrameEngine::kSlots).sizing;
    ASSERT_EQ(sizing.flags(), 0) << i;
    worst = std::max(worst, std::abs(sizing.answer()->radius_nm - truth(i)));
  }
  EXPECT_LT(worst, 10);
  std::cout << "the worst error is " << worst << " nm\n";
}

TEST_P(Droplets, BackgroundStrayLightMasksAndSaturationLeaveTheRadiusAlone) {
  const Optics optics = test::binned_optics();
  const std::vector<PixelMap> maps = trace(optics, 2'000'000);
  const Words clean = Phantom(optics, glycol(), 2'000'000).frame(2500, 0, Packing::kUint16, 1);
  const auto sized = [&](const Words& frame, const FrameSettings& settings) {
    const Stream stream(*engine_, plan_frames(optics, maps, settings), {2000, 3000, 2});
    const FrameResult result = stream.size(frame);
    return std::pair(result.sizing, std::vector(result.diagrams.begin(), result.diagrams.end()));
  };
  const auto expect_right = [](const Sizing& sizing, std::uint32_t flags) {
    ASSERT_EQ(sizing.flags(), flags);
    EXPECT_EQ(sizing.answer()->radius_nm, 2500);
    // The table has the camera's blur, without which a tenth would be left.
    EXPECT_THAT(sizing.answer()->residuals, testing::Each(testing::Lt(0.02)));
  };
  const auto [plain, diagrams] = sized(clean, {});
  expect_right(plain, 0);
  EXPECT_EQ(sized(clean, {.background = Phantom::kBackground}).second, diagrams);

  Words glaring = clean;
  FrameSettings with_dark{.dark = std::vector<float>(clean.size())};
  FrameSettings masked{.mask = std::vector<float>(clean.size())};
  for (std::size_t pixel = 0; pixel < clean.size(); ++pixel) {
    const int stray = pixel % 160 / 10 == 7 && pixel / 160 / 10 == 5 ? 8000 : 0;
    glaring[pixel] += 500 + stray;
    with_dark.dark[pixel] = static_cast<float>(100 + stray);
    masked.mask[pixel] = stray == 0 ? 1 : 0;
  }
  EXPECT_GT(sized(glaring, {}).first.answer()->residuals[0], 0.1);
  EXPECT_THAT(sized(glaring, with_dark).second,
              testing::Pointwise(testing::FloatNear(0.05F), diagrams));
  expect_right(sized(glaring, masked).first, 0);

  Words clipped = clean;
  std::ranges::replace_if(clipped, [](unsigned value) { return value > 8000; }, 8000);
  expect_right(sized(clipped, {.saturation_level = 8000}).first, kSaturated);
  EXPECT_EQ(sized(Words(clean.size(), 300), {}).first.flags(), kNoSignal);
  EXPECT_EQ(sized(Words(clean.size(), 0xFFFF), {}).first.flags(), kNoSignal | kSaturated);

  std::ranges::fill(masked.mask, 0);
  EXPECT_THAT([&] { return sized(clean, masked); }, refuses("the mask of the", "is empty"));
}

INSTANTIATE_TEST_SUITE_P(Engines, Droplets, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::droplets
