#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "server/base/options.h"

namespace unscatter::server {

/// One line for each event, as `name=value` pairs or as JSON. Thread-safe.
///
/// Nothing that a client wrote goes into it, since that may name a patient. If the stream stalls,
/// the oldest lines are dropped, and no call waits.
class Log {
 public:
  enum class Level : std::uint8_t { kInfo, kWarning, kError };
  using Fields =
      std::vector<std::pair<const char*, std::variant<std::string, std::uint64_t, double>>>;

  /// Without a stream, it writes nothing.
  Log(std::ostream* stream, LogFormat format);

  void write(Level level, std::string_view event, const Fields& fields = {}) const;

 private:
  LogFormat format_;
  struct Writer;
  std::shared_ptr<Writer> writer_;
};

}  // namespace unscatter::server
