#include "cli/mpi/coordinator.h"

#include <utility>

#include <fmt/format.h>

#include "core/mcml/simulation/results.h"
#include "core/mcml/simulation/rounds.h"

namespace unscatter::cli {
namespace {

formats::Path checkpoint_path(const McmlFlags& flags, const CheckpointFlags& checkpoints) {
  return checkpoints.path.empty() ? formats::Path(flags.output) /
                                        (formats::Path(flags.input).stem().string() + ".checkpoint")
                                  : formats::Path(checkpoints.path);
}

}  // namespace

void CheckpointFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(flags.end(),
               {{.names = "--checkpoint",
                 .target = &path,
                 .help = "Where the work so far is kept; DIR/NAME.checkpoint for NAME.mci",
                 .placeholder = "FILE"},
                {.names = "--checkpoint-every-s",
                 .target = &every_s,
                 .help = "How often it is written",
                 .placeholder = "S"},
                {.names = "--resume",
                 .target = &resume,
                 .help = "Go on from the checkpoint, with any number of ranks"}});
}

Coordinator::Coordinator(const McmlFlags& flags, const CheckpointFlags& checkpoints,
                         std::span<const formats::MciRun> runs,
                         std::vector<std::uint64_t> first_photons, std::string device)
    : runs_(runs),
      first_photons_(std::move(first_photons)),
      device_(std::move(device)),
      path_(checkpoint_path(flags, checkpoints)),
      period_seconds_(checkpoints.every_s),
      report_(flags, runs) {
  check_within("--checkpoint-every-s", period_seconds_, {.low = 0.01, .high = 1e9});
  for (const formats::MciRun& run : runs) {
    if (absolute(path_).lexically_normal() ==
        absolute(formats::Path(flags.output) / run.output_name).lexically_normal()) {
      throw InvalidInput(path_.string() +
                         " would be both an output and the checkpoint; expected "
                         "another --checkpoint");
    }
  }
  const bool found = exists(path_);
  if (found && !is_regular_file(path_)) {
    throw InvalidInput(path_.string() + " is not a file; expected --checkpoint to name one");
  }
  if (found && !checkpoints.resume) {
    throw InvalidInput(fmt::format(
        "{} exists; give --resume to go on from that checkpoint, or remove it to start afresh",
        path_.string()));
  }
  if (!found && checkpoints.resume) {
    throw InvalidInput(fmt::format(
        "there is no checkpoint at {}; give its place with --checkpoint, or leave out --resume",
        path_.string()));
  }
  if (checkpoints.resume) {
    state_ = formats::read_checkpoint(path_);
    in_context(path_.string(), [&] { resume(flags); });
  } else {
    state_.input = formats::fingerprint(runs);
    state_.seed = flags.seed ? *flags.seed : mcml::draw_seed();
    open_batch();
  }
  claim_.emplace(path_.parent_path(), std::vector{formats::text_file(path_.filename().string(),
                                                                     "unscatter checkpoint")});
  watcher_ = std::jthread([this](const std::stop_token& stop) { save_at_a_signal(stop); });
}

