// Small inputs with known answers, of kinds that are easy to get wrong without noticing.
#include <gmock/gmock.h>

#include "core/base/text.h"
#include "formats/cubes/envi_reader.h"
#include "tests/support/shell.h"
#include "tests/support/walks.h"

namespace unscatter {
namespace {

using testing::Contains;
using testing::HasSubstr;

class HardCases : public test::ShellTest {
 protected:
  void SetUp() override {
    const test::Path cases = test::reference_file("cases");
    SKIP_WITHOUT(cases);
    for (const char* kind : {"scans", "solvers"}) {
      ASSERT_EQ(shell("cp -r " + (cases / kind).string() + "/* . && chmod -R u+w .").status, 0);
    }
  }

  [[nodiscard]] nlohmann::json json(const std::string& arguments) const {
    return shell("unscatter " + arguments + " --json --device cpu").json();
  }

  /// The default fit must be within its error. The plain one, which has no gain to hide a wrong
  /// calibration in, must be exact.
  void expect_truth(const std::string& scan, double blood = 0.01) const {
    const auto plain = json("invert --priors none -o maps " + scan)["median"];
    EXPECT_NEAR(plain["oxygen_saturation"], 0.7, 0.01) << scan;
    EXPECT_NEAR(plain["blood_fraction"], blood, 0.03 * blood) << scan;
    const double usual = json("invert -o maps " + scan)["median"]["oxygen_saturation"];
    EXPECT_NEAR(usual, 0.7, 2 * sd_of_saturation()) << scan;
  }

  [[nodiscard]] float sd_of_saturation() const {
    return formats::EnviReader(folder_ / "maps/maps.hdr").read(0)(0, 6);
  }

