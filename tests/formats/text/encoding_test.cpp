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

TEST(Encoding, StrayBytesDoNotChangeHowTheRestIsRead) {
  const std::string table = "Sample: arm\n450,0.1\n460,0.2\n470,0.3\n";
  for (std::size_t at = 0; at < table.size(); ++at) {
    const std::string with_zero = std::string(table).insert(at, 1, '\0');
    EXPECT_EQ(decode_text(with_zero), with_zero);
  }
  const std::string padded = table + std::string(8192, '\0');
  EXPECT_EQ(decode_text(padded), padded);
  EXPECT_EQ(decode_text("\uFEFF" + table + "# \xB5m"), table + "# µm");
  EXPECT_EQ(decode_text(in_utf16(u"\uFEFF1,2\n", false) + "\n"), "1,2\n");
  EXPECT_EQ(decode_text("\uFEFF"), "");
  const std::string zeros(26, '\0');
  EXPECT_EQ(decode_text("angl" + zeros + "\xA4\xFF "), "angl" + zeros + "¤ÿ ");
  EXPECT_EQ(decode_text("\uFEFFµµµµ\xF0\x9F"), "µµµµ\uFFFD");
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
