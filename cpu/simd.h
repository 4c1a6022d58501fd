#pragma once

#include <string>
#include <vector>

#include "cpu/kernels.h"

namespace unscatter::cpu {

/// The kernels as compiled for one instruction set.
struct InstructionSet {
  std::string name;
  Kernels skin;
  WalkKernel walk;
};

/// The sets that this processor can run, the fastest first. Never empty.
std::vector<InstructionSet> instruction_sets();

}  // namespace unscatter::cpu
