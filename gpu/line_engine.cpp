#include "gpu/line_engine.h"

#include <deque>
#include <vector>

#include "gpu/line_kernels.h"

namespace unscatter::gpu {
namespace {

std::vector<float> interleave(const std::vector<float>& polynomials) {
  constexpr int kNumbers = skin::polynomial::kNumbers;
  const int bands = static_cast<int>(polynomials.size() / kNumbers);
  const int padded = (bands + kWarp - 1) / kWarp * kWarp;
  std::vector<float> result(TransportSolver::position(padded, 0));
  for (int band = 0; band < bands; ++band) {
    for (int number = 0; number < kNumbers; ++number) {
      result[TransportSolver::position(band, number)] =
          polynomials[skin::TransportSolver<1>::position(band, number)];
    }
  }
  return result;
}

class LineEngine final : public skin::LineEngine {
 public:
  explicit LineEngine(const skin::LinePlan& plan)
      : plan_(plan),
        result_words_(skin::LineResult::words(plan.format, plan.dermal_absorption)),
        optics_(plan.forward.optics()),
        polynomials_(interleave(plan.forward.polynomials())),
        weights_(plan.weights),
        camera_bands_(plan.camera_bands),
        calibration_(skin::Calibration(plan.format.samples())) {
    for (int slot = 0; slot < kSlots; ++slot) {
      slots_.emplace_back(plan.format.bytes(), result_words_);
    }
  }

  void calibrate(const skin::Calibration& calibration) override {
    calibration_.assign(calibration);
  }

  std::span<std::byte> input(int slot) override {
    return {static_cast<std::byte*>(slots_[slot].host_input.get()), plan_.format.bytes()};
  }

  void start(int index) override {
    Slot& slot = slots_[index];
    slot.timeline.upload(slot.input.get(), slot.host_input.get(), plan_.format.bytes());
    if (plan_.forward.solver() == skin::Solver::kTransport) {
      launch(slot, TransportSolver{polynomials_.data()});
    } else {
      launch(slot, plan_.forward.diffusion());
    }
    slot.timeline.download(slot.host_output.get(), slot.output.data(),
                           result_words_ * sizeof(float));
  }

  skin::LineResult finish(int slot, StepObserver& observer) override {
    slots_[slot].timeline.wait(observer);
    return {slots_[slot].host_output.get(), plan_.format.pixels};
  }

 private:
  struct Slot {
    Slot(std::size_t input_bytes, std::size_t result_words)
        : host_input(allocate_pinned(input_bytes)),
          host_output(allocate_pinned(result_words * sizeof(float))),
          input(allocate_on_device(input_bytes)),
          output(std::vector<float>(result_words, kNaN)) {}

    PinnedMemory host_input;
    PinnedMemory host_output;
    DeviceMemory input;
    DeviceArray<float> output;
    Timeline timeline{Priority::kRealTime};  ///< Last, so that it drains before the memory goes.
  };

  template <class Solver>
  void launch(Slot& slot, Solver solver) {
    const LineWork<Solver> work{
        .fit = plan_.fit,
        .model = {.solver = solver, .optics = optics_.data(), .weights = weights_.data()},
        .camera_bands = camera_bands_.data(),
        .bands = static_cast<int>(plan_.camera_bands.size()),
        .line = {.raw = {.format = plan_.format, .data = slot.input.get()},
                 .calibration = calibration_.data(),
                 .saturation_level = plan_.saturation_level},
        .result = {slot.output.data(), plan_.format.pixels}};
    launch_line(slot.timeline, work, plan_.dermal_absorption);
  }

  skin::LinePlan plan_;
  std::size_t result_words_;
  DeviceArray<skin::BandOptics> optics_;
  DeviceArray<float> polynomials_;
  DeviceArray<float> weights_;
  DeviceArray<int> camera_bands_;
  DeviceArray<skin::Response> calibration_;
  std::deque<Slot> slots_;
};

}  // namespace

std::unique_ptr<skin::LineEngine> make_line_engine(const skin::LinePlan& plan) {
  return std::make_unique<LineEngine>(plan);
}

}  // namespace unscatter::gpu
