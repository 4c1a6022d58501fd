#pragma once

#include "core/skin/line_plan.h"
#include "core/skin/line_work.h"
#include "gpu/timeline.h"

namespace unscatter::gpu {

/// All its pointers are to the device. The polynomials are interleaved so that a warp reads the
/// same coefficients of 32 bands together.
using LineWork = skin::LineWork<kWarp>;

/// Loads the kernels now, so that the first line does not pay for it.
void load_line_kernels();

/// Queues one of a LinePlan's kernels.
void launch_kernel(Timeline& timeline, Step step, const LineWork& work);

std::vector<float> interleave(const std::vector<float>& polynomials);

/// A plan's work without a line. `upload(vector)` returns a copy of its elements on the device.
template <class Upload>
LineWork upload_plan(const skin::LinePlan& plan, Upload upload) {
  return {.fit = plan.fit,
          .skin_test = plan.skin_test,
          .model = {.shape = plan.forward.shape(),
                    .table = {upload(interleave(plan.forward.polynomials()))},
                    .optics = upload(plan.forward.optics()),
                    .spectra = upload(plan.forward.spectra())},
          .weights = upload(plan.weights),
          .neighbours = upload(plan.neighbours),
          .camera_bands = upload(plan.camera_bands),
          .unmixing = {.windows = upload(plan.unmixing.windows),
                       .bands = upload(plan.unmixing.bands),
                       .window_count = static_cast<int>(plan.unmixing.windows.size())},
          .indices = {.constants = plan.indices.constants, .weights = upload(plan.indices.weights)},
          .result = {nullptr, 0, plan.layout}};
}

}  // namespace unscatter::gpu
