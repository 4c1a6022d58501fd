#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace unscatter::formats {

/// A number and the letters after it, as in "550nm".
struct Measure {
  double value;
  std::string unit;
};
std::optional<Measure> parse_measure(std::string_view word);

struct NumberList {
  std::vector<double> values;
  std::string unit;  ///< If it is written after the values.
};

/// The `key = value` pairs of an ENVI header: its syntax, without its meaning. Case, spaces and
/// underscores make no difference to a key. Everything throws InvalidInput that names the key.
class EnviFields {
 public:
  explicit EnviFields(std::string_view text);

  /// Without its braces or quotes. A key that is missing or empty has no value.
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  /// The same, but it takes the first of several values and never throws.
  [[nodiscard]] std::optional<std::string> first_text(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] std::optional<std::int64_t> whole_number(const std::string& key, std::int64_t least,
                                                         std::int64_t most) const;
  [[nodiscard]] std::vector<std::string> names(const std::string& key) const;
  [[nodiscard]] NumberList numbers(const std::string& key) const;
  /// No values, or one for each band. That count also tells decimal commas from separators.
  [[nodiscard]] NumberList per_band(const std::string& key, int bands,
                                    std::vector<std::string>& notes) const;

 private:
  std::multimap<std::string, std::string> values_;
};

}  // namespace unscatter::formats
