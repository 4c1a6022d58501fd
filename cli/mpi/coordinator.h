#pragma once

#include <mutex>
#include <thread>

#include "cli/mcml/mcml_report.h"
#include "core/base/stopwatch.h"
#include "core/device/job.h"
#include "core/mcml/batch.h"
#include "core/mcml/simulation/load_balancer.h"
#include "formats/mcml/checkpoint.h"

namespace unscatter::cli {

struct CheckpointFlags {
  std::string path;  ///< Empty for the default path.
  double every_s = 60;
  bool resume = false;

  void add_to(std::vector<Flag>& flags);
};

/// The job's state on the leader: which round of which runs comes next, the tallies so far, the
/// results, and the checkpoint of all these. It knows nothing of MPI.
class Coordinator {
 public:
  /// Starts, or resumes. `runs` must outlive it, and `first_photons` are as mcml::LoadBalancer
  /// takes them. Throws InvalidInput for a checkpoint that is missing, unfit or in the way.
  Coordinator(const McmlFlags& flags, const CheckpointFlags& checkpoints,
              std::span<const formats::MciRun> runs, std::vector<std::uint64_t> first_photons,
              std::string device);

  /// Its round is empty once all runs are finished.
  [[nodiscard]] const formats::Checkpoint& state() const { return state_; }
  mcml::LoadBalancer& balancer() { return *balancer_; }
  /// Until the workers' tallies are to be summed. That is more often than a checkpoint is due, so
  /// that little is lost if there is no time to sum them after a signal.
  [[nodiscard]] double seconds_to_sum() const;

  /// Shows how far the batch is, given that its round has been assigned up to `position`.
  void show_progress(std::uint64_t position);

  /// Adds the tallies of the photons assigned in the interval just ended. Once `interrupted`, it
  /// saves a checkpoint and throws.
  void add_interval(std::span<const std::uint64_t> tallies);

  /// Prints the totals, and removes the checkpoint.
  void finish();

 private:
  void resume(const McmlFlags& flags);
  void open_batch();
  void start_balancing();
  void end_round();
  void save();
  void save_at_a_signal(const std::stop_token& stop);

  std::span<const formats::MciRun> runs_;
  std::vector<std::uint64_t> first_photons_;
  std::string device_;
  formats::Path path_;
  double period_seconds_;
  McmlReport report_;

  formats::Checkpoint state_;
  std::unique_ptr<mcml::Batch> batch_;
  std::unique_ptr<mcml::LoadBalancer> balancer_;
  Progress before_round_;
  std::uint64_t round_photons_ = 0;
  std::unique_ptr<ProgressBar> bar_ = std::make_unique<ProgressBar>("photons");
  double earlier_seconds_ = 0;
  Stopwatch since_start_;
  Stopwatch since_saving_;
  std::optional<formats::ResultFolder> claim_;  ///< On the checkpoint's name.
  std::mutex mutex_;                            ///< Held while the state changes or is saved.
  std::jthread watcher_;
};

}  // namespace unscatter::cli
