// The entry points of the files that are compiled once for each instruction set.
#pragma once

#include "cpu/line_kernels.h"
#include "cpu/walk_kernel.h"

namespace unscatter::cpu {

namespace baseline {
LineKernel line_kernel();
WalkKernel walk_kernel();
}  // namespace baseline

namespace avx2 {
LineKernel line_kernel();
WalkKernel walk_kernel();
}  // namespace avx2

namespace avx512 {
LineKernel line_kernel();
WalkKernel walk_kernel();
}  // namespace avx512

}  // namespace unscatter::cpu
