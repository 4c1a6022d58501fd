#include "formats/text/encoding.h"

#include <span>

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

namespace unscatter::formats {
namespace {

/// Only ICU's firm matches of UTF-8 and UTF-16 count. It takes padding with zeros for UTF-32, and
/// tells the other encodings apart by their languages, which a table of numbers lacks.
const char* likely_encoding(std::string_view bytes) {
  constexpr int kFirm = 50;
  UErrorCode status = U_ZERO_ERROR;  // It is a failure if nothing matches.
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<int>(bytes.size()), &status);
  int count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const std::string_view name = ucsdet_getName(match, &status);
    if ((name == "UTF-8" || name.starts_with("UTF-16")) &&
        ucsdet_getConfidence(match, &status) >= kFirm) {
      return ucsdet_getName(match, &status);
    }
  }
  return "ISO-8859-1";
}

std::string to_utf8(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  int mark = 0;
  const char* encoding =
      ucnv_detectUnicodeSignature(bytes.data(), static_cast<int>(bytes.size()), &mark, &status);
  bytes.remove_prefix(mark);
  // UTF-8's mark outlives an editor that adds Latin-1.
  if (encoding == nullptr || std::string_view(encoding) == "UTF-8") {
    encoding = likely_encoding(bytes);
  }
  if (std::string_view(encoding).starts_with("UTF-16")) {
    bytes.remove_suffix(bytes.size() % 2);  // As a tool leaves it that adds a last line ending.
  }
  // What is no letter in that encoding becomes U+FFFD. The first call only measures.
  const auto convert = [&](std::string& text) {
    status = U_ZERO_ERROR;
    return ucnv_convert("UTF-8", encoding, text.data(), static_cast<int>(text.size()), bytes.data(),
                        static_cast<int>(bytes.size()), &status);
  };
  std::string text;
  text.resize(convert(text));
  convert(text);
  return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  std::string text = bytes.empty() ? "" : to_utf8(bytes);
  std::size_t kept = 0;
  char previous = 0;
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') {
      text[kept++] = letter == '\r' ? '\n' : letter;
    }
    previous = letter;
  }
  text.resize(kept);
  return text;
}

}  // namespace unscatter::formats
