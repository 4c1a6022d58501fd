// The default fit, as users meet it.
#include <gmock/gmock.h>

#include "core/skin/fit/flags.h"
#include "figures/canvas.h"
#include "formats/cubes/envi_reader.h"
#include "formats/cubes/envi_writer.h"
#include "tests/support/engines.h"
#include "tests/support/shell.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

class RealSkinCli : public test::ShellTest {
 protected:
  static constexpr const char* kInvert =
      "unscatter invert p/scan.hdr --white p/white.hdr --dark p/dark.hdr --device cpu -o m ";

  void phantom() const {
    ASSERT_EQ(shell("unscatter phantom -o p --pixels 60 --lines 30 --bands 100").status, 0);
  }
};

class MeasuredSkin : public test::EngineTest {};

TEST_P(MeasuredSkin, ReadsAlikeInAnyLightToneAndLab) {
  const test::Path data = test::reference_file("data");
  SKIP_WITHOUT(data);
  struct Shell : test::ShellTest {
    using ShellTest::shell;
    void TestBody() override {}
  };
  const nlohmann::json all =
      Shell()
          .shell("unscatter bench accuracy --people 1 --json --data '" + data.string() +
                 "' --device " + (GetParam() == "cuda" ? "cuda" : "cpu"))
          .json();
  const auto figure = [&](const std::string& name) { return all.at(name).get<double>(); };
  EXPECT_NEAR(figure("nist_saturation"), figure("nist_by_band_shape"), 10);
  EXPECT_NEAR(figure("hyspex_saturation"), figure("hyspex_by_band_shape"), 15);
  for (const std::string tone : {"tone1", "tone3", "tone5"}) {
    const double missed = std::abs(figure("three_layer_" + tone + "_saturation") - 70);
    EXPECT_LE(missed, 3 * figure("three_layer_" + tone + "_sd"));
    EXPECT_TRUE(tone == "tone5" || missed <= 10) << tone;
  }
  for (const auto& [name, most] :
       std::map<std::string, double>{{"nist_residual", 0.003},
                                     {"nist_moved_by_a_quarter_less_light", 2},
                                     {"nist_not_skin", 0},
                                     {"hyspex_on_a_bound", 5},
                                     {"hyspex_not_skin", 0},
                                     {"issa_span_of_labs", 20},
                                     {"issa_widest_between_thirds", 15},
                                     {"issa_not_skin", 2},
                                     {"issa_lab8_not_skin", 2},
                                     {"cave_face_on_a_bound", 10},
                                     {"cave_grey_patches_are_skin", 2},
                                     {"cave_hair_is_skin", 2},
                                     {"cave_background_is_skin", 2}}) {
    EXPECT_LE(figure(name), most) << name;
  }
  EXPECT_GE(figure("cave_face_is_skin"), 85);
  EXPECT_GE(figure("cave_lips_blood_over_forehead"), 2);
}

