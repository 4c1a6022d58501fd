// One small file of each kind that users bring, with known answers.
#include <gmock/gmock.h>

#include "formats/text/files.h"
#include "tests/support/shell.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

class UsersFiles : public test::ShellTest {
 protected:
  struct Truth {
    const char* name;
    double blood;
    double saturation;
  };

  void SetUp() override {
    const test::Path files = test::reference_file("cases/files");
    SKIP_WITHOUT(files);
    ASSERT_EQ(shell("cp " + files.string() + "/* .").status, 0);
  }

  static Truth arm(const char* name = "arm") { return {name, 0.02, 0.7}; }
  static Truth cheek(const char* name = "cheek") { return {name, 0.008, 0.9}; }

  static void expect_truth(const nlohmann::json& fit, const Truth& truth) {
    EXPECT_NEAR(fit["blood_fraction"], truth.blood, 0.05 * truth.blood);
    EXPECT_NEAR(fit["oxygen_saturation"], truth.saturation, 0.05 * truth.saturation);
  }

  void expect_fits(const std::string& file, const std::vector<Truth>& truths,
                   const std::string& note = "") const {
    SCOPED_TRACE(file);
    const test::Outcome outcome = shell("unscatter fit --priors none --json --device cpu " + file);
    const nlohmann::json fits = outcome.json();
    ASSERT_EQ(fits.size(), truths.size());
    for (std::size_t i = 0; i < truths.size(); ++i) {
      EXPECT_THAT(fits[i]["name"], testing::StartsWith(truths[i].name));
      expect_truth(fits[i], truths[i]);
    }
    EXPECT_THAT(outcome.errors, HasSubstr(note));
  }
};

TEST_F(UsersFiles, TablesOfSeveralSites) {
  for (const char* file :
       {"long_own_wavelengths.csv", "long_other_column.csv", "rows_under_names.csv",
        "envi_header.hdr", "envi_header.sli", "long.csv", "long_keys_last.csv",
        "label_with_digit.csv", "label_with_digit_after.csv", "many_labels.csv", "long_prefix.csv",
        "stacked_blocks.jdx"}) {
    expect_fits(file, {arm(), cheek()});
  }
  expect_fits("numbered_heading.csv", {arm("1"), cheek("2")});
  expect_fits("long_two_keys.csv",
              {arm("arm left"), cheek("cheek left"), arm("arm right"), cheek("cheek right")});
  expect_fits("numbered_subjects.csv",
              {arm("501"), cheek("502"), arm("503"), cheek("504"), arm("505"), cheek("506")});
  expect_fits("much_blood.csv",
              {{"stain", 0.29, 0.53}, {"bruise", 0.25, 0.65}, {"lip", 0.19, 0.23}});
}

TEST_F(UsersFiles, OneSpectrumAmongOtherNumbers) {
  expect_fits("details_above.csv", {arm("reflectance")}, "lines 1 to 2");
  expect_fits("with_radiance.sed", {arm("Tgt./Ref.")}, "radiance");
  expect_fits("with_counts.csv", {arm("Reflectance")}, "counts");
  expect_fits("unnamed_columns.sig", {arm("spectrum 3")}, "left out");
  expect_fits("absorbance.csv", {arm("Abs")}, "absorbance");
  expect_fits("seam_overlap.txt", {arm("spectrum 1")}, "1000 to 982 nm");
  expect_fits("seam_repeated.txt", {arm()}, "1000 nm is repeated");
}

TEST_F(UsersFiles, Cubes) {
  for (const auto& [file, note] :
       {std::pair("gain_values.hdr", "gain"), std::pair("names_with_brackets.hdr", "band names"),
        std::pair("scale_zero.hdr", "is 0")}) {
    SCOPED_TRACE(file);
    const nlohmann::json run =
        shell(std::string("unscatter invert --priors none --json --device cpu -o maps ") + file)
            .json();
    expect_truth(run["median"], arm());
    EXPECT_THAT(run["notes"].dump(), HasSubstr(note));
  }
  EXPECT_EQ(shell("unscatter info --json names_with_brackets.hdr").json()["wavelengths_nm"][0],
            450);
}

TEST_F(UsersFiles, Meshes) {
  for (const auto& [file, labels] : {std::pair("wrapped.msh", R"({"1":24,"2":48})"),
                                     std::pair("binary.msh", R"({"1":24,"2":48})"),
                                     std::pair("negative.node", R"({"-10":24,"-20":48})")}) {
    const nlohmann::json mesh = shell(std::string("unscatter info --json ") + file).json();
    EXPECT_EQ(mesh["elements_by_label"].dump(), labels) << file;
    EXPECT_NEAR(mesh["volume"], 96, 1e-9) << file;
  }
  formats::write_file(folder_ / "glow.toml",
                      "mesh_unit = 'mm'\nregion = [{label = -10, mua_per_cm = 1, mus_per_cm = 0, "
                      "source_per_cm3 = 1},"
                      "{label = -20, mua_per_cm = 0, mus_per_cm = 0}]\n");
  const auto regions =
      shell("unscatter ordinates negative.node --problem glow.toml -o light --json --device cpu")
          .json()["regions"];
  EXPECT_EQ(regions[0]["label"], -10);
  EXPECT_GT(regions[0]["absorbed_fraction"], 0.01);
}

TEST_F(UsersFiles, DiagramsAndVolumes) {
  const auto radii =
      shell(
          "unscatter droplet fit diagram_row_numbers.csv --wavelength-nm 658 --index 1.45 "
          "--polarisation perpendicular --radius-nm 3000:7000:20 --json --device cpu")
          .json();
  ASSERT_EQ(radii.size(), 2);
  EXPECT_NEAR(radii[0]["radius_nm"], 5000, 10);
  EXPECT_NEAR(radii[1]["radius_nm"], 5200, 10);
  ASSERT_EQ(shell("unscatter superres pair.hdr -o finer.nii --device cpu").status, 0);
  EXPECT_EQ(shell("unscatter info --json finer.nii").json()["voxels"].dump(), "[40,40,2]");
}

TEST_F(UsersFiles, OtherKindsAreNamed) {
  expect_refusal("unscatter info other_mesh.vtk",
                 {"is a mesh", "Gmsh", "TetGen", "NIRFAST", "MMC"});
  expect_refusal("unscatter fit workbook.xlsx", {"is a workbook", "CSV"});
  expect_refusal("unscatter fit scale_zero.hdr", {"is an ENVI cube", "unscatter invert"});
  expect_refusal("unscatter invert envi_header.hdr -o maps", {"spectral library", "unscatter fit"});
}

}  // namespace
}  // namespace unscatter
