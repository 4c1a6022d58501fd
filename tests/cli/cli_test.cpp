#include <gmock/gmock.h>

#include "formats/cubes/envi_reader.h"
#include "formats/cubes/envi_writer.h"
#include "tests/support/served.h"
#include "tests/support/shell.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

const std::string kInvert = "unscatter invert p/scan.hdr --white p/white.hdr --dark p/dark.hdr ";

class Cli : public test::ShellTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(shell("unscatter phantom -o p --scene patch --pixels 50 --lines 20 --ideal").status,
              0);
  }
};

TEST_F(Cli, InvertsAPhantomIntoMapsAndAPicture) {
  const auto report =
      shell(kInvert + "-o out --priors none --truth p/truth.hdr --dermal-absorption --json").json();
  EXPECT_EQ(report["fitted_pixels"], 1000);
  EXPECT_LT(report["median_error"]["blood_fraction"], 0.03);
  EXPECT_LT(report["median_error"]["oxygen_saturation"], 0.008);

  formats::EnviReader maps(folder_ / "out/maps.hdr");
  EXPECT_THAT(maps.header().band_names,
              testing::ElementsAre("melanin_per_cm", "blood_fraction", "oxygen_saturation",
                                   "reduced_scattering_per_cm", "melanin_per_cm_sd",
                                   "blood_fraction_sd", "oxygen_saturation_sd",
                                   "reduced_scattering_per_cm_sd", "residual_rms", "flags"));
  EXPECT_NEAR(maps.read(19)(49, 0), formats::EnviReader(folder_ / "p/truth.hdr").read(19)(49, 0),
              0.3);
  // At 1000 nm water absorbs about 0.4/cm, and makes up 65% of the dermis.
  EXPECT_NEAR(formats::EnviReader(folder_ / "out/dermal_absorption.hdr").read(0)(0, 159), 0.37,
              0.1);
  EXPECT_THAT(test::contents(folder_ / "out/maps.png"), testing::StartsWith("\x89PNG"));
}

TEST_F(Cli, AServerGivesTheSameMapsAsTheBuiltInOne) {
  const test::Served served;
  const std::string variable = "UNSCATTER_SERVER=" + served.server.address() + " ";
  ASSERT_EQ(shell(variable + kInvert + "-o near --device cpu").status, 0);
  ASSERT_EQ(shell(variable + kInvert + "-o far").status, 0);
  EXPECT_EQ(test::contents(folder_ / "near/maps.img"), test::contents(folder_ / "far/maps.img"));
  EXPECT_EQ(shell(variable + "unscatter status --json").json()["lines_inverted"], 20);
}

TEST_F(Cli, FloatInputWithoutAWhiteIsReflectance) {
  formats::EnviReader scan(folder_ / "p/scan.hdr");
  const std::vector<float> white = formats::mean_line(formats::open_cube(folder_ / "p/white.hdr"));
  const std::vector<float> dark = formats::mean_line(formats::open_cube(folder_ / "p/dark.hdr"));
  formats::EnviHeader header = scan.header();
  header.type = formats::envi_type(5);
  header.interleave = formats::Interleave::kBip;
  formats::ResultFolder files(folder_.path(), {});
  formats::EnviWriter writer(files, "reflectance", header);
  for (int line = 0; line < 20; ++line) {
    const LineView raw = scan.read(line);
    std::vector<double> values;
    for (int i = 0; i < 50 * 160; ++i) {
      const int position = raw.format.position(i / 160, i % 160);
      values.push_back((raw(i / 160, i % 160) - dark[position]) /
                       (white[position] - dark[position]));
    }
    writer.append(std::as_bytes(std::span(values)));
  }
  writer.finish();
  files.commit();
  const auto report =
      shell("unscatter invert reflectance.hdr -o out --priors none --truth p/truth.hdr --json")
          .json();
  EXPECT_LT(report["median_error"]["blood_fraction"], 0.03);
}

