#include <gmock/gmock.h>

#include "core/mcml/batch.h"
#include "core/mcml/photon/step.h"
#include "tests/support/files.h"
#include "tests/support/skins.h"
#include "tests/support/walks.h"

namespace unscatter::mcml {
namespace {

TEST(HenyeyGreenstein, HasThePowersOfTheAnisotropyAsItsMoments) {
  constexpr int kPoints = 1 << 20;
  for (const float g : {-1.0F, -0.999F, -0.5F, 0.0F, 1e-7F, 0.3F, 0.9F, 0.999F, 1.0F}) {
    double first = 0;
    double second = 0;
    for (int i = 0; i < kPoints; ++i) {
      const double cosine =
          1.0 - 2.0 * sample_haversine(g, (static_cast<float>(i) + 0.5F) / kPoints);
      first += cosine / kPoints;
      second += (1.5 * cosine * cosine - 0.5) / kPoints;
    }
    EXPECT_NEAR(first, g, 1e-6) << g;
    EXPECT_NEAR(second, g * g, 2e-6) << g;
  }
}

TEST(Variates, StayInsideTheirIntervalsAtTheExtremeBits) {
  const Variates<float> least = variates_from(0, 0);
  const Variates<float> most = variates_from(~0U, ~0U);
  EXPECT_THAT((std::array{least.flight, least.polar}), testing::Each(testing::Gt(0)));
  EXPECT_THAT((std::array{most.polar, most.azimuth_turns}), testing::Each(testing::Lt(1)));
  EXPECT_LE(most.flight, 1);
}

TEST(Deflection, TurnsByThePolarAngleFromAnyDirection) {
  test::Draw draw(1);
  for (const float uz : {1.0F, -1.0F, 0.9999999F, 0.5F, 1e-20F, 0.0F}) {
    const float level = std::sqrt(1 - uz * uz);
    const Photon<float> before{.uz = uz, .ux = 0.6F * level, .uy = -0.8F * level};
    const auto haversine = static_cast<float>(draw.uniform(0, 1));
    const auto azimuth_turns = static_cast<float>(draw.uniform(0, 1));
    Photon<float> after = before;
    Photon<float> upright = before;
    deflect<true>(after, true, haversine, azimuth_turns);
    deflect<false>(upright, true, haversine, azimuth_turns);
    EXPECT_NEAR(std::hypot(after.ux, after.uy, after.uz), 1, 1e-6) << uz;
    EXPECT_NEAR(before.ux * after.ux + before.uy * after.uy + uz * after.uz, 1 - 2 * haversine,
                1e-6)
        << uz;
    EXPECT_NEAR(upright.uz, after.uz, 1e-6) << uz;
  }
}

TEST(Deflection, KeepsAUnitVectorOverAMillionTurns) {
  Photon<float> photon{.uz = 1};
  const auto random = RandomStream::of(1, 0);
  for (std::uint32_t i = 0; i < 1'000'000; ++i) {
    const Variates<float> variates = random.draw(0, i).steps[0];
    deflect<true>(photon, true, sample_haversine(0.9F, variates.polar), variates.azimuth_turns);
  }
  EXPECT_NEAR(std::hypot(photon.ux, photon.uy, photon.uz), 1, 1e-5);
}

struct FiniteWatcher {
  float absorbed = 0;

