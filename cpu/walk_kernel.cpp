// Compiled once for each instruction set, and flattened, as skin.cpp is.
#include "cpu/walk_kernel.h"

#include "core/mcml/tracker.h"
#include "core/numerics/atomic.h"
#include "cpu/kernels.h"
#include "cpu/lanes.h"
#include "cpu/philox_lanes.h"

namespace unscatter::cpu::UNSCATTER_SIMD {
namespace {

static_assert(kLanes <= kMaxLanes);

constexpr std::uint64_t kReservation = 32;
constexpr int kReviewsPerClockCheck = 32;

struct Tally {
  std::span<std::uint64_t> window;
  std::uint64_t* words;

  void add(std::uint32_t word, std::uint32_t units) const {
    if (word < window.size()) {
      window[word] += units;
    } else {
      atomic_add(words[word], units);
    }
  }

  void add_wide(std::uint32_t word, std::uint64_t units) const { atomic_add(words[word], units); }

  [[nodiscard]] const Tally& busiest() const { return *this; }

  void flush(std::size_t count) const {
    for (std::size_t word = 0; word < count && word < window.size(); ++word) {
      if (window[word] != 0) {
        atomic_add(words[word], std::exchange(window[word], 0));
      }
    }
  }
};

/// A register of photons from one run.
template <mcml::Features Needs>
class SimdBatch {
 public:
  SimdBatch(const WalkTask& task, Walker& walker, Tally tally)
      : task_(&task),
        walker_(&walker),
        assignment_(task.assignments[walker.run]),
        tracker_(task.tables, task.tables.run_parameters[walker.run], assignment_, tally) {}

  /// True if this thread has finished the run, and false if time ran out.
  bool walk() {
    for (int lane = 0; lane < kLanes; ++lane) {
      set_lane(flights_, lane, walker_->flights[lane]);
      set_lane(paths_, lane, walker_->paths[lane]);
    }
    // A CPU reviews only the lanes that need it, so it can afford to more often.
    const int draws = (tracker_.draws_per_review() + 1) / 2;
    bool walking = launch_into_idle_lanes();
    for (int reviews = 1; walking; ++reviews) {
      const LaneMask began = 0.0F < photons().weight;
      for (int i = 0; i < draws && any(0.0F < photons().weight); ++i) {
        take_steps();
      }
      review();
      for_each_lane(began && !(0.0F < photons().weight), [&](int lane) { follow_up(lane); });
      walking = launch_into_idle_lanes();
      if (reviews % kReviewsPerClockCheck == 0 &&
          std::chrono::steady_clock::now() > task_->deadline) {
        break;
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      walker_->flights[lane] = lane_of(flights_, lane);
      walker_->paths[lane] = lane_of(paths_, lane);
    }
    return !walking;
  }

 private:
  mcml::Photon<Lanes>& photons() { return flights_.packet.photon; }

  [[nodiscard]] mcml::Scratch scratch_of(int lane) const {
    const mcml::Strided own{.first = walker_->scratch.data() + lane, .stride = kLanes};
    return {.paths_cm = own, .store = own + mcml::kMaxPathLayers};
  }

  bool has_numbers() {
    if (walker_->next_number >= walker_->end_number && !exhausted_) {
      walker_->next_number =
          assignment_.first + task_->reserved[walker_->run].fetch_add(kReservation);
      walker_->end_number = std::min(walker_->next_number + kReservation, assignment_.end);
      exhausted_ = walker_->next_number >= walker_->end_number;
    }
    return !exhausted_;
  }

  void launch(std::uint64_t number, int lane) {
    if (!tracker_.starts_alike()) {
      set_lane(flights_, lane, tracker_.start_of(number));
    }
    if constexpr (Needs.reweighted) {
      set_lane(paths_, lane, mcml::PathsByDepth<float>{});
    }
    tracker_.launch(number, lane_of(photons(), lane), walker_->states[lane], scratch_of(lane));
    ++walker_->launched;
  }

  /// False if no lane has a photon, nor will.
  bool launch_into_idle_lanes() {
    const LaneMask idle = !(0.0F < photons().weight);
    // Most sources start all photons alike, which is quickest done for all lanes at once.
    if (tracker_.starts_alike() && any(idle)) {
      set_lanes(flights_, idle, tracker_.start_of(0));
    }
    for_each_lane(idle, [&](int lane) {
      if (has_numbers()) {
        launch(walker_->next_number++, lane);
      } else {
        set_lane(flights_, lane, mcml::FlightState<float>{});
      }
    });
    return !exhausted_ || any(0.0F < photons().weight);
  }

  /// In arrays of their own, so that the compiler draws all lanes' numbers at once.
  std::array<mcml::Variates<Lanes>, mcml::kStepsPerDraw> draw() {
    const Lanes::Array weights = photons().weight.to_array();
    WideLanes numbers;
    WideLanes draws;
    for (int lane = 0; lane < kLanes; ++lane) {
      // A lane that has ended repeats its last draw, so that no other lane bears on its numbers.
      numbers[lane] = walker_->states[lane].number;
      draws[lane] = walker_->states[lane].draws += weights[lane] > 0 ? 1 : 0;
    }
    const std::array<WideLanes, 4> words = philox(tracker_.random(), numbers, draws);
    std::array<mcml::Variates<Lanes::Array>, mcml::kStepsPerDraw> variates;
    std::array<std::uint32_t, kLanes> spare_bits;
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto word = [&](int i) { return static_cast<std::uint32_t>(words[i][lane]); };
      const mcml::Draw drawn = mcml::draw_from({{word(0), word(1), word(2), word(3)}});
      spare_bits[lane] = drawn.spare_bits;
      UNSCATTER_UNROLL
      for (int i = 0; i < mcml::kStepsPerDraw; ++i) {
        variates[i].flight[lane] = drawn.steps[i].flight;
        variates[i].polar[lane] = drawn.steps[i].polar;
        variates[i].azimuth_turns[lane] = drawn.steps[i].azimuth_turns;
      }
    }
    spare_bits_ = spare_bits;
    return std::bit_cast<std::array<mcml::Variates<Lanes>, mcml::kStepsPerDraw>>(variates);
  }