INSTANTIATE_TEST_SUITE_P(Engines, MeasuredSkin, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

TEST_F(RealSkinCli, FitsSkinsThatOnceMisledIt) {
  struct Case {
    std::string skin;
    double saturation;
    bool follows_the_model;
  };
  for (const auto& [flags, saturation, follows] :
       std::vector<Case>{{"--melanin 3 --blood 0.01 --set gain=0.9", 0.7, false},
                         {"--melanin 15 --blood 0.02 --set offset=0.0278", 0.6, false},
                         {"--melanin 3 --blood 0.005 --set upper_dermis_thickness_cm=0.03 --set "
                          "lower_blood_fraction=0.03",
                          0.7, false},
                         {"--melanin 0.1 --blood 0.02 --scattering 20", 0.3, true},
                         {"--melanin 3 --blood 0.29 --scattering 60", 0.53, true}}) {
    const std::string fit = "unscatter spectrum --device cpu --wavelengths 450:800:5 " + flags +
                            " --oxygen " + std::to_string(saturation) +
                            " > s.csv && unscatter fit s.csv --device cpu --json";
    const nlohmann::json found = shell(fit).json()[0];
    EXPECT_NEAR(found["oxygen_saturation"], saturation, 0.03) << flags;
    EXPECT_EQ(found["flags"], 0) << flags;
    const double plain = shell(fit + " --priors none").json()[0]["oxygen_saturation"];
    EXPECT_EQ(std::abs(plain - saturation) < 1e-3, follows) << flags;
  }
}

TEST_F(RealSkinCli, SaysWhatItAssumedAndShowsTheMapsThatAreAskedFor) {
  phantom();
  const test::Outcome outcome =
      shell(std::string(kInvert) + "--map offset --gain --truth p/truth.hdr --json");
  const nlohmann::json run = outcome.json();
  EXPECT_THAT(outcome.errors, HasSubstr("taken from their spacing as 6.1 nm"));
  EXPECT_THAT(run["notes"][0].get<std::string>(), HasSubstr("6.1 nm"));
  EXPECT_NEAR(run["median"]["gain"], 0.85, 0.15);
  EXPECT_NEAR(run["median"]["offset"], 0.007, 0.01);
  EXPECT_LT(run["median_error"]["oxygen_saturation"], 0.04);
  EXPECT_EQ(formats::EnviReader(folder_ / "m/maps.hdr").header().bands, 18);
  EXPECT_THAT(test::contents(folder_ / "m/report.html"),
              testing::AllOf(HasSubstr("<th>offset</th>"), HasSubstr("6.1 nm")));

  EXPECT_EQ(shell(std::string(kInvert) + "--json").json()["median"].size(), 7);
  EXPECT_EQ(formats::EnviReader(folder_ / "m/maps.hdr").header().bands, 14);
  expect_refusal(std::string(kInvert) + "--map ofset", {"\"ofset\"", "\"offset\""});
}

TEST_F(RealSkinCli, AMaskReplacesOrDropsTheFitsOwn) {
  phantom();
  EXPECT_FALSE(shell(std::string(kInvert) + "--mask none --json")
                   .json()["flagged_pixels"]
                   .contains("not_skin"));

  const auto write_masks = [&](int pixels) {
    figures::Canvas canvas(pixels, 30);
    canvas.draw({.width = 1, .height = 1, .pixels = {{0, 0, 0}}}, {0, 0, 1.0 * pixels, 10});
    formats::write_file(folder_ / "mask.png", canvas.png("a test"));
    std::vector<formats::ResultFile> names;
    formats::add_envi_files(names, "mask", "ENVI");
    formats::ResultFolder files(folder_.path(), names);
    formats::EnviWriter writer(files, "mask", {.samples = pixels, .lines = 30, .bands = 1});
    for (int line = 0; line < 30; ++line) {
      const std::vector<float> marks(pixels, line < 10 ? 0 : 1);
      writer.append(std::as_bytes(std::span(marks)));
    }
    writer.finish();
    files.commit();
  };
  for (const std::string mask : {"mask.png", "mask.hdr"}) {
    write_masks(60);
    EXPECT_EQ(shell(kInvert + ("--json --mask " + mask)).json()["flagged_pixels"]["not_skin"], 600);
    formats::EnviReader maps(folder_ / "m/maps.hdr");
    EXPECT_NE(static_cast<unsigned>(maps.read(9)(30, 9)) & skin::kNotSkin, 0);
    EXPECT_EQ(static_cast<unsigned>(maps.read(10)(30, 9)) & skin::kNotSkin, 0);
    write_masks(61);
    expect_refusal(kInvert + ("--mask " + mask), {mask, "61 x 30", "60 x 30"});
  }
  figures::Canvas coloured(60, 30);
  coloured.draw({.width = 1, .height = 1, .pixels = {{68, 1, 84}}}, {0, 0, 60, 10});
  formats::write_file(folder_ / "mask.png", coloured.png("a test"));
  expect_refusal(std::string(kInvert) + "--mask mask.png", {"no black"});
}

TEST_F(RealSkinCli, AModelFileSetsPriorsAndTheFlagDropsThem) {
  formats::write_file(
      folder_ / "m.toml",
      "[parameters]\noxygen_saturation = { prior_centre = 0.2, prior_sd = 1e-4 }\n");
  const std::string fit =
      "unscatter spectrum --device cpu > s.csv && unscatter fit s.csv --device cpu --json --model "
      "m.toml";
  EXPECT_NEAR(shell(fit).json()[0]["oxygen_saturation"], 0.2, 1e-3);
  EXPECT_NEAR(shell(fit + " --free oxygen_saturation=0.1:1").json()[0]["oxygen_saturation"], 0.2,
              1e-3);
  EXPECT_NEAR(shell(fit + " --priors none").json()[0]["oxygen_saturation"], 0.7, 1e-3);
  formats::write_file(folder_ / "m.toml", "[parameters]\ngain = { prior_sd = 0 }\n");
  expect_refusal(fit, {"m.toml", "prior of gain", "width"});
}

}  // namespace
}  // namespace unscatter
