#pragma once

#include <functional>

namespace unscatter {

/// Calls `task(i)` for each i below `count` on several of the host's threads, for work that
/// prepares an engine's. This thread asks `cancelled` between its tasks, and throws Cancelled, or
/// else what a task threw.
void for_each_in_parallel(int count, const std::function<void(int)>& task,
                          const std::function<bool()>& cancelled = {});

}  // namespace unscatter
