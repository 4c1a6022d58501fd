#include "server/services/status.h"

#include "core/base/cgroup.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/skin/line_plan.h"
#include "wire/device.h"
#include "wire/enums.h"

template <>
inline constexpr auto unscatter::wire::kMatches<unscatter::server::State> =
    std::array{std::pair(server::State::kStarting, v1::SERVER_STATE_STARTING),
               std::pair(server::State::kServing, v1::SERVER_STATE_SERVING),
               std::pair(server::State::kStopping, v1::SERVER_STATE_STOPPING),
               std::pair(server::State::kOutOfFiles, v1::SERVER_STATE_OUT_OF_FILES),
               std::pair(server::State::kDeviceLost, v1::SERVER_STATE_DEVICE_LOST)};

namespace unscatter::server {
namespace {

v1::Limits wire_limits(const Limits& limits) {
  v1::Limits wire;
  wire.set_max_streams(limits.max_streams);
  wire.set_max_line_samples(limits.max_line_samples);
  wire.set_max_frame_samples(limits.max_frame_samples);
  wire.set_max_bands(skin::kMaxBands);
  wire.set_max_jobs(limits.max_jobs);
  wire.set_max_photons(limits.max_photons);
  wire.set_max_message_bytes(limits.max_message_mib * kMebibyte);
  wire.set_max_memory_bytes(limits.max_memory_mib * kMebibyte);
  wire.set_max_connections(limits.max_connections);
  return wire;
}

v1::OpenCall wire_call(const CallFacts& facts) {
  v1::OpenCall call;
  call.set_id(facts.id);
  call.set_method(facts.method);
  call.set_peer(facts.peer);
  call.set_age_seconds(facts.age.seconds());
  call.set_lines(facts.lines);
  call.set_late_lines(facts.late_lines);
  call.set_lines_per_second(facts.lines_per_second);
  call.mutable_progress()->set_done(facts.progress.done);
  call.mutable_progress()->set_total(facts.progress.total);
  return call;
}

}  // namespace

v1::GetStatusResponse status_of(const Resources& resources) {
  v1::GetStatusResponse status;
  status.set_version(version());
  status.set_state(wire::to_enum(resources.state()));
  *status.mutable_device() = wire::to_wire(resources.engine->info());
  status.set_uptime_seconds(resources.uptime.seconds());
  *status.mutable_limits() = wire_limits(resources.limits);

  const Scheduler::Load load = resources.scheduler.load();
  status.set_open_streams(load.streams);
  status.set_running_jobs(load.jobs);
  status.set_lines_under_way(load.urgent);
  status.set_waiting_jobs(load.waiting_jobs);
  const DeviceMemory device = resources.device.memory();
  v1::Memory& memory = *status.mutable_memory();
  memory.set_claimed_bytes(load.memory_mib * kMebibyte);
  memory.set_device_used_bytes(device.used_bytes);
  memory.set_device_size_bytes(device.total_bytes);
  memory.set_resident_bytes(resident_bytes());

  status.set_certificate_expiry_unix_seconds(resources.secrets.current()->certificate_expiry);
  status.set_secrets_reload_failed(!resources.secrets.files_are_good());
  status.set_gpu_unused(resources.options.gpu_unused);
  if (resources.listener) {
    status.set_open_connections(resources.listener->open_connections());
    status.set_dropped_connections(resources.listener->dropped_connections());
  }
  for (const CallFacts& call : resources.calls.list()) {
    *(call.kind == CallKind::kStream ? status.add_streams() : status.add_jobs()) = wire_call(call);
  }
  resources.metrics.describe(status);
  return status;
}

void cancel_call(Resources& resources, const v1::CancelCallRequest& request) {
  const int ended =
      resources.calls.end({.code = Code::kAborted, .message = "an operator cancelled the call"},
                          [&](const CallFacts& call) { return call.id == request.id(); });
  if (ended == 0) {
    throw Refusal(Code::kNotFound, "no stream or job with the id " + quote(request.id()) +
                                       " is open; expected one that the status lists");
  }
}

}  // namespace unscatter::server
