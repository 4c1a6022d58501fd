#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace unscatter {
namespace {

constexpr std::size_t kLongestQuote = 60;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_space = [](char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
  };
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  std::size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const std::size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::vector<std::string> words_of(std::string_view text, bool with_digits) {
  std::string letters = lower_case(text);
  std::ranges::replace_if(
      letters,
      [&](char letter) { return !is_letter(letter) && !(with_digits && is_digit(letter)); }, ' ');
  const std::vector<std::string_view> words = split(letters, " ");
  return {words.begin(), words.end()};
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
  return result;
}

std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) {
    return std::string(text);
  }
  const auto is_inside_a_letter = [&](std::size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U;
  };
  std::size_t head = (most - 3) / 2;
  std::size_t tail = text.size() - head;
  while (head > 0 && is_inside_a_letter(head)) {
    --head;
  }
  while (is_inside_a_letter(tail)) {
    ++tail;
  }
  return std::string(text.substr(0, head)).append("...").append(text.substr(tail));
}

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double value = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end) {
    return std::nullopt;
  }
  return value;
}

bool matches(std::string_view pattern, std::string_view text) {
  const std::size_t first = pattern.find('*');
  if (first == std::string_view::npos) {
    return pattern == text;
  }
  const std::string_view ending = pattern.substr(pattern.rfind('*') + 1);
  if (text.size() < first + ending.size() || !text.starts_with(pattern.substr(0, first)) ||
      !text.ends_with(ending)) {
    return false;
  }
  text = text.substr(first, text.size() - first - ending.size());
  for (const std::string_view piece :
       split(pattern.substr(first, pattern.size() - first - ending.size()), "*")) {
    const std::size_t at = text.find(piece);
    if (at == std::string_view::npos) {
      return false;
    }
    text.remove_prefix(at + piece.size());
  }
  return true;
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text.substr(0, kLongestQuote)) {
    if (letter >= ' ' && letter <= '~') {
      result += letter;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    }
  }
  return result + (text.size() > kLongestQuote ? "...\"" : "\"");
}

std::string suggest(std::string_view name, std::span<const std::string_view> known) {
  const std::string typed = lower_case(name.substr(0, kLongestQuote));
  const auto distance = [&](std::string_view candidate) {
    // A name typed without its unit is as good as a hit.
    return typed.size() > 3 && candidate.starts_with(typed) ? 0 : edit_distance(typed, candidate);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest != known.end() && distance(*nearest) <= nearest->size() / 3) {
    return fmt::format("did you mean \"{}\"?", *nearest);
  }
  return fmt::format("expected one of: {}", fmt::join(known, ", "));
}

}  // namespace unscatter
