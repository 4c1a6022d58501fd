#include "core/droplets/phantom.h"
#include "tests/support/calls.h"
#include "tests/support/droplets.h"
#include "tests/support/engines.h"
#include "tests/support/served.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

class FrameStreams : public test::EngineTest {
 protected:
  [[nodiscard]] std::vector<std::uint16_t> frame(double radius_nm) const {
    return phantom_.frame(radius_nm, 0.05, droplets::Packing::kPike, 1);
  }

  v1::FrameSetup setup_ = test::binned_setup();
  droplets::Phantom phantom_{test::binned_optics(), droplets::glycol(), 500'000};
};

TEST_P(FrameStreams, FramesAreAnsweredInOrderAndABadOneEndsNothing) {
  const test::Served served(engine_);
  setup_.set_track(true);
  client::FrameStream stream = served.client.open_frames(setup_);
  EXPECT_EQ(stream.opened().setup().saturation_level(), 16'383);
  EXPECT_THAT(stream.opened().scattering_angles_deg().shape(), testing::ElementsAre(2, 700));
  for (int i = 0; i < 8; ++i) {
    const std::vector<std::uint16_t> words = frame(2900 - 100 * i);
    stream.send(40 + i, std::as_bytes(std::span(words)).subspan(i == 3 ? 2 : 0), i);
  }
  stream.close();
  for (int i = 0; i < 8; ++i) {
    const v1::FrameResult result = stream.receive().value_or(v1::FrameResult());
    EXPECT_EQ(result.index(), 40 + i);
    EXPECT_EQ(result.capture_time_ns(), i);
    if (i == 3) {
      EXPECT_THAT(result.error(), HasSubstr("38398 bytes; expected 38400"));
    } else {
      EXPECT_NEAR(result.sized().sizing().radius_nm(), 2900 - 100 * i, 4);
      EXPECT_GT(result.timing().kernel_seconds(), 0);
    }
  }
  EXPECT_FALSE(stream.receive());
  EXPECT_THAT(test::http_get(served.server.metrics_address(), "/metrics").body,
              testing::AllOf(HasSubstr("unscatter_frames_total{outcome=\"sized\"} 7"),
                             HasSubstr("unscatter_frames_total{outcome=\"refused\"} 1"),
                             HasSubstr("unscatter_frame_duration_seconds_count 7"),
                             HasSubstr("_count{kernel=\"match_diagrams\"} 7")));
}

TEST_P(FrameStreams, WithoutScatterersFramesOnlyBecomeDiagrams) {
  const test::Served served(engine_);
  const std::vector<std::uint16_t> words = frame(2500);
  const auto answer = [&] {
    client::FrameStream stream = served.client.open_frames(setup_);
    stream.send(0, std::as_bytes(std::span(words)));
    return stream.receive().value_or(v1::FrameResult()).sized();
  };
  const v1::SizedFrame fitted = answer();
  setup_.clear_scatterers();
  setup_.clear_radii();
  const v1::SizedFrame bare = answer();
  EXPECT_EQ(bare.diagrams().data().size(), sizeof(float) * 1400);
  EXPECT_TRUE(bare.diagrams().data() == fitted.diagrams().data());
  EXPECT_EQ(bare.sizing().ByteSizeLong(), 0);
}

TEST_P(FrameStreams, ABadSetupIsRefusedByNameAndLeavesNothingHeld) {
  const test::Served served(engine_, {.limits = {.max_memory_mib = 200}});
  const auto refusal = [&](auto change) {
    v1::FrameSetup setup = setup_;
    change(setup);
    const auto error = test::error_of([&] { std::ignore = served.client.open_frames(setup); });
    return error ? std::string(error->what()) : "";
  };
  using Setup = v1::FrameSetup;
  EXPECT_THAT(refusal([](Setup& s) { s.clear_packing(); }), HasSubstr("packing is missing"));
  EXPECT_THAT(refusal([](Setup& s) { s.mutable_scatterers()->RemoveLast(); }),
              HasSubstr("each of 2 colours"));
  EXPECT_THAT(refusal([](Setup& s) { s.mutable_radii()->set_step_nm(1e-3); }),
              HasSubstr("the limits are"));
  EXPECT_THAT(refusal([](Setup& s) { s.mutable_radii()->set_step_nm(1e-2); }),
              HasSubstr("MiB of memory"));
  EXPECT_THAT(refusal([](Setup& s) { s.mutable_optics()->set_droplet_mm(1, 30); }),
              HasSubstr("no ray passes"));
  EXPECT_THAT(
      refusal([](Setup& s) { s.mutable_optics()->mutable_colours(1)->set_elevation_deg(0, 40); }),
      HasSubstr("the mask of the blue channel is empty"));
  EXPECT_THAT(refusal([](Setup& s) { s.mutable_mask(); }),
              HasSubstr("expected FLOAT32 of shape (120, 160)"));
  EXPECT_TRUE(
      test::eventually([&] { return served.client.status().memory().claimed_bytes() == 0; }));
}

INSTANTIATE_TEST_SUITE_P(Engines, FrameStreams, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter
