#pragma once

#include <vector>

#include "core/mcml/run.h"
#include "core/mcml/run_parameters.h"

namespace unscatter::mcml {

/// Checked runs, and the tables that engines walk them by.
struct Batch {
  /// Throws InvalidInput that names the run, counted from 1.
  Batch(std::vector<Run> asked, std::uint64_t given_seed, int given_specular_layers = 1);

  [[nodiscard]] Tables tables() const {
    return {.seed = seed,
            .run_parameters = run_parameters.data(),
            .media = media.data(),
            .fibres = fibres.data()};
  }

  std::vector<Run> runs;
  std::uint64_t seed;
  /// The most clear layers on top whose reflections count as specular. MCML counts one.
  int specular_layers;
  std::vector<RunParameters> run_parameters;  ///< One for each run.
  std::vector<Medium<float>> media;
  std::vector<Detector> fibres;
  std::uint64_t words = 0;  ///< The length of all runs' tallies together.
  /// For each run, the path that one photon's worth of its fluence tally stands for.
  std::vector<double> fluence_path_cm;
};

/// Below 2^53, so that it survives a reader of JSON that keeps numbers as doubles.
std::uint64_t draw_seed();

/// What the surface, and up to so many clear layers under it, reflect of the run's beam.
double specular_reflectance(const Run& run, int specular_layers = 1);

}  // namespace unscatter::mcml
