#include "formats/text/encoding.h"

#include <gmock/gmock.h>

namespace unscatter::formats {
namespace {

std::string in_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(Encoding, ATableReadsTheSameHoweverItWasSaved) {
  const std::string clean = "µm,R\n0.5,1\n0.6,2\n";
  const std::u16string wide = u"µm,R\r\n0.5,1\r\n0.6,2\r\n";
  for (const std::string& saved :
       {clean, "\uFEFF" + clean, std::string("\xB5m,R\r0.5,1\r\n0.6,2\n"), in_utf16(wide, false),
        in_utf16(wide, true), in_utf16(u"\uFEFF" + wide, false),
        in_utf16(u"\uFEFF" + wide, true)}) {
    EXPECT_EQ(decode_text(saved), clean);
  }
  EXPECT_EQ(decode_text(""), "");
  EXPECT_EQ(decode_text("1"), "1");
}

TEST(Encoding, OneLetterBeyondAsciiSurvivesInLongProseAndInLongTables) {
  for (const char* line : {"# this is the one that we have in the other of the labs\n", "1,2\n"}) {
    std::string lines;
    while (lines.size() < 100'000) {
      lines += line;
    }
    for (const char* unit : {"µm", "\xB5m"}) {
      EXPECT_EQ(decode_text(lines + unit), lines + "µm");
      EXPECT_EQ(decode_text(unit + lines), "µm" + lines);
    }
  }
}

}  // namespace
}  // namespace unscatter::formats
