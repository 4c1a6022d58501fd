#include "formats/mcml/checkpoint.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "core/mcml/simulation/load_balancer.h"
#include "formats/text/output_file.h"

namespace unscatter::formats {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kCheckpointMagic = "unscatter checkpoint\n";
/// The largest batch and its finished runs need less.
constexpr std::size_t kMaxCheckpointBytes = std::size_t{1} << 29U;

/// FNV-1a.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t sum = 0xcbf29ce484222325;
  for (const char byte : bytes) {
    sum = (sum ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return sum;
}

/// Every number takes eight bytes, and a list or a text follows its length.
struct Packer {
  std::string bytes;

  template <class... Numbers>
  void put(Numbers... numbers) {
    (put_one(numbers), ...);
  }

  template <class List>
  void put_list(const List& list) {
    put(list.size());
    bytes.append(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
  }

 private:
  template <class Number>
  void put_one(Number number) {
    using Wide = std::conditional_t<std::is_floating_point_v<Number>, double, std::uint64_t>;
    const auto wide = static_cast<Wide>(number);
    bytes.append(reinterpret_cast<const char*>(&wide), sizeof wide);
  }
};

void expect_sound(bool sound) {
  if (!sound) {
    throw InvalidInput("the checkpoint is damaged or cut short");
  }
}

struct Unpacker {
  std::string_view rest;

  template <class Number = std::uint64_t>
  Number take() {
    Number number;
    expect_sound(rest.size() >= sizeof number);
    rest.copy(reinterpret_cast<char*>(&number), sizeof number);
    rest.remove_prefix(sizeof number);
    return number;
  }

  template <class List>
  List take_list() {
    const std::uint64_t length = take();
    expect_sound(length <= rest.size() / sizeof(typename List::value_type));
    List list(length, 0);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(list));
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes.data()), bytes.size()));
    return list;
  }
};

mcml::Assignment take_assignment(Unpacker& unpacker, std::uint64_t version) {
  const std::uint64_t first = unpacker.take();
  const std::uint64_t end = unpacker.take();
  const auto threshold = unpacker.take<double>();
  const auto boost = unpacker.take<double>();
  expect_sound(first <= end && end > 0 && end <= mcml::kMaxPhotons);
  expect_sound(threshold > 0 && threshold < 1 && boost > 1 && boost < 1e3);
  mcml::Assignment assignment{
      .first = first,
      .end = end,
      .roulette = {static_cast<float>(threshold), static_cast<float>(boost)},
      .is_pilot = unpacker.take() != 0};
  for (float& share : assignment.gap_shares) {
    const double taken = version < 4 ? 0 : unpacker.take<double>();
    expect_sound(taken >= 0 && taken <= 1);
    share = static_cast<float>(taken);
  }
  return assignment;
}

constexpr double kAbsent = -1;

/// For what version 1 lacked, which must leave its fingerprints as they were.
template <class... Numbers>
void put_if(bool is_set, Packer& packer, std::string_view name, Numbers... numbers) {
  if (is_set) {
    packer.put_list(name);
    (packer.put(numbers), ...);
  }
}

// Structured bindings name every member, so a new one does not compile until it is dealt with.

void put_part(Packer& packer, const mcml::Layer& layer) {
  const auto& [index, mua, mus, anisotropy, thickness, phase] = layer;
  packer.put(index, mua, mus, anisotropy, thickness);
  if (phase) {
    packer.put_list(identity_of(*phase));
  }
}

void put_part(Packer& packer, const mcml::Beam& beam) {
  const auto& [shape, radius, aperture, incidence, depth] = beam;
  packer.put(shape, radius, aperture.value_or(kAbsent));
  put_if(incidence != 0, packer, "incidence", incidence);
  put_if(depth.has_value(), packer, "depth", depth.value_or(0));
}

