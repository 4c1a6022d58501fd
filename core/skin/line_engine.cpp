#include "core/skin/line_engine.h"

#include <tuple>

#include "core/base/stopwatch.h"

namespace unscatter::skin {
namespace {

std::uint64_t table_bytes(const LinePlan& plan) {
  std::uint64_t bytes = 0;
  std::ignore = plan.work([&](const auto& table) {
    bytes += std::span(table).size_bytes();
    return table.data();
  });
  return bytes;
}

LineWork copy_tables(const LinePlan& plan, Workspace& workspace) {
  return plan.work([&](const auto& table) { return workspace.copy_of(table); },
                   workspace.hardware().warp_size);
}

/// Adds the passes whose results the layout has room for.
void add_passes(PassQueue& queue, const LineWork& work) {
  const ResultLayout& layout = work.result.layout();
  const auto add = [&](int outputs, const Pass& pass) {
    queue.add(pass, outputs > 0 ? work.line.raw.format.pixels : 0);
  };
  add(layout.parameters, FitSkin{{.memory_words = work.memory_words(work.fit.bands())}, work});
  add(layout.dermal_bands, FindDermalAbsorption{{.rows = work.bands}, work});
  add(layout.fitted_bands,
      PredictSpectrum{{.memory_words = work.memory_words(kMaxSharedSamples)}, work});
  add(layout.unmixed,
      Unmix{{.rows = work.unmixing.window_count, .memory_words = Unmix::kMemoryWords}, work});
  add(layout.indices, FindIndices{{}, work});
  add(layout.water, FitWater{{.memory_words = FitWater::kMemoryWords}, work});
}

Priority priority_of(const LinePlan& plan) {
  return plan.frame ? Priority::kWholeFrames : Priority::kRealTime;
}

}  // namespace

std::uint64_t LineEngine::device_bytes(const LinePlan& plan) {
  const LineFormat& format = plan.format;
  std::uint64_t slot =
      plan.raw_format().bytes() + (sizeof(float) * plan.layout.words(format.pixels));
  std::uint64_t shared = table_bytes(plan) +
                         (sizeof(SampleCalibration) * plan.raw_format().samples()) +
                         (plan.frame ? plan.frame->device_bytes() : 0);
  if (const std::uint64_t bands = plan.filter_bands.size(); bands > 0) {
    shared += (sizeof(float) * (FilteredLine::words(format) +
                                (bands * (format.pixels + (NoiseFilter::kSlices * bands))))) +
              (sizeof(double) * bands * bands);
  }
  return shared + (kSlots * slot);
}

LineEngine::Slot::Slot(Device& device, const LinePlan& plan)
    : workspace(device.open_workspace(priority_of(plan))), passes(*workspace) {
  const std::size_t words = plan.layout.words(plan.format.pixels);
  const std::size_t bytes = plan.raw_format().bytes();
  input = workspace->stage(workspace->allocate<std::byte>(bytes), bytes);
  output = workspace->stage(workspace->nans(words), words);
}

LineEngine::LineEngine(Device& device, const LinePlan& plan)
    : raw_format_(plan.raw_format()),
      pixels_(plan.format.pixels),
      layout_(plan.layout),
      shared_(device.open_workspace(Priority::kRealTime)),
      calibration_(shared_->allocate<SampleCalibration>(raw_format_.samples())),
      work_(copy_tables(plan, *shared_)),
      filtering_(plan.filter_bands.empty()
                     ? std::nullopt
                     : std::optional(allocate_filter(*shared_, plan.format, plan.filter_bands))) {
  if (plan.frame) {
    frames_.emplace(*shared_, *plan.frame);
  }
  for (int i = 0; i < kSlots; ++i) {
    slots_.emplace_back(device, plan);
  }
  calibrate(Calibration(raw_format_.samples()), plan.saturation_level);
}

void LineEngine::calibrate(const Calibration& calibration, float saturation_level) {
  shared_->write(calibration_, std::span(calibration));
  Unobserved nobody;
  shared_->wait(nobody);
  for (Slot& slot : slots_) {
    slot.passes = PassQueue(*slot.workspace);
    work_.line = {.raw = {.format = raw_format_, .data = slot.input.device},
                  .calibration = calibration_,
                  .saturation_level = saturation_level};
    if (frames_) {
      work_.line = frames_->add_before_fit(slot.passes, work_.line);
    }
    if (filtering_) {
      filtering_->line = std::exchange(work_.line, filtering_->filtered.line());
      work_.removed_variance = filtering_->filtered.removed_variance();
      add_filter_passes(slot.passes, *filtering_);
    }
    work_.result = {slot.output.device, pixels_, layout_};
    add_passes(slot.passes, work_);
    if (frames_) {
      frames_->add_after_fit(slot.passes, work_.result.flags(), kAtAnEdge);
    }
  }
}

void LineEngine::start(int slot) {
  const Slot& own = slots_[slot];
  own.workspace->upload(own.input);
  if (filtering_ || frames_) {
    // The slots share the memory of these passes, some of which learn from what came before.
    own.workspace->follow(*slots_[std::exchange(last_started_, slot)].workspace);
  }
  own.passes.start_all();
  own.workspace->download(own.output);
}

FitResult LineEngine::finish(int slot, StepObserver& observer) {
  slots_[slot].workspace->wait(observer);
  return {slots_[slot].output.host.data(), pixels_, layout_};
}

std::uint64_t BatchFit::device_bytes(const LinePlan& plan, std::uint64_t samples) {
  return table_bytes(plan) +
         (sizeof(float) * (samples + plan.layout.words(samples / plan.format.bands)));
}

BatchFit::BatchFit(Device& device, const LinePlan& plan, std::span<const float> spectra)
    : spectra_(spectra),
      bands_(plan.format.bands),
      count_(static_cast<int>(spectra.size() / bands_)),
      workspace_(device.open_workspace(Priority::kBatch)),
      work_(copy_tables(plan, *workspace_)),
      input_(workspace_->allocate<float>(spectra.size())),
      output_(workspace_->nans(plan.layout.words(count_))) {}

bool BatchFit::advance(const Slice& slice, StepObserver& observer) {
  // Models differ a hundredfold in cost, so a chunk is sized by how long the one before took. A
  // line that arrives waits only for the pixels under way, so it need not keep to the longest
  // kernel.
  const Stopwatch stopwatch;
  const int width = workspace_->hardware().full_width;
  const auto widths =
      static_cast<int>(std::clamp(slice.seconds * per_second_ / width, 1.0, 1000.0));
  const LineFormat chunk{
      .pixels = std::min(widths * width, count_ - done_), .bands = bands_, .layout = Layout::kBip};
  const std::size_t first = static_cast<std::size_t>(done_) * bands_;

  workspace_->write(input_ + first, spectra_.subspan(first, chunk.samples()));
  work_.line = {.raw = {.format = chunk, .data = input_ + first},
                .calibration = nullptr,
                .saturation_level = kInfinity};
  work_.result = FitResult(output_, count_, work_.result.layout()).from(done_);
  PassQueue passes(*workspace_);
  add_passes(passes, work_);
  passes.start_all();
  workspace_->wait(observer);

  per_second_ = chunk.pixels / std::max(stopwatch.seconds(), 1e-6);
  done_ += chunk.pixels;
  return done_ == count_;
}

Progress BatchFit::progress() const {
  return {static_cast<std::uint64_t>(done_), static_cast<std::uint64_t>(count_)};
}

FitResult BatchFit::result() {
  const ResultLayout& layout = work_.result.layout();
  if (host_output_.empty()) {
    host_output_ = workspace_->read(output_, layout.words(count_));
  }
  return {host_output_.data(), count_, layout};
}

}  // namespace unscatter::skin
