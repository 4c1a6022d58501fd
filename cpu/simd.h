#pragma once

#include <string>
#include <vector>

#include "cpu/line_kernels.h"

namespace unscatter::cpu {

/// The kernels as compiled for one instruction set.
struct InstructionSet {
  std::string name;
  LineKernels lines;
};

/// The sets that this processor can run, the fastest first. Never empty.
std::vector<InstructionSet> instruction_sets();

}  // namespace unscatter::cpu
