// Checks of users' input, whose messages name the cause.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace unscatter {

struct Interval {
  double low;
  double high;

  [[nodiscard]] bool contains(double x) const { return x >= low && x <= high; }
  bool operator==(const Interval&) const = default;
};

/// Throws InvalidInput unless the value is allowed. NaN never is.
void check_within(std::string_view what, double value, Interval allowed);

/// `value`, which may have been written as 1e6. Throws InvalidInput unless it is whole and allowed.
std::uint64_t whole_number(std::string_view what, double value, Interval allowed);

/// The numbers between the separators of a flag's text. Throws InvalidInput, with `expected`,
/// unless there are `count` of them, or for a count of 0 any.
std::vector<double> parse_numbers(std::string_view what, std::string_view text, char separator,
                                  std::size_t count, std::string_view expected);

/// Returns `body()`, and puts "`place`: " before the message of any InvalidInput that it throws.
template <class Body>
decltype(auto) in_context(std::string_view place, Body body) {
  try {
    return body();
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::string(place) + ": " + error.what());
  }
}

}  // namespace unscatter
