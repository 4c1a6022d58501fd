// `invert` on what cameras really leave behind, and while things go wrong.
#include <gmock/gmock.h>

#include "core/skin/fit/flags.h"
#include "formats/cubes/envi_reader.h"
#include "tests/support/shell.h"
#include "tests/support/skins.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

class ScansCli : public test::ShellTest {
 protected:
  static constexpr const char* kReferences = " --white p/white.hdr --dark p/dark.hdr --device cpu ";

  /// A line has 40 x 60 x 2 = 4800 bytes.
  void phantom(const std::string& flags = "--lines 30") const {
    ASSERT_EQ(shell("unscatter phantom -o p --pixels 40 --bands 60 " + flags).status, 0);
  }

  [[nodiscard]] std::string maps(const std::string& folder) const {
    return test::contents(folder_ / folder / "maps.img");
  }

  /// The maps of p/scan.hdr with its own references.
  [[nodiscard]] std::string plain_maps() const {
    EXPECT_EQ(shell(std::string("unscatter invert p/scan.hdr -o plain") + kReferences).status, 0);
    return maps("plain");
  }

  /// Writes `from` as `to` in another form, with `change` applied to each value.
  template <class Stored>
  void rewrite(const std::string& from, const std::string& to, formats::EnviHeader form,
               const std::string& more = "", Stored (*change)(float) = nullptr) const {
    formats::EnviReader reader(folder_ / from);
    const formats::EnviHeader& old = reader.header();
    std::tie(form.samples, form.lines, form.bands, form.wavelengths_nm) =
        std::tie(old.samples, old.lines, old.bands, old.wavelengths_nm);
    std::string data(form.header_offset + form.data_bytes(), 'x');
    for (int line = 0; line < old.lines; ++line) {
      const LineView values = reader.read(line);
      for (int i = 0; i < old.samples * old.bands; ++i) {
        const auto [band, pixel] = std::div(i, old.samples);
        const std::array places = {(line * old.bands + band) * old.samples + pixel,
                                   (line * old.samples + pixel) * old.bands + band,
                                   (band * old.lines + line) * old.samples + pixel};
        char* bytes =
            &data[form.header_offset + sizeof(Stored) * places[static_cast<int>(form.interleave)]];
        const Stored value = change ? change(values(pixel, band)) : Stored(values(pixel, band));
        std::memcpy(bytes, &value, sizeof value);
        std::reverse(bytes, bytes + (form.big_endian ? sizeof value : 0));
      }
    }
    formats::write_file(folder_ / (to + ".hdr"), formats::format_envi_header(form) + more);
    formats::write_file(folder_ / (to + ".raw"), data);
  }

  /// The median difference in saturation over the skin, in standard deviations of the first.
  [[nodiscard]] double difference(const std::string& first, const std::string& second) const {
    formats::EnviReader ours(folder_ / first / "maps.hdr");
    formats::EnviReader theirs(folder_ / second / "maps.hdr");
    EXPECT_EQ(ours.header().lines, theirs.header().lines);
    std::vector<double> differences;
    for (int line = 0; line < ours.header().lines; ++line) {
      const LineView a = ours.read(line);
      const LineView b = theirs.read(line);
      for (int pixel = 0; pixel < a.format.pixels; ++pixel) {
        if ((static_cast<unsigned>(a(pixel, 9)) & skin::kNotSkin) == 0) {
          differences.push_back(std::abs(a(pixel, 2) - b(pixel, 2)) / a(pixel, 6));
        }
      }
    }
    EXPECT_GT(differences.size(), 200);
    return test::median(differences);
  }
};

