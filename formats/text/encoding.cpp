#include "formats/text/encoding.h"

#include <span>
#include <stdexcept>

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

namespace unscatter::formats {
namespace {

/// Only ICU's Unicode matches count. It tells the other encodings apart by their languages, which a
/// table of numbers lacks, and can take the two bytes of "µm" for one Chinese letter.
const char* encoding_of(std::string_view bytes, UErrorCode& status) {
  constexpr int kMerelyPossible = 10;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<int>(bytes.size()), &status);
  int count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const char* name = ucsdet_getName(match, &status);
    if (std::string_view(name).starts_with("UTF") &&
        ucsdet_getConfidence(match, &status) > kMerelyPossible) {
      return name;
    }
  }
  return "ISO-8859-1";
}

std::string to_utf8(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = encoding_of(bytes, status);
  std::string text(bytes.size(), 0);
  // If there is too little room, ICU says how much it needs.
  for (bool again = true; again;) {
    text.resize(ucnv_convert("UTF-8", encoding, text.data(), static_cast<int>(text.size()),
                             bytes.data(), static_cast<int>(bytes.size()), &status));
    again = status == U_BUFFER_OVERFLOW_ERROR;
    status = again ? U_ZERO_ERROR : status;
  }
  if (U_FAILURE(status) != 0) {
    throw std::runtime_error(std::string("cannot decode text: ") + u_errorName(status));
  }
  return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  std::string text = bytes.empty() ? "" : to_utf8(bytes);
  std::size_t kept = 0;
  char previous = 0;
  for (const char letter : std::string_view(text).substr(
           text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)) {
    if (letter != '\n' || previous != '\r') {
      text[kept++] = letter == '\r' ? '\n' : letter;
    }
    previous = letter;
  }
  text.resize(kept);
  return text;
}

}  // namespace unscatter::formats
