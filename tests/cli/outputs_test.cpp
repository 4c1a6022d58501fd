// Every command that writes, while things go wrong.
#include <map>

#include <gmock/gmock.h>

#include "formats/text/files.h"
#include "tests/support/shell.h"

namespace unscatter {
namespace {

using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

struct Writer {
  std::string name;
  std::string inputs;   ///< Makes them.
  std::string command;  ///< It writes into the folder `out`.
  std::string slow;     ///< The same kind of result, from seconds of work or more.
};

std::ostream& operator<<(std::ostream& out, const Writer& writer) {
  return out << writer.name;
}

std::vector<Writer> writers() {
  const std::string scan = "unscatter phantom -o p --pixels 24 --lines 24 --bands 40 --scene patch";
  const std::string invert =
      "invert p/scan.hdr --white p/white.hdr --dark p/dark.hdr -o out --device cpu ";
  const std::string fit = "fit s.csv -o out --device cpu --dermal-absorption ";
  const std::string mcml = "mcml in.mci -o out --plot --device cpu ";
  const std::string solve = "ordinates t.node -o out --device cpu --problem ";
  const std::string optics = "droplet optics -o out --device cpu --rays ";
  const std::string movie =
      "droplet movie m/movie.avi -o out --device cpu --colour red --index 1.45 --polarisation "
      "perpendicular --radius-nm 4000:6000:10 --rays ";
  const std::string radii =
      "droplet fit d.csv -o out --device cpu --wavelength-nm 500 --index 1.4 --polarisation "
      "parallel --radius-nm ";
  const std::string resolve =
      "superres a/maps.hdr a/maps.hdr -o out --plot --device cpu --shift 0,0 --shift 0.5,0.5 ";
  const std::string spectrum = "spectrum --plot out/spectrum.png --device cpu ";
  return {
      {"phantom", "", "phantom -o out --pixels 24 --lines 24 --bands 40",
       "phantom -o out --lines 3000"},
      {"invert", scan, invert + "--dermal-absorption", invert + "--line-period-ms 2000"},
      {"fit", "unscatter spectrum > s.csv", fit, fit + "--solver montecarlo --photons 1e9"},
      {"spectrum", "", spectrum, spectrum + "--solver montecarlo --photons 1e9"},
      {"mcml", R"(printf '1.0\n1\na.mco A\n1000\n.1 .1\n9 9 9\n1\n1\n1 1 9 0 1\n1\n' > in.mci)",
       mcml, mcml + "--photons 1e11"},
      {"ordinates",
       R"(printf '4 3 0 0\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n' > t.node; printf '1 4 0\n1 1 2 3 4\n' > t.ele
          region='mesh_unit="cm"\nmax_sweeps=100000\niteration="source"\n[[region]]\nlabel=0\ng=0\nsource_per_cm3=1\n'
          printf "$region"'mua_per_cm=1\nmus_per_cm=1' > quick.toml; printf "directions=434\n$region"'mua_per_cm=0\nmus_per_cm=1e6' > slow.toml)",
       solve + "quick.toml", solve + "slow.toml"},
      {"droplet_phantom", "", "droplet phantom -o out --frames 2",
       "droplet phantom -o out --frames 3000"},
      {"droplet_optics", "", optics + "1e6", optics + "1e10"},
      {"droplet_movie", "unscatter droplet phantom -o m --frames 8", movie + "2e6", movie + "1e10"},
      {"droplet_fit", "seq 60 0.1 120 | awk '{ print $1 \",\" 2 + sin($1) }' > d.csv",
       radii + "500:900:5", radii + "500:90000:1"},
      {"superres", scan + "; unscatter " + test::replaced(invert, "-o out", "-o a"), resolve,
       resolve + "--scale 4 --blur gaussian --fwhm 2.5 --iterations 1000"}};
}

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture a parameter.
class Outputs : public test::ShellTest, public testing::WithParamInterface<Writer> {
 protected:
  [[nodiscard]] Files files() const {
    Files found;
    for (const formats::Path& path : formats::files_in(folder_ / "out")) {
      found[path.filename()] = test::contents(path);
    }
    return found;
  }

