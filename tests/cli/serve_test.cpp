// `serve` and `status`, as an operator meets them.
#include <gmock/gmock.h>

#include "formats/text/files.h"
#include "tests/support/served.h"
#include "tests/support/shell.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

class ServeCli : public test::ShellTest {
 protected:
  /// Runs `script` beside a server, whose address is in $UNSCATTER_SERVER and whose id is $server.
  /// Its standard error goes to the file `log`, and its exit status is the outcome's.
  [[nodiscard]] test::Outcome beside_server(const std::string& before, const std::string& flags,
                                            const std::string& script) const {
    return shell(
        before +
        " unscatter serve --listen 127.0.0.1:0 --metrics 127.0.0.1:0 --device cpu --json " + flags +
        R"sh( >ready 2>log & server=$!
      until [ -s ready ]; do kill -0 $server || exit 9; sleep 0.05; done
      export UNSCATTER_SERVER=$(cut -d'"' -f4 ready)
      )sh" +
        script + "\nkill $server; wait $server");
  }
};

TEST_F(ServeCli, FlagsWinOverVariablesAndThoseOverTheFile) {
  formats::write_file(
      folder_ / "etc/u.toml",
      "max_streams = 1\nmax_jobs = 2\nmax_line_samples = 3_000_000\nmax_photons = 1e9\n"
      "tokens = \"tokens\"\ninsecure = false\nlog_format = \"json\"\n");
  formats::write_file(folder_ / "etc/tokens", "0123456789abcdef\n");
  const auto status =
      beside_server(
          "UNSCATTER_CONFIG=etc/u.toml UNSCATTER_MAX_STREAMS=5 UNSCATTER_MAX_JOBS=6 "
          "UNSCATTER_MAX_JOB=1",
          "--max-streams 7", "UNSCATTER_TOKEN_FILE=etc/tokens unscatter status --json")
          .json();
  EXPECT_EQ(status["limits"]["max_streams"], 7);
  EXPECT_EQ(status["limits"]["max_jobs"], 6);
  EXPECT_EQ(status["limits"]["max_line_samples"], 3'000'000);
  EXPECT_EQ(status["limits"]["max_photons"], 1'000'000'000);
  EXPECT_THAT(test::contents(folder_ / "log"),
              HasSubstr(R"("event":"unknown_variable","name":"UNSCATTER_MAX_JOB")"));
}

TEST_F(ServeCli, FaultySettingsAreNamed) {
  const std::string serve = "unscatter serve --listen 127.0.0.1:0 --metrics 127.0.0.1:0 ";
  expect_refusal("echo 'max_stream = 3' > u.toml; " + serve + "--config u.toml",
                 {"u.toml", "line 1", "max_streams"});
  expect_refusal("echo 'max_jobs = 2.5' > u.toml; " + serve + "--config u.toml",
                 {"u.toml: max_jobs", "2.5"});
  expect_refusal("UNSCATTER_DEVICE=gpu " + serve, {"UNSCATTER_DEVICE", "gpu"});
  expect_refusal("UNSCATTER_INSECURE=perhaps " + serve, {"UNSCATTER_INSECURE"});
  expect_refusal("UNSCATTER_INSECURE=false unscatter serve --listen 192.0.2.1:1",
                 {"192.0.2.1:1", "--insecure"});
}

TEST_F(ServeCli, ATakenPortIsOneLineThatNamesIt) {
  const test::Served served;
  const std::string grpc = served.server.address();
  const std::string by_name = "localhost" + grpc.substr(grpc.find(':'));
  const std::string http = served.server.metrics_address();
  for (const auto& [flags, address] : {std::pair("--metrics 127.0.0.1:0 --listen ", grpc),
                                       std::pair("--metrics 127.0.0.1:0 --listen ", by_name),
                                       std::pair("--listen 127.0.0.1:0 --metrics ", http)}) {
    const test::Outcome outcome = shell("unscatter serve " + (flags + address));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("cannot listen on " + address));
    EXPECT_EQ(std::ranges::count(outcome.errors, '\n'), 1);
  }
}

