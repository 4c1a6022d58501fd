#pragma once

#include <atomic>
#include <functional>

#include "core/base/error.h"
#include "core/device/workspace.h"
#include "core/mcml/walk.h"
#include "core/skin/line_engine.h"
#include "cpu/engine.h"

namespace unscatter::test {

/// The CPU's engine, into which a test injects delays and faults. Set the hooks before serving.
class HookedEngine final : public Engine {
 public:
  std::function<void()> before_open = [] {};    ///< Of a stream or a job.
  std::function<void()> before_finish = [] {};  ///< Of a line.
  std::atomic<bool> lost = false;

  [[nodiscard]] DeviceInfo device() const override { return inner_->device(); }
  [[nodiscard]] DeviceMemory probe() const override {
    if (lost) {
      throw DeviceError("the card fell out");
    }
    return inner_->probe();
  }
  std::unique_ptr<skin::LineEngine> open_lines(const skin::LinePlan& plan) override {
    before_open();
    return std::make_unique<Lines>(inner_->open_lines(plan), before_finish);
  }
  std::unique_ptr<skin::BatchFit> open_fit(const skin::LinePlan& plan,
                                           std::span<const float> spectra) override {
    before_open();
    return inner_->open_fit(plan, spectra);
  }
  std::unique_ptr<mcml::Walk> open_walk(const mcml::Batch& batch) override {
    before_open();
    return inner_->open_walk(batch);
  }
  std::unique_ptr<Workspace> open_workspace(Priority priority) override {
    before_open();
    return inner_->open_workspace(priority);
  }

 private:
  struct Lines final : skin::LineEngine {
    Lines(std::unique_ptr<skin::LineEngine> lines, std::function<void()> before_finish)
        : inner(std::move(lines)), hook(std::move(before_finish)) {}
    void calibrate(const Calibration& calibration) override { inner->calibrate(calibration); }
    std::span<std::byte> input(int slot) override { return inner->input(slot); }
    void start(int slot) override { inner->start(slot); }
    skin::FitResult finish(int slot, StepObserver& observer) override {
      hook();
      return inner->finish(slot, observer);
    }
    std::unique_ptr<skin::LineEngine> inner;
    std::function<void()> hook;
  };

  std::unique_ptr<Engine> inner_ = cpu::make_engine();
};

}  // namespace unscatter::test