  void take_steps() {
    const Lanes before = photons().layer;
    tracker_.advance(flights_, paths_, 0.0F < photons().weight, draw(),
                     [&](const mcml::Collision<Lanes>& collision, LaneMask mask) {
                       for_each_lane(mask, [&](int lane) {
                         tracker_.score_collision(walker_->states[lane], lane_of(collision, lane));
                       });
                     });
    if (tracker_.watches_crossings()) {
      for_each_lane(0.0F < abs(photons().layer - before), [&](int lane) {
        mcml::History<float> history = lane_of(flights_.packet.history, lane);
        tracker_.cross(before.to_array()[lane], history, walker_->states[lane], scratch_of(lane));
        set_lane(flights_.packet.history, lane, history);
      });
    }
  }

  void review() {
    Lanes::Array too_old;
    for (int lane = 0; lane < kLanes; ++lane) {
      too_old[lane] = tracker_.is_too_old(walker_->states[lane]) ? 1 : 0;
    }
    const mcml::Window<Lanes> windows = tracker_.window_of(photons());
    const Lanes weights = photons().weight;
    const LaneMask due = !(windows.lowest < weights) || windows.highest < weights ||
                         0.0F < Lanes::load(too_old.data());
    Lanes::Array reviewed = weights.to_array();
    for_each_lane(0.0F < weights && due, [&](int lane) {
      mcml::Packet<float> packet = lane_of(flights_.packet, lane);
      tracker_.review(packet, walker_->states[lane], scratch_of(lane), lane_of(windows, lane),
                      mcml::spare_variate(spare_bits_[lane]));
      reviewed[lane] = packet.photon.weight;
    });
    photons().weight = Lanes::load(reviewed.data());
  }

  void follow_up(int lane) {
    mcml::FlightState<float> flight = lane_of(flights_, lane);
    flight.packet.photon.weight = 0;
    mcml::PhotonState& state = walker_->states[lane];
    const float uniform = mcml::spare_variate(spare_bits_[lane]);
    tracker_.score_packet(flight, lane_of(paths_, lane), state, scratch_of(lane), uniform);
    tracker_.follow_up(flight, state, scratch_of(lane), uniform);
    if (flight.packet.photon.weight > 0) {
      set_lane(flights_, lane, flight);
    }
  }

  mcml::FlightState<Lanes> flights_{};
  mcml::PathsByDepth<Lanes> paths_{};
  std::array<std::uint32_t, kLanes> spare_bits_{};
  const WalkTask* task_;
  Walker* walker_;
  mcml::Assignment assignment_;
  mcml::Tracker<Needs, Tally> tracker_;
  bool exhausted_ = false;
};

template <int Walk>
UNSCATTER_COMPILED_ONCE bool walk_run(const WalkTask& task, Walker& walker, Tally tally) {
  return SimdBatch<mcml::kWalks[Walk]>(task, walker, tally).walk();
}

constexpr auto kCompiledWalks = []<int... Walks>(std::integer_sequence<int, Walks...> /*all*/) {
  return std::array{walk_run<Walks>...};
}(std::make_integer_sequence<int, mcml::kWalks.size()>());

[[gnu::flatten]] void walk_photons(const WalkTask& task, Walker& walker) {
  while (walker.run < task.assignments.size()) {
    if (task.assignments[walker.run].photons() == 0) {
      ++walker.run;
      continue;
    }
    const mcml::RunParameters& parameters = task.tables.run_parameters[walker.run];
    const Tally tally{.window = walker.window, .words = task.tallies + parameters.first_word};
    if (!kCompiledWalks[parameters.walk](task, walker, tally)) {
      return;
    }
    tally.flush(parameters.words);
    ++walker.run;
    if (std::chrono::steady_clock::now() > task.deadline) {
      return;
    }
  }
}

}  // namespace

WalkKernel walk_kernel() {
  return walk_photons;
}

}  // namespace unscatter::cpu::UNSCATTER_SIMD
