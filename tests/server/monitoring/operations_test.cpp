// What operators rely on: metrics, reflection and addresses.
#include <gmock/gmock.h>

#include "tests/support/calls.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/served.h"

namespace unscatter {
namespace {

using test::Served;
using testing::HasSubstr;

std::string scrape(const Served& served) {
  return test::http_get(served.server.metrics_address(), "/metrics").body;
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
        "unscatter_lines_total{outcome=\"inverted\"} 3\n", "unscatter_open_streams 1\n",
        "unscatter_queue_duration_seconds_count{queue=\"lines\"} 3\n",
        "unscatter_flagged_pixels_total{flag=\"not_skin\"} 0\n",
        "unscatter_rpcs_total{code=\"INTERNAL\",method=\"Unmix\"} 0\n"}) {
    EXPECT_THAT(page, HasSubstr(line));
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, MetricsOn, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

TEST(Operations, ReflectionListsTheServices) {
  const Served served;
  const std::string list_services = "\x3A\x01*";
  EXPECT_THAT(test::raw_call(served.server.in_process_channel(),
                             "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                             {list_services})
                  .responses,
              testing::ElementsAre(testing::AllOf(HasSubstr("unscatter.v1.LineService"),
                                                  HasSubstr("unscatter.v1.StatusService"))));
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
