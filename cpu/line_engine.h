#pragma once

#include <memory>

#include "core/base/parallel.h"
#include "core/skin/line_engine.h"
#include "cpu/line_kernels.h"

namespace unscatter::cpu {

/// A line is computed inside `finish`, by its caller and the pool, which must outlive the engine.
std::unique_ptr<skin::LineEngine> make_line_engine(const skin::LinePlan& plan, LineKernel kernel,
                                                   ThreadPool& pool);

std::unique_ptr<skin::BatchFit> make_batch_fit(const skin::LinePlan& plan,
                                               std::span<const float> spectra, LineKernel kernel,
                                               ThreadPool& pool);

}  // namespace unscatter::cpu
