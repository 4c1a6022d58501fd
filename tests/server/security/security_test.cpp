// Who may call, and what the log keeps of it.
#include <sstream>

#include <gmock/gmock.h>

#include "cpu/engine.h"
#include "formats/text/files.h"
#include "tests/support/calls.h"
#include "tests/support/served.h"
#include "tests/support/shell.h"

namespace unscatter {
namespace {

using test::error_of;
using test::eventually;
using testing::HasSubstr;
using testing::Not;

class Security : public test::ShellTest {
 protected:
  /// Makes NAME.pem and NAME.key for two authorities, and for those whom they vouch for.
  void make_certificates() const {
    const test::Outcome made = shell(R"sh(set -e
      key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
      for ca in ca other_ca; do openssl req -x509 $key -subj /CN=$ca -keyout $ca.key -out $ca.pem; done
      issue() {
        echo "subjectAltName=$4" > names
        openssl req $key -subj /CN=$1 -keyout $1.key |
          openssl x509 -req -CA $2.pem -CAkey $2.key -days $3 -extfile names -out $1.pem
      }
      issue server ca 9 IP:127.0.0.1
      issue renewed other_ca 9 IP:127.0.0.1
      issue misnamed ca 9 DNS:elsewhere.invalid
      issue camera ca 9 DNS:camera
      cat server.pem ca.pem | head -c -200 > cut.pem
      cp server.key cut.key
      openssl req -x509 -newkey rsa:512 -nodes -subj /CN=weak -keyout weak.key -out weak.pem
      issue expired ca -1 IP:127.0.0.1)sh");
    ASSERT_EQ(made.status, 0) << made.errors;
  }

  [[nodiscard]] std::string file(const std::string& name) const { return folder_ / name; }

  [[nodiscard]] server::Security identity(const std::string& name) const {
    return {.certificate = file(name + ".pem"), .key = file(name + ".key")};
  }

  [[nodiscard]] client::ConnectOptions trusting(const std::string& authority,
                                                const std::string& as = "") const {
    return {.ca_file = file(authority + ".pem"),
            .certificate_file = as.empty() ? "" : file(as + ".pem"),
            .key_file = as.empty() ? "" : file(as + ".key")};
  }

  static server::Server serve(const server::Security& security,
                              const std::string& host = "127.0.0.1") {
    return {cpu::make_engine(), {.listen = server::Address{.host = host}, .security = security}};
  }

  /// Empty if a call gets through.
  static std::string refusal(const server::Server& server, const client::ConnectOptions& options) {
    const auto error =
        error_of([&] { std::ignore = client::Client(server.address(), options).status(); });
    return error ? error->what() : "";
  }

