#include "core/check.h"

#include <cmath>

#include <fmt/format.h>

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

}  // namespace unscatter