void put_part(Packer& packer, const mcml::Grid& grid) {
  const auto& [dz, dr, depths, rings, angles, pixel, pixels_x, pixels_y] = grid;
  packer.put(dz, dr, depths, rings, angles);
  put_if(pixel != 0, packer, "map", pixel, pixels_x, pixels_y);
}

void put_part(Packer& packer, const mcml::Fibre& fibre) {
  const auto& [distance, radius, aperture, below, azimuth] = fibre;
  packer.put(distance, radius, aperture.value_or(kAbsent), below);
  put_if(azimuth != 0, packer, "azimuth", azimuth);
}

void put_part(Packer& packer, const mcml::WantedDetails& details) {
  const auto& [paths, time, frequencies] = details;
  put_if(paths, packer, "paths");
  const auto [start, step, count] = time.value_or(mcml::TimeBins{});
  put_if(time.has_value(), packer, "time", start, step, count);
  for (const double frequency : frequencies) {
    put_if(true, packer, "frequency", frequency);
  }
}

constexpr std::size_t kWordsBeforeFibresInVersion3 = 90;

/// Before version 3, a result had three words: its sum, the sum of its squares, and the squares of
/// its smallest scores in square units.
void upgrade_scores(std::span<const std::uint64_t> old, std::span<std::uint64_t> scores) {
  constexpr unsigned kSurplusBits = 24 - (2 * mcml::Scores::kBitsPerRange);
  scores[0] = old[0];
  scores[1] = old[1];
  scores[3] = old[2] >> kSurplusBits;
}

}  // namespace

std::uint64_t fingerprint(std::span<const MciRun> runs) {
  Packer packer;
  for (const auto& [name, run] : runs) {
    const auto& [layers, index_above, index_below, beam, grid, profiles, fibres, details, photons,
                 target_error, target_is_relative, target_result, mcml_roulette, max_steps, stream,
                 reweighting] = run;
    if (reweighting) {
      throw std::logic_error("a checkpoint cannot hold a reweighted run");
    }
    packer.put_list(name);
    packer.put(layers.size(), index_above, index_below);
    for (const mcml::Layer& layer : layers) {
      put_part(packer, layer);
    }
    put_part(packer, beam);
    put_part(packer, grid);
    for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
      put_if(profiles.has(profile.profile), packer, profile.name);
    }
    packer.put(fibres.size());
    for (const mcml::Fibre& fibre : fibres) {
      put_part(packer, fibre);
    }
    packer.put(photons, target_error.value_or(kAbsent), target_result, mcml_roulette, max_steps,
               stream);
    put_if(target_is_relative, packer, "relative");
    put_part(packer, details);
  }
  return checksum(packer.bytes);
}

void upgrade(Checkpoint& checkpoint, const mcml::Batch& batch) {
  if (checkpoint.version == kCheckpointVersion) {
    return;
  }
  std::vector<std::uint64_t> upgraded(batch.words);
  std::span<const std::uint64_t> old = checkpoint.tallies;
  const auto take = [&](std::size_t count) {
    expect_sound(count <= old.size());
    return std::exchange(old, old.subspan(count)).first(count);
  };
  for (const mcml::RunParameters& run : batch.run_parameters) {
    const std::span<std::uint64_t> own = std::span(upgraded).subspan(run.first_word, run.words);
    std::span<std::uint64_t> rest = own.subspan(mcml::kFirstFibre);
    if (checkpoint.version == 3) {
      std::ranges::copy(take(kWordsBeforeFibresInVersion3), own.begin());
    } else {
      for (int total = 0; total < mcml::kTotals; ++total) {
        const std::span<const std::uint64_t> scores = take(3);
        upgrade_scores(scores, own.subspan(total * mcml::Scores::kSignedWords));
        own[mcml::kBinnedReflected + total] = scores[0];
      }
      std::ranges::copy(take(1 + mcml::kOctaves), own.begin() + mcml::kUnfinished);
      for (int fibre = 0; fibre < run.fibres; ++fibre) {
        upgrade_scores(take(3), std::exchange(rest, rest.subspan(mcml::Scores::kWords)));
      }
    }
    std::ranges::copy(take(rest.size()), rest.begin());
  }
  expect_sound(old.empty());
  for (std::size_t run = 0; run < checkpoint.round.size(); ++run) {
    checkpoint.round[run].gap_shares = batch.facts.at(run).gap_shares;
  }
  checkpoint.tallies = std::move(upgraded);
  checkpoint.version = kCheckpointVersion;
}

