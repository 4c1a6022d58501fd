#pragma once

#include <deque>
#include <memory>

#include "core/device/pass_queue.h"
#include "core/superres/series_estimates.h"

namespace unscatter::superres {

/// Super-resolves a series of any length in memory for a few windows. Values go in and come out in
/// C's order, by frame, channel, z, y and x:
///
///     while there are values:  add some
///       while start_batch:     advance until it returns true, and read until none is unread
///
/// The results do not depend on how the values were cut up. Progress is counted in iterations of
/// each slice or volume.
class Series final : public Job {
 public:
  /// Both must be checked. It takes no memory on the device before the first batch.
  Series(const Shape& shape, Settings settings, std::unique_ptr<Workspace> workspace);
  Series(const Series&) = delete;
  Series& operator=(const Series&) = delete;

  [[nodiscard]] std::uint64_t device_bytes() const;
  /// The frames that wait, and the copies that registration makes of them.
  [[nodiscard]] std::uint64_t host_bytes() const;
  [[nodiscard]] std::int64_t values_missing() const { return values_missing_; }

  /// Returns how many it took, which is none only if a batch is ready or no value is missing.
  std::size_t add(std::span<const float> values);

  /// False if there are too few frames for one, or none is left. It estimates shifts, for which it
  /// asks `cancelled`.
  bool start_batch(const std::function<bool()>& cancelled);
  bool advance(const Slice& slice, StepObserver& observer) override;
  [[nodiscard]] Progress progress() const override;

  [[nodiscard]] std::size_t unread() const { return unread_.size(); }
  void read(std::span<float> values);

  [[nodiscard]] const SeriesEstimates& estimates() const { return estimates_; }
  /// Summed over all that is solved, in the values' own units: at the start, and after each
  /// iteration.
  [[nodiscard]] const std::vector<double>& objectives() const { return objectives_; }

 private:
  /// Results are solved in groups, whose frames are on the device together.
  [[nodiscard]] std::int64_t group_end() const;
  [[nodiscard]] std::int64_t frames_wanted() const;
  void take_memory();
  void load_group(const std::function<bool()>& cancelled);
  template <class Loops>
  void add_passes(int count);

  Shape shape_;
  Settings settings_;
  std::unique_ptr<Workspace> workspace_;
  PassQueue queue_;
  SeriesEstimates estimates_;
  Batch batch_{};
  std::int64_t results_;
  std::int64_t group_results_;
  int group_frames_;  ///< At most.
  int capacity_;      ///< Of a batch, in problems.

  std::deque<std::vector<float>> frames_;  ///< On the host. The last may still be filling.
  std::deque<Gains> gains_;                ///< Of the registered frames, already divided by them.
  std::int64_t first_frame_ = 0;           ///< The index in the series of frames_[0].
  std::int64_t values_missing_;
  std::int64_t group_start_ = 0;   ///< In results.
  std::int64_t solved_ = 0;        ///< Problems.
  std::vector<Problem> problems_;  ///< Of the batch under way.
  std::vector<double> objectives_;

  // On the device.
  float* device_frames_ = nullptr;
  Imaging* device_imagings_ = nullptr;
  Problem* device_problems_ = nullptr;
  double* device_objectives_ = nullptr;
  std::span<const float> unread_;
};

}  // namespace unscatter::superres