  [[nodiscard]] static std::string notes(const nlohmann::json& result) {
    return result["notes"].dump();
  }
};

TEST_F(HardCases, AWhiteThatIsClippedOrDifferentlyExposedOrScaled) {
  expect_truth("clipped/scan.hdr --white clipped/white.hdr");
  EXPECT_EQ(json("invert -o maps clipped/scan.hdr --white clipped/white.hdr")["calibration"]
                                                                             ["saturation_level"],
            4095);
  expect_truth("exposure/scan.hdr --white exposure/white.hdr");
  ASSERT_EQ(shell("sed -i /Integration/d exposure/*.hdr").status, 0);
  expect_truth("exposure/scan.hdr --white exposure/white.hdr --exposure-ratio 0.8");
  for (const char* scan :
       {"raw.hdr", "raw.hdr --white scaled/white.hdr", "radgain.hdr", "both.hdr"}) {
    expect_truth(std::string("scaled/") + scan, 0.015);
  }
  EXPECT_THAT(notes(json("invert -o maps scaled/radgain.hdr")), HasSubstr("another name"));
}

TEST_F(HardCases, EveryNoteIsKept) {
  const test::Outcome outcome =
      shell("unscatter invert no_dark/scan.hdr --white no_dark/white.hdr -o maps --json");
  for (const std::string& text :
       {outcome.errors, outcome.output, test::contents(folder_ / "maps/run.json"),
        test::contents(folder_ / "maps/report.html")}) {
    EXPECT_THAT(text, HasSubstr("there is no dark reference"));
  }
  EXPECT_THAT(notes(json("invert no_dark/scan.hdr --white no_dark/white.hdr --dark none -o maps")),
              testing::Not(HasSubstr("dark")));
  EXPECT_THAT(notes(json("invert grey16/scan.hdr -o maps")), HasSubstr("hardly any pixel"));
  EXPECT_THAT(notes(json("ordinates cube.node --problem glow_no_index.toml -o light")),
              HasSubstr("no refractive_index"));
}

TEST_F(HardCases, AScanWithoutAFittedPixelIsRefusedAndMapsKeepTheirPlace) {
  const std::string place =
      "map info = {UTM, 1, 1, 440720, 3751320, 60, 60, 11, North}\ncoordinate system string = "
      "{PROJCS[\"A\"]}\n"
      "pixel size = {60, 60, units=Meters}\nacquisition time = 2020-01-02T03:04:05Z\n";
  formats::write_file(folder_ / "scaled/both.hdr",
                      test::contents(folder_ / "scaled/both.hdr") + "\n" + place);
  std::ignore = json("invert scaled/both.hdr -o maps --dermal-absorption");
  expect_refusal(
      "unscatter invert exposure/scan.hdr --white exposure/white.hdr --exposure-ratio 0.01 -o maps",
      {"no pixel", "check the white"});
  for (const char* name : {"maps/maps.hdr", "maps/dermal_absorption.hdr"}) {
    for (const std::string_view line : split(place, "\n")) {
      EXPECT_THAT(test::contents(folder_ / name), HasSubstr(line));
    }
  }
}

TEST_F(HardCases, WeakLightAndMcmlsConventions) {
  const auto thick = json("mcml thick.mci --totals-only --photons 1e6 --seed 3")[0];
  EXPECT_NEAR(thick["transmittance"], 8.62e-7, 3 * thick["transmittance_se"].get<double>());
  EXPECT_THAT(shell("unscatter mcml thick.mci --totals-only --seed 3").output,
              testing::ContainsRegex(" [0-9.]{4}e-0[67] ± "));
  const auto fibre = json("mcml probe.mci --totals-only --fibre 2:0.05 --seed 4")[0]["fibres"][0];
  EXPECT_NEAR(fibre["collected_fraction"], 5e-9, 3 * fibre["collected_fraction_se"].get<double>());
  std::ignore = json("mcml glass2.mci --seed 1");
  auto sections = test::mco_sections(test::contents(folder_ / "glass2.mco"));
  EXPECT_NEAR(sections["RAT"][0], 0.0769, 1e-4);
  EXPECT_NEAR(sections["RAT"][1], 0.0519, 1.5e-3);  // Four errors.
  EXPECT_EQ(json("mcml noflag.mci")[0]["name"], "noflag.mco");
}

TEST_F(HardCases, CubesAlongTheAxesAndTurned) {
  for (const std::string mesh : {"cube", "cube_turned"}) {
    const std::string solve = "ordinates -o light " + mesh + ".node --problem ";
    EXPECT_NEAR(json(solve + "glow.toml")["escaped_fraction"], 0.4014, 0.01 * 0.4014);
    EXPECT_NEAR(json(solve + "glow_clear.toml")["escaped_fraction"], 0.5165, 0.03 * 0.5165);
  }
  expect_refusal("unscatter ordinates -o light cube.node --problem point.toml", {"too coarse"});
}

TEST_F(HardCases, AvisOfOtherPrograms) {
  const auto with_audio = shell("unscatter info with-audio.avi --json").json();
  EXPECT_EQ(with_audio["frames"], 4);
  EXPECT_EQ(notes(with_audio), "[]");
  expect_refusal("unscatter info yuy2.avi", {"pixel format", "YUY2"});
  EXPECT_DOUBLE_EQ(shell("unscatter info rate-3000.avi --json").json()["period_s"], 1.0 / 3000);
  EXPECT_GT(shell("unscatter info rate-only-in-strh.avi --json").json()["period_s"], 0);
}

TEST_F(HardCases, LabelsCutFilesAndIgnoreValues) {
  expect_refusal("unscatter superres labels.nii -o fine", {"holds labels"});
  ASSERT_EQ(shell(R"(printf '\0\0' | dd of=labels.nii bs=1 seek=68 conv=notrunc; gzip labels.nii)")
                .status,
            0);
  std::ignore = json("superres labels.nii.gz -o fine");
  for (const std::string bytes : {"1", "4", "8", "9"}) {
    expect_refusal(
        "head -c -" + bytes + " labels.nii.gz > cut.nii.gz; unscatter superres cut.nii.gz -o fine",
        {"cut short"});
  }
  std::ignore = json("superres ignore_value/ignore?.hdr -o plain");
  const formats::Cube result = formats::open_cube(folder_ / "plain/resolved.hdr");
  const formats::Cube::Reader read = result.reader();
  for (int i = 0; i < 48 * 48; ++i) {
    ASSERT_TRUE(std::isfinite(read(i / 48)(i % 48, 0))) << i;
  }
  EXPECT_THAT(result.provenance, Contains(testing::Key("coordinate system string")));
}

TEST_F(HardCases, BloodInTheHomogeneousMediumIsWholeBlood) {
  const std::string spectrum = "spectrum --skin homogeneous --wavelengths 560:561:1 ";
  EXPECT_NEAR(json(spectrum + "--blood 0.02")["medium_mua_per_cm"][0], 4.17, 0.05);
  // Diffusion holds in the red, where this medium absorbs little.
  const std::string red = "spectrum --skin homogeneous --wavelengths 700:701:1 ";
  EXPECT_NEAR(json(red + "--solver diffusion")["reflectance"][0], json(red)["reflectance"][0],
              0.03);
}

}  // namespace
}  // namespace unscatter
