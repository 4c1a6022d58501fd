// The two ways to run a LinePlan on a device: for a camera's lines, and for a batch of spectra.
#pragma once

#include <deque>

#include "core/device/device.h"
#include "core/device/pass_queue.h"
#include "core/imaging/filter_passes.h"
#include "core/skin/line_plan.h"

namespace unscatter::skin {

/// Inverts one camera's lines or frames, with memory that it allocates at the start.
///
/// A line lives in one of kSlots slots: fill `input`, call `start`, then `finish`. Lines in
/// different slots overlap, but frames and filtered lines only in their uploads. One thread may
/// fill and start slots while another finishes others. After a DeviceError, it can only be
/// destroyed.
class LineEngine {
 public:
  /// One line arriving, one being computed and one leaving.
  static constexpr int kSlots = 3;

  static std::uint64_t device_bytes(const LinePlan& plan);

  /// May also throw OutOfResources.
  LineEngine(Device& device, const LinePlan& plan);

  /// No line may be under way. Before the first call, samples are taken as reflectance.
  void calibrate(const Calibration& calibration, float saturation_level);

  /// Room for one raw line.
  std::span<std::byte> input(int slot) { return slots_[slot].input.host; }

  /// Returns at once. Lines are started, and finished, in the camera's order.
  void start(int slot);

  /// Waits for the line, and tells `observer` how long its steps took. The result is valid until
  /// the slot is started again. Bands outside the plan have a dermal absorption of NaN.
  FitResult finish(int slot, StepObserver& observer);

 private:
  struct Slot {
    Slot(Device& device, const LinePlan& plan);

    std::unique_ptr<Workspace> workspace;
    PassQueue passes;
    Staged<std::byte> input;
    Staged<float> output;
  };

  LineFormat raw_format_;
  int pixels_;
  ResultLayout layout_;
  std::unique_ptr<Workspace> shared_;
  SampleCalibration* calibration_;
  LineWork work_;
  std::optional<FramePasses> frames_;
  std::optional<FilterWork> filtering_;
  std::deque<Slot> slots_;
  int last_started_ = 0;
};

/// A batch of spectra, inverted as the pixels of one line. It counts its progress in spectra.
class BatchFit final : public Job {
 public:
  static std::uint64_t device_bytes(const LinePlan& plan, std::uint64_t samples);

  /// `spectra` lie one after another, each with the plan's bands, and must outlive the job. Throws
  /// OutOfResources or DeviceError.
  BatchFit(Device& device, const LinePlan& plan, std::span<const float> spectra);

  bool advance(const Slice& slice, StepObserver& observer) override;
  [[nodiscard]] Progress progress() const override;

  /// Once done. It is valid as long as this job is.
  FitResult result();

 private:
  std::span<const float> spectra_;
  int bands_;
  int count_;
  int done_ = 0;
  double per_second_ = 0;
  std::unique_ptr<Workspace> workspace_;
  LineWork work_;
  float* input_;
  float* output_;
  std::vector<float> host_output_;
};

}  // namespace unscatter::skin
