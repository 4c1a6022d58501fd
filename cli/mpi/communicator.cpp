#include "cli/mpi/communicator.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/stopwatch.h"

namespace unscatter::cli {
namespace {

/// Serves the load balancer's ranges during one checkpoint interval. A thread of its own answers
/// the other ranks, so that they and the leader's device never wait for each other.
class RangeServer {
 public:
  RangeServer(const World& world, const Communicator::Balancing& balancing)
      : balancing_(&balancing), working_(world.size()) {
    balancing.balancer->open_until(balancing.seconds);
    thread_ = std::jthread([this] { serve(); });
  }

  mcml::Range draw_for_leader() {
    const std::scoped_lock lock(mutex_);
    const mcml::Range range = next_range(0);
    if (range.empty()) {
      leader_rests_ = true;
      changed_.notify_one();
    }
    return range;
  }

 private:
  mcml::Range next_range(int rank) {
    const mcml::Range range = balancing_->balancer->next_range(rank, clock_.seconds());
    working_ -= range.empty() ? 1 : 0;
    return range;
  }

  void serve() {
    using std::chrono::microseconds;
    std::unique_lock lock(mutex_);
    while (working_ > 0) {
      if (!balancing_->goes_on(balancing_->balancer->position())) {
        balancing_->balancer->close();
      }
      while (const std::optional<int> rank = World::next_to_ask()) {
        const mcml::Range range = next_range(*rank);
        World::answer(*rank, std::array{range.from, range.to});
      }
      // Each poll may take the core from the leader's own walk.
      if (working_ > 0) {
        changed_.wait_for(lock, microseconds(leader_rests_ ? 50 : 1000));
      }
    }
  }

  const Communicator::Balancing* balancing_;
  Stopwatch clock_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int working_;
  bool leader_rests_ = false;
  std::jthread thread_;
};

}  // namespace

Communicator::Communicator(const World& world, Engine& engine, int threads)
    : world_(&world), engine_(&engine) {
  // About the threads that a large GPU keeps in flight, and a millisecond of a core.
  constexpr std::uint64_t kGpuFirstPhotons = 1 << 18;
  constexpr std::uint64_t kThreadFirstPhotons = 256;
  const DeviceInfo device = engine.info();
  device.name.copy(record_.device.data(), record_.device.size() - 1);
  record_.first_photons = device.kind == "cuda" ? kGpuFirstPhotons : kThreadFirstPhotons * threads;
}

void Communicator::open(std::vector<mcml::Run> runs, std::uint64_t seed, int specular_layers) {
  world_->collectively([&] {
    walk_.reset();
    batch_ = std::make_unique<mcml::Batch>(std::move(runs), seed, specular_layers);
    walk_ = engine_->open_walk(*batch_);
    summed_.assign(batch_->words, 0);
  });
}

void Communicator::walk_ranges(std::span<const mcml::Assignment> round,
                               const std::function<mcml::Range()>& draw) {
  // Nothing else waits for the device, but a display's driver ends kernels that run for seconds.
  constexpr Slice kSlice{.seconds = 0.05, .longest_kernel_seconds = 0.05};
  Unobserved observer;
  try {
    while (true) {
      const Stopwatch asking;
      const mcml::Range range = draw();
      record_.asking_seconds += asking.seconds();
      if (range.empty()) {
        return;
      }
      const Stopwatch walking;
      const std::vector<mcml::Assignment> photons = mcml::photons_in(round, range);
      walk_->assign(photons);
      while (!walk_->advance(kSlice, observer)) {
      }
      record_.photons += mcml::count_photons(photons);
      ++record_.ranges;
      record_.walking_seconds += walking.seconds();
    }
  } catch (const std::exception& error) {
    world_->abort(error);
  }
}

std::vector<std::uint64_t> Communicator::sum_interval() {
  const Stopwatch summing;
  std::vector<std::uint64_t> interval;
  world_->collectively([&] { interval = walk_->tallies(); });
  for (std::size_t word = 0; word < interval.size(); ++word) {
    interval[word] -= std::exchange(summed_[word], interval[word]);
  }
  world_->sum_to_leader(interval);
  record_.summing_seconds += summing.seconds();
  return interval;
}

std::vector<std::uint64_t> Communicator::lead(std::span<const mcml::Assignment> round,
                                              const Balancing& balancing) {
  {
    RangeServer range_server(*world_, balancing);
    walk_ranges(round, [&] { return range_server.draw_for_leader(); });
  }
  return sum_interval();
}

void Communicator::follow(std::span<const mcml::Assignment> round) {
  walk_ranges(round, [] {
    std::array<std::uint64_t, 2> ends{};
    World::ask(ends);
    return mcml::Range{.from = ends[0], .to = ends[1]};
  });
  sum_interval();
}

}  // namespace unscatter::cli