TEST_F(ScansCli, TheSameCubeInEveryFormGivesTheSameMaps) {
  phantom("--lines 12");
  const std::string expected = plain_maps();
  const auto try_type = [&]<class Stored>(Stored, int code) {
    using enum formats::Interleave;
    for (const auto& [interleave, big_endian] :
         {std::pair(kBil, code % 2 == 0), std::pair(kBip, code % 3 == 0),
          std::pair(kBsq, code % 2 == 1)}) {
      rewrite<Stored>("p/scan.hdr", "other",
                      {.type = formats::envi_type(code),
                       .interleave = interleave,
                       .big_endian = big_endian,
                       .header_offset = 3});
      ASSERT_EQ(shell(std::string("unscatter invert other.hdr --saturation-level 65535 -o out") +
                      kReferences)
                    .status,
                0);
      EXPECT_TRUE(maps("out") == expected) << code << formats::name_of(interleave);
    }
  };
  try_type(std::int32_t{}, 3);
  try_type(float{}, 4);
  try_type(double{}, 5);
  try_type(std::uint16_t{}, 12);
  try_type(std::uint32_t{}, 13);
  try_type(std::int64_t{}, 14);
  try_type(std::uint64_t{}, 15);
}

TEST_F(ScansCli, ASpecimFolderNeedsNoFlags) {
  phantom();
  const formats::EnviHeader counts{.type = formats::envi_type(12)};
  rewrite<std::uint16_t>("p/scan.hdr", "arm/capture/arm", counts, "tint = 20\n");
  rewrite<float>("p/white.hdr", "arm/capture/WHITEREF_arm",
                 {.interleave = formats::Interleave::kBip});
  rewrite<std::uint16_t>("p/dark.hdr", "arm/capture/DARKREF_arm", counts);
  const std::string expected = plain_maps();
  for (const std::string scan : {"arm", "arm/capture/", "arm/capture/arm.raw"}) {
    const test::Outcome outcome = shell("unscatter invert " + scan + " -o out --device cpu");
    EXPECT_THAT(outcome.errors, HasSubstr("WHITEREF_arm.hdr"));
    EXPECT_TRUE(maps("out") == expected) << scan;
  }

  // The white at half the exposure, with a dark of its own.
  const auto half = [](float count) { return count / 2; };
  rewrite<float>("p/white.hdr", "arm/capture/WHITEREF_arm", {}, "tint = 10\n", half);
  rewrite<float>("p/dark.hdr", "arm/capture/WHITEDARKREF_arm", {}, "", half);
  ASSERT_EQ(shell("unscatter invert arm -o out --device cpu").status, 0);
  EXPECT_LT(difference("plain", "out"), 0.01);

  expect_refusal("cp p/scan.* arm/capture; unscatter invert arm -o out", {"arm.hdr", "scan.hdr"});
}

TEST_F(ScansCli, APanelInTheScanServesAsWellAsAWhite) {
  for (const auto& [start, length] :
       {std::pair(0, 5), std::pair(9, 5), std::pair(0, 200), std::pair(40, 31)}) {
    phantom("--lines " + std::to_string(start + length + 25) + " --panel-start " +
            std::to_string(start) + " --panel-lines " + std::to_string(length));
    std::ignore = plain_maps();
    const auto run =
        shell("unscatter invert p/scan.hdr --white auto --dark p/dark.hdr -o out --json").json();
    EXPECT_EQ(run["calibration"]["panel"]["first_line"], start);
    EXPECT_EQ(run["calibration"]["panel"]["last_line"], start + length - 1);
    // Noise itself would give 0.67.
    const double in_sd = difference("plain", "out");
    std::cout << length << " lines from " << start << ": " << in_sd << " sd\n";
    EXPECT_LT(in_sd, 0.4);
  }
}

TEST_F(ScansCli, TheWhitesLinesCanBeNamedAndItsFaultsAreTold) {
  phantom();
  const std::string invert = "unscatter invert p/scan.hdr --dark p/dark.hdr -o out ";
  std::ignore = plain_maps();
  EXPECT_EQ(shell(invert + "--white-lines 1:3").status, 0);
  EXPECT_LT(difference("plain", "out"), 0.4);
  expect_refusal(invert + "--white-lines 1:30", {"--white-lines", "29"});
  rewrite<float>("p/white.hdr", "clipped", {}, "",
                 [](float count) { return std::min(count / 2, 16383.0F); });
  EXPECT_THAT(shell(invert + "--white clipped.hdr").errors,
              HasSubstr("clipped at 16383, which is taken"));
  rewrite<float>("p/white.hdr", "faint", {}, "",
                 [](float count) { return count < 25000 ? 700 : count; });
  EXPECT_THAT(shell(invert + "--white faint.hdr").errors, HasSubstr("under 3% of its peak"));
}

