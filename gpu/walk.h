#pragma once

#include <memory>

#include "core/mcml/walk.h"
#include "gpu/workspace.h"

namespace unscatter::gpu {

struct WalkDevice {
  int resident_blocks;  ///< Of the walk's kernel, on all multiprocessors together.
  double cycles_per_second;
};

/// `batch` must outlive the walk.
std::unique_ptr<mcml::Walk> make_walk(const mcml::Batch& batch, const WalkDevice& device,
                                      const Card& card);

}  // namespace unscatter::gpu
