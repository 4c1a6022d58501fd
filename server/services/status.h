#pragma once

#include "server/runtime/resources.h"
#include "unscatter/v1/status.pb.h"

namespace unscatter::server {

/// The one account of a server, behind GetStatus, the status page and the gauges.
v1::GetStatusResponse status_of(const Resources& resources);

/// Throws Refusal if no such call is open.
void cancel_call(Resources& resources, const v1::CancelCallRequest& request);

}  // namespace unscatter::server