TEST_F(ScansCli, WithoutAPanelItSaysSo) {
  for (const std::string scene :
       {"--panel-lines 0", "--scene patch", "--panel-lines 0 --melanin 30"}) {
    phantom("--lines 60 " + scene);
    expect_refusal("unscatter invert p/scan.hdr --white auto --dark p/dark.hdr -o out",
                   {"no white panel was found in the 60 lines"});
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out"));
  }
}

TEST_F(ScansCli, ThePanelsReflectanceMayBeACurve) {
  phantom();
  const std::string invert = std::string("unscatter invert p/scan.hdr --json") + kReferences;
  formats::write_file(folder_ / "panel.txt", "nm\t%R\r\n400\t100\r\n700\t70\r\n900\t50\r\n");
  const auto curve = shell(invert + "-o out --panel-reflectance panel.txt")
                         .json()["calibration"]["panel_reflectance"];
  EXPECT_NEAR(curve[10], 1 - 0.6 * 10 / 59, 1e-9);
  EXPECT_NEAR(curve[59], 0.5, 1e-9);
  formats::write_file(folder_ / "short.txt", "500 0.9\n600 0.9\n900 0.9\n");
  expect_refusal(invert + "-o out --panel-reflectance short.txt", {"does not reach", "450 to 800"});
}

TEST_F(ScansCli, HeadwallsWhiteBelowItsDarkGivesFlagsAndNoInfinity) {
  const test::Path folder = test::reference_file("data/envi");
  SKIP_WITHOUT(folder);
  // The white is the scan too, and gets its wavelengths from the dark.
  const std::string pair = (folder / "headwall_mvx_").string();
  const auto run =
      shell("unscatter invert " + pair + "white.hdr --white " + pair + "white.hdr --dark " + pair +
            "dark.hdr --panel-reflectance 0.4 --window 450:1000 --dermal-absorption -o out --json")
          .json();
  EXPECT_GT(run["flagged_pixels"]["invalid_bands"], 0);
  for (const char* name : {"out/maps.hdr", "out/dermal_absorption.hdr"}) {
    EXPECT_THAT(formats::mean_line(formats::open_cube(folder_ / name)),
                testing::Each(testing::Not(testing::AnyOf(kInfinity, -kInfinity))));
  }
}

TEST_F(ScansCli, CornNeedsAWhiteAndIsNoSkin) {
  const test::Path corn = test::reference_file("data/envi/corn_kernel.hdr");
  SKIP_WITHOUT(corn);
  expect_refusal("unscatter invert " + corn.string() + " -o out", {"raw counts", "--white"});
  rewrite<float>(corn.string(), "white", {}, "", [](float) { return 4095.0F; });
  const auto run =
      shell("unscatter invert " + corn.string() + " --white white.hdr -o out --json").json();
  std::cout << run["flagged_pixels"] << '\n';
  EXPECT_GT(run["flagged_pixels"]["not_skin"], 0.8 * 43 * 31);
}

TEST_F(ScansCli, AHeaderThatClaimsTooMuchIsRefusedInLittleMemory) {
  phantom();
  for (const std::string key : {"lines", "bands", "samples"}) {
    for (const std::string count : {"1e12", "60000"}) {
      const std::string variables = std::string("key=").append(key).append(" count=").append(count);
      expect_refusal(
          variables + R"(; sed "/^wavelength/,\$d; s/^$key = .*/$key = $count/" p/scan.hdr > big.hdr
                        cp p/scan.img big.img; unscatter invert big.hdr -o out)",
          {count == "1e12" ? key : "truncated"});
    }
  }
}