  /// Starts the slow command, and runs `then` once it has claimed its outputs. Its id is $run.
  [[nodiscard]] test::Outcome meanwhile(const std::string& then) const {
    return shell("unscatter " + GetParam().slow + R"( & run=$!
        catches_sigterm() { grep -q '^SigCgt.*[4-7c-f]...$' /proc/$run/status; }
        until ls out/*.part >/dev/null 2>&1 && catches_sigterm || ! kill -0 $run; do sleep 0.01; done
        )" + then);
  }

  void expect_failure(const test::Outcome& outcome, const std::string& words, const Files& earlier,
                      int status = 1) const {
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    EXPECT_THAT(outcome.errors, HasSubstr(words));
    EXPECT_TRUE(files() == earlier) << words << '\n' << shell("ls -lR out").output;
  }
};

TEST_P(Outputs, NothingEarlierIsEverLost) {
  const std::string command = "unscatter " + GetParam().command;
  ASSERT_EQ(shell(GetParam().inputs + "\nmkdir out; echo mine > out/notes.txt; " + command).status,
            0);
  const Files earlier = files();

  expect_failure(shell("(ulimit -f 1; " + command + " >/dev/null)"), "cannot write out/", earlier);
  expect_failure(shell("touch file; " + test::replaced(command, " out", " file/out")),
                 "cannot write file/out", earlier);

  // A second run is turned away, and then the first gets two signals, as from `timeout`.
  const test::Outcome both = meanwhile(
      "kill -STOP $run; " + command +
      "; echo $? >second; kill -CONT $run; sleep 0.1; kill $run; sleep 0.01; kill $run; wait $run");
  expect_failure(both, "another run is writing out/", earlier);
  EXPECT_EQ(test::contents(folder_ / "second"), "1\n");

  // A user's file under any of our names is in the way, before any work is done.
  for (const auto& [name, contents] : earlier) {
    if (name != "notes.txt") {
      const std::string header = formats::Path(name).replace_extension(".hdr");
      const std::string user = name.ends_with(".img") ? header : name;
      Files theirs = earlier;
      formats::write_file(folder_ / "out" / user, theirs[user] = "ENVI\na year's work\n");
      expect_failure(shell(command), user + " would be replaced", theirs, 2);
      formats::write_file(folder_ / "out" / user, earlier.at(user));
    }
  }

  // What a killed run leaves is cleared by the next, whose own failure is in its status.
  ASSERT_NE(meanwhile("kill -KILL $run; wait $run").status, 0);
  ASSERT_GT(files().size(), earlier.size());
  const test::Outcome full = shell(command + " >/dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.errors, HasSubstr("No space left"));
  EXPECT_EQ(files().size(), earlier.size());
  EXPECT_EQ(files()["notes.txt"], "mine\n");
}

INSTANTIATE_TEST_SUITE_P(Commands, Outputs, testing::ValuesIn(writers()),
                         testing::PrintToStringParamName());

using EarlierResults = test::ShellTest;

TEST_F(EarlierResults, FilesThatARunDoesNotWriteAreMovedAsideAndEditedOpticsStay) {
  const std::string movie =
      "unscatter droplet movie m/movie.avi -o out --device cpu --colour red --rays 2e6 ";
  ASSERT_EQ(shell("unscatter droplet phantom -o m --frames 8; " + movie +
                  "--index 1.45 --polarisation perpendicular --radius-nm 4000:6000:10; echo '# "
                  "mine' >> out/optics.toml")
                .status,
            0);
  const std::string radii = test::contents(folder_ / "out/radii.csv");
  expect_refusal(movie, {"out/optics.toml would be replaced"});
  EXPECT_THAT(shell(movie + "--no-align").errors, HasSubstr("are now in out/earlier-1"));
  EXPECT_EQ(test::contents(folder_ / "out/earlier-1/radii.csv"), radii);
  EXPECT_THAT(test::contents(folder_ / "out/optics.toml"), testing::EndsWith("# mine\n"));
}

TEST_F(EarlierResults, ARunKeepsPermissionsAndLeavesNoStalePictureAndReplacesNoOther) {
  formats::write_file(folder_ / "in.mci",
                      "1.0\n1\na.mco A\n1000\n1 1\n9 9 9\n1\n1\n1 1 9 0 1\n1\n");
  const std::string mcml = "unscatter mcml in.mci --device cpu >/dev/null";
  EXPECT_EQ(shell(mcml + " --plot; chmod 600 a.mco; " + mcml + "; stat -c %a a.mco").output,
            "600\n");
  EXPECT_FALSE(exists(folder_ / "a.mco.png"));
  expect_refusal("unscatter spectrum --plot earlier-1/a.mco.png", {"would be replaced"});
}

TEST_F(EarlierResults, ATruncatedMovieIsKeptBesideAWholeOne) {
  const std::string flags = " -o out --device cpu --colour red --rays 2e6 --no-align";
  const test::Outcome cut = shell(
      "unscatter droplet phantom -o m --frames 4; head -c 1500000 m/movie.avi > cut.avi; "
      "unscatter droplet movie m/movie.avi" +
      flags + "; unscatter droplet movie cut.avi" + flags);
  EXPECT_THAT(cut.output, HasSubstr("The files are in out/incomplete-1"));
  EXPECT_EQ(nlohmann::json::parse(test::contents(folder_ / "out/result.json"))["truncated"], false);
}

TEST_F(EarlierResults, McmlKeepsItsFinishedRunsAndWhatAnotherProgramWritesMeanwhile) {
  const std::string layers = "\n1 1\n1 1 1\n1\n1\n1 1 9 0 1\n1\n";
  formats::write_file(folder_ / "in.mci",
                      "1.0\n2\nshort.mco A\n1000" + layers + "long.mco A\n1e11" + layers);
  const test::Outcome stopped = shell(R"(unscatter mcml in.mci --device cpu --json &
      until [ -e short.mco ] || ! kill -0 $!; do sleep 0.01; done; kill $!; wait $!)");
  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.errors, HasSubstr("The first 1 of 2 runs were finished"));
  EXPECT_EQ(nlohmann::json::parse(stopped.output).size(), 1);

  const test::Outcome crossed = shell(R"(unscatter mcml in.mci --device cpu --photons 5e6 -o out &
      until ls out/*.part >/dev/null 2>&1; do sleep 0.01; done; echo theirs > out/long.mco; wait $!)");
  EXPECT_THAT(crossed.errors, HasSubstr("this run's files are in out/kept-1"));
  EXPECT_EQ(test::contents(folder_ / "out/long.mco"), "theirs\n");
  EXPECT_TRUE(exists(folder_ / "out/kept-1/long.mco"));
}

}  // namespace
}  // namespace unscatter
