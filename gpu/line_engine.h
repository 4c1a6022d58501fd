#pragma once

#include <memory>

#include "core/skin/line_engine.h"

namespace unscatter::gpu {

/// Each slot has pinned memory and a stream of its own, so one line's copies overlap another's
/// kernels.
std::unique_ptr<skin::LineEngine> make_line_engine(const skin::LinePlan& plan);

std::unique_ptr<skin::BatchFit> make_batch_fit(const skin::LinePlan& plan,
                                               std::span<const float> spectra);

}  // namespace unscatter::gpu