TEST_F(ScansCli, FollowsAFileThatIsStillWritten) {
  phantom();
  const std::string expected = plain_maps();
  // The camera starts late, and writes in pieces that end inside lines.
  const auto follow = [&](const std::string& lines, int pieces, const std::string& flags) {
    return shell("rm -f live.*; (sleep 0.2; sed 's/^lines = .*/" + lines +
                 "/' p/scan.hdr > live.hdr; for i in $(seq 0 " + std::to_string(pieces - 1) +
                 "); do dd if=p/scan.img bs=9000 skip=$i count=1 status=none >> live.raw; sleep "
                 "0.03; done) & "
                 "unscatter invert live.hdr --follow -o out " +
                 flags + kReferences);
  };
  EXPECT_EQ(follow("lines = 30", 16, "--follow-timeout-s 500").status, 0);
  EXPECT_TRUE(maps("out") == expected);
  EXPECT_EQ(follow("lines = 0", 16, "--follow-timeout-s 2").status, 0);
  EXPECT_TRUE(maps("out") == expected);
  EXPECT_THAT(formats::EnviFile::open(folder_ / "out/maps.hdr").header.description,
              testing::StartsWith("Skin maps"));

  EXPECT_EQ(follow("lines = 12", 16, "--follow-timeout-s 2").status, 0);
  EXPECT_TRUE(maps("out") == expected);

  const test::Outcome crashed = follow("lines = 30", 8, "--follow-timeout-s 2");
  EXPECT_EQ(crashed.status, 1);
  EXPECT_THAT(crashed.errors, HasSubstr("Kept the first 15 of 30 lines"));
}

TEST_F(ScansCli, AServerThatIsKilledAndStartedAgainGivesTheSameMaps) {
  phantom();
  const std::string invert = "unscatter invert --white auto --dark p/dark.hdr ";
  ASSERT_EQ(shell(invert + "p/scan.hdr -o calm --device cpu").status, 0);
  const test::Outcome outcome = shell(R"sh(
    serve() { exec unscatter serve --listen $1 --metrics 127.0.0.1:0 --device cpu --json; }
    serve 127.0.0.1:0 >ready 2>log & first=$!
    until [ -s ready ]; do sleep 0.05; done
    address=$(cut -d'"' -f4 ready)
    # The scan stands still at line 15 until the first server is dead.
    cp p/scan.hdr live.hdr
    head -c 72000 p/scan.img > live.raw
    unscatter invert live.hdr --white auto --dark p/dark.hdr --follow --follow-timeout-s 60 \
      --server $address -o out --json & client=$!
    until [ "$(cat out/maps.img.*.part 2>>log | wc -c)" = 33600 ]; do sleep 0.05; done
    kill -9 $first; wait $first
    tail -c +72001 p/scan.img >> live.raw
    sleep 0.3
    serve $address >>log 2>&1 & second=$!
    wait $client; status=$?; kill $second; exit $status)sh");
  EXPECT_EQ(outcome.json()["reconnections"], 1);
  EXPECT_THAT(outcome.errors, HasSubstr("Going on from line 15"));
  EXPECT_TRUE(maps("out") == maps("calm"));
}

TEST_F(ScansCli, AFullDiskLeavesTheLinesSoFarBesideTheEarlierMaps) {
  phantom();
  const std::string expected = plain_maps();
  // 40 blocks of 512 bytes hold 9 lines of maps, and part of the next.
  const test::Outcome outcome =
      shell(std::string("(ulimit -f 40; unscatter invert p/scan.hdr -o plain") + kReferences + ")");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(
      outcome.errors,
      testing::AllOf(HasSubstr("Kept the first 9 of 30 lines in plain/incomplete-1/maps.hdr"),
                     HasSubstr("cannot write plain/maps.img")));
  EXPECT_THAT(formats::EnviReader(folder_ / "plain/incomplete-1/maps.hdr").header().description,
              HasSubstr("INCOMPLETE"));
  EXPECT_TRUE(maps("plain") == expected);
  EXPECT_TRUE(maps("plain/incomplete-1") == expected.substr(0, 9 * 2240));
  EXPECT_EQ(
      nlohmann::json::parse(test::contents(folder_ / "plain/incomplete-1/run.json"))["complete"],
      false);
  EXPECT_FALSE(std::filesystem::exists(folder_ / "plain/incomplete-1/report.html"));
}

}  // namespace
}  // namespace unscatter
