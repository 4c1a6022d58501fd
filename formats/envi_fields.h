#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace unscatter::formats {

/// The `key = value` pairs of an ENVI header: its syntax, without its meaning. Keys are asked for
/// in lower case with single spaces. Everything throws InvalidInput that names the key.
class EnviFields {
 public:
  explicit EnviFields(std::string_view text);

  /// Without its braces. A key that is missing or empty has no value.
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] std::optional<std::int64_t> whole_number(const std::string& key, std::int64_t least,
                                                         std::int64_t most) const;
  [[nodiscard]] std::vector<std::string> names(const std::string& key) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& key) const;

 private:
  std::multimap<std::string, std::string> values_;
};

}  // namespace unscatter::formats
