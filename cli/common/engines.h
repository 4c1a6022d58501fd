#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/engine.h"

namespace unscatter::cli {

struct ChosenEngine {
  std::shared_ptr<Engine> engine;
  std::string why_no_gpu;  ///< If "auto" had to take the CPU.
};

/// The engine for a --device. "cuda" throws DeviceError rather than fall back.
ChosenEngine choose_engine(const std::string& device, std::optional<int> cpu_threads = {});

/// Tells the user what "auto" chose.
void say_what_computes(const std::string& name, const ChosenEngine& chosen);

}  // namespace unscatter::cli
