#include "server/security/tokens.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <openssl/sha.h>

#include "core/base/check.h"
#include "core/base/text.h"

namespace unscatter::server {
namespace {

std::optional<std::chrono::sys_days> day_in(std::string_view word) {
  constexpr std::string_view kForm = "until=0000-00-00";
  const auto fits = [](char letter, char form) {
    return form == '0' ? letter >= '0' && letter <= '9' : letter == form;
  };
  if (!std::ranges::equal(word, kForm, fits)) {
    return std::nullopt;
  }
  const auto part = [&](int at, int digits) {
    return std::stoi(std::string(word.substr(at, digits)));
  };
  const auto day = std::chrono::year(part(6, 4)) / part(11, 2) / part(14, 2);
  return day.ok() ? std::optional<std::chrono::sys_days>(day) : std::nullopt;
}

Tokens::Grant grant_in(std::span<const std::string_view> words) {
  constexpr std::size_t kShortest = 16;
  const auto is_printable = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (words[0].size() < kShortest || !std::ranges::all_of(words[0], is_printable)) {
    throw InvalidInput(
        "expected a token of at least 16 ASCII characters, as from `openssl rand -hex 32`");
  }
  Tokens::Grant grant;
  for (const std::string_view word : words.subspan(1)) {
    if (word.starts_with('#')) {
      break;
    }
    if (word == "operator") {
      grant.is_operator = true;
    } else if (const auto day = day_in(word); day && !grant.last_day) {
      grant.last_day = day;
    } else {
      throw InvalidInput("after the token, expected only `operator` and `until=YYYY-MM-DD`");
    }
  }
  return grant;
}

}  // namespace

Tokens::Tokens(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) {
    text.remove_prefix(3);
  }
  std::set<std::string> seen;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::vector<std::string_view> words = split(text.substr(0, end), " \t");
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    if (!words.empty() && !words[0].starts_with('#')) {
      try {
        if (!seen.insert(digest(words[0])).second) {
          grants_.erase(digest(words[0]));
          throw InvalidInput("the token is on an earlier line too; expected it once");
        }
        grants_.emplace(digest(words[0]), grant_in(words));
      } catch (const InvalidInput& error) {
        fault_ = fault_.empty() ? fmt::format("line {}: {}", number, error.what()) : fault_;
      }
    }
  }
}

std::string Tokens::digest(std::string_view token) {
  std::string bytes(SHA256_DIGEST_LENGTH, 0);
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(bytes.data()));
  return bytes;
}

std::optional<Tokens::Grant> Tokens::find(const std::string& digest) const {
  const auto found = grants_.find(digest);
  const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  if (found == grants_.end() || found->second.last_day.value_or(today) < today) {
    return std::nullopt;
  }
  return found->second;
}

}  // namespace unscatter::server