TEST_F(Cli, TheSolverTheSkinAndTheModelFileReachTheFit) {
  const auto diffusion =
      shell(kInvert + "-o out --truth p/truth.hdr --priors none --solver diffusion --json").json();
  EXPECT_GT(diffusion["median_error"]["blood_fraction"], 0.1);
  const auto classic = shell(kInvert + "-o out --skin classic --json").json();
  EXPECT_NEAR(classic["median"]["reduced_scattering_per_cm"], 56, 0.3);

  formats::write_file(folder_ / "m.toml",
                      "window_nm = [500, 600]\n[parameters]\noxygen_saturation = 0.5");
  const auto own = shell(kInvert + "-o out --model m.toml --json").json();
  EXPECT_EQ(own["fitted_bands"], 27);
  EXPECT_NEAR(own["median"]["oxygen_saturation"], 0.5, 0.002);
  EXPECT_EQ(shell("unscatter info m.toml --json").json()["parameters"]["oxygen_saturation"], 0.5);
}

TEST_F(Cli, InfoShowsWhatWasUnderstood) {
  const auto info = shell("unscatter info p/scan.img --json").json();
  EXPECT_EQ(info["pixels"], 50);
  EXPECT_EQ(info["wavelengths_nm"].size(), 160);
  EXPECT_TRUE(info["data_ignore_value"].is_null());
  EXPECT_THAT(shell("unscatter info p/scan.hdr").output,
              HasSubstr("160 values, from 400.0 to 1000.0"));
}

TEST_F(Cli, BadInputIsNamedAndWritesNothing) {
  ASSERT_EQ(shell("unscatter phantom -o q --pixels 40 --lines 1").status, 0);
  expect_refusal("unscatter invert p/scan.hdr -o out", {"raw counts (uint16)", "--white"});
  expect_refusal("unscatter invert p/scan.hdr --white q/white.hdr -o out",
                 {"40 pixels", "50 pixels"});
  expect_refusal("unscatter invert p/scan.hdr --white p/dark.hdr --dark p/white.hdr -o out",
                 {"swapped"});
  expect_refusal(kInvert + "-o out --solver exact", {"exact", "transport"});
  expect_refusal(kInvert + "-o out --panel-reflectance 99", {"99", "fraction"});
  expect_refusal(kInvert + "-o out --truth q/truth.hdr", {"40 pixels x 1 lines"});
  expect_refusal("unscatter phantom -o out --lines 0", {"lines is 0"});
  expect_refusal("unscatter serve --listen 50051", {"HOST:PORT"});
  expect_refusal("sed -i s/Nanometers/Angstroms/ p/*.hdr; " + kInvert + "-o out",
                 {"40 to 100 nm", "450 to 800 nm"});
  expect_refusal("truncate -s 1000 p/scan.img; " + kInvert + "-o out",
                 {"1000 bytes", "expected 320000"});
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out"));
}

TEST_F(Cli, AMissingServerOrGpuIsAFailure) {
  const std::string address = test::Served().server.address();
  expect_refusal(kInvert + "-o out --server " + address, {"no server answers at " + address}, 1);
  expect_refusal("CUDA_VISIBLE_DEVICES= " + kInvert + "-o out --device cuda", {"cannot use a GPU"},
                 1);
}

TEST_F(Cli, AnInterruptedScanKeepsItsLines) {
  // The second line is a minute away, so the signal comes between the two.
  const test::Outcome outcome = shell(
      kInvert +
      "-o out --line-period-ms 60000 & until [ -s out/maps.img.*.part ]; do sleep 0.05; done; "
      "kill $!; wait $!");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("Kept the first 1 of 20 lines"));
  const formats::EnviReader maps(folder_ / "out/maps.hdr");
  EXPECT_THAT(maps.header().description, HasSubstr("INCOMPLETE"));
  EXPECT_EQ(maps.header().lines, 1);
}

TEST_F(Cli, BenchReportsItsFiguresBesideBareGrpc) {
  const auto figures = shell("unscatter bench --seconds 0.01 --device cpu --json").json();
  for (const char* name :
       {"back_to_back_median_ms", "every_30_ms_p99_ms", "four_streams_lines_per_s"}) {
    EXPECT_GT(figures.at(name), 0) << name;
    EXPECT_GT(figures.at("bare_grpc").at(name), 0) << name;
  }
  EXPECT_GT(figures.at("cold_start_s"), 0);
}

}  // namespace
}  // namespace unscatter
