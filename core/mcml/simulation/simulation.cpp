#include "core/mcml/simulation/simulation.h"

#include "core/mcml/simulation/results.h"
#include "core/mcml/simulation/rounds.h"

namespace unscatter::mcml {

Simulation::Simulation(WalkFactory& engine, Batch batch)
    : batch_(std::move(batch)), walk_(engine.open_walk(batch_)), round_(first_round(batch_)) {
  walk_->assign(round_);
}

bool Simulation::advance(const Slice& slice, StepObserver& observer) {
  if (!walk_->advance(slice, observer)) {
    return false;
  }
  tallies_ = walk_->tallies();
  done_ = !take_next_round(batch_, round_, tallies_);
  if (!done_) {
    walk_->assign(round_);
  }
  return done_;
}

Progress Simulation::progress() const {
  Progress progress = progress_before(batch_, round_);
  progress.done += done_ ? 0 : walk_->progress().done;
  return progress;
}

Result Simulation::result(std::size_t run) const {
  return result_of(batch_, run, tallies_, round_[run]);
}

}  // namespace unscatter::mcml
