#include "formats/cubes/cube.h"
#include "tests/support/shell.h"

namespace unscatter {
namespace {

/// Noise-free scans of a melanin of 3, a blood fraction of 0.01 and a saturation of 0.7, or an
/// organ.
class OtherCameras : public test::ShellTest {
 protected:
  void SetUp() override {
    const test::Path scans = test::reference_file("cases/scans");
    SKIP_WITHOUT(scans);
    std::filesystem::create_directory_symlink(scans, folder_ / "scans");
  }

  /// In every pixel. The tolerances are the priors' pull: about half a standard deviation.
  void expect_maps(const std::string& arguments, double blood, double saturation) const {
    EXPECT_EQ(shell("unscatter invert -o maps " + arguments).status, 0);
    const formats::Cube maps = formats::open_cube(folder_ / "maps/maps.hdr");
    const formats::Cube::Reader read = maps.reader();
    for (int i = 0; i < maps.lines * maps.format.pixels; ++i) {
      const LineView line = read(i / maps.format.pixels);
      EXPECT_NEAR(line(i % maps.format.pixels, 1), blood, 0.15 * blood) << i;
      EXPECT_NEAR(line(i % maps.format.pixels, 2), saturation, 0.03) << i;
      EXPECT_EQ(line(i % maps.format.pixels, 9), 0) << i;
    }
  }
};

TEST_F(OtherCameras, AVignettedWhiteGivesTheTruthInEveryRow) {
  expect_maps("scans/snapshot/scan.hdr --white scans/snapshot/white.hdr --fwhm-nm 0", 0.01, 0.7);
}

TEST_F(OtherCameras, LorentzianBandsGiveTheTruthWithTheirResponses) {
  expect_maps("scans/lorentz16/scan.hdr --responses scans/lorentz16/responses.csv", 0.01, 0.7);
  expect_refusal(
      "unscatter invert -o maps scans/organ/scan.hdr --responses scans/lorentz16/responses.csv",
      {"16 responses", "36 bands"});
}

TEST_F(OtherCameras, AnOrganHasAPreset) {
  expect_maps("scans/organ/scan.hdr --skin organ", 0.04, 0.8);
  expect_refusal("unscatter spectrum --skin organ --melanin 3", {"the organ model has none"});
}

TEST_F(OtherCameras, WaterAndLipidAreShownLikeAnyMap) {
  for (const std::string flags : {"", " --free water_fraction --free lipid_fraction"}) {
    const nlohmann::json run =
        shell("unscatter invert -o maps --json scans/water/scan.hdr" + flags).json();
    for (const char* name : {"water_fraction", "lipid_fraction"}) {
      EXPECT_GT(run["median"][name], 0.2) << flags;
      EXPECT_THAT(test::contents(folder_ / "maps/report.html"), testing::HasSubstr(name));
    }
  }
}

}  // namespace
}  // namespace unscatter
