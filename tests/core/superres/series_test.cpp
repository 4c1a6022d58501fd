#include "core/superres/series.h"

#include <complex>
#include <numeric>

#include <Eigen/Dense>

#include "core/numerics/quantile.h"
#include "core/superres/descent.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/plain_workspace.h"
#include "tests/support/skins.h"

namespace unscatter::superres {
namespace {

using Values = std::vector<float>;

Values noise_of(std::size_t count, test::Draw& draw) {
  Values values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(draw.normal(1)); });
  return values;
}

/// Waves, some too fine for one frame. Their mean over a voxel has a closed form.
double waves(Triple<double> centre, Triple<double> width) {
  test::Draw draw(7);
  double sum = 100;
  for (int wave = 0; wave < 40; ++wave) {
    double phase = draw.uniform(0, 7);
    const double reach = 0.2 + wave / 10.0;
    double height = 4 / (1 + reach);
    for (int axis = 0; axis < 3; ++axis) {
      const double number = draw.uniform(-reach, reach);
      phase += number * centre[axis];
      height *= std::sin(number * width[axis] / 2) / (number * width[axis] / 2);
    }
    sum += height * std::cos(phase);
  }
  return sum;
}

Values picture_of(Triple<std::int64_t> voxels, Shift shift, Triple<int> parts = {1, 1, 1}) {
  const auto count = [&](int axis) { return static_cast<int>(voxels[axis]) * parts[axis]; };
  Values values(count(0) * count(1) * count(2));
  for (int i = 0; i < std::ssize(values); ++i) {
    const Triple<int> at = place_of(i, {count(0), count(1), count(2)});
    const auto centre = [&](int axis) { return (at[axis] + 0.5) / parts[axis] + shift[axis]; };
    values[i] = static_cast<float>(
        waves({centre(0), centre(1), centre(2)}, {1.0 / parts[0], 1.0 / parts[1], 1.0 / parts[2]}));
  }
  return values;
}

Values frames_of(Triple<std::int64_t> voxels, const std::vector<Shift>& shifts,
                 double noise = 0.1) {
  test::Draw draw(1);
  Values all;
  for (const Shift& shift : shifts) {
    for (const float value : picture_of(voxels, shift)) {
      all.push_back(static_cast<float>(value + draw.normal(noise)));
    }
  }
  return all;
}

/// Over the values that are not NaN.
double rms_between(std::span<const float> a, std::span<const float> b) {
  double squares = 0;
  double count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    squares += std::isnan(a[i]) ? 0 : std::pow(a[i] - b[i], 2);
    count += std::isnan(a[i]) ? 0 : 1;
  }
  return std::sqrt(squares / count);
}

std::vector<Shift> halves() {
  return {{0, 0, 0}, {0.5, 0, 0}, {0, 0.5, 0}, {0.5, 0.5, 0}};
}

struct Solved {
  Values values;
  std::vector<double> objectives;
  std::vector<Shift> shifts;
  std::vector<ChannelFindings> channels;
  std::vector<std::string> notes;
};

Solved solved_in(std::unique_ptr<Workspace> workspace, const Shape& shape, Settings settings,
                 std::span<const float> frames, std::size_t chunk = SIZE_MAX,
                 Slice slice = {0.008, 0.008}) {
  settings.window = settings.window == 0 ? shape.frames : settings.window;
  check(shape, settings);
  Series series(shape, settings, std::move(workspace));
  Values values;
  while (!frames.empty()) {
    frames = frames.subspan(series.add(frames.first(std::min(chunk, frames.size()))));
    while (series.start_batch([] { return false; })) {
      test::run_to_the_end(series, slice);
      const std::size_t had = values.size();
      values.resize(had + series.unread());
      series.read(std::span(values).subspan(had));
    }
  }
  EXPECT_EQ(series.progress().done, series.progress().total);
  EXPECT_TRUE(std::ranges::is_sorted(series.objectives(), std::greater()))
      << testing::PrintToString(series.objectives());
  return {values, series.objectives(), series.estimates().shifts(), series.estimates().channels(),
          series.estimates().notes()};
}

