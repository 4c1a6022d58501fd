// The flags that `spectrum`, `fit` and `invert` share. Whatever reads them throws InvalidInput.
#pragma once

#include "cli/common/command.h"
#include "core/skin/model/model.h"
#include "unscatter/v1/spectra.pb.h"

namespace unscatter::cli {

/// Chooses a skin model. Empty strings were not given.
struct ModelFlags {
  std::string solver = "transport";
  std::string skin;
  std::string priors;
  std::string file;
  std::vector<std::string> fixed;
  std::vector<std::string> freed;
  std::string window;
  std::optional<double> noise_sd;

  void add_to(std::vector<Flag>& flags, std::vector<std::string> solvers);
  void add_fit_flags(std::vector<Flag>& flags);

  /// The file's settings as the flags change them.
  [[nodiscard]] skin::ModelSettings settings() const;
  [[nodiscard]] v1::Solver wire_solver() const;
  void check_not_set(const std::string& name) const;
};

/// Applies each NAME=VALUE.
void fix_parameters(std::string_view flag, const std::vector<std::string>& assignments,
                    skin::ModelSettings& model);

struct WalkFlags {
  std::optional<double> standard_error;
  std::optional<double> photons;
  std::optional<std::uint64_t> seed;

  void add_to(std::vector<Flag>& flags);
  [[nodiscard]] v1::MonteCarloSettings to_wire() const;
};

struct OutputFlags {
  bool dermal_absorption = false;
  bool indices = false;
  bool unmix = false;
  std::vector<std::string> windows;
  std::vector<std::string> chromophores;

  void add_to(std::vector<Flag>& flags);

  /// For v1::Outputs and v1::FitOutputs.
  template <class Outputs>
  void apply_to(Outputs& outputs) const {
    outputs.set_dermal_absorption(dermal_absorption);
    outputs.set_indices(indices);
    if (unmix || !windows.empty() || !chromophores.empty()) {
      *outputs.mutable_unmixing() = unmixing();
    }
  }

  [[nodiscard]] v1::Unmixing unmixing() const;
};

}  // namespace unscatter::cli
