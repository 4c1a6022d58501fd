#include "gpu/line_engine.h"

#include <deque>

#include "core/base/stopwatch.h"
#include "core/skin/chunks.h"
#include "gpu/line_kernels.h"
#include "gpu/noise_filter.h"
#include "gpu/stream_memory.h"

namespace unscatter::gpu {
namespace {

class LineEngine final : public skin::LineEngine {
 public:
  explicit LineEngine(const skin::LinePlan& plan)
      : format_(plan.format),
        kernels_(plan.kernels),
        result_words_(plan.layout.words(plan.format.pixels)),
        work_(plan.work<kWarp>([&](const auto& table) { return memory_.copy_of(table); })),
        calibration_(memory_.copy_of(Calibration(plan.format.samples()))) {
    work_.line = {.raw = {.format = format_},
                  .calibration = calibration_,
                  .saturation_level = plan.saturation_level};
    for (int slot = 0; slot < kSlots; ++slot) {
      slots_.emplace_back(memory_, format_.bytes(), result_words_);
    }
    if (!plan.filter_bands.empty()) {
      filter_ = NoiseFilter::allocate(memory_, format_.pixels, plan.filter_bands);
      for (Slot& slot : slots_) {
        slot.filtered = memory_.allocate<float>(FilteredLine::words(format_));
      }
    }
    memory_.wait();
  }

  void calibrate(const Calibration& calibration) override {
    memory_.write(calibration_, std::span(calibration));
    memory_.wait();
  }

  std::span<std::byte> input(int slot) override {
    return {static_cast<std::byte*>(slots_[slot].host_input.get()), format_.bytes()};
  }

  void start(int index) override {
    Slot& slot = slots_[index];
    LineWork work = work_;
    work.line.raw.data = slot.input;
    work.result = result_in(slot.output);
    if (filter_) {
      // The slots share the filter, so a line may overlap only the fit of the one before.
      check(cudaStreamWaitEvent(slot.timeline.stream(), filter_free_.get()), "ordering lines");
    }
    slot.timeline.upload(slot.input, slot.host_input.get(), format_.bytes());
    if (filter_) {
      const FilteredLine filtered{.camera = format_, .block = slot.filtered};
      launch_filter(slot.timeline, *filter_, work.line, filtered);
      check(cudaEventRecord(filter_free_.get(), slot.timeline.stream()), "ordering lines");
      work.line = filtered.line();
      work.removed_variance = filtered.removed_variance();
    }
    for (const Step step : kernels_) {
      launch_kernel(slot.timeline, step, work);
    }
    slot.timeline.download(slot.host_output.get(), slot.output, result_words_ * sizeof(float));
  }

  skin::FitResult finish(int slot, StepObserver& observer) override {
    slots_[slot].timeline.wait(observer);
    return result_in(slots_[slot].host_output.get());
  }

 private:
  struct Slot {
    Slot(StreamMemory& memory, std::size_t input_bytes, std::size_t result_words)
        : host_input(allocate_pinned(input_bytes)),
          host_output(allocate_pinned(result_words * sizeof(float))),
          input(memory.allocate<std::byte>(input_bytes)),
          output(memory.nans(result_words)) {}

    PinnedMemory host_input;
    PinnedMemory host_output;
    std::byte* input;
    float* output;
    float* filtered = nullptr;
    Timeline timeline{Priority::kRealTime};  ///< Last, so that it drains before the memory goes.
  };

  [[nodiscard]] skin::FitResult result_in(void* block) const {
    return {block, format_.pixels, work_.result.layout()};
  }

  LineFormat format_;
  std::vector<Step> kernels_;
  std::size_t result_words_;
  Stream setup_ = make_stream(Priority::kRealTime);
  StreamMemory memory_{setup_.get()};
  LineWork work_;
  SampleCalibration* calibration_;
  std::optional<NoiseFilter> filter_;
  Event filter_free_ = make_event();
  std::deque<Slot> slots_;
};

class BatchFit final : public skin::BatchFit {
 public:
  BatchFit(const skin::LinePlan& plan, std::span<const float> spectra)
      : plan_(&plan),
        spectra_(spectra),
        chunks_(plan, spectra.size()),
        work_(plan.work<kWarp>([&](const auto& table) { return memory_.copy_of(table); })),
        input_(memory_.allocate<float>(spectra.size())),
        output_(memory_.nans(plan.layout.words(chunks_.spectra()))) {}

  bool advance(const Slice& slice, StepObserver& observer) override {
    // A warp for each of these about fills a large GPU once. A line that arrives waits only for the
    // pixels that are under way, so chunks need not keep to the longest kernel.
    constexpr int kGranule = 2048;
    const Stopwatch stopwatch;
    const skin::Chunk chunk = chunks_.next(slice.seconds, kGranule);
    const std::size_t first = static_cast<std::size_t>(chunk.first) * chunk.format.bands;
    memory_.write(input_ + first, spectra_.subspan(first, chunk.format.samples()));
    work_.line = chunk.line(input_);
    work_.result = skin::FitResult(output_, chunks_.spectra(), plan_->layout).from(chunk.first);
    for (const Step step : plan_->kernels) {
      launch_kernel(timeline_, step, work_);
    }
    timeline_.wait(observer);
    return chunks_.finish(chunk, stopwatch.seconds());
  }

  [[nodiscard]] Progress progress() const override { return chunks_.progress(); }

  skin::FitResult result() override {
    if (host_output_.empty()) {
      host_output_ = memory_.read(output_, plan_->layout.words(chunks_.spectra()));
    }
    return {host_output_.data(), chunks_.spectra(), plan_->layout};
  }

 private:
  const skin::LinePlan* plan_;
  std::span<const float> spectra_;
  skin::Chunks chunks_;
  Timeline timeline_{Priority::kBatch};
  StreamMemory memory_{timeline_.stream()};
  LineWork work_;
  float* input_;
  float* output_;
  std::vector<float> host_output_;
};

}  // namespace

std::unique_ptr<skin::LineEngine> make_line_engine(const skin::LinePlan& plan) {
  return std::make_unique<LineEngine>(plan);
}

std::unique_ptr<skin::BatchFit> make_batch_fit(const skin::LinePlan& plan,
                                               std::span<const float> spectra) {
  return std::make_unique<BatchFit>(plan, spectra);
}

}  // namespace unscatter::gpu
