#include "cli/bench/droplets.h"

#include "cli/common/pump.h"
#include "core/base/stopwatch.h"
#include "core/droplets/phantom.h"
#include "core/numerics/log_histogram.h"
#include "core/numerics/quantile.h"
#include "wire/droplets.h"

namespace unscatter::cli {
namespace {

void bench_rays(const client::Client& client, bool on_a_gpu, Figures& figures) {
  droplets::Optics optics = droplets::misaligned_preset();
  optics.colours.resize(1);
  v1::TraceOpticsRequest request;
  *request.mutable_optics() = wire::to_wire(optics);
  request.set_rays(on_a_gpu ? 625'000'000 : 25'000'000);
  std::vector<double> kernels;
  std::vector<double> calls;
  for (int repeat = 0; repeat < 7; ++repeat) {
    const Stopwatch stopwatch;
    kernels.push_back(client.trace_optics(request).timing().kernel_seconds());
    calls.push_back(stopwatch.seconds());
  }
  figures.heading("Rays of one colour through the preset, to the maps: medians");
  figures.add("rays", static_cast<double>(request.rays()));
  figures.add("rays_kernels_ms", 1e3 * quantile(kernels, 0.5));
  figures.add("rays_call_ms", 1e3 * quantile(calls, 0.5));
}

/// An evaporating droplet's frames, round and round.
class DropletCamera {
 public:
  DropletCamera() {
    const droplets::Phantom phantom(droplets::misaligned_preset(), droplets::glycol());
    for (int i = 0; i < kFrames; ++i) {
      frames_.push_back(phantom.frame(radius_nm(i), 0.05, droplets::Packing::kPike, i));
    }
  }

  /// With the authors' number of radii.
  static v1::FrameSetup setup() {
    v1::FrameSetup setup;
    *setup.mutable_optics() = wire::to_wire(droplets::misaligned_preset());
    setup.set_packing(v1::PACKING_PIKE);
    for (const droplets::Scatterer& scatterer : droplets::glycol()) {
      *setup.add_scatterers() = wire::to_wire(scatterer);
    }
    setup.mutable_radii()->set_min_nm(500);
    setup.mutable_radii()->set_max_nm(25'106);
    setup.mutable_radii()->set_step_nm(2);
    return setup;
  }

  static double radius_nm(std::uint64_t index) {
    return droplets::evaporated_radius_nm(15'000, 1000,
                                          static_cast<double>(index % kFrames) / (kFrames - 1));
  }

  [[nodiscard]] std::span<const std::byte> frame(int index) const {
    return std::as_bytes(std::span(frames_[index % kFrames]));
  }

 private:
  static constexpr int kFrames = 48;
  std::vector<std::vector<std::uint16_t>> frames_;
};

void bench_frames(const Endpoint& server, double seconds, Figures& figures) {
  const DropletCamera camera;
  figures.heading("Frames of 640 x 480 to radii through gRPC: two colours, 12,304 radii");
  const Stopwatch opening;
  client::FrameStream stream = server.connect().open_frames(DropletCamera::setup());
  figures.add("open_s", opening.seconds());

  LogHistogram kernels;
  LogHistogram round_trip;
  for (int index = 0; index < 100; ++index) {
    const Stopwatch stopwatch;
    stream.send(index, camera.frame(index));
    if (const std::optional<v1::FrameResult> result = stream.receive()) {
      kernels.add(result->timing().kernel_seconds());
      round_trip.add(stopwatch.seconds());
    }
  }
  figures.add("frame_kernels_ms", 1e3 * kernels.median());
  figures.add("frame_round_trip_ms", 1e3 * round_trip.median());

  double frames = 0;
  double right = 0;
  const Stopwatch stopwatch;
  pump(
      stream,
      [&](int index, const std::stop_token& /*stop*/) {
        return index == 0 || stopwatch.seconds() < seconds ? camera.frame(index)
                                                           : std::span<const std::byte>();
      },
      [&](const v1::FrameResult& result, double /*round_trip_seconds*/) {
        ++frames;
        right += std::abs(result.sized().sizing().radius_nm() -
                          DropletCamera::radius_nm(result.index())) <= 10
                     ? 1
                     : 0;
        return true;
      });
  figures.add("frames_per_s", frames / stopwatch.seconds());
  figures.add("percent_within_10_nm", 100 * right / frames);
}

}  // namespace

void bench_droplets(const Endpoint& server, double seconds, Figures& figures) {
  const client::Client client = server.connect();
  const v1::Device device = client.status().device();
  bench_rays(client, device.kind() == "cuda", figures);
  bench_frames(server, seconds, figures);
  figures.finish(device.kind(), device.name());
}

}  // namespace unscatter::cli
