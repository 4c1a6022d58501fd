#include "core/droplets/passes.h"
#include "cpu/passes.h"

namespace unscatter::cpu {

/// Ray by ray, this would wait for each root and quotient. Face by face, the compiler uses SIMD.
template <>
void run_items(const droplets::TraceRays& pass, std::int64_t first, std::int64_t end) {
  constexpr int kRun = droplets::TraceRays::kRun;
  std::array<std::array<float, kRun>, 3> places{};
  std::array<std::array<float, kRun>, 3> alongs{};
  const auto load = [&](int i) {
    return droplets::Ray<float>{.place = {places[0][i], places[1][i], places[2][i]},
                                .along = {alongs[0][i], alongs[1][i], alongs[2][i]}};
  };
  const auto store = [&](int i, const droplets::Ray<float>& ray) {
    for (int axis = 0; axis < 3; ++axis) {
      places[axis][i] = ray.place[axis];
      alongs[axis][i] = ray.along[axis];
    }
  };
  for (std::int64_t item = first; item < end; ++item) {
    const droplets::TraceRays::Run run = pass.run(item);
    for (int i = 0; i < kRun; ++i) {
      store(i, pass.launch(run.steps(i)));
    }
    for (const droplets::Face<float> face : std::span(pass.train.faces).first(pass.train.count)) {
      for (int i = 0; i < kRun; ++i) {
        droplets::Ray<float> ray = load(i);
        const bool passes = face.pass(ray);
        ray.along[0] = passes ? ray.along[0] : kNaN;  // And so it meets no pixel.
        store(i, ray);
      }
    }
    pass.tally(run, [&](int i) { return pass.train.screen.pixel(load(i)); });
  }
}

Kernels droplets_kernels() {
  return compile(droplets::Passes());
}

}  // namespace unscatter::cpu
