#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace unscatter {

constexpr bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}
constexpr bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The pieces of `text` between any of the `separators`, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// With a space between them, unless one is empty.
inline std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ' ' + second;
}

/// The runs of ASCII letters, in small letters.
std::vector<std::string> words_of(std::string_view text, bool with_digits = false);

/// The number that all of `text` spells, whatever the locale. Takes "+1", "1.", "20E-4" and "nan".
std::optional<double> parse_number(std::string_view text);

/// True if `text` is `pattern`, in which * stands for any run of letters.
bool matches(std::string_view pattern, std::string_view text);

inline bool is_any_of(std::string_view text, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](auto pattern) { return matches(pattern, text); });
}

/// Without the control characters, which could steer a terminal.
std::string printable(std::string_view text);

/// At most so many bytes, with "..." for what is cut from its middle. UTF-8 stays whole.
std::string shortened(std::string_view text, std::size_t most);

/// A user's text as it may stand in a message or a log: in quotes, cut to a readable length, and
/// with every byte outside printable ASCII escaped.
std::string quote(std::string_view text);

/// The second half of a message about an unknown name: the nearest known one, or else all of them.
std::string suggest(std::string_view name, std::span<const std::string_view> known);

}  // namespace unscatter
