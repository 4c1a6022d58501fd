#pragma once

#include <memory>
#include <string>

#include "core/engine.h"

namespace unscatter::cli {

struct ChosenEngine {
  std::shared_ptr<Engine> engine;
  std::string why_no_gpu;  ///< If "auto" had to take the CPU.
};

/// The engine for a --device. "cuda" throws DeviceError rather than fall back.
ChosenEngine choose_engine(const std::string& device);

}  // namespace unscatter::cli
