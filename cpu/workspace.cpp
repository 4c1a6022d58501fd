#include "cpu/workspace.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <Eigen/Core>

#include "core/base/stopwatch.h"

namespace unscatter::cpu {
namespace {

template <class Kind>
void run_items(const Kind& pass, std::int64_t first, std::int64_t end) {
  for (std::int64_t item = first; item < end; ++item) {
    run_alone(pass, item);
  }
}

/// Column by column, this would wait for memory at every step.
void run_items(const ordinates::ChangeBasis& pass, std::int64_t first, std::int64_t end) {
  // Block edges are fixed however the pass is split, since Eigen's rounding depends on them.
  constexpr std::int64_t kBlock = 64;
  using Stride = Eigen::OuterStride<>;
  using View = Eigen::Map<const Eigen::MatrixXd, 0, Stride>;
  const View matrix(pass.matrix, pass.out_count, pass.in.count,
                    Stride(ordinates::ChangeBasis::padded(pass.out_count)));
  for (std::int64_t at = (first + kBlock - 1) / kBlock * kBlock; at < end; at += kBlock) {
    const std::int64_t count = std::min(kBlock, pass.in.length - at);
    const Stride stride(pass.in.length);
    Eigen::Map<Eigen::MatrixXd, 0, Stride>(pass.out + at, count, pass.out_count, stride).noalias() =
        View(pass.in.first + at, count, pass.in.count, stride) * matrix.transpose();
  }
}

/// Ray by ray, this would wait for each root and quotient. Face by face, the compiler uses SIMD.
void run_items(const droplets::TraceRays& pass, std::int64_t first, std::int64_t end) {
  constexpr int kRun = droplets::TraceRays::kRun;
  std::array<std::array<float, kRun>, 3> places{};
  std::array<std::array<float, kRun>, 3> alongs{};
  const auto load = [&](int i) {
    return droplets::Ray<float>{.place = {places[0][i], places[1][i], places[2][i]},
                                .along = {alongs[0][i], alongs[1][i], alongs[2][i]}};
  };
  const auto store = [&](int i, const droplets::Ray<float>& ray) {
    for (int axis = 0; axis < 3; ++axis) {
      places[axis][i] = ray.place[axis];
      alongs[axis][i] = ray.along[axis];
    }
  };
  for (std::int64_t item = first; item < end; ++item) {
    const droplets::TraceRays::Run run = pass.run(item);
    for (int i = 0; i < kRun; ++i) {
      store(i, pass.launch(run.steps(i)));
    }
    for (const droplets::Face<float> face : std::span(pass.train.faces).first(pass.train.count)) {
      for (int i = 0; i < kRun; ++i) {
        droplets::Ray<float> ray = load(i);
        const bool passes = face.pass(ray);
        ray.along[0] = passes ? ray.along[0] : kNaN;  // And so it meets no pixel.
        store(i, ray);
      }
    }
    pass.tally(run, [&](int i) { return pass.train.screen.pixel(load(i)); });
  }
}

/// Does its work at once, so that `wait` only reports the timings.
class ThreadedWorkspace final : public Workspace {
 public:
  explicit ThreadedWorkspace(ThreadPool& pool) : pool_(&pool) {}

  [[nodiscard]] Effort speed() const override {
    return {.bytes = 5e9 * pool_->threads(), .operations = 5e9 * pool_->threads()};
  }

  void run(const Pass& pass, std::int64_t first, std::int64_t count) override {
    std::visit([&](const auto& each) { spread(each, first, count); }, pass);
  }

  void upload(void* device, const void* staged, std::size_t bytes) override {
    copy(device, staged, bytes);
  }

  void download(void* staged, const void* device, std::size_t bytes) override {
    copy(staged, device, bytes);
  }

  void wait(StepObserver& observer) override {
    for (const auto& [step, seconds] : times_) {
      observer.record(step, seconds);
    }
    times_.clear();
  }

 private:
  template <class Kind>
  void spread(const Kind& pass, std::int64_t first, std::int64_t count) {
    const auto parts = static_cast<int>(
        std::clamp<std::int64_t>(TeamPass<Kind> ? count : count / 16, 1, 4 * pool_->threads()));
    const Stopwatch stopwatch;
    pool_->for_each(parts, [&](int part) {
      run_items(pass, first + count * part / parts, first + count * (part + 1) / parts);
    });
    times_.emplace_back(Kind::kStep, stopwatch.seconds());
  }

  void* allocate_bytes(std::size_t bytes) override {
    Block block(std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment), std::free);
    if (!block) {
      throw OutOfResources("out of memory");
    }
    return blocks_.emplace_back(std::move(block)).get();
  }

  void* stage_bytes(std::size_t bytes) override { return allocate_bytes(bytes); }

  void clear_bytes(void* device, std::size_t bytes) override { std::memset(device, 0, bytes); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }

  using Block = std::unique_ptr<void, void (*)(void*)>;
  ThreadPool* pool_;
  std::vector<Block> blocks_;
  std::vector<std::pair<Step, double>> times_;
};

}  // namespace

std::unique_ptr<Workspace> make_workspace(ThreadPool& pool) {
  return std::make_unique<ThreadedWorkspace>(pool);
}

}  // namespace unscatter::cpu
