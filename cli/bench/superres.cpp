#include "cli/bench/superres.h"

#include <random>

#include "core/base/stopwatch.h"
#include "core/numerics/quantile.h"
#include "wire/superres.h"

namespace unscatter::cli {
namespace {

constexpr int kSide = 64;
constexpr int kSlices = 36;
constexpr int kDistinctFrames = 8;

superres::Shift shift_of(std::int64_t frame) {
  return {frame % 2 == 0 ? 0 : 0.5, frame % 4 < 2 ? 0 : 0.5, 0};
}

/// A ball of folds with sharp edges, as 2 x 2 means with noise of 1% of its peak.
std::vector<float> folded_ball(int frame) {
  const auto scene = [](double x, double y, double z) {
    const bool is_inside = std::hypot(x - kSide / 2.0, y - kSide / 2.0, z - kSlices / 2.0) < 26;
    const bool is_fold = std::sin(0.7 * x + 2 * std::sin(0.31 * y + z)) * std::cos(0.53 * y) > 0.2;
    return is_inside ? 600 + (is_fold ? 400 : 0) : 0;
  };
  const superres::Shift shift = shift_of(frame);
  std::mt19937 random(frame);
  std::normal_distribution<float> noise(0, 10);
  std::vector<float> values;
  for (int i = 0; i < kSide * kSide * kSlices; ++i) {
    const auto [z, rest] = std::div(i, kSide * kSide);
    const auto [row, column] = std::div(rest, kSide);
    const double x = column + shift[0];
    const double y = row + shift[1];
    const int sum =
        scene(x, y, z) + scene(x + 0.5, y, z) + scene(x, y + 0.5, z) + scene(x + 0.5, y + 0.5, z);
    values.push_back(static_cast<float>(sum) / 4 + noise(random));
  }
  return values;
}

}  // namespace

void bench_superres(const Endpoint& server, double /*seconds*/, Figures& figures) {
  const client::Client client = server.connect();
  const v1::Device device = client.status().device();
  const std::int64_t volumes = device.kind() == "cuda" ? 310 : kDistinctFrames;
  std::array<std::vector<float>, kDistinctFrames> frames;
  for (int frame = 0; frame < kDistinctFrames; ++frame) {
    frames[frame] = folded_ball(frame);
  }
  v1::SeriesSetup setup;
  *setup.mutable_shape() = wire::to_wire(
      superres::Shape{.frames = volumes, .channels = 1, .voxels = {kSide, kSide, kSlices}});
  setup.mutable_settings()->set_slides(true);

  std::vector<double> kernels;
  std::vector<double> calls;
  std::size_t values = 0;
  double worst_shift = 0;
  for (int repeat = 0; repeat < 3; ++repeat) {
    std::int64_t sent = 0;
    values = 0;
    const Stopwatch stopwatch;
    const v1::ResolveReport report = client.resolve_series(
        setup,
        [&] {
          return sent < volumes ? frames[sent++ % kDistinctFrames] : std::span<const float>();
        },
        [&](std::span<const float> some) { values += some.size(); });
    calls.push_back(stopwatch.seconds());
    kernels.push_back(report.timing().kernel_seconds());
    for (int frame = 0; const v1::Shift& found : report.shifts()) {
      const superres::Shift truth = shift_of(frame++);
      worst_shift = std::max({worst_shift, std::abs(found.x_voxels() - truth[0]),
                              std::abs(found.y_voxels() - truth[1])});
    }
  }
  figures.heading(
      "64 x 64 to 128 x 128 by a sliding window of 4, with estimated shifts and 50 iterations");
  figures.add("slices", static_cast<double>(values) / (4 * kSide * kSide));
  figures.add("kernels_s", quantile(kernels, 0.5));
  figures.add("through_grpc_s", quantile(calls, 0.5));
  figures.add("worst_shift_error_fine_voxels", 2 * worst_shift);
  figures.finish(device.kind(), device.name());
}

}  // namespace unscatter::cli
