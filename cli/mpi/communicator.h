#pragma once

#include <array>
#include <functional>
#include <memory>

#include "cli/mpi/world.h"
#include "core/engine.h"
#include "core/mcml/simulation/load_balancer.h"
#include "core/mcml/walk.h"

namespace unscatter::cli {

/// One rank's device, and its counts and timings so far.
struct RankRecord {
  std::array<char, 96> device{};
  std::uint64_t first_photons = 0;  ///< The fewest photons that keep its device busy.
  std::uint64_t photons = 0;
  std::uint64_t ranges = 0;
  double walking_seconds = 0;
  double asking_seconds = 0;
  double summing_seconds = 0;  ///< Includes the wait for the last rank.
};

/// All ranks, walking one batch's photons together. Every rank makes each call.
class Communicator {
 public:
  /// How the leader shares out the work of one checkpoint interval.
  struct Balancing {
    mcml::LoadBalancer* balancer;
    double seconds;  ///< The interval ends after about this long, if the round has not.
    /// Called with the balancer's position many times a second, on another thread. Returning false
    /// ends the interval.
    std::function<bool(std::uint64_t)> goes_on;
  };

  Communicator(const World& world, Engine& engine, int threads);

  void open(std::vector<mcml::Run> runs, std::uint64_t seed, int specular_layers);

  /// Both walk one checkpoint interval of a round, and finish every photon assigned in it. The
  /// leader gets the sum of all ranks' tallies for that interval.
  std::vector<std::uint64_t> lead(std::span<const mcml::Assignment> round,
                                  const Balancing& balancing);
  void follow(std::span<const mcml::Assignment> round);

  /// Every rank's record, on the leader. Empty on the other ranks.
  [[nodiscard]] std::vector<RankRecord> records() const { return world_->gather(record_); }

 private:
  void walk_ranges(std::span<const mcml::Assignment> round,
                   const std::function<mcml::Range()>& draw);
  std::vector<std::uint64_t> sum_interval();

  const World* world_;
  Engine* engine_;
  std::unique_ptr<mcml::Batch> batch_;
  std::unique_ptr<mcml::Walk> walk_;
  std::vector<std::uint64_t> summed_;  ///< This rank's tallies up to the last interval.
  RankRecord record_;
};

}  // namespace unscatter::cli
