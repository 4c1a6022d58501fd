#pragma once

#include <stdexcept>

namespace unscatter {

/// The caller's input is wrong. The message names the cause, the value found and what is allowed,
/// and is fit to show to a user.
class InvalidInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input is sound, but there is no room for it now.
class OutOfResources : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whoever asked for the work no longer waits for it.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the call was cancelled, or its deadline passed") {}
};

/// The device is absent or has failed.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace unscatter
