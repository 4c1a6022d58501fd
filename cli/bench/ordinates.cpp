#include "cli/bench/ordinates.h"

#include <future>

#include "cli/bench/lines.h"
#include "core/ordinates/ball.h"
#include "wire/ordinates.h"

namespace unscatter::cli {
namespace {

struct KnownSphere {
  const char* name;
  ordinates::Ball ball;
  double mua_per_cm;
  double mus_per_cm;
  double anisotropy;
  std::array<double, 2> escaping;  ///< At n = 1 and at n = 1.37.
};

constexpr ordinates::Ball kBall30k{.divisions = 8, .core_shells = 2, .outer_shells = 18};
constexpr ordinates::Ball kBall36k{.divisions = 8, .core_shells = 2, .outer_shells = 22};
constexpr ordinates::Ball kBall180k{.divisions = 14, .core_shells = 4, .outer_shells = 35};

constexpr auto kKnownSpheres = std::to_array<KnownSphere>({
    {"absorber", kBall30k, 1, 0, 0, {0.527252, 0.307015}},
    {"forward", kBall30k, 0.25, 50, 0.9, {0.4894, 0.4187}},
    {"isotropic", kBall30k, 0.25, 50, 0, {0.02583, 0.02353}},
    {"dark", kBall30k, 6, 50, 0.9, {6.515e-5, 4.684e-5}},
    {"dark_180k", kBall180k, 6, 50, 0.9, {6.515e-5, 4.684e-5}},
});

/// The pure absorber shines throughout, and the others from the core.
v1::SolveRequest sphere_request(const KnownSphere& sphere, double refractive_index) {
  const auto region = [&](ordinates::Label label, double source) {
    return ordinates::Region{label, sphere.mua_per_cm, sphere.mus_per_cm, sphere.anisotropy,
                             source};
  };
  return wire::to_wire(ordinates::mesh_of(sphere.ball),
                       {.regions = {region(1, 1), region(2, sphere.mus_per_cm == 0 ? 1 : 0)},
                        .refractive_index = refractive_index,
                        .directions = 302});
}

void bench_sweep(const Endpoint& server, double seconds, Figures& figures) {
  const client::Client client = server.connect();
  KnownSphere sphere = kKnownSpheres[1];
  sphere.ball = kBall36k;
  const v1::SolveRequest request = sphere_request(sphere, 1.37);
  const v1::SolveResponse solved = client.solve(request);
  const double unknowns = 4.0 * static_cast<double>(request.mesh().labels().shape(0)) * 302;
  const double sweep_seconds = solved.timing().kernel_seconds() / solved.sweeps();
  figures.heading("36,000 tetrahedra x 302 directions: all kernels, over the sweeps");
  figures.add("sweep_ms", 1e3 * sweep_seconds);
  figures.add("sweep_ns_per_unknown", 1e9 * sweep_seconds / unknowns);
  figures.add("solve_s", solved.timing().server_seconds());

  figures.heading("A camera that sends a line every 30 ms beside such solves");
  const BenchCamera camera;
  auto lines = std::async(std::launch::async, [&] {
    return camera.measure(server, {.lines = std::max(8, static_cast<int>(5 * seconds / 0.03)),
                                   .pace = {.period = std::chrono::milliseconds(30), .window = 1},
                                   .warm_up = 4});
  });
  while (lines.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    std::ignore = client.solve(request);
  }
  const Measurement beside = lines.get();
  figures.add("beside_a_solve_p99_ms", 1e3 * beside.round_trip.percentile(0.99));
  figures.add("lines_past_30_ms", beside.past_30_ms);
  figures.finish(solved.device().kind(), solved.device().name());
}

}  // namespace

void bench_ordinates(const Endpoint& server, double seconds, Figures& figures) {
  const client::Client client = server.connect();
  figures.heading("Spheres with 302 directions: the escaping fraction's error, in percent");
  double worst_balance = 0;
  for (const KnownSphere& sphere : kKnownSpheres) {
    for (const bool reflects : {false, true}) {
      const v1::SolveResponse solved = client.solve(sphere_request(sphere, reflects ? 1.37 : 1));
      const std::string name = sphere.name + std::string(reflects ? "_reflecting" : "");
      figures.add(name + "_error",
                  100 * (solved.escaped_fraction() / sphere.escaping[reflects ? 1 : 0] - 1));
      figures.add(name + "_sweeps", solved.sweeps());
      worst_balance = std::max(
          worst_balance, std::abs(solved.escaped_fraction() + solved.absorbed_fraction() - 1));
    }
  }
  figures.add("worst_balance", worst_balance);
  bench_sweep(server, seconds, figures);
}

}  // namespace unscatter::cli