template <class Loops>
void expect_adjoint(const Shape& shape, const Settings& settings, test::Draw& draw) {
  const Grid grid(shape, settings);
  const Imaging imaging(grid, settings,
                        {draw.uniform(-2, 2), draw.uniform(-2, 2),
                         settings.in_three_dimensions ? draw.uniform(-2, 2) : 0});
  const Values fine = noise_of(grid.fine_count(), draw);
  const Values samples = noise_of(grid.coarse_count(), draw);
  double forward = 0;
  double backward = 0;
  for (int i = 0; i < grid.coarse_count(); ++i) {
    forward += samples[i] * imaging.observe<Loops>(grid, fine.data(), place_of(i, grid.coarse));
  }
  for (int i = 0; i < grid.fine_count(); ++i) {
    const auto [x, y, z] = place_of(i, grid.fine);
    const int right = x % Loops::kPatch;
    const int down = y % Loops::kPatch;
    Patch<Loops> sums{};
    imaging.spread<Loops>(grid, samples.data(), {x - right, y - down, z}, sums);
    backward += fine[i] * sums[down][right];
  }
  EXPECT_NEAR(forward, backward, 1e-5);  // Float's rounding, in sums of about 1.
}

TEST(Imaging, PassesTheDotProductTest) {
  test::Draw draw(1);
  const Shape shape{2, 1, {7, 5, 4}};
  for (int trial = 0; trial < 60; ++trial) {
    expect_adjoint<AnyLoops>(shape,
                             {.scale = 2 + trial % 3,
                              .in_three_dimensions = trial % 2 == 0,
                              .blur = trial % 5 < 2 ? Blur::kBox : Blur::kGaussian,
                              .fwhm_voxels = trial < 30 ? draw.uniform(0.6, 2.5) : 2.5},
                             draw);
    expect_adjoint<UsualLoops>(shape, {}, draw);
  }
}

TEST(Registrar, FindsLargeAndFractionalShiftsAndTheNoiseAmongHoles) {
  test::Draw draw(2);
  for (const int axes : {2, 3}) {
    const Shape shape{2, 1, {61, 50, axes == 3 ? 20 : 3}};
    for (int trial = 0; trial < 4; ++trial) {
      const Shift truth{draw.uniform(-12, 12), draw.uniform(-10, 10),
                        axes == 3 ? draw.uniform(-3, 3) : 0};
      Values frames = frames_of(shape.voxels, {{}, truth}, 0.5);
      for (int hole = 0; trial == 0 && hole < 200; ++hole) {
        frames[draw.below(std::ssize(frames))] = kNaN;
      }
      const std::size_t each = frames.size() / 2;
      const Registration found = Registrar(std::span(frames).first(each), shape, axes)
                                     .match(std::span(frames).last(each), nullptr);
      EXPECT_THAT(found.shift, testing::Pointwise(testing::DoubleNear(0.025), truth));
      EXPECT_EQ(found.doubt, Doubt::kNone);
      // Aliasing counts as noise too.
      EXPECT_THAT(found.noise_sd[0], testing::AllOf(testing::Gt(0.45), testing::Lt(0.8)));
    }
  }
}

class SuperResolution : public test::EngineTest {
 protected:
  [[nodiscard]] Solved solve(const Shape& shape, const Settings& settings,
                             const Values& frames) const {
    return solved_in(engine_->open_workspace(Priority::kBatch), shape, settings, frames);
  }
};

TEST_P(SuperResolution, TheQuadraticPriorGivesWhatADenseSolverDoes) {
  constexpr double kWeight = 0.1;
  const Shape shape{4, 1, {6, 5, 1}};
  const Values frames = frames_of(shape.voxels, halves());
  const Solved solved = solve(
      shape,
      {.prior = Prior::kQuadratic, .iterations = 200, .shifts = halves(), .prior_weight = kWeight},
      frames);

  // Written out from the objective: means of 2 x 2, and differences, on the grid with its margin.
  constexpr int kWide = 18;
  constexpr int kHigh = 16;
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(120 + 2 * kWide * kHigh, kWide * kHigh);
  Eigen::VectorXd data = Eigen::VectorXd::Zero(matrix.rows());
  for (int i = 0; i < 120; ++i) {
    const int corner = (3 + 2 * (i % 30 / 6) + i / 60) * kWide + 3 + 2 * (i % 6) + i / 30 % 2;
    for (const int step : {0, 1, kWide, kWide + 1}) {
      matrix(i, corner + step) = 0.25;
    }
    data[i] = frames[i];
  }
  for (int i = 0; i < kWide * kHigh; ++i) {
    for (const int down : {0, 1}) {
      if (down == 1 ? i / kWide + 1 < kHigh : i % kWide + 1 < kWide) {
        matrix(120 + 2 * i + down, i) = -std::sqrt(kWeight);
        matrix(120 + 2 * i + down, i + (down == 1 ? kWide : 1)) = std::sqrt(kWeight);
      }
    }
  }
  const Eigen::VectorXd exact =
      (matrix.transpose() * matrix).ldlt().solve(matrix.transpose() * data);
  // The search ends once a step gains two millionths of the objective.
  EXPECT_NEAR(solved.objectives.back() / (matrix * exact - data).squaredNorm(), 1, 1e-4);
  for (int i = 0; i < 120; ++i) {
    EXPECT_NEAR(solved.values.at(i), exact[(3 + i / 12) * kWide + 3 + i % 12], 0.03);
  }
}

