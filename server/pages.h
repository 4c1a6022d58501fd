#pragma once

#include "server/http/http_server.h"
#include "server/runtime/resources.h"

namespace unscatter::server {

/// /metrics, /healthz, /readyz, and the status page with its /status.json. `resources` must outlive
/// them.
HttpServer::Routes pages_of(const Resources& resources);
HttpServer::Access access_to_pages(const Options& options);

}  // namespace unscatter::server
