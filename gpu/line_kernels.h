#pragma once

#include "core/skin/calibration.h"
#include "core/skin/diffusion.h"
#include "core/skin/line_result.h"
#include "core/skin/transport.h"
#include "gpu/timeline.h"

namespace unscatter::gpu {

/// Interleaved so that a warp reads one coefficient of 32 bands in one transaction.
using TransportSolver = skin::TransportSolver<kWarp>;

/// One line's work. All pointers are to the device.
template <class Solver>
struct LineWork {
  skin::FitSettings fit;
  skin::FitModel<Solver> model;
  const int* camera_bands;
  int bands;  ///< All of the plan's.
  skin::CalibratedLine line;
  skin::LineResult result;
};

/// Loads the kernels now, so that the first line does not pay for it.
void load_line_kernels();

/// Queues the fit and, if wanted, the dermal absorption. For TransportSolver and DiffusionSolver.
template <class Solver>
void launch_line(Timeline& timeline, const LineWork<Solver>& work, bool dermal_absorption);

}  // namespace unscatter::gpu
