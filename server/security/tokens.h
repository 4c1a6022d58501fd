#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace unscatter::server {

/// The bearer tokens that a server takes. Only their digests are kept, so that the time a look-up
/// takes says nothing about a token. Immutable.
class Tokens {
 public:
  struct Grant {
    bool is_operator = false;
    std::optional<std::chrono::sys_days> last_day;
  };

  /// From lines of `TOKEN [operator] [until=YYYY-MM-DD]`, with # before comments. Throws
  /// InvalidInput that names the line, and never repeats any of it.
  explicit Tokens(std::string_view text);

  static std::string digest(std::string_view token);

  /// Nothing for a token that is unknown, or past its last day in UTC.
  [[nodiscard]] std::optional<Grant> find(const std::string& digest) const;
  [[nodiscard]] std::size_t size() const { return grants_.size(); }

 private:
  std::map<std::string, Grant> grants_;
};

}  // namespace unscatter::server
