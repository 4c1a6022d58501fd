#pragma once

#include <functional>

#include "server/http/address.h"

namespace unscatter::server {

/// The benchmark's yardstick: a LineService that computes nothing, and answers each line at once
/// with maps of the right size. It serves until `while_serving` returns.
void run_bare_server(const Address& address,
                     const std::function<void(const Address& bound)>& while_serving);

}  // namespace unscatter::server
