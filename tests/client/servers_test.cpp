// Several servers behind one address, and servers that come and go.
#include <thread>

#include <gmock/gmock.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include "cpu/engine.h"
#include "tests/support/calls.h"
#include "tests/support/files.h"
#include "tests/support/served.h"

namespace unscatter {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using test::Served;

class Servers : public testing::Test {
 protected:
  Servers() {
    for (std::unique_ptr<Served>& each : served_) {
      each = std::make_unique<Served>(
          nullptr, server::Options{.limits = {.max_streams = 1, .max_jobs = 1}, .grace = 1s});
      address_ += (address_.empty() ? "" : ",") + each->server.address();
    }
  }

  std::array<std::unique_ptr<Served>, 3> served_;
  std::string address_;
};

TEST_F(Servers, ProgramsThatMakeOneCallAreSpread) {
  for (int program = 0; program < 150; ++program) {
    std::ignore = client::Client(address_).simulate(test::slab_walk(1));
  }
  for (const std::unique_ptr<Served>& each : served_) {
    // Five standard deviations.
    EXPECT_NEAR(each->client.status().photons(), 50, 29);
  }
}

TEST_F(Servers, ACallGoesOnToOneThatHasRoomAndIsNotStopping) {
  const client::Client client(address_);
  auto endless = test::start_endless_job(served_[0]->client);
  const std::jthread stopping([&] { served_[1].reset(); });
  for (int call = 0; call < 30; ++call) {
    EXPECT_EQ(client.simulate(test::slab_walk(1)).results_size(), 1);
    ASSERT_TRUE(eventually([&] { return served_[2]->client.status().running_jobs() == 0; }));
  }
  client.cancel_call(served_[0]->client.status().jobs(0).id());
  EXPECT_EQ(endless.get().kind(), client::Error::Kind::kCancelled);
}

/// Treats every call as gRPC treats one that reaches a server in the moment that it shuts down.
struct ShuttingDown : grpc::CallbackGenericService {
  struct Reactor : grpc::ServerGenericBidiReactor {
    Reactor() { Finish(grpc::Status::CANCELLED); }
    void OnDone() override { delete this; }
  };

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* /*context*/) override {
    ++calls;
    return new Reactor;  // NOLINT(cppcoreguidelines-owning-memory): it deletes itself.
  }

  std::atomic<int> calls = 0;
};

TEST(TwoServers, ACallGoesOnFromOneThatCancelsItWhileShuttingDown) {
  const Served served;
  ShuttingDown shutting_down;
  int port = 0;
  const std::unique_ptr<grpc::Server> other =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
          .RegisterCallbackGenericService(&shutting_down)
          .BuildAndStart();
  const client::Client client(served.server.address() + ",127.0.0.1:" + std::to_string(port));
  const auto meet_it = [&](const auto& call) {
    const int before = shutting_down.calls;
    return eventually([&] {
      call();
      return shutting_down.calls > before;
    });
  };
  const client::JobOptions watched{.on_progress = [](const auto& /*progress*/) { return true; }};
  EXPECT_TRUE(meet_it([&] { std::ignore = client.simulate(test::slab_walk(1)); }));
  EXPECT_TRUE(meet_it([&] { std::ignore = client.simulate(test::slab_walk(1), watched); }));
  EXPECT_TRUE(meet_it([&] { std::ignore = test::Camera().open(client); }));
}

TEST_F(Servers, AStreamThatItsClientCancelsDoesNotGoOn) {
  client::LineStream stream = test::Camera().open(client::Client(address_));
  stream.cancel();
  EXPECT_THAT([&] { std::ignore = stream.receive(); },
              test::refuses<client::Error>("was cancelled"));
}

TEST_F(Servers, ACameraLosesNoLineWhenItsServersGoOneAfterAnother) {
  constexpr int kLines = 120;
  const test::Camera camera;
  client::LineStream stream = camera.open(client::Client(address_));
  std::atomic<int> answered = 0;
  const std::jthread sender([&] {
    for (int line = 0; line < kLines; ++line) {
      std::ignore = eventually([&] { return line < answered + 20; });
      stream.send(line, camera.line(0));
    }
    stream.close();
  });
  std::string first_maps;
  for (; const std::optional<v1::LineResult> result = stream.receive(); ++answered) {
    ASSERT_EQ(result->index(), answered);
    first_maps = answered == 0 ? result->maps().blood_fraction() : first_maps;
    EXPECT_EQ(result->maps().blood_fraction(), first_maps);
    if (answered == 30 || answered == 70) {
      std::ranges::find_if(served_, [](const auto& each) {
        return each && each->client.status().open_streams() > 0;
      })->reset();
    }
  }
  EXPECT_EQ(answered, kLines);
}

TEST(OneServer, ACameraGoesOnAfterAPauseAndARestartAndGivesUpInTheEnd) {
  server::Options options{
      .listen = server::Address{.host = "127.0.0.1"}, .grace = 1s, .idle_timeout = 0.3s};
  std::optional<server::Server> server(std::in_place, cpu::make_engine(), options);
  options.listen = server::Address::parse(server->address());
  const client::Client client(server->address(), {.reconnect = 5s});
  const test::Camera camera;
  client::LineStream stream = camera.open(client);
  const auto maps_of = [&](int line) {
    EXPECT_TRUE(stream.send(line, camera.line(0)));
    return stream.receive().value().maps().blood_fraction();
  };
  const std::string first = maps_of(0);
  ASSERT_TRUE(eventually([&] { return client.status().open_streams() == 0; }));
  EXPECT_EQ(maps_of(1), first);
  server.emplace(cpu::make_engine(), options);
  EXPECT_EQ(maps_of(2), first);
  server.reset();
  EXPECT_THAT([&] { maps_of(3); }, test::refuses<client::Error>("gave up"));
  EXPECT_FALSE(stream.send(4, camera.line(0)));
}

}  // namespace
}  // namespace unscatter