TEST_P(SuperResolution, AConstantComesBackUnchangedToItsBorders) {
  const Shape shape{3, 1, {9, 7, 5}};
  for (int trial = 0; trial < 12; ++trial) {
    const bool is_deep = trial % 2 == 0;
    const Settings settings{
        .scale = 2 + trial % 3,
        .in_three_dimensions = is_deep,
        .prior = static_cast<Prior>(trial / 6),
        .blur = static_cast<Blur>(trial / 3 % 2),
        .iterations = 3,
        .shifts = trial % 4 == 0
                      ? std::vector<Shift>()
                      : std::vector<Shift>{{}, {0.3, -1.6, 0}, {-0.9, 0.5, is_deep ? 0.4 : 0}}};
    const Solved solved = solve(shape, settings, Values(3 * 315, 4095));
    EXPECT_EQ(solved.values,
              Values(315 * static_cast<int>(std::pow(settings.scale, settings.axes())), 4095))
        << trial;
  }
}

TEST_P(SuperResolution, RecoversWavesThatOneFrameCannotHoldAtEveryScale) {
  const Triple<std::int64_t> voxels{31, 22, 12};
  for (const auto& [scale, axes] : {std::pair(2, 2), {3, 2}, {4, 2}, {2, 3}}) {
    const Triple<int> parts{scale, scale, axes == 3 ? scale : 1};
    std::vector<Shift> shifts;
    for (int i = 0; i < parts[0] * parts[1] * parts[2]; ++i) {
      const Triple<int> at = place_of(i, parts);
      shifts.push_back({1.0 * at[0] / scale, -1.0 * at[1] / scale, 1.0 * at[2] / scale});
    }
    const Shape shape{std::ssize(shifts), 1, {voxels[0], voxels[1], axes == 3 ? voxels[2] : 2}};
    const Values truth = picture_of(shape.voxels, {}, parts);
    const auto error_from = [&](const std::vector<Shift>& some) {
      const Settings settings{.scale = scale,
                              .in_three_dimensions = axes == 3,
                              .prior = Prior::kQuadratic,
                              .prior_weight = 0.005};
      return rms_between(solve(shape, settings, frames_of(shape.voxels, some)).values, truth);
    };
    // As many frames without shifts lower the noise as much, and bring no detail.
    EXPECT_LT(error_from(shifts), 0.4 * error_from(std::vector<Shift>(shifts.size())))
        << scale << " " << axes;
  }
}

TEST_P(SuperResolution, WhatIsNotANumberCarriesNoWeight) {
  const Shape shape{4, 1, {20, 17, 1}};
  Values frames = frames_of(shape.voxels, halves());
  const Settings settings{.shifts = halves(), .noise_sd = 0.1};
  Values with_a_fifth = frames;
  with_a_fifth.resize(5 * 340, kNaN);
  with_a_fifth.back() = kInfinity;
  Settings five = settings;
  five.shifts.push_back({0.2, 0.2, 0});
  EXPECT_LT(rms_between(solve({5, 1, shape.voxels}, five, with_a_fifth).values,
                        solve(shape, settings, frames).values),
            0.01);

  for (int i = 0; i < std::ssize(frames); ++i) {
    const bool is_in_a_hole = i % 340 / 20 >= 5 && i % 340 / 20 < 9 && i % 20 >= 6 && i % 20 < 10;
    frames[i] = is_in_a_hole ? kNaN : frames[i];
  }
  const Values holed = solve(shape, settings, frames).values;
  // The shifted frames reach one fine voxel into the hole.
  EXPECT_EQ(std::ranges::count_if(holed, [](float value) { return std::isnan(value); }), 7 * 7);
  EXPECT_LT(rms_between(holed, picture_of(shape.voxels, {}, {2, 2, 1})), 1);
}

