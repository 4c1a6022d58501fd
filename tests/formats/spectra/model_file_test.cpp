#include "formats/spectra/model_file.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace unscatter::formats {
namespace {

using test::refuses;

TEST(ModelFile, FixesAndFreesParameters) {
  const skin::Model model(parse_model(R"(
    skin = "Classic"
    window_nm = [500, 700.5]
    noise_sd = 0.002
    [parameters]
    oxygen_saturation = 1
    reduced_scattering_per_cm = { start = 30, max = 80 })"));
  EXPECT_EQ(model.preset(), skin::Preset::kClassic);
  EXPECT_EQ(model.window_nm(), (Interval{500, 700.5}));
  EXPECT_THAT(model.noise_sd(), testing::ElementsAre(0.002));
  EXPECT_EQ(model[skin::Quantity::kOxygenSaturation].bounds, (Interval{1, 1}));
  EXPECT_EQ(model[skin::Quantity::kReducedScattering].bounds, (Interval{12, 80}));
  EXPECT_EQ(model[skin::Quantity::kReducedScattering].value, 30);
}

TEST(ModelFile, NamesWhatIsWrong) {
  const auto parsing = [](const char* text) { return [=] { parse_model(text); }; };
  EXPECT_THAT(parsing("\nwindow = [1, 2]"), refuses("line 2", "did you mean \"window_nm\""));
  EXPECT_THAT(parsing("skin = \"tanned\""), refuses("\"tanned\"", "\"standard\""));
  EXPECT_THAT(parsing("noise_sd = 0,002"), refuses("line 1", "not TOML"));
  EXPECT_THAT(parsing("[parameters]\nwater_fraction = \"65%\""), refuses("line 2", "not a number"));
  EXPECT_THAT(parsing("[parameters]\nmelanin_per_cm = {mx = 3}"), refuses("\"mx\"", "max"));
  EXPECT_THAT(parsing("[parameters]\nwater_fraction = 65"), refuses("is 65", "0 to 1"));
}

}  // namespace
}  // namespace unscatter::formats