  static constexpr const char* kCamera = "camera-0123456789abcdef";
  static constexpr const char* kOperator = "operator-0123456789abcdef";
};

TEST_F(Security, BeyondLoopbackItMustBeSecureOrSaySo) {
  const auto checking = [](const char* host, const server::Security& security) {
    return [=] {
      server::check_security({.listen = server::Address{.host = host}, .security = security});
    };
  };
  for (const char* host : {"0.0.0.0", "[::]", "192.0.2.1"}) {
    EXPECT_THAT(checking(host, {}), test::refuses("no TLS", "--insecure"));
    EXPECT_THAT(checking(host, {.tokens = "t"}), test::refuses("no TLS"));
    EXPECT_THAT(checking(host, {.certificate = "c", .key = "k"}),
                test::refuses("no authentication"));
    EXPECT_NO_THROW(checking(host, {.certificate = "c", .key = "k", .tokens = "t"})());
    EXPECT_NO_THROW(checking(host, {.insecure = true})());
  }
  for (const char* host : {"localhost", "127.0.0.2", "[::1]"}) {
    EXPECT_NO_THROW(checking(host, {})());
  }
  EXPECT_THAT([] { server::check_security({.metrics = server::Address{.host = "0.0.0.0"}}); },
              test::refuses("--insecure"));
  EXPECT_THAT([] { client::Client("camera.invalid:1", {.token = kCamera}); },
              test::refuses<client::Error>("plain text"));
}

TEST_F(Security, AServerWithFaultyFilesDoesNotStart) {
  make_certificates();
  formats::write_file(file("short"), "# cameras\nhunter2\n");
  const std::vector<std::pair<server::Security, const char*>> faults = {
      {identity("expired"), "expired on"},
      {identity("cut"), "a broken certificate"},
      {identity("weak"), "key too small"},
      {identity("absent"), "cannot read"},
      {{.certificate = file("server.pem"), .key = file("camera.key")}, "is not the key of"},
      {{.certificate = file("server.key"), .key = file("server.key")}, "no certificate"},
      {{.certificate = file("server.pem")}, "both or neither"},
      {{.tokens = file("short")}, "line 2: expected a token of at least 16"}};
  for (const auto& [security, words] : faults) {
    EXPECT_THAT([own = security] { serve(own); }, test::refuses(words));
  }
}

TEST_F(Security, AClientChecksTheServer) {
  make_certificates();
  const server::Server server = serve(identity("server"));
  EXPECT_EQ(refusal(server, trusting("ca")), "");
  EXPECT_THAT(refusal(server, trusting("other_ca")), HasSubstr("cannot make a TLS connection"));
  EXPECT_THAT(refusal(server, {.tls = true}), HasSubstr("cannot make a TLS connection"));
  EXPECT_THAT(refusal(server, {}), HasSubstr("if it uses TLS"));
  EXPECT_THAT(refusal(server, trusting("absent")), HasSubstr("cannot read"));
  EXPECT_THAT(refusal(serve(identity("misnamed")), trusting("ca")),
              HasSubstr("valid for that name"));
  EXPECT_THAT(refusal(serve({}), trusting("ca")), HasSubstr("cannot make a TLS connection"));
}

TEST_F(Security, AServerChecksItsClients) {
  make_certificates();
  server::Security mutual = identity("server");
  mutual.client_ca = file("ca.pem");
  const server::Server server = serve(mutual);
  EXPECT_EQ(refusal(server, trusting("ca", "camera")), "");
  for (const char* as : {"", "expired", "renewed"}) {
    EXPECT_THAT(refusal(server, trusting("ca", as)), HasSubstr("--client-cert")) << as;
  }
}

TEST_F(Security, ACertificateIsRenewedWithoutARestartAndNeverByHalves) {
  make_certificates();
  const server::Server server = serve(identity("server"));
  const client::Client before(server.address(), trusting("ca"));
  std::filesystem::rename(file("renewed.pem"), file("server.pem"));
  ASSERT_TRUE(eventually([&] { return before.status().secrets_reload_failed(); }));
  EXPECT_EQ(refusal(server, trusting("ca")), "");

  std::filesystem::rename(file("renewed.key"), file("server.key"));
  ASSERT_TRUE(eventually([&] { return !before.status().secrets_reload_failed(); }));
  EXPECT_EQ(refusal(server, trusting("other_ca")), "");
  EXPECT_NE(refusal(server, trusting("ca")), "");
}

TEST_F(Security, TokensAreCheckedAndCanBeRevoked) {
  const std::string others = std::string(kOperator) + "\toperator until=2999-01-01 # on call\r\n" +
                             "expired-0123456789abcdef until=2020-02-29\r\n";
  formats::write_file(file("tokens"), "\xEF\xBB\xBF" + others + kCamera);
  formats::write_file(file("own"), std::string("# mine\n ") + kCamera + " \n");
  const server::Server server = serve({.tokens = file("tokens")});
  EXPECT_THAT(refusal(server, {}), HasSubstr("bears no token"));
  EXPECT_THAT(refusal(server, {.token = "camera-0123456789abcdeg"}),
              HasSubstr("unknown or has expired"));
  EXPECT_THAT(refusal(server, {.token = "expired-0123456789abcdef"}),
              HasSubstr("unknown or has expired"));
  EXPECT_THAT(refusal(server, {.token = "caf\xE9"}), HasSubstr("not printable"));
  EXPECT_TRUE(test::is_serving(server.address()));

  const client::Client camera(server.address(), {.token_file = file("own")});
  client::LineStream stream = test::Camera().open(camera);
  EXPECT_THAT([&] { camera.cancel_call(stream.call_id()); },
              test::refuses<client::Error>("not an operator's"));
  EXPECT_THAT([&] { client::Client(server.address(), {.token = kOperator}).cancel_call("none"); },
              test::refuses<client::Error>("no stream or job"));

  formats::write_file(file("tokens"), others + "renewed-0123456789abcdef");
  EXPECT_THAT([&] { stream.receive(); }, test::refuses<client::Error>("revoked"));
  EXPECT_EQ(error_of([&] { std::ignore = camera.status(); }).value().kind(),
            client::Error::Kind::kDenied);
  formats::write_file(file("own"), "renewed-0123456789abcdef");
  EXPECT_EQ(camera.status().state(), v1::SERVER_STATE_SERVING);

  // An edit that also mistypes another line still revokes, and so does removing the file.
  formats::write_file(file("tokens"), others + "mistyped-0123456789abcdef operater");
  EXPECT_TRUE(
      eventually([&] { return !refusal(server, {.token = "renewed-0123456789abcdef"}).empty(); }));
  EXPECT_NE(refusal(server, {.token = "mistyped-0123456789abcdef"}), "");
  EXPECT_TRUE(
      client::Client(server.address(), {.token = kOperator}).status().secrets_reload_failed());
  std::filesystem::remove(file("tokens"));
  EXPECT_TRUE(eventually([&] { return !refusal(server, {.token = kOperator}).empty(); }));
}

TEST_F(Security, TheLogHasALineForEachCallAndNothingThatAClientWrote) {
  formats::write_file(file("tokens"), kCamera);
  std::ostringstream log;
  std::string id;
  std::string pages;
  {
    const test::Served served(nullptr,
                              {.security = {.tokens = file("tokens")},
                               .log = &log,
                               .log_format = server::LogFormat::kJson},
                              {.token = kCamera});
    v1::FitRequest request = test::one_spectrum();
    (*request.mutable_settings()->mutable_model()->mutable_parameters())["patient_doe"].set_fixed(
        1);
    const client::Error error = error_of([&] { std::ignore = served.client.fit(request); }).value();
    EXPECT_THAT(error.what(), HasSubstr("patient_doe"));
    id = error.call_id();
    EXPECT_NE(refusal(served.server, {.token = "patient_doe-0123456789"}), "");
    for (const char* path : {"/metrics", "/status.json"}) {
      pages += test::http_get(served.server.metrics_address(), path).body;
    }
  }
  EXPECT_THAT(log.str() + pages,
              Not(testing::AnyOf(HasSubstr("patient_doe"), HasSubstr("0123456789"))));
  std::vector<std::string> calls;
  std::istringstream lines(log.str());
  for (std::string line; std::getline(lines, line);) {
    if (const auto event = nlohmann::json::parse(line); event["event"] == "call") {
      calls.push_back(event["method"].get<std::string>() + (event["id"] == id ? " ours " : " ") +
                      event["code"].get<std::string>());
    }
  }
  EXPECT_THAT(calls,
              testing::ElementsAre("Fit ours INVALID_ARGUMENT", "GetStatus UNAUTHENTICATED"));
}

}  // namespace
}  // namespace unscatter
