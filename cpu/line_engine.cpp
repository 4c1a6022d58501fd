#include "cpu/line_engine.h"

#include <algorithm>
#include <array>

#include "core/base/stopwatch.h"
#include "core/skin/chunks.h"
#include "cpu/noise_filter.h"

namespace unscatter::cpu {
namespace {

/// Spreads a plan's kernels over the pool.
struct Inverter {
  const skin::LinePlan* plan;
  LineKernel kernel;
  ThreadPool* pool;

  void run(const CalibratedLine& line, const skin::FitResult& result, StepObserver& observer,
           const float* removed_variance = nullptr) const {
    LineWork work = plan->work<1>(skin::kInPlace);
    work.line = line;
    work.removed_variance = removed_variance;
    work.result = result;
    const int pixels = line.raw.format.pixels;
    for (const Step step : plan->kernels) {
      const Stopwatch stopwatch;
      pool->for_each((pixels + kTaskPixels - 1) / kTaskPixels, [&](int task) {
        kernel(step, work, task * kTaskPixels, std::min(pixels, (task + 1) * kTaskPixels));
      });
      observer.record(step, stopwatch.seconds());
    }
  }
};

class LineEngine final : public skin::LineEngine {
 public:
  LineEngine(const skin::LinePlan& plan, LineKernel kernel, ThreadPool& pool)
      : plan_(plan),
        inverter_{.plan = &plan_, .kernel = kernel, .pool = &pool},
        calibration_(plan.format.samples()) {
    for (Slot& slot : slots_) {
      slot.input.resize(plan.format.bytes());
      slot.output.resize(plan.layout.words(plan.format.pixels), kNaN);
    }
    if (!plan.filter_bands.empty()) {
      filter_.emplace(plan, pool);
    }
  }

  void calibrate(const Calibration& calibration) override { calibration_ = calibration; }

  std::span<std::byte> input(int slot) override { return slots_[slot].input; }

  void start(int /*slot*/) override {}

  skin::FitResult finish(int slot, StepObserver& observer) override {
    const skin::FitResult result(slots_[slot].output.data(), plan_.format.pixels, plan_.layout);
    const CalibratedLine line{.raw = {.format = plan_.format, .data = slots_[slot].input.data()},
                              .calibration = calibration_.data(),
                              .saturation_level = plan_.saturation_level};
    if (filter_) {
      const FilteredLine filtered = filter_->run(line, observer);
      inverter_.run(filtered.line(), result, observer, filtered.removed_variance());
    } else {
      inverter_.run(line, result, observer);
    }
    return result;
  }

 private:
  struct Slot {
    std::vector<std::byte> input;
    std::vector<float> output;
  };

  skin::LinePlan plan_;
  Inverter inverter_;
  Calibration calibration_;
  std::optional<LineFilter> filter_;
  std::array<Slot, kSlots> slots_;
};

class BatchFit final : public skin::BatchFit {
 public:
  BatchFit(const Inverter& inverter, std::span<const float> spectra)
      : inverter_(inverter),
        chunks_(*inverter.plan, spectra.size()),
        spectra_(spectra.data()),
        output_(inverter.plan->layout.words(chunks_.spectra()), kNaN) {}

  bool advance(const Slice& slice, StepObserver& observer) override {
    const Stopwatch stopwatch;
    const skin::Chunk chunk = chunks_.next(slice.seconds, kTaskPixels * inverter_.pool->threads());
    inverter_.run(chunk.line(spectra_), result().from(chunk.first), observer);
    return chunks_.finish(chunk, stopwatch.seconds());
  }

  [[nodiscard]] Progress progress() const override { return chunks_.progress(); }

  skin::FitResult result() override {
    return {output_.data(), chunks_.spectra(), inverter_.plan->layout};
  }

 private:
  Inverter inverter_;
  skin::Chunks chunks_;
  const float* spectra_;
  std::vector<float> output_;
};

}  // namespace

std::unique_ptr<skin::LineEngine> make_line_engine(const skin::LinePlan& plan, LineKernel kernel,
                                                   ThreadPool& pool) {
  return std::make_unique<LineEngine>(plan, kernel, pool);
}

std::unique_ptr<skin::BatchFit> make_batch_fit(const skin::LinePlan& plan,
                                               std::span<const float> spectra, LineKernel kernel,
                                               ThreadPool& pool) {
  return std::make_unique<BatchFit>(Inverter{.plan = &plan, .kernel = kernel, .pool = &pool},
                                    spectra);
}

}  // namespace unscatter::cpu
