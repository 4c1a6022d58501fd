#include "core/base/check.h"

#include <cmath>

#include <fmt/format.h>

#include "core/base/text.h"

namespace unscatter {

void check_within(std::string_view what, double value, Interval allowed) {
  if (!allowed.contains(value)) {
    throw InvalidInput(
        fmt::format("{} is {}; expected {:g} to {:g}", what, value, allowed.low, allowed.high));
  }
}

std::uint64_t whole_number(std::string_view what, double value, Interval allowed) {
  if (!allowed.contains(value) || value != std::floor(value)) {
    throw InvalidInput(fmt::format("{} is {}; expected a whole number from {:.0f} to {:.0f}", what,
                                   value, allowed.low, allowed.high));
  }
  return static_cast<std::uint64_t>(value);
}

std::vector<double> parse_numbers(std::string_view what, std::string_view text, char separator,
                                  std::size_t count, std::string_view expected) {
  const std::vector<std::string_view> parts = split(text, {&separator, 1});
  std::vector<double> numbers;
  for (const std::string_view part : parts) {
    if (const std::optional<double> number = parse_number(part)) {
      numbers.push_back(*number);
    }
  }
  if (numbers.empty() || numbers.size() != parts.size() || (count > 0 && numbers.size() != count)) {
    throw InvalidInput(fmt::format("{} is {}; expected {}", what, quote(text), expected));
  }
  return numbers;
}

}  // namespace unscatter
