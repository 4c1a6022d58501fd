#pragma once

#include <vector>

#include "core/mcml/plan.h"

namespace unscatter::mcml {

/// Different phase functions, other than Henyey-Greenstein's, in one batch.
inline constexpr std::size_t kMaxPhaseTables = 4096;

/// Checked runs, and the tables that engines walk them by. Runs may share tables, but what a run
/// reads does not depend on the others.
struct Batch {
  /// `specular_layers` is the most clear layers on top whose reflections count as specular. MCML
  /// counts one. Throws InvalidInput that names the run, counted from 1.
  Batch(std::vector<Run> asked, std::uint64_t given_seed, int specular_layers = 1);

  /// Throws as the constructor does for most faults, and returns about the most bytes that the
  /// batch's tables and tallies will take.
  static std::uint64_t check_and_measure(std::span<const Run> runs);

  [[nodiscard]] Tables tables() const {
    return {.run_parameters = run_parameters.data(),
            .media = media.data(),
            .quantiles = quantiles.data(),
            .fibres = fibres.data(),
            .numbers = numbers.data(),
            .windows = windows.data(),
            .residuals = residuals.data()};
  }

  /// Floats enough for any run's Scratch.
  [[nodiscard]] int scratch_size() const;

  std::vector<Run> runs;
  std::uint64_t seed;
  std::vector<RunParameters> run_parameters;  ///< One for each run.
  std::vector<RunFacts> facts;                ///< Likewise.
  std::uint64_t words = 0;                    ///< The length of all runs' tallies together.

  std::vector<Medium<float>> media;
  std::vector<QuantilePiece<float>> quantiles;
  std::vector<FibreFace> fibres;
  std::vector<float> numbers;
  std::vector<Window<float>> windows;
  std::vector<ResidualPiece<float>> residuals;

 private:
  void append(Plan plan, int first_window);
};

/// Below 2^53, so that it survives a reader of JSON that keeps numbers as doubles.
std::uint64_t draw_seed();

}  // namespace unscatter::mcml
