#pragma once

#include <atomic>

#include "core/engine.h"
#include "core/skin/transport_table.h"
#include "server/metrics.h"
#include "server/server_limits.h"

namespace unscatter::server {

/// What all calls to one server share. Each member is thread-safe.
struct Resources {
  std::shared_ptr<Engine> engine;
  Limits limits;
  Metrics metrics{engine->device()};
  skin::TransportTableCache tables;
  std::atomic<int> open_streams = 0;
};

}  // namespace unscatter::server
