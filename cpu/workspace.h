#pragma once

#include "core/base/parallel.h"
#include "core/device/workspace.h"
#include "cpu/kernels.h"

namespace unscatter::cpu {

std::unique_ptr<Workspace> make_workspace(const KernelTable<Code>& kernels, ThreadPool& pool,
                                          Priority priority);

}  // namespace unscatter::cpu
