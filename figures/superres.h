#pragma once

#include "figures/canvas.h"

namespace unscatter::figures {

/// One slice of the first frame and of its result, whole and at the centre, in one scale of grey.
/// Returns the bytes of a PNG file. `aspect` is a voxel's width over its height.
std::string resolved_png(const std::string& title, const std::string& subtitle,
                         const Image<float>& before, const Image<float>& after, double aspect);

}  // namespace unscatter::figures
