#pragma once

#include <memory>

#include "core/base/parallel.h"
#include "core/device/workspace.h"

namespace unscatter::cpu {

/// `pool` must outlive it.
std::unique_ptr<Workspace> make_workspace(ThreadPool& pool);

}  // namespace unscatter::cpu