TEST_P(SuperResolution, ASlidingWindowGivesEachWindowsOwnResultHoweverItIsFed) {
  const Shape shape{11, 1, {47, 45, 60}};
  test::Draw draw(3);
  const Values frames = noise_of(shape.frames * shape.frame_values(), draw);
  Settings settings{.iterations = 2, .window = 4, .slides = true, .prior_weight = 0.1};
  for (int frame = 0; frame < 11; ++frame) {
    settings.shifts.push_back(halves()[frame % 4]);
  }
  settings.prior = Prior::kQuadratic;
  const Values all = solve(shape, settings, frames).values;
  EXPECT_TRUE(solved_in(engine_->open_workspace(Priority::kBatch), shape, settings, frames, 9973,
                        {2e-4, 2e-5})
                  .values == all);

  const std::size_t each = 4 * shape.frame_values();
  ASSERT_EQ(all.size(), 11 * each);
  const auto result = [&](int frame) { return std::span(all).subspan(frame * each, each); };
  EXPECT_TRUE(std::ranges::equal(result(0), result(1)));
  EXPECT_TRUE(std::ranges::equal(result(8), result(10)));
  // Frames 4 to 7 are the window of frame 5, and the first of them is not shifted.
  const Solved alone = solved_in(
      std::make_unique<test::PlainWorkspace>(Passes()), {4, 1, shape.voxels},
      {.prior = Prior::kQuadratic, .iterations = 2, .shifts = halves(), .prior_weight = 0.1},
      std::span(frames).subspan(each, each));
  EXPECT_LT(rms_between(result(5), alone.values), 1e-5);
  EXPECT_GT(rms_between(result(4), alone.values), 0.1);
}

TEST_P(SuperResolution, ChannelsShareTheirShiftsAndKeepTheirUnits) {
  const Triple<std::int64_t> voxels{40, 30, 1};
  const Values one = frames_of(voxels, halves());
  Values both;
  for (auto frame = one.begin(); frame != one.end(); frame += 1200) {
    both.insert(both.end(), frame, frame + 1200);
    std::transform(frame, frame + 1200, std::back_inserter(both),
                   [](float value) { return 0x1p-40F * value; });
  }
  const Solved solved = solve({4, 2, voxels}, {}, both);
  EXPECT_THAT(solved.notes, testing::IsEmpty());
  EXPECT_DOUBLE_EQ(solved.channels[1].noise_sd, 0x1p-40 * solved.channels[0].noise_sd);
  for (int i = 0; i < 4800; ++i) {
    ASSERT_EQ(solved.values[4800 + i], 0x1p-40F * solved.values[i]);
  }
}

TEST_P(SuperResolution, ShiftsThatAddNothingAndFramesThatDoNotMatchGetNotes) {
  using testing::HasSubstr;
  const Shape shape{3, 1, {40, 30, 1}};
  Values frames = frames_of(shape.voxels, {{}, {0.5, 1, 0}, {2, 0, 0}});
  EXPECT_THAT(solve(shape, {.iterations = 1}, frames).notes,
              testing::ElementsAre(HasSubstr("no information for frame 2 "), HasSubstr("along y")));
  test::Draw draw(1);
  std::ranges::copy(noise_of(1200, draw), frames.begin() + 1200);
  EXPECT_THAT(solve(shape, {.iterations = 1}, frames).notes,
              testing::Contains(HasSubstr("no shift makes frame 1 ")));
  std::ranges::copy(noise_of(1200, draw), frames.begin());
  EXPECT_THAT([&] { std::ignore = solve(shape, {}, frames); }, test::refuses("frames 1, 2 "));
  frames = frames_of(shape.voxels, {{}, {0.5, 0, 0}, {0, 0.5, 0}});
  EXPECT_THAT(
      solve(shape, {.iterations = 1, .shifts = {{}, {0.5, 0, 0}, {0, -0.5, 0}}}, frames).notes,
      testing::ElementsAre(HasSubstr("does not fit frame 2 ")));
}

