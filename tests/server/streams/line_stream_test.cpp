// The line stream through a real server and the client library.
#include <future>
#include <semaphore>

#include <gmock/gmock.h>
#include <grpcpp/channel.h>

#include "tests/support/calls.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/hooked_engine.h"
#include "tests/support/served.h"
#include "tests/support/skins.h"
#include "unscatter/v1/lines.grpc.pb.h"

namespace unscatter {
namespace {

using test::Camera;
using test::Served;
using testing::AllOf;
using testing::HasSubstr;

v1::LineResult round_trip(client::LineStream& stream, std::span<const std::byte> line) {
  EXPECT_TRUE(stream.send(0, line));
  return stream.receive().value();
}

double median_melanin_error(const Camera& camera, int line, const v1::LineResult& result) {
  std::vector<double> errors;
  for (const float found : client::values(result.maps().melanin_per_cm())) {
    const double truth = camera.phantom.scene()
                             .at({line, static_cast<int>(errors.size())})
                             .skin.value()
                             .melanin_per_cm;
    errors.push_back(std::abs(found / truth - 1));
  }
  EXPECT_EQ(errors.size(), camera.setup.pixels());
  return test::median(errors);
}

TEST(PanelInStream, IsFoundAndCalibratesFromTheNextLineOn) {
  const Served served;
  Camera camera = Camera::without_priors();
  camera.references.clear_white();
  camera.references.set_find_panel(true);
  client::LineStream stream = camera.open(served.client);
  for (int line = 0; line < 4; ++line) {
    const auto white = std::as_bytes(std::span(camera.phantom.white()));
    EXPECT_THAT(round_trip(stream, white).uncalibrated().reason(), HasSubstr("alike"));
  }
  const v1::LineResult first = round_trip(stream, camera.line(0));
  EXPECT_LT(median_melanin_error(camera, 0, first), 0.02);
  EXPECT_EQ(client::values(first.panel().white().data())[5], camera.phantom.white()[5]);
  EXPECT_FALSE(round_trip(stream, camera.line(1)).has_panel());

  camera.references.set_exposure_ratio(2);
  stream.send_references(camera.references);
  EXPECT_THAT([&] { stream.receive(); }, test::refuses<client::Error>("exposure_ratio"));
}

class LineStreamOn : public test::EngineTest {};

TEST_P(LineStreamOn, AnswersEachLineBeforeTheNextIsSent) {
  const Served served(engine_);
  const Camera camera = Camera::without_priors();
  client::LineStream stream = camera.open(served.client);
  for (int line = 0; line < 8; ++line) {
    stream.send(1000 - line, camera.line(line), -5 * line);
    const v1::LineResult result = stream.receive().value();
    EXPECT_EQ(result.index(), 1000 - line);
    EXPECT_EQ(result.capture_time_ns(), -5 * line);
    EXPECT_LT(median_melanin_error(camera, line, result), 0.02);
    EXPECT_GT(result.timing().kernel_seconds(), 0);
    EXPECT_GE(result.timing().device_seconds(), result.timing().kernel_seconds());
  }
  stream.close();
  EXPECT_FALSE(stream.receive());
}

TEST_P(LineStreamOn, ServesSeveralCamerasAtOnceAndInOrder) {
  const Served served(engine_);
  const auto stream_from = [&](int pixels) {
    const Camera camera = Camera::without_priors(pixels);
    client::LineStream stream = camera.open(served.client);
    const std::jthread sender([&] {
      for (int line = 0; line < 64; ++line) {
        stream.send(line, camera.line(line));
      }
      stream.close();
    });
    std::vector<std::string> answers;
    while (const auto result = stream.receive()) {
      EXPECT_EQ(result->index(), answers.size());
      answers.push_back(result->maps().oxygen_saturation());
      EXPECT_EQ(answers.back(), answers[result->index() % 8]);
      EXPECT_LT(median_melanin_error(camera, static_cast<int>(result->index() % 8), *result), 0.02);
    }
    EXPECT_EQ(answers.size(), 64);
  };
  std::vector<std::future<void>> cameras;
  for (const int pixels : {17, 33, 100, 257}) {
    cameras.push_back(std::async(std::launch::async, stream_from, pixels));
  }
  std::ranges::for_each(cameras, &std::future<void>::get);
}

TEST_P(LineStreamOn, NewReferencesApplyFromTheNextLineOn) {
  const Served served(engine_);
  const Camera camera = Camera::without_priors();
  client::LineStream stream = camera.open(served.client);
  v1::References dimmer = camera.references;
  dimmer.add_panel_reflectance(0.7);
  stream.send(0, camera.line(0));
  stream.send_references(dimmer);
  stream.send(1, camera.line(0));
  stream.send_references(camera.references);
  stream.send(2, camera.line(0));
  const v1::LineResult before = stream.receive().value();
  EXPECT_LT(median_melanin_error(camera, 0, before), 0.02);
  EXPECT_GT(median_melanin_error(camera, 0, stream.receive().value()), 0.1);
  EXPECT_EQ(stream.receive()->maps().melanin_per_cm(), before.maps().melanin_per_cm());
}

INSTANTIATE_TEST_SUITE_P(Engines, LineStreamOn, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

class LineStream : public testing::Test {
 protected:
  auto opening(const std::function<void(v1::StreamSetup&)>& change) {
    v1::StreamSetup setup = camera_.setup;
    change(setup);
    return [this, setup] { std::ignore = served_.client.open_lines(setup); };
  }

  Served served_;
  Camera camera_;
};

TEST_F(LineStream, EchoesSettingsThatGiveTheSameStreamAgain) {
  camera_.setup.add_bad_bands(15);
  client::LineStream first = camera_.open(served_.client);
  const v1::StreamOpened& opened = first.opened();
  EXPECT_EQ(opened.setup().solver(), v1::SOLVER_TRANSPORT);
  EXPECT_EQ(opened.setup().saturation_level(), 65535);
  EXPECT_EQ(opened.setup().model().parameters().at("melanin_per_cm").fitted().max(), 90);
  EXPECT_EQ(opened.fitted_bands_size(), 92);
  EXPECT_THAT(opened.ignored_bands(), testing::ElementsAre(15));
  EXPECT_EQ(opened.device().kind(), "cpu");

  camera_.setup = opened.setup();
  client::LineStream second = camera_.open(served_.client);
  // The echo names every fitted parameter, which asks for its map.
  v1::SkinMaps again = round_trip(second, camera_.line(0)).maps();
  ASSERT_EQ(again.others_size(), (2 * 13) + 4);
  again.mutable_others()->DeleteSubrange(0, 2 * 13);
  EXPECT_EQ(round_trip(first, camera_.line(0)).maps().SerializeAsString(),
            again.SerializeAsString());
}

TEST_F(LineStream, SendsOnlyTheWantedOutputsAndLargeOnesWhole) {
  Camera wide(8000, 1);
  wide.setup.mutable_outputs()->set_standard_deviations(false);
  wide.setup.mutable_outputs()->set_dermal_absorption(true);
  client::LineStream stream = wide.open(served_.client);
  const v1::SkinMaps maps = round_trip(stream, wide.line(0)).maps();
  EXPECT_EQ(maps.dermal_absorption_per_cm().data().size(), 8000 * 160 * 4);
  EXPECT_EQ(maps.flags().size(), 8000 * 4);
  EXPECT_EQ(maps.blood_fraction_sd(), "");
}

TEST_F(LineStream, ALineOfTheWrongSizeGetsItsOwnError) {
  client::LineStream stream = camera_.open(served_.client);
  EXPECT_THAT(round_trip(stream, camera_.line(0).first(100)).error(),
              AllOf(HasSubstr("100 bytes"), HasSubstr("expected 7680")));
  EXPECT_TRUE(round_trip(stream, camera_.line(0)).has_maps());
  EXPECT_EQ(served_.client.status().lines_refused(), 1);
}

TEST_F(LineStream, RawCountsNeedAWhite) {
  client::LineStream stream = served_.client.open_lines(camera_.setup);
  EXPECT_THAT(round_trip(stream, camera_.line(0)).error(),
              AllOf(HasSubstr("raw counts"), HasSubstr("no white")));
  stream.send_references(camera_.references);
  EXPECT_TRUE(round_trip(stream, camera_.line(0)).has_maps());
}

TEST_F(LineStream, RefusedReferencesStopLinesUntilGoodOnesCome) {
  client::LineStream stream = camera_.open(served_.client);
  stream.send_references(Camera(12, 1).references);
  EXPECT_THAT([&] { stream.receive(); },
              test::refuses<client::Error>("12 pixels x 160 bands", "24 pixels x 160 bands"));
  EXPECT_THAT(round_trip(stream, camera_.line(0)).error(), HasSubstr("references were refused"));

  v1::References cut = camera_.references;
  cut.mutable_dark()->mutable_data()->resize(10);
  stream.send_references(cut);
  EXPECT_THAT([&] { stream.receive(); }, test::refuses<client::Error>("dark.data has 10 bytes"));
  stream.send_references(camera_.references);
  EXPECT_TRUE(round_trip(stream, camera_.line(0)).has_maps());
}

TEST_F(LineStream, ABadSetupIsRefusedByField) {
  using Setup = v1::StreamSetup;
  const auto refuses = [](auto... words) { return test::refuses<client::Error>(words...); };
  EXPECT_THAT(opening([](Setup& s) { s.clear_layout(); }),
              refuses("layout is missing", "LAYOUT_BIL"));
  EXPECT_THAT(opening([](Setup& s) { s.clear_sample_type(); }), refuses("sample_type is missing"));
  EXPECT_THAT(opening([](Setup& s) { s.set_pixels(4'000'000'000); }),
              refuses("4000000000", "8388608"));
  EXPECT_THAT(opening([](Setup& s) { s.set_solver(static_cast<v1::Solver>(9)); }),
              refuses("solver is 9"));
  EXPECT_THAT(opening([](Setup& s) { s.mutable_wavelengths_nm()->Truncate(10); }),
              refuses("400 to 433.962 nm", "450 to 800 nm"));
  EXPECT_THAT(opening([](Setup& s) {
                (*s.mutable_model()->mutable_parameters())["blod_fraction"].set_fixed(1);
              }),
              refuses("did you mean \"blood_fraction\""));
}

TEST_F(LineStream, BytesThatDoNotParseAreNotTakenForTheEnd) {
  const auto send = [&](const std::vector<std::string>& requests) {
    return test::raw_call(served_.server.in_process_channel(),
                          "/unscatter.v1.LineService/InvertLines", requests);
  };
  EXPECT_EQ(send({}).code, grpc::OK);
  const test::RawReply refused = send({"\x1A\x7F cut short"});
  EXPECT_EQ(refused.code, grpc::INVALID_ARGUMENT);
  EXPECT_THAT(refused.message, testing::HasSubstr("no InvertLinesRequest"));
}

TEST_F(LineStream, MessagesOutOfOrderAreAnsweredByName) {
  grpc::ClientContext context;
  const auto call =
      v1::LineService::NewStub(served_.server.in_process_channel())->InvertLines(&context);
  const auto ask = [&](const v1::InvertLinesRequest& request) {
    v1::InvertLinesResponse response;
    call->Write(request);
    call->Read(&response);
    return response;
  };
  v1::InvertLinesRequest request;
  request.mutable_line()->set_index(7);
  EXPECT_THAT(ask(request).line().error(), HasSubstr("before the setup"));
  *request.mutable_references() = camera_.references;
  EXPECT_THAT(ask(request).references().error(), HasSubstr("before the setup"));
  *request.mutable_setup() = camera_.setup;
  EXPECT_TRUE(ask(request).has_opened());

  // A later release's line, with a field that this one does not know, gives the same maps.
  v1::InvertLinesRequest line;
  *line.mutable_references() = camera_.references;
  ask(line);
  line.mutable_line()->set_data(camera_.line(0).data(), camera_.line(0).size());
  const std::string maps = ask(line).line().maps().melanin_per_cm();
  EXPECT_EQ(maps.size(), sizeof(float) * camera_.setup.pixels());
  v1::Line::GetReflection()->MutableUnknownFields(line.mutable_line())->AddVarint(99, 1);
  EXPECT_EQ(ask(line).line().maps().melanin_per_cm(), maps);

  EXPECT_FALSE(ask(request).has_opened());
  const grpc::Status status = call->Finish();
  EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(status.error_message(), HasSubstr("second setup"));
}

TEST(LineStreamFaults, AStreamThatIsBehindCanSkipLines) {
  std::counting_semaphore<> gate(0);
  const auto engine = std::make_shared<test::HookedEngine>();
  engine->before_finish = [&] { gate.acquire(); };
  const Served served(engine);
  Camera camera;
  camera.setup.set_skip_when_behind(true);
  client::LineStream stream = camera.open(served.client);
  for (int line = 0; line < 10; ++line) {
    stream.send(line, camera.line(line));
  }
  while (served.client.status().lines_skipped() < 7) {
    std::this_thread::yield();
  }
  gate.release(4);
  for (int line = 0; line < 10; ++line) {
    const v1::LineResult result = stream.receive().value();
    EXPECT_EQ(result.index(), line);
    EXPECT_EQ(result.has_skipped(), line >= skin::LineEngine::kSlots);
  }
  EXPECT_TRUE(round_trip(stream, camera.line(0)).has_maps());
}

}  // namespace
}  // namespace unscatter
