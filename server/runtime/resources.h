#pragma once

#include <atomic>
#include <memory>

#include "core/base/lru_cache.h"
#include "core/base/stopwatch.h"
#include "core/engine.h"
#include "core/skin/line_plan.h"
#include "core/skin/solvers/transport_table.h"
#include "server/base/options.h"
#include "server/http/listener.h"
#include "server/monitoring/log.h"
#include "server/monitoring/metrics.h"
#include "server/runtime/calls.h"
#include "server/runtime/device_watch.h"
#include "server/runtime/scheduler.h"
#include "server/security/secrets.h"

namespace unscatter::server {

enum class State : std::uint8_t { kStarting, kServing, kStopping, kDeviceLost, kOutOfFiles };

/// What all calls to one server share. Each member is thread-safe.
struct Resources {
  /// Throws InvalidInput for faulty secrets.
  Resources(std::shared_ptr<Engine> given_engine, Options given_options);

  [[nodiscard]] State state() const;

  /// How the exception that is being handled ends its call.
  Ending current_ending();

  std::shared_ptr<Engine> engine;
  Options options;
  DeviceWatch device;
  Limits limits;  ///< The options', with every default filled in.
  Log log;
  Secrets secrets;
  Calls calls;
  std::unique_ptr<Listener> listener;  ///< Of the gRPC port, if there is one.
  Scheduler scheduler;
  Metrics metrics;
  skin::TransportTableCache tables;
  /// Making a plan takes a hundred times as long as fitting a spectrum.
  LruCache<std::string, skin::LinePlan> plans{16};
  Stopwatch uptime;
  std::atomic<bool> started = false;
};

}  // namespace unscatter::server