TEST_F(ServeCli, StatusListsAndCancelsAndSigtermEndsTheRest) {
  formats::write_file(folder_ / "long.mci",
                      "1.0\n1\nlong.mco A\n900000000000\n1 1\n1 1 1\n1\n1\n1.4 1 100 0.9 1\n1\n");
  const test::Outcome outcome = beside_server("", "--grace-s 3", R"sh(
    unscatter phantom -o p --pixels 9 --bands 30 --lines 3 >/dev/null
    invert="unscatter invert p/scan.hdr --white p/white.hdr --line-period-ms 60000"
    $invert -o a 2>cancelled & first=$!
    until unscatter status | grep -q '^Lines: *1 '; do sleep 0.05; done
    unscatter status --cancel $(unscatter status | awk 'after { print $1; exit } /^stream/ { after = 1 }')
    wait $first
    $invert -o b --reconnect-s 0 2>idle & unscatter mcml long.mci 2>job &
    until unscatter status | grep -q '^Lines: *2 ' && unscatter status | grep Simulate; do sleep 0.05; done
    kill $server; wait $server; status=$?; wait; exit $status)sh");
  // It would be 1 if the server had overstayed its grace period.
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("SimulateWithProgress"));
  EXPECT_THAT(test::contents(folder_ / "cancelled"),
              testing::ContainsRegex("an operator cancelled the call \\(call [0-9a-f]{12}\\)"));
  for (const char* client : {"idle", "job"}) {
    EXPECT_THAT(test::contents(folder_ / client), HasSubstr("the server is stopping"));
  }
  EXPECT_THAT(
      test::contents(folder_ / "log"),
      testing::ContainsRegex(
          "warning call id=[0-9a-f]+ method=InvertLines peer=127.0.0.1:[0-9]+ code=ABORTED"));
}

TEST_F(ServeCli, CtrlCKeepsTheLinesEvenIfTheServerIsSilent) {
  const test::Outcome outcome = beside_server("", "", R"sh(
    unscatter phantom -o p --pixels 9 --bands 30 --lines 900 >/dev/null
    unscatter invert p/scan.hdr --white p/white.hdr --line-period-ms 30 -o out & client=$!
    until [ -s out/maps.img.*.part ]; do sleep 0.05; done
    kill -STOP $server; sleep 0.2; kill $client; wait $client; kill -CONT $server)sh");
  EXPECT_THAT(outcome.errors,
              testing::AllOf(HasSubstr("Kept the first"), HasSubstr("interrupted")));
}

TEST_F(ServeCli, AScanOutlivesAHangUpAndItsTokensRotation) {
  const test::Outcome outcome =
      beside_server("echo old-0123456789abcdef | tee own > tokens;", "--tokens tokens", R"sh(
    unscatter phantom -o p --pixels 10 --bands 30 --lines 2 >/dev/null
    cp p/scan.hdr live.hdr; head -c 600 p/scan.img > live.raw
    unscatter invert live.hdr --follow --follow-timeout-s 60 --white p/white.hdr --token-file own -o out --json & client=$!
    until [ -s out/maps.img.*.part ]; do sleep 0.05; done
    kill -HUP $server
    echo new-0123456789abcdef | tee own > tokens
    until grep -q revoked log; do sleep 0.05; done
    tail -c 600 p/scan.img >> live.raw; wait $client)sh");
  EXPECT_EQ(outcome.json()["lines"], 2);
}

TEST_F(ServeCli, TheSoakAccountsForEveryLine) {
  const auto figures =
      shell("unscatter bench soak --cameras 2 --seconds 0.3 --device cpu --json").json();
  EXPECT_EQ(figures["lines"], 20);
  EXPECT_EQ(figures["lost_lines"], 0);
  EXPECT_GT(figures["monte_carlo_photons_per_s"], 0);
}

}  // namespace
}  // namespace unscatter
