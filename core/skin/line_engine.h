#pragma once

#include <cstddef>
#include <span>

#include "core/device/job.h"
#include "core/imaging/calibration.h"
#include "core/skin/line_plan.h"

namespace unscatter::skin {

/// Inverts one camera's lines on a device, without allocating.
///
/// A line lives in one of kSlots slots: fill `input`, call `start`, then `finish`. Lines in
/// different slots overlap. One thread may fill and start slots while another finishes others.
/// Failures throw DeviceError, after which only the destructor may be called; it waits for lines
/// that are under way.
class LineEngine {
 public:
  /// One line arriving, one being computed and one leaving.
  static constexpr int kSlots = 3;

  virtual ~LineEngine() = default;

  /// No line may be under way. Before the first call, samples are taken as reflectance.
  virtual void calibrate(const Calibration& calibration) = 0;

  /// Room for one raw line.
  virtual std::span<std::byte> input(int slot) = 0;

  /// Returns at once. Lines are started, and finished, in the camera's order.
  virtual void start(int slot) = 0;

  /// Waits for the line, and tells `observer` how long its steps took. The result is valid until
  /// the slot is started again. Bands outside the plan have a dermal absorption of NaN.
  virtual FitResult finish(int slot, StepObserver& observer) = 0;
};

/// A batch of spectra, inverted as the pixels of one line. It counts its progress in spectra.
class BatchFit : public Job {
 public:
  /// Once done. It is valid as long as this job is.
  virtual FitResult result() = 0;
};

}  // namespace unscatter::skin
