#include "cpu/line_engine.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/stopwatch.h"

namespace unscatter::cpu {
namespace {

class LineEngine final : public skin::LineEngine {
 public:
  LineEngine(const skin::LinePlan& plan, const LineKernels& kernels, ThreadPool& pool)
      : plan_(plan), kernels_(kernels), pool_(&pool), calibration_(plan.format.samples()) {
    for (Slot& slot : slots_) {
      slot.input.resize(plan.format.bytes());
      slot.output.resize(skin::LineResult::words(plan.format, plan.dermal_absorption), kNaN);
    }
  }

  void calibrate(const skin::Calibration& calibration) override { calibration_ = calibration; }

  std::span<std::byte> input(int slot) override { return slots_[slot].input; }

  void start(int /*slot*/) override {}

  skin::LineResult finish(int slot, StepObserver& observer) override {
    const LineTask line{.plan = &plan_,
                        .line = {.raw = {.format = plan_.format, .data = slots_[slot].input.data()},
                                 .calibration = calibration_.data(),
                                 .saturation_level = plan_.saturation_level},
                        .result = {slots_[slot].output.data(), plan_.format.pixels},
                        .first = 0,
                        .end = plan_.format.pixels};
    observer.record(Step::kFitSkin, run(kernels_.fit_skin, line));
    if (plan_.dermal_absorption) {
      observer.record(Step::kDermalAbsorption, run(kernels_.dermal_absorption, line));
    }
    return line.result;
  }

 private:
  struct Slot {
    std::vector<std::byte> input;
    std::vector<float> output;
  };

  /// Spreads a kernel over the pool, and returns the seconds that it took.
  double run(void (*kernel)(const LineTask&), const LineTask& line) {
    const Stopwatch stopwatch;
    pool_->for_each((line.end + kTaskPixels - 1) / kTaskPixels, [&](int index) {
      LineTask task = line;
      task.first = index * kTaskPixels;
      task.end = std::min(line.end, task.first + kTaskPixels);
      kernel(task);
    });
    return stopwatch.seconds();
  }

  skin::LinePlan plan_;
  LineKernels kernels_;
  ThreadPool* pool_;
  skin::Calibration calibration_;
  std::array<Slot, kSlots> slots_;
};

}  // namespace

std::unique_ptr<skin::LineEngine> make_line_engine(const skin::LinePlan& plan,
                                                   const LineKernels& kernels, ThreadPool& pool) {
  return std::make_unique<LineEngine>(plan, kernels, pool);
}

}  // namespace unscatter::cpu
