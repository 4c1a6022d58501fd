#pragma once

#include <memory>

#include "core/base/parallel.h"
#include "core/engine.h"
#include "cpu/simd.h"

namespace unscatter::cpu {

struct EngineOptions {
  int threads = available_cores();
  InstructionSet instructions = instruction_sets().front();
};

std::unique_ptr<Engine> make_engine(const EngineOptions& options = {});

}  // namespace unscatter::cpu
