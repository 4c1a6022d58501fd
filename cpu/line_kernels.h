#pragma once

#include "core/skin/calibration.h"
#include "core/skin/line_plan.h"
#include "core/skin/line_result.h"

namespace unscatter::cpu {

/// The pixels of one task: a whole number of registers in any instruction set, and of cache lines.
inline constexpr int kTaskPixels = 32;

/// The work on the pixels of one line from `first` to before `end`.
struct LineTask {
  const skin::LinePlan* plan;
  skin::CalibratedLine line;
  skin::LineResult result;
  int first;
  int end;
};

/// Each SIMD lane takes one pixel.
struct LineKernels {
  void (*fit_skin)(const LineTask&);
  void (*dermal_absorption)(const LineTask&);  ///< Reads what fit_skin wrote.
};

}  // namespace unscatter::cpu
