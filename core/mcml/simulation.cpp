#include "core/mcml/simulation.h"

#include "core/mcml/results.h"
#include "core/mcml/rounds.h"

namespace unscatter::mcml {

Simulation::Simulation(Engine& engine, Batch batch)
    : batch_(std::move(batch)), walk_(engine.open_walk(batch_)) {
  for (const Run& run : batch_.runs) {
    round_.push_back(first_round(run));
  }
  walk_->assign(round_);
}

bool Simulation::advance(const Slice& slice, StepObserver& observer) {
  if (!walk_->advance(slice, observer)) {
    return false;
  }
  tallies_ = walk_->tallies();
  done_ = true;
  for (std::size_t run = 0; run < round_.size(); ++run) {
    const auto own = std::span(tallies_).subspan(batch_.courses[run].first_word);
    round_[run] = next_round(batch_.runs[run], round_[run], own);
    done_ = done_ && round_[run].photons() == 0;
  }
  if (!done_) {
    walk_->assign(round_);
  }
  return done_;
}

Progress Simulation::progress() const {
  Progress progress{.done = done_ ? 0 : walk_->progress().done};
  for (std::size_t i = 0; i < round_.size(); ++i) {
    progress.done += round_[i].first;
    const Run& run = batch_.runs[i];
    progress.total += run.target_standard_error ? round_[i].end : run.photons;
  }
  return progress;
}

Result Simulation::result(std::size_t run) const {
  return result_of(batch_, run, tallies_, round_[run]);
}

}  // namespace unscatter::mcml
