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

  /// From lines of `TOKEN [operator] [until=YYYY-MM-DD]`, with # before comments. A line that is
  /// faulty grants nothing, and neither does a token that stands twice.
  explicit Tokens(std::string_view text);

  /// The first fault, if any. It names the line, and never repeats any of it.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  static std::string digest(std::string_view token);

  /// Nothing for a token that is unknown, or past its last day in UTC.
  [[nodiscard]] std::optional<Grant> find(const std::string& digest) const;
  [[nodiscard]] std::size_t size() const { return grants_.size(); }

 private:
  std::map<std::string, Grant> grants_;
  std::string fault_;
};

}  // namespace unscatter::server
