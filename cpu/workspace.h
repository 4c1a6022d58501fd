#pragma once

#include <memory>

#include "core/device/workspace.h"
#include "cpu/thread_pool.h"

namespace unscatter::cpu {

/// `pool` must outlive it.
std::unique_ptr<Workspace> make_workspace(ThreadPool& pool);

}  // namespace unscatter::cpu
