#include "core/mcml/run.h"

#include <cmath>
#include <functional>
#include <numeric>

#include <fmt/format.h>

#include "core/base/check.h"

namespace unscatter::mcml {
namespace {

// These ranges keep every product in the walk inside float's.
constexpr Interval kIndex{.low = 0.1, .high = 10};
constexpr Interval kCoefficient{.low = 0, .high = 1e12};
constexpr Interval kLength{.low = 0, .high = 1e12};

void check_count(std::string_view name, std::uint64_t count, std::uint64_t most) {
  if (count < 1 || count > most) {
    throw InvalidInput(fmt::format("{} is {}; expected 1 to {}", name, count, most));
  }
}

void check_aperture(const std::optional<double>& aperture, double index) {
  if (aperture) {
    check_within("numerical_aperture", *aperture, {.low = 1e-3, .high = index});
  }
}

void check_beam(const Beam& beam, double index_above) {
  if (beam.shape == BeamShape::kPencil && beam.radius_cm != 0) {
    throw InvalidInput(
        fmt::format("radius_cm is {}; expected none for a pencil beam. A wide beam "
                    "is flat or Gaussian",
                    beam.radius_cm));
  }
  const bool is_wide = beam.shape == BeamShape::kFlat || beam.shape == BeamShape::kGaussian;
  check_within("radius_cm", beam.radius_cm, is_wide ? kWidthCm : kLength);
  if (beam.numerical_aperture && beam.shape != BeamShape::kDiffuse) {
    throw InvalidInput("numerical_aperture is set; expected it only for diffuse light");
  }
  check_aperture(beam.numerical_aperture, index_above);
}

void check_grid(const Run& run) {
  for (const ProfileInfo& profile : kProfiles) {
    if (!run.profiles.has(profile.profile) || profile.tallied == Tallied::kByLayer) {
      continue;
    }
    if (profile.by_ring) {
      check_within("dr_cm", run.grid.dr_cm, kWidthCm);
      check_count("nr", run.grid.rings, kMaxProfileValues);
    }
    if (profile.tallied == Tallied::kAbsorption || profile.tallied == Tallied::kFluence) {
      check_within("dz_cm", run.grid.dz_cm, kWidthCm);
      check_count("nz", run.grid.depths, kMaxProfileValues);
    } else if (profile.by_column) {
      check_count("na", run.grid.angles, kMaxProfileValues);
    }
  }
  if (const std::uint64_t values = profile_values(run); values > kMaxProfileValues) {
    throw InvalidInput(
        fmt::format("nz = {}, nr = {} and na = {} give profiles of {} values; expected at most {}",
                    run.grid.depths, run.grid.rings, run.grid.angles, values, kMaxProfileValues));
  }
}

void check_fibres(const Run& run) {
  if (run.fibres.size() > kMaxFibres) {
    throw InvalidInput(
        fmt::format("there are {} fibres; expected at most {}", run.fibres.size(), kMaxFibres));
  }
  for (std::size_t i = 0; i < run.fibres.size(); ++i) {
    const Fibre& fibre = run.fibres[i];
    in_context(fmt::format("fibre {}", i + 1), [&] {
      check_within("distance_cm", fibre.distance_cm, kLength);
      check_within("radius_cm", fibre.radius_cm, kWidthCm);
      check_aperture(fibre.numerical_aperture, fibre.below ? index_below(run) : run.index_above);
    });
  }
  if (run.target_standard_error && run.target_result == TargetResult::kFibres &&
      run.fibres.empty()) {
    throw InvalidInput("the target is for the fibres, but there are none");
  }
}

}  // namespace

void check_index(std::string_view name, double refractive_index) {
  check_within(name, refractive_index, kIndex);
}

void check(const Layer& layer, bool is_last) {
  check_index("n", layer.refractive_index);
  check_within("mua_per_cm", layer.mua_per_cm, kCoefficient);
  check_within("mus_per_cm", layer.mus_per_cm, kCoefficient);
  check_within("g", layer.anisotropy, {.low = -1, .high = 1});
  if (layer.thickness_cm != HUGE_VAL) {
    check_within("thickness_cm", layer.thickness_cm, kLength);
  } else if (!is_last) {
    throw InvalidInput("thickness_cm is infinite; expected that only in the last layer");
  }
}

void check(const Run& run) {
  check_count("photons", run.photons, kMaxPhotons);
  check_count("max_steps", run.max_steps, kMaxSteps);
  if (run.target_standard_error) {
    check_within("target_standard_error", *run.target_standard_error, {.low = 1e-9, .high = 1});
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
  in_context("beam", [&] { check_beam(run.beam, run.index_above); });
  in_context("grid", [&] { check_grid(run); });
  check_fibres(run);
}

void check_run_count(std::uint64_t runs) {
  check_count("the number of runs", runs, kMaxRuns);
}

bool ends_in_clear_half_space(const Run& run) {
  return run.layers.back().clear() && std::isinf(run.layers.back().thickness_cm);
}

double index_below(const Run& run) {
  return ends_in_clear_half_space(run) ? run.layers.back().refractive_index : run.index_below;
}

bool takes_null_collisions(const Run& run, const Layer& layer) {
  return layer.thickness_cm <= 100 * run.grid.dz_cm * static_cast<double>(run.grid.depths);
}

std::vector<std::uint64_t> shape_of(const Run& run, const ProfileInfo& profile) {
  std::vector<std::uint64_t> shape;
  if (profile.by_ring) {
    shape.push_back(run.grid.rings);
  }
  if (profile.tallied == Tallied::kByLayer) {
    shape.push_back(run.layers.size());
  } else if (profile.tallied == Tallied::kAbsorption || profile.tallied == Tallied::kFluence) {
    shape.push_back(run.grid.depths);
  } else if (profile.by_column) {
    shape.push_back(run.grid.angles);
  }
  return shape;
}

std::uint64_t profile_values(const Run& run) {
  std::uint64_t values = 0;
  for (const ProfileInfo& profile : kProfiles) {
    if (run.profiles.has(profile.profile)) {
      const std::vector<std::uint64_t> shape = shape_of(run, profile);
      values += std::reduce(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
    }
  }
  return values;
}

}  // namespace unscatter::mcml