std::string with_checksum(std::string contents) {
  Packer packer{std::move(contents)};
  packer.put(checksum(packer.bytes));
  return std::move(packer.bytes);
}

std::string format_checkpoint(const Checkpoint& checkpoint) {
  Packer packer{std::string(kCheckpointMagic)};
  packer.put(checkpoint.version, checkpoint.input, checkpoint.seed, checkpoint.seconds,
             checkpoint.first_run);
  packer.put_list(checkpoint.finished);
  packer.put(checkpoint.round.size());
  for (const mcml::Assignment& each : checkpoint.round) {
    packer.put(each.first, each.end, each.roulette.threshold, each.roulette.boost, each.is_pilot);
    if (checkpoint.version >= 4) {
      packer.put(each.gap_shares[0], each.gap_shares[1], each.gap_shares[2]);
    }
  }
  packer.put(checkpoint.position);
  packer.put_list(checkpoint.tallies);
  if (checkpoint.version >= 3) {
    packer.put(checkpoint.specular_layers);
  }
  return with_checksum(std::move(packer.bytes));
}

Checkpoint parse_checkpoint(std::string_view bytes) {
  if (!bytes.starts_with(kCheckpointMagic)) {
    throw InvalidInput("this is not a checkpoint of unscatter-mpi");
  }
  Unpacker unpacker{bytes.substr(kCheckpointMagic.size())};
  const std::uint64_t version = unpacker.take();
  if (version < 1 || version > kCheckpointVersion) {
    throw InvalidInput(
        fmt::format("the checkpoint's format has version {}; this release reads 1 to {}", version,
                    kCheckpointVersion));
  }
  Checkpoint checkpoint{.version = version,
                        .input = unpacker.take(),
                        .seed = unpacker.take(),
                        .seconds = unpacker.take<double>(),
                        .first_run = unpacker.take(),
                        .finished = unpacker.take_list<std::string>()};
  for (std::uint64_t runs = unpacker.take(); runs > 0; --runs) {
    checkpoint.round.push_back(take_assignment(unpacker, version));
  }
  checkpoint.position = unpacker.take();
  checkpoint.tallies = unpacker.take_list<std::vector<std::uint64_t>>();
  const std::uint64_t earlier_rule = version == 1 ? mcml::kMaxLayers : 1;
  const std::uint64_t specular_layers = version < 3 ? earlier_rule : unpacker.take();
  expect_sound(specular_layers <= mcml::kMaxLayers);
  checkpoint.specular_layers = static_cast<int>(specular_layers);
  const std::string_view contents = bytes.substr(0, bytes.size() - unpacker.rest.size());
  expect_sound(unpacker.take() == checksum(contents) && unpacker.rest.empty());
  expect_sound(checkpoint.position <= mcml::kWholeRound && std::isfinite(checkpoint.seconds));
  return checkpoint;
}

Checkpoint read_checkpoint(const Path& path) {
  const std::string bytes = read_bytes(path, kMaxCheckpointBytes);
  return in_context(path.string(), [&] { return parse_checkpoint(bytes); });
}

void write_checkpoint(const Path& path, const Checkpoint& checkpoint) {
  const std::string bytes = format_checkpoint(checkpoint);
  OutputFile file(path);
  file.append(std::as_bytes(std::span(bytes)));
  file.sync();
  file.commit();
}

}  // namespace unscatter::formats
