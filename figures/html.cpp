#include "figures/html.h"

#include <fmt/format.h>
#include <openssl/evp.h>

namespace unscatter::figures {

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

std::string data_address(std::string_view media_type, std::string_view bytes) {
  // OpenSSL ends its digits with a zero, which a std::string has room for.
  std::string digits(4 * ((bytes.size() + 2) / 3), 0);
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(digits.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return fmt::format("data:{};base64,{}", media_type, digits);
}

}  // namespace unscatter::figures