// Open MPI 5 kills the ranks a quarter of a second after its SIGTERM, when they may still be
// walking.
void Coordinator::save_at_a_signal(const std::stop_token& stop) {
  while (!interrupted() && !stop.stop_requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  const std::scoped_lock lock(mutex_);
  try {
    if (!stop.stop_requested() && !state_.round.empty()) {
      save();
    }
  } catch (const std::exception& error) {
    say(fmt::format("Note: {}.", error.what()));
  }
}

void Coordinator::resume(const McmlFlags& flags) {
  if (state_.input != formats::fingerprint(runs_)) {
    throw InvalidInput(
        fmt::format("the checkpoint is of another input; expected the runs of {}, and the flags "
                    "that change them, as they were",
                    flags.input));
  }
  if (flags.seed && *flags.seed != state_.seed) {
    throw InvalidInput(
        fmt::format("the checkpoint has seed {}, but --seed is {}", state_.seed, *flags.seed));
  }
  const auto expect = [](bool fits) {
    if (!fits) {
      throw InvalidInput("the checkpoint does not fit its input, and must be damaged");
    }
  };
  expect(state_.first_run < runs_.size() && state_.round.size() <= runs_.size() - state_.first_run);
  batch_ =
      std::make_unique<mcml::Batch>(runs_of(runs_.subspan(state_.first_run, state_.round.size())),
                                    state_.seed, state_.specular_layers);
  formats::upgrade(state_, *batch_);
  expect(state_.tallies.size() == batch_->words);
  report_.restore(state_.finished, runs_.first(state_.first_run));
  earlier_seconds_ = state_.seconds;
  start_balancing();
  say(fmt::format("Going on from {}, after {:.3g} s of work.", path_.string(), earlier_seconds_));
}

void Coordinator::open_batch() {
  state_.round.clear();
  state_.position = 0;
  if (const auto rest = runs_.subspan(state_.first_run); !rest.empty()) {
    batch_ = std::make_unique<mcml::Batch>(runs_of(first_batch(rest, mcml::kMaxPhotons)),
                                           state_.seed, state_.specular_layers);
    state_.round = mcml::first_round(*batch_);
    state_.tallies.assign(batch_->words, 0);
    start_balancing();
  }
}

void Coordinator::start_balancing() {
  round_photons_ = mcml::count_photons(state_.round);
  before_round_ = mcml::progress_before(*batch_, state_.round);
  balancer_ = std::make_unique<mcml::LoadBalancer>(first_photons_, round_photons_, state_.position);
}

double Coordinator::seconds_to_sum() const {
  return std::min(period_seconds_ - since_saving_.seconds(),
                  std::clamp(since_start_.seconds() / 2, 1.0, 10.0));
}

void Coordinator::show_progress(std::uint64_t position) {
  const double share = static_cast<double>(position) / mcml::kWholeRound;
  bar_->show(
      before_round_.done + static_cast<std::uint64_t>(share * static_cast<double>(round_photons_)),
      before_round_.total);
}

void Coordinator::end_round() {
  state_.position = 0;
  if (mcml::take_next_round(*batch_, state_.round, state_.tallies)) {
    start_balancing();
    return;
  }
  // A state without a round is never saved, should a run's files fail.
  const std::vector<mcml::Assignment> round = std::exchange(state_.round, {});
  for (std::size_t run = 0; run < round.size(); ++run) {
    report_.add(runs_[state_.first_run + run],
                mcml::result_of(*batch_, run, state_.tallies, round[run]), state_.seed, device_);
  }
  state_.first_run += round.size();
  open_batch();
}

void Coordinator::save() {
  state_.seconds = earlier_seconds_ + since_start_.seconds();
  state_.finished = report_.saved();
  formats::write_checkpoint(path_, state_);
}

void Coordinator::add_interval(std::span<const std::uint64_t> tallies) {
  const std::scoped_lock lock(mutex_);
  std::ranges::transform(state_.tallies, tallies, state_.tallies.begin(), std::plus());
  state_.position = balancer_->position();
  if (state_.position == mcml::kWholeRound) {
    end_round();
  }
  if (state_.round.empty()) {
    return;
  }
  if (interrupted()) {
    save();
    throw std::runtime_error(fmt::format("interrupted; --resume goes on from {}", path_.string()));
  }
  if (since_saving_.seconds() >= 0.9 * period_seconds_) {
    try {
      save();
    } catch (const std::exception& error) {
      // The disk may have room again by the next checkpoint, or by the end.
      say(fmt::format("Note: going on without a new checkpoint: {}.", error.what()));
    }
    since_saving_ = {};
  }
}

void Coordinator::finish() {
  bar_.reset();
  report_.finish(earlier_seconds_ + since_start_.seconds());
  std::error_code ignored;
  remove(path_, ignored);
}

}  // namespace unscatter::cli
