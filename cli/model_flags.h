#pragma once

#include "cli/command.h"
#include "core/skin/model.h"
#include "unscatter/v1/skin.pb.h"

namespace unscatter::cli {

/// The flags that choose a skin model. Empty strings were not given.
struct ModelFlags {
  std::string solver = "transport";
  std::string skin;
  std::string file;

  void add_to(std::vector<Flag>& flags, std::vector<std::string> solvers);

  /// Throws InvalidInput.
  [[nodiscard]] skin::ModelSettings settings() const;
  [[nodiscard]] v1::Solver wire_solver() const;
};

v1::SkinModel to_wire(const skin::ModelSettings& settings);

}  // namespace unscatter::cli
