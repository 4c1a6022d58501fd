#include "formats/mcml/checkpoint.h"

#include <functional>
#include <set>

#include "core/mcml/simulation/results.h"
#include "tests/support/files.h"
#include "tests/support/walks.h"

namespace unscatter::formats {
namespace {

Checkpoint some_checkpoint() {
  return {.input = 1,
          .seed = UINT64_MAX,
          .seconds = 2.5,
          .first_run = 3,
          .finished = "[1, 2, 3]",
          .round = {{.first = 4,
                     .end = 900,
                     .roulette = {0.3F, 2},
                     .gap_shares = {0, 0.3F, 0.7F},
                     .is_pilot = true}},
          .position = 77,
          .tallies = {0, UINT64_MAX - 1, 5}};
}

TEST(Checkpoint, ComesBackWhole) {
  const test::Scratch folder;
  write_checkpoint(folder / "a", some_checkpoint());
  const Checkpoint read = read_checkpoint(folder / "a");
  EXPECT_EQ(read.tallies, some_checkpoint().tallies);
  EXPECT_EQ(read.round.at(0).roulette, some_checkpoint().round[0].roulette);
  EXPECT_EQ(read.round[0].gap_shares, some_checkpoint().round[0].gap_shares);
  EXPECT_EQ(format_checkpoint(read), test::contents(folder / "a"));
  EXPECT_EQ(files_in(folder.path()).size(), 1);
}

TEST(Checkpoint, AnyFlippedBitOrLostEndIsNoticed) {
  const std::string bytes = format_checkpoint(some_checkpoint());
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string flipped = bytes;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_THROW(parse_checkpoint(flipped), InvalidInput) << bit;
    EXPECT_THROW(parse_checkpoint(bytes.substr(0, bit / 8)), InvalidInput) << bit;
  }
  EXPECT_THROW(parse_checkpoint(bytes + "\n"), InvalidInput);
}

TEST(Checkpoint, ALaterVersionIsNamed) {
  std::string bytes = format_checkpoint(some_checkpoint());
  bytes[bytes.find('\n') + 1] = 5;
  EXPECT_THAT([&] { parse_checkpoint(bytes); }, test::refuses("version 5", "reads 1"));
}

TEST(Checkpoint, TalliesOfVersions1And2KeepTheirResults) {
  mcml::Run run = test::skin5(1000);
  run.fibres = {{0.1, 0.01}};
  run.profiles = {mcml::Profile::kAbsorptionByLayer};
  const mcml::Batch batch({run, run}, 1);
  // A hundred reflected packets of weight 1/2, and 400 of 2^-14 in the fibre.
  std::vector<std::uint64_t> own = {50U << 24U, 25U << 24U, 0,         0, 0,
                                    0,          15U << 24U, 1U << 24U, 0, 1U << 24U};
  own.resize(24);
  own.insert(own.end(),
             {400U << 10U, 0, 400U << 20U, 1U << 24U, 2U << 24U, 3U << 24U, 4U << 24U, 5U << 24U});
  Checkpoint checkpoint{.version = 2, .tallies = own};
  EXPECT_THAT([&] { upgrade(checkpoint, batch); }, test::refuses("damaged"));
  checkpoint.tallies.insert(checkpoint.tallies.end(), own.begin(), own.end());
  upgrade(checkpoint, batch);
  const mcml::Result result =
      result_of(batch, 1, checkpoint.tallies, {.end = 1000, .roulette = mcml::kMcmlRoulette});
  EXPECT_EQ(checkpoint.version, kCheckpointVersion);
  EXPECT_DOUBLE_EQ(result.diffuse_reflectance.value, 0.05);
  EXPECT_DOUBLE_EQ(result.diffuse_reflectance.packets, 100);
  EXPECT_DOUBLE_EQ(result.unfinished_fraction, 0.001);
  EXPECT_DOUBLE_EQ(result.fibres[0].value, 0.4 / (1 << 14));
  EXPECT_DOUBLE_EQ(result.fibres[0].packets, 400);
  EXPECT_DOUBLE_EQ(result.profiles.at(mcml::Profile::kAbsorptionByLayer)[3], 0.004);
}

TEST(Checkpoint, Version3KeepsItsResults) {
  mcml::Run run = test::skin5(10'000);
  run.fibres = {{0.1, 0.01}};
  const mcml::Batch batch({run, run}, 1);
  // Each run had 102 words, of which the last 12 were the fibre's.
  Checkpoint old = some_checkpoint();
  old.version = 3;
  old.tallies.assign(204, 0);
  old.tallies[102] = 50U << 24U;
  old.tallies[192] = 2U << 24U;
  Checkpoint checkpoint = parse_checkpoint(format_checkpoint(old));
  upgrade(checkpoint, batch);
  const mcml::Result result = result_of(batch, 1, checkpoint.tallies, checkpoint.round[0]);
  EXPECT_DOUBLE_EQ(result.diffuse_reflectance.value, 50.0 / 900);
  EXPECT_DOUBLE_EQ(result.fibres[0].value, 2.0 / 900);
  EXPECT_EQ(checkpoint.round[0].gap_shares, (mcml::PerTotal{0, 0, 1}));
  EXPECT_TRUE(checkpoint.round[0].is_pilot);
}

TEST(Checkpoint, EverySettingChangesTheFingerprint) {
  using Change = std::function<void(mcml::Run&)>;
  const MciRun plain{.output_name = "a.mco", .run = test::skin5(1000)};
  std::set<std::uint64_t> seen = {fingerprint(std::array{plain}),
                                  fingerprint(std::array{plain, plain}),
                                  fingerprint(std::array{MciRun{"b.mco", plain.run}})};
  const std::vector<Change> changes = {
      [](auto& run) { run.layers[4].mua_per_cm *= 1 + 1e-15; },
      [](auto& run) { run.layers.pop_back(); },
      [](auto& run) { run.index_below = 1.3; },
      [](auto& run) { run.beam.shape = mcml::BeamShape::kFlat; },
      [](auto& run) { run.beam.numerical_aperture = 0; },
      [](auto& run) { ++run.grid.angles; },
      [](auto& run) { run.profiles.add(mcml::Profile::kFluenceZ); },
      [](auto& run) { run.fibres.push_back({1, 1}); },
      [](auto& run) { run.fibres.push_back({1, 1, {}, false, 90}); },
      [](auto& run) { run.layers[1].phase = mcml::Gegenbauer{0.9, 0.5}; },
      [](auto& run) { run.layers[1].phase = mcml::ModifiedHenyeyGreenstein{0.9, 0.5}; },
      [](auto& run) { run.beam.incidence_deg = 1; },
      [](auto& run) { run.beam.depth_cm = 0; },
      [](auto& run) { run.grid.pixel_cm = 1; },
      [](auto& run) { run.details.paths = true; },
      [](auto& run) { run.details.time = {0, 1, 1}; },
      [](auto& run) { run.details.spatial_frequencies_per_cm = {0}; },
      [](auto& run) { ++run.photons; },
      [](auto& run) { run.target_standard_error = 1e-3; },
      [](auto& run) { run.target_result = mcml::TargetResult::kAbsorbed; },
      [](auto& run) { run.mcml_roulette = true; },
      [](auto& run) { ++run.max_steps; },
      [](auto& run) { ++run.stream; }};
  for (const Change& change : changes) {
    std::array changed{plain};
    change(changed[0].run);
    seen.insert(fingerprint(changed));
  }
  EXPECT_EQ(seen.size(), 3 + changes.size());
}

}  // namespace
}  // namespace unscatter::formats