TEST_P(SuperResolution, AFrameUnlikeTheFirstIsLeftOut) {
  const Shape shape{5, 1, {40, 30, 1}};
  Values frames = frames_of(shape.voxels, halves());
  const Values without = solve({4, 1, shape.voxels}, {}, frames).values;
  test::Draw draw(1);
  for (const float value : noise_of(1200, draw)) {
    frames.push_back(100 + 5 * value);
  }
  EXPECT_LT(rms_between(solve(shape, {}, frames).values, without), 0.02);  // A fifth of the noise.
}

TEST_P(SuperResolution, NoisyFramesOfOneSceneAreAllUsed) {
  const Shape shape{4, 1, {64, 64, 1}};
  Values frames = frames_of(shape.voxels, halves());
  const double spread = rms_between(frames, Values(frames.size(), quantile(frames, 0.5)));
  for (test::Draw draw(1); float& value : frames) {
    value += static_cast<float>(draw.normal(1.5 * spread));
  }
  EXPECT_THAT(solve(shape, {}, frames).notes,
              testing::Each(testing::Not(testing::HasSubstr("left out"))));
}

TEST_P(SuperResolution, TurnedFramesAreRefusedUnlessTheyBeatInterpolation) {
  constexpr int kSize = 64;
  const Shape shape{4, 1, {kSize, kSize, 1}};
  const auto turned_by = [&](double degrees) {
    Values frames;
    test::Draw draw(1);
    for (int frame = 0; const double share : {0.0, 1.0, -1.0, 0.5}) {
      const std::complex<double> middle(kSize / 2.0, kSize / 2.0);
      const Shift shift = halves()[frame++];
      for (int i = 0; i < kSize * kSize; ++i) {
        const auto [y, x] = std::div(i, kSize);
        const auto at = middle + std::polar(1.0, share * degrees * std::numbers::pi / 180) *
                                     (std::complex(x + 0.5, y + 0.5) - middle);
        frames.push_back(
            static_cast<float>(waves({at.real() + shift[0], at.imag() + shift[1], 0.5}, {1, 1, 1}) +
                               draw.normal(0.1)));
      }
    }
    return frames;
  };
  // The first frame by itself, enlarged under the same prior.
  const Values truth = picture_of(shape.voxels, {}, {2, 2, 1});
  Values alone = turned_by(0);
  std::fill(alone.begin() + kSize * kSize, alone.end(), kNaN);
  const double interpolated =
      rms_between(solve(shape, {.shifts = halves(), .noise_sd = 0.1}, alone).values, truth);
  int refused = 0;
  for (const double degrees : {0.0, 0.1, 0.2, 0.3, 0.4, 0.6, 1.0, 3.0}) {
    try {
      const double error = rms_between(solve(shape, {}, turned_by(degrees)).values, truth);
      std::cout << degrees << " degrees: " << error << " against " << interpolated << '\n';
      EXPECT_LT(error, interpolated) << degrees;
    } catch (const InvalidInput& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("do not fit by translation"));
      EXPECT_GT(degrees, 0.2);
      ++refused;
    }
  }
  EXPECT_GE(refused, 1);
}

TEST_P(SuperResolution, ABrighterFrameAHotVoxelAndManyHolesLeaveTheShiftsAlone) {
  const Shape shape{4, 1, {90, 80, 1}};
  const Values clean = frames_of(shape.voxels, halves());
  const auto solved_right = [&](const Values& frames, double within) {
    const Solved solved = solve(shape, {}, frames);
    for (int frame = 0; frame < 4; ++frame) {
      EXPECT_THAT(solved.shifts[frame],
                  testing::Pointwise(testing::DoubleNear(within), halves()[frame]));
    }
    return solved.values;
  };
  Values expected = solved_right(clean, 0.025);

  Values frames = clean;
  std::transform(frames.begin(), frames.begin() + 7200, frames.begin(),
                 [](float value) { return 1.04F * value; });
  std::ranges::transform(expected, expected.begin(), [](float value) { return 1.01F * value; });
  EXPECT_LT(rms_between(solved_right(frames, 0.025), expected), 0.1);  // The noise.

  frames = clean;
  frames[3333] = 3e4;
  solved_right(frames, 0.025);

  frames = clean;
  test::Draw draw(1);
  std::ranges::replace_if(frames, [&](float /*value*/) { return draw.below(5) == 0; }, kNaN);
  solved_right(frames, 0.1);  // A fifth of a fine voxel.
}

INSTANTIATE_TEST_SUITE_P(Engines, SuperResolution, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::superres