  void operator()(const Flight<float>& flight) const { EXPECT_GE(flight.length_cm, 0); }
  void operator()(const Incidence<float>& met) const { EXPECT_LE(met.onward_cosine, 1.000001); }
  void operator()(const Collision<float>& collision, bool /*collides*/) {
    absorbed += collision.absorbed;
    EXPECT_TRUE(std::isfinite(collision.z_cm));
  }
};

TEST(PhotonStep, IsFiniteForExtremeLayersDirectionsAndChances) {
  const Batch batch({{.layers = {{1.4, 1, 100, 0.999, 0.1},
                                 {1.0, 0, 0, 0, 1e12},
                                 {1.4, 0, 1e12, -1, 0},
                                 {1.4, 10, 0, 0, 1e-9},
                                 {3.0, 0, 1, -0.999, HUGE_VAL}},
                      .photons = 1}},
                    0);
  const Stack stack{.media = batch.media.data(), .layers = 5};
  for (int layer = 1; layer <= 5; ++layer) {
    for (const float uz : {1.0F, -1.0F, 1e-7F, -1e-7F, 1e-30F}) {
      for (unsigned bits = 0; bits < 4; ++bits) {
        Photon<float> photon{.weight = 1,
                             .layer = static_cast<float>(layer),
                             .uz = uz,
                             .ux = std::sqrt(1 - uz * uz)};
        const Variates<float> variates = variates_from(-(bits & 1U), -(bits >> 1U));
        FiniteWatcher watcher;
        Steps<Features{.radial = true, .plain = true, .careful = true}, float, FiniteWatcher>{
            photon, stack, kMcmlRoulette, watcher}
            .take(true, {variates, variates});
        SCOPED_TRACE(testing::Message() << layer << " " << uz << " " << bits);
        EXPECT_NEAR(photon.weight + photon.escaped + watcher.absorbed, 1, 2e-7);
        EXPECT_TRUE(std::isfinite(photon.x_cm + photon.y_cm));
        EXPECT_NEAR(std::hypot(photon.ux, photon.uy, photon.uz), 1, 1e-5);
      }
    }
  }
}

TEST(FibreFace, CoversItsOwnAreaOverAllRings) {
  for (const float distance : {0.0F, 0.004F, 0.01F, 0.035F, 5.0F}) {
    const FibreFace fibre{.distance_cm = distance, .radius_cm = 0.01F};
    double area = 0;
    for (int ring = 0; ring < 5100 * 200; ++ring) {
      const double radius = (ring + 0.5) * 5e-6;
      area += 2 * std::numbers::pi * radius * 5e-6 * fibre.coverage(static_cast<float>(radius));
    }
    EXPECT_NEAR(area / (std::numbers::pi * 1e-4), 1, 1e-3) << distance;
  }
}

TEST(Specular, CountsLeadingGlassAndAveragesDiffuseLight) {
  const auto specular_of = [](mcml::Run asked) {
    asked.photons = 1;
    return Batch({asked}, 0).facts[0].specular_reflectance;
  };
  mcml::Run run{.layers = {{1.5, 0, 0, 0, 0.1}, {1.33, 1, 10, 0, 1}}};
  const double second = std::pow(0.17 / 2.83, 2);
  EXPECT_NEAR(specular_of(run), 0.04 + 0.96 * 0.96 * second / (1 - 0.04 * second), 1e-12);

  // Walsh's closed form gives 0.091778 into glass of index 1.5, and so 0.596346 out of it.
  run = {.layers = {{1.5, 1, 1, 0, 1}}, .beam = {.shape = BeamShape::kDiffuse}};
  EXPECT_NEAR(specular_of(run), 0.091778, 2e-6);
  std::swap(run.index_above, run.layers[0].refractive_index);
  EXPECT_NEAR(specular_of(run), 0.596346, 2e-6);
}

TEST(Batch, NamesTheRunLayerAndFieldThatIsWrong) {
  const auto with = [](const std::function<void(mcml::Run&)>& spoil) {
    return [spoil] {
      std::vector runs(2, test::with_all_profiles(test::skin5(10)));
      spoil(runs[1]);
      const Batch batch(runs, 0);
    };
  };
  using Run = mcml::Run;
  using test::refuses;
  EXPECT_THAT(with([](Run& run) { run.layers[2].mua_per_cm = -1; }),
              refuses("run 2: layer 3: mua_per_cm is -1"));
  EXPECT_THAT(with([](Run& run) { run.layers[0].mus_per_cm = NAN; }),
              refuses("layer 1: mus_per_cm is nan"));
  EXPECT_THAT(with([](Run& run) { run.layers[4].anisotropy = 1.01; }),
              refuses("layer 5: g is 1.01"));
  EXPECT_THAT(with([](Run& run) { run.layers[0].thickness_cm = HUGE_VAL; }),
              refuses("layer 1", "last layer"));
  EXPECT_THAT(with([](Run& run) { run.photons = 0; }), refuses("run 2: photons is 0"));
  EXPECT_THAT(with([](Run& run) { run.photons = kMaxPhotons + 1; }),
              refuses("photons is 1000000000001"));
  EXPECT_THAT(with([](Run& run) { run.grid.rings = 1'000'000; }),
              refuses("grid", "nr = 1000000", "at most"));
  EXPECT_THAT(with([](Run& run) { run.grid.depths = ~0ULL; }),
              refuses("nz is 18446744073709551615"));
  EXPECT_THAT(with([](Run& run) { run.grid.dr_cm = 0; }), refuses("dr_cm is 0"));
  EXPECT_THAT(with([](Run& run) { run.beam.shape = BeamShape::kFlat; }),
              refuses("beam: radius_cm is 0"));
  EXPECT_THAT(with([](Run& run) { run.fibres = {{0.1, 0.01, 1.2}}; }),
              refuses("fibre 1: numerical_aperture is 1.2"));
  EXPECT_THAT(with([](Run& run) { run.layers.clear(); }), refuses("layers is 0"));
}

TEST(Refraction, LightThatGrazesIntoGlassCanComeBack) {
  for (int step = 0; step < 500; ++step) {
    const double index = 1 + step / 1000.0;
    const Batch batch({{.layers = {{1.5, 0, 0, 0, 0.1}, {index, 1, 10, 0, 0.1}}, .photons = 1}}, 1);
    const float inside = refract(1e-5F, batch.media[2].index_over_above).cosine;
    EXPECT_GT(refract(inside, batch.media[1].index_over_below).cosine, 2e-4F) << index;
  }
}

}  // namespace
}  // namespace unscatter::mcml
