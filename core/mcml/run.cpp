#include "core/mcml/run.h"

#include <fmt/format.h>

namespace unscatter::mcml {
namespace {

void check_fibres(const Run& run) {
  if (run.fibres.size() > kMaxFibres) {
    throw InvalidInput(
        fmt::format("there are {} fibres; expected at most {}", run.fibres.size(), kMaxFibres));
  }
  for (std::size_t i = 0; i < run.fibres.size(); ++i) {
    in_context(fmt::format("fibre {}", i + 1), [&] { check(run.fibres[i], slab_of(run)); });
  }
  if (run.aims_at(TargetResult::kFibres) && run.fibres.empty()) {
    throw InvalidInput("the target is for the fibres, but there are none");
  }
}

}  // namespace

void check(const Run& run) {
  check_count("photons", run.photons, kMaxPhotons);
  check_count("max_steps", run.max_steps, kMaxSteps);
  if (run.target_standard_error) {
    check_within("target_standard_error", *run.target_standard_error, kTargetError);
  }
  if (run.target_is_relative && !run.target_standard_error) {
    throw InvalidInput("target_is_relative is set; expected a target_standard_error too");
  }
  check_count("the number of layers", run.layers.size(), kMaxLayers);
  for (std::size_t i = 0; i < run.layers.size(); ++i) {
    in_context(fmt::format("layer {}", i + 1),
               [&] { check(run.layers[i], i + 1 == run.layers.size()); });
  }
  check_index("n_above", run.index_above);
  check_index("n_below", run.index_below);
  in_context("beam", [&] { check(run.beam, slab_of(run)); });
  in_context("grid", [&] { profiles_of(run).check(); });
  check_fibres(run);
  check(run.details, slab_of(run));
  if (profile_values(run) > kMaxProfileValues) {
    throw InvalidInput(fmt::format(
        "with {} fibres, the time bins and other outputs count as {} values; expected at most {}",
        run.fibres.size(), profile_values(run), kMaxProfileValues));
  }
}

void check_run_count(std::uint64_t runs) {
  check_count("the number of runs", runs, kMaxRuns);
}

bool ends_in_clear_half_space(const Run& run) {
  return run.layers.back().clear() && std::isinf(run.layers.back().thickness_cm);
}

Slab slab_of(const Run& run) {
  return {.layers = run.layers,
          .index_above = run.index_above,
          .index_below =
              ends_in_clear_half_space(run) ? run.layers.back().refractive_index : run.index_below};
}

Profiles profiles_of(const Run& run) {
  return {.wanted = run.profiles, .grid = run.grid, .slab = slab_of(run)};
}

std::uint64_t profile_values(const Run& run) {
  return profiles_of(run).values() + detail_words(run.details, slab_of(run), run.fibres.size());
}

double expected_photons(const Run& run) {
  const double variance = run.target_is_relative ? 10 : 0.1;
  return std::min(static_cast<double>(run.photons),
                  variance / std::pow(run.target_standard_error.value_or(1e-9), 2));
}

std::uint64_t pilot_photons(const Run& run) {
  const double photons = std::clamp(expected_photons(run) / 64, 4096.0, 65536.0);
  return std::min(run.photons, static_cast<std::uint64_t>(photons));
}

}  // namespace unscatter::mcml
