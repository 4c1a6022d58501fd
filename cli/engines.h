#pragma once

#include <memory>
#include <string>

#include "core/engine.h"

namespace unscatter::cli {

/// The engine for a --device, which says what it chose. "cuda" throws DeviceError rather than fall
/// back.
std::shared_ptr<Engine> choose_engine(const std::string& device);

/// Sends the server's log to standard error, or nowhere.
void set_server_log(bool enabled);

}  // namespace unscatter::cli
