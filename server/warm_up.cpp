#include "server/warm_up.h"

#include <algorithm>

#include "core/mcml/simulation/simulation.h"
#include "core/skin/line_engine.h"
#include "core/skin/line_plan.h"

namespace unscatter::server {
namespace {

void warm_lines(Resources& resources) {
  skin::LineSettings settings{.pixels = 32,
                              .type = SampleType::kUint8,
                              .noise_filter = true,
                              .outputs = {.dermal_absorption = true,
                                          .fitted_spectrum = true,
                                          .indices = true,
                                          .mask = skin::SkinMask::kOfScene,
                                          .unmixing = skin::UnmixSettings{}}};
  for (int nm = 450; nm <= 820; nm += 5) {
    settings.wavelengths_nm.push_back(nm);
  }
  const skin::LinePlan plan = skin::plan_lines(settings, resources.tables.source());
  skin::LineEngine lines(*resources.engine, plan);
  lines.calibrate(Calibration(plan.format.samples(), {.gain = 0.01F}), plan.saturation_level);
  std::ranges::fill(lines.input(0), std::byte{40});
  lines.start(0);
  Unobserved nobody;
  lines.finish(0, nobody);
}

void warm_walk(Resources& resources) {
  const mcml::Layer slab{
      .refractive_index = 1.4, .mua_per_cm = 1, .mus_per_cm = 10, .thickness_cm = 0.1};
  mcml::Simulation simulation(*resources.engine,
                              mcml::Batch({{.layers = {slab}, .photons = 1000}}, 1));
  Unobserved nobody;
  while (!simulation.advance({.seconds = 0.01, .longest_kernel_seconds = 0.01}, nobody)) {
  }
}

}  // namespace

void warm_up(Resources& resources) {
  warm_lines(resources);
  warm_walk(resources);
}

}  // namespace unscatter::server
