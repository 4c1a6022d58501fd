#pragma once

#include "server/runtime/resources.h"

namespace unscatter::server {

/// Computes the standard skin's table and runs every kernel once, so that no client pays for
/// either, and a device that cannot run them is found out. It leaves nothing in the metrics.
void warm_up(Resources& resources);

}  // namespace unscatter::server
