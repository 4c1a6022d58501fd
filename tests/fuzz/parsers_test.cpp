#include "tests/fuzz/parsers.h"

#include <gtest/gtest.h>

#include "tests/support/skins.h"

namespace unscatter::test {
namespace {

std::string damaged(std::string text, Draw& draw) {
  const std::vector<std::string> words = {"{",    "}",    "=",   ";",   ",",       "\n", "\r",
                                          "-",    ".",    "0",   "9",   " ",       "\"", "#",
                                          "e308", "1e12", "nan", "inf", "\xFF\xFE"};
  for (int cut = draw.below(3); cut >= 0 && !text.empty(); --cut) {
    const auto place = [&] { return draw.below(static_cast<int>(text.size())); };
    const std::array inserts = {words[draw.below(static_cast<int>(words.size()))],
                                text.substr(place(), draw.below(30)),
                                std::string(draw.below(2), static_cast<char>(draw.below(256)))};
    const int at = place();
    text.replace(at, draw.below(3), inserts[draw.below(3)]);
  }
  return text;
}

class EachParser : public testing::TestWithParam<std::size_t> {};

TEST_P(EachParser, TakesOrRefusesAnyDamagedInput) {
  const Parser& parser = parsers()[GetParam()];
  Draw draw(3);
  for (const std::string& example : parser.examples) {
    EXPECT_NO_THROW(parser.parse(example)) << example;
    int taken = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      const std::string bytes = damaged(example, draw);
      ASSERT_NO_THROW(taken += takes(parser, bytes) ? 1 : 0) << testing::PrintToString(bytes);
    }
    EXPECT_GT(taken, 40);
    EXPECT_LT(taken, 4000);
  }
}

INSTANTIATE_TEST_SUITE_P(Parsers, EachParser, testing::Range<std::size_t>(0, parsers().size()),
                         [](const auto& each) { return parsers()[each.param].name; });

}  // namespace
}  // namespace unscatter::test
