#include <gmock/gmock.h>

#include "formats/tables/headings.h"
#include "formats/tables/quantity.h"

namespace unscatter::formats {
namespace {

using testing::ElementsAre;

constexpr AxisColumn kFirst{
    .column = 0, .is_named_by = [](std::string_view text) { return text == "x"; }, .least = 1};

std::vector<std::vector<double>> axes_of(const char* text) {
  std::vector<std::vector<double>> axes;
  for (const Block& block : blocks_along(Cells(text), kFirst)) {
    axes.push_back(block.axis);
  }
  return axes;
}

TEST(Cells, AreSplitAsTheirWriterMeant) {
  for (const char* text : {"x,\"R (%)\"\n\n1000.5,-2\n", "x;R (%);\n;;\n1.000,5;−2;\n",
                           "  x   R (%)\n \n 1'000.5  -2 ", "x|R (%)\n\n\"1,000.5\"|-2%\n"}) {
    SCOPED_TRACE(text);
    const Cells cells(text);
    ASSERT_EQ(cells.rows(), 2);
    EXPECT_EQ(cells.text(0, 1), "R (%)");
    EXPECT_EQ(cells.line(1), 3);
    EXPECT_EQ(cells.width(1), 2);
    EXPECT_EQ(cells.number(1, 0), 1000.5);
    EXPECT_EQ(cells.number(1, 1), -2);
  }
  EXPECT_EQ(Cells("\"a \"\"b\"\", c\",5\" disc,1,2").text(0, 0), "a \"b\", c");
  EXPECT_EQ(Cells("\"a \"\"b\"\", c\",5\" disc,1,2").number(0, 2), 1);
}

TEST(Blocks, GoOnPastRemarksAndEndAtHeadings) {
  const std::vector<double> whole = {10, 20, 30, 40, 50, 60};
  for (const char* text : {"x,y\n10,.1\n20,.1\n30,.1\nlamp changed\n40,.1\n50,.1\n60,.1\nmean,.1\n",
                           "x,y\n10,.1\n20,.1\nx,y\n30,.1\n#35,.1\n40,.1\n\n50,.1\n60,.1\n",
                           "subject,visit\n5,1\nx,y\n10,.1\n20,.1\n30,.1\n40,.1\n50,.1\n60,.1\n",
                           "0,1\n10,.1\n20,.1\n30,.1\n40,.1\n50,.1\n60,.1\n",
                           "6 points\n10 .1\n20 .1\n30 .1\n40 .1\n50 .1\n60 .1\n1 end\n"}) {
    EXPECT_THAT(axes_of(text), ElementsAre(whole)) << text;
  }
  EXPECT_THAT(axes_of("arm\n10,.1\n20,.1\n30,.1\nleg\n10,.2\n20,.2\n30,.2\n"),
              ElementsAre(ElementsAre(10, 20, 30), ElementsAre(10, 20, 30)));
}

TEST(Quantity, ComesFromAHeadingsWords) {
  using enum Quantity;
  for (const auto& [heading, quantity] :
       std::vector<std::pair<const char*, Quantity>>{{"total reflectance", kReflectance},
                                                     {"tgt./ref. %", kReflectance},
                                                     {"log10(1/r)", kAbsorbance},
                                                     {"rad. (target)", kSignal},
                                                     {"reflectance_sd", kSpread},
                                                     {"total", kTotal},
                                                     {"temperature (°c)", kOther},
                                                     {"temple", kUnknown},
                                                     {"index finger", kUnknown},
                                                     {"wavy hair", kUnknown}}) {
    EXPECT_EQ(meaning_of(heading).quantity, quantity) << heading;
  }
}

TEST(CsvText, IsNeverAFormula) {
  EXPECT_EQ(csv_text("=1+1"), R"("'=1+1")");
  EXPECT_EQ(csv_text(" @a \"b\", c"), R"("' @a ""b"", c")");
}

}  // namespace
}  // namespace unscatter::formats
