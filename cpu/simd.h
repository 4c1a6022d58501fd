#pragma once

#include <string>
#include <vector>

#include "cpu/line_kernels.h"
#include "cpu/walk_kernel.h"

namespace unscatter::cpu {

/// The kernels as compiled for one instruction set.
struct InstructionSet {
  std::string name;
  LineKernel lines;
  WalkKernel walk;
};

/// The sets that this processor can run, the fastest first. Never empty.
std::vector<InstructionSet> instruction_sets();

}  // namespace unscatter::cpu
