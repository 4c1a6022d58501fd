// Compiled once for each instruction set, and flattened, as line_kernels.cpp is.
#include "cpu/walk_kernel.h"

#include "cpu/kernels.h"
#include "cpu/lanes.h"

namespace unscatter::cpu::UNSCATTER_SIMD {
namespace {

using mcml::TrackedState;

static_assert(kLanes <= kMaxLanes);

constexpr std::uint64_t kReservation = 32;
constexpr int kDrawsPerClockCheck = 64;

void atomic_add(std::uint64_t& word, std::uint64_t amount) {
  std::atomic_ref(word).fetch_add(amount, std::memory_order_relaxed);
}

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

  void flush(std::size_t count) const {
    for (std::size_t word = 0; word < count && word < window.size(); ++word) {
      if (window[word] != 0) {
        atomic_add(words[word], std::exchange(window[word], 0));
      }
    }
  }
};

/// A register of photons from one run.
template <TrackedState Tracked>
class SimdBatch {
 public:
  SimdBatch(const WalkTask& task, Walker& walker, Tally tally)
      : task_(&task),
        walker_(&walker),
        assignment_(task.assignments[walker.run]),
        scorer_{.parameters = task.tables.run_parameters[walker.run],
                .fibres = task.tables.fibres + task.tables.run_parameters[walker.run].first_fibre,
                .is_pilot = assignment_.is_pilot,
                .tally = tally},
        random_{.seed = task.tables.seed, .stream = scorer_.parameters.stream},
        stack_{.media = task.tables.media + scorer_.parameters.first_medium,
               .layers = static_cast<float>(scorer_.parameters.layers)} {}

  /// True if this thread has finished the run, and false if time ran out.
  bool walk() {
    for (int lane = 0; lane < kLanes; ++lane) {
      set_lane(photons_, lane, walker_->photons[lane]);
      set_lane(paths_, lane, walker_->paths[lane]);
    }
    bool walking = true;
    for (int draw = 1; walking; ++draw) {
      walking = launch_into_idle_lanes();
      take_steps();
      if (draw % kDrawsPerClockCheck == 0 && std::chrono::steady_clock::now() > task_->deadline) {
        break;
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      walker_->photons[lane] = lane_of(photons_, lane);
      walker_->paths[lane] = lane_of(paths_, lane);
    }
    return !walking;
  }

 private:
  bool has_numbers() {
    if (walker_->next_number >= walker_->end_number && !exhausted_) {
      walker_->next_number =
          assignment_.first + task_->reserved[walker_->run].fetch_add(kReservation);
      walker_->end_number = std::min(walker_->next_number + kReservation, assignment_.end);
      exhausted_ = walker_->next_number >= walker_->end_number;
    }
    return !exhausted_;
  }

  /// False if no lane has a photon, nor will.
  bool launch_into_idle_lanes() {
    if (!any(!(0.0F < photons_.weight))) {
      return true;
    }
    const Lanes::Array weights = photons_.weight.to_array();
    for (int lane = 0; lane < kLanes; ++lane) {
      if (weights[lane] == 0 && has_numbers()) {
        const std::uint64_t number = walker_->next_number++;
        ++walker_->launched;
        walker_->states[lane] = {.number = number};
        set_lane(photons_, lane, scorer_.parameters.source.launch(random_, number));
      }
    }
    return !exhausted_ || any(0.0F < photons_.weight);
  }

  void take_steps() {
    std::array<mcml::Variates<Lanes>, mcml::kStepsPerDraw> variates;
    for (int lane = 0; lane < kLanes; ++lane) {
      mcml::PhotonState& state = walker_->states[lane];
      const auto drawn = random_.draw(state.number, ++state.draws);
      for (int i = 0; i < mcml::kStepsPerDraw; ++i) {
        set_lane(variates[i], lane, drawn[i]);
      }
    }

    const Lanes::Array weights_before = photons_.weight.to_array();
    const Lanes::Array layers_before = photons_.layer.to_array();
    mcml::advance<is_radial(Tracked)>(
        photons_, 0.0F < photons_.weight, stack_, assignment_.roulette, variates,
        [&](const mcml::Collision<Lanes>& collision, LaneMask mask) {
          const Lanes::Array collides = indicator<Lanes>(mask).to_array();
          for (int lane = 0; lane < kLanes; ++lane) {
            if (collides[lane] != 0) {
              scorer_.score_collision(walker_->states[lane], lane_of(collision, lane));
            }
          }
        },
        [&](const mcml::Flight<Lanes>& flight) {
          if constexpr (Tracked == TrackedState::kPaths) {
            record(paths_, scorer_.parameters.reweighting, flight);
          }
        });

    const Lanes::Array layers = photons_.layer.to_array();
    const Lanes::Array weights = photons_.weight.to_array();
    for (int lane = 0; lane < kLanes; ++lane) {
      mcml::PhotonState& state = walker_->states[lane];
      scorer_.score_crossing(state, layers_before[lane], layers[lane]);
      if (weights_before[lane] > 0 && scorer_.is_over(state, weights[lane])) {
        const float dither = lane_of(variates.back(), lane).azimuth_turns;
        scorer_.score_end(state, lane_of(photons_, lane), dither);
        if constexpr (Tracked == TrackedState::kPaths) {
          scorer_.score_paths(lane_of(paths_, lane), lane_of(photons_, lane), dither);
          set_lane(paths_, lane, mcml::Paths<float>{});
        }
        set_lane(photons_, lane, mcml::Photon<float>{});
      }
    }
  }

  mcml::Photon<Lanes> photons_{};
  mcml::Paths<Lanes> paths_{};
  const WalkTask* task_;
  Walker* walker_;
  mcml::Assignment assignment_;
  mcml::Scorer<Tracked, Tally> scorer_;
  mcml::RandomStream random_;
  mcml::Stack stack_;
  bool exhausted_ = false;
};

bool walk_run(const WalkTask& task, Walker& walker, Tally tally) {
  switch (task.tables.run_parameters[walker.run].tracked) {
    case TrackedState::kEnds:
      return SimdBatch<TrackedState::kEnds>(task, walker, tally).walk();
    case TrackedState::kDepth:
      return SimdBatch<TrackedState::kDepth>(task, walker, tally).walk();
    case TrackedState::kPaths:
      return SimdBatch<TrackedState::kPaths>(task, walker, tally).walk();
    case TrackedState::kSpace:
      break;
  }
  return SimdBatch<TrackedState::kSpace>(task, walker, tally).walk();
}

[[gnu::flatten]] void walk_photons(const WalkTask& task, Walker& walker) {
  while (walker.run < task.assignments.size()) {
    if (task.assignments[walker.run].photons() == 0) {
      ++walker.run;
      continue;
    }
    const mcml::RunParameters& parameters = task.tables.run_parameters[walker.run];
    const Tally tally{.window = walker.window, .words = task.tallies + parameters.first_word};
    if (!walk_run(task, walker, tally)) {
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
