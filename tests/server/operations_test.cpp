// What operators rely on: metrics, health, reflection, limits and addresses.
#include <gmock/gmock.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <httplib.h>

#include "cpu/engine.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/served.h"

namespace unscatter {
namespace {

using test::Served;
using testing::HasSubstr;

std::string scrape(const Served& served) {
  return httplib::Client("http://" + served.server.metrics_address()).Get("/metrics").value().body;
}

/// Sends one serialised message to any method, and returns the first one that comes back.
std::string call(const Served& served, const std::string& method, const std::string& request) {
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  const auto stream =
      grpc::GenericStub(served.server.in_process_channel()).PrepareCall(&context, method, &queue);
  const auto wait = [&] {
    void* tag = nullptr;
    bool ok = false;
    queue.Next(&tag, &ok);
  };
  const grpc::Slice slice(request);
  grpc::ByteBuffer reply;
  grpc::Status status;
  stream->StartCall(&queue);
  wait();
  stream->WriteLast(grpc::ByteBuffer(&slice, 1), {}, &queue);
  wait();
  stream->Read(&reply, &queue);
  wait();
  stream->Finish(&status, &queue);
  wait();
  grpc::Slice bytes;
  EXPECT_TRUE(reply.DumpToSingleSlice(&bytes).ok()) << status.error_message();
  return {bytes.begin(), bytes.end()};
}

std::string string_field(char number, const std::string& value) {
  return std::string{static_cast<char>(8 * number + 2), static_cast<char>(value.size())} + value;
}

class MetricsOn : public test::EngineTest {};

TEST_P(MetricsOn, CountEachKernelAndLine) {
  const Served served(engine_);
  EXPECT_THAT(scrape(served),
              HasSubstr("unscatter_kernel_duration_seconds_count{kernel=\"fit_skin\"} 0\n"));

  test::Camera camera;
  camera.setup.mutable_outputs()->set_dermal_absorption(true);
  client::LineStream stream = camera.open(served.client);
  for (int line = 0; line < 3; ++line) {
    stream.send(line, camera.line(line));
    stream.receive();
  }
  const std::string page = scrape(served);
  for (const char* line :
       {"unscatter_kernel_duration_seconds_count{kernel=\"fit_skin\"} 3\n",
        "unscatter_kernel_duration_seconds_count{kernel=\"dermal_absorption\"} 3\n",
        "unscatter_line_duration_seconds_count 3\n",
        "unscatter_line_duration_seconds_bucket{le=\"0.03\"}",
        "unscatter_lines_total{outcome=\"inverted\"} 3\n", "unscatter_open_streams 1\n"}) {
    EXPECT_THAT(page, HasSubstr(line));
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, MetricsOn, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

TEST(Operations, HealthSaysServing) {
  const Served served;
  const std::string serving = "\x08\x01";
  for (const char* service : {"", "unscatter.v1.LineService"}) {
    EXPECT_EQ(call(served, "/grpc.health.v1.Health/Check", string_field(1, service)), serving);
  }
}

TEST(Operations, ReflectionListsTheServices) {
  const Served served;
  const char list_services = 7;
  EXPECT_THAT(call(served, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                   string_field(list_services, "*")),
              testing::AllOf(HasSubstr("unscatter.v1.LineService"),
                             HasSubstr("unscatter.v1.StatusService")));
}

TEST(Operations, AFullServerRefusesStreamsUntilOneEnds) {
  const Served served(nullptr, {.max_streams = 1});
  const test::Camera camera;
  {
    client::LineStream only = camera.open(served.client);
    only.send(0, camera.line(0));
    EXPECT_THAT([&] { std::ignore = camera.open(served.client); },
                test::refuses<client::Error>("1 streams are in use"));
  }
  while (served.client.status().open_streams() > 0) {
    std::this_thread::yield();
  }
  EXPECT_EQ(camera.open(served.client).opened().fitted_bands_size(), 93);
}

TEST(Operations, ATakenPortIsRefusedByName) {
  const Served served;
  const std::string grpc = served.server.address();
  const std::string http = served.server.metrics_address();
  EXPECT_THAT([&] { server::Server(cpu::make_engine(), {.listen = server::Address::parse(grpc)}); },
              test::refuses<std::runtime_error>(grpc));
  EXPECT_THAT(
      [&] { server::Server(cpu::make_engine(), {.metrics = server::Address::parse(http)}); },
      test::refuses<std::runtime_error>(http));
}

TEST(Operations, AServerThatIsGoneIsNamed) {
  auto served = std::make_unique<Served>();
  const std::string address = served->server.address();
  client::LineStream stream = test::Camera().open(served->client);
  served.reset();
  EXPECT_THAT([&] { stream.receive(); }, test::refuses<client::Error>(address));
  EXPECT_THAT([&] { client::Client{address}; },
              test::refuses<client::Error>("no server answers at " + address));
}

TEST(Operations, AddressesNeedAHostAndAPort) {
  EXPECT_EQ(server::Address::parse("[::1]:80").host, "[::1]");
  for (const char* bad : {"50051", ":50051", "host:", "host:70000", "host:http"}) {
    EXPECT_THAT([&] { server::Address::parse(bad); }, test::refuses("HOST:PORT")) << bad;
  }
}

}  // namespace
}  // namespace unscatter
