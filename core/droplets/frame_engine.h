#pragma once

#include <memory>

#include "core/device/device.h"
#include "core/droplets/frame_plan.h"
#include "core/droplets/table.h"

namespace unscatter::droplets {

struct FrameResult {
  /// kDiagramAngles for each colour, valid until the slot is started again. NaN where a pixel was
  /// saturated, or none is in use.
  std::span<const float> diagrams;
  Sizing sizing;
};

/// Turns one camera's frames into diagrams and radii. Slots and threads are as in a LineEngine.
class FrameEngine {
 public:
  static constexpr int kSlots = 3;

  static std::uint64_t device_bytes(const FramePlan& plan, const Theory* theory);

  /// `table` is finished, and must outlive this. If it is null, frames only become diagrams.
  FrameEngine(Device& device, const FramePlan& plan, const Table* table);
  ~FrameEngine();

  std::span<std::byte> input(int slot);
  void start(int slot);
  FrameResult finish(int slot, StepObserver& observer);

 private:
  struct Slot;

  std::vector<bool> has_pixels_;  ///< For each value of the diagrams.
  std::unique_ptr<Workspace> shared_;
  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace unscatter::droplets
