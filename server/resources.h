#pragma once

#include "core/engine.h"
#include "core/skin/transport_table.h"
#include "server/metrics.h"
#include "server/plan_cache.h"
#include "server/scheduler.h"

namespace unscatter::server {

/// What all calls to one server share. Each member is thread-safe.
struct Resources {
  std::shared_ptr<Engine> engine;
  Limits limits;
  Scheduler scheduler{limits};
  Metrics metrics{engine->device(), scheduler};
  skin::TransportTableCache tables;
  PlanCache plans;
};

}  // namespace unscatter::server
