#pragma once

#include <memory>

#include "core/device/job.h"
#include "core/device/workspace.h"

namespace unscatter::gpu {

void load_pass_kernels();

std::unique_ptr<Workspace> make_workspace(Priority priority);

}  // namespace unscatter::gpu
