#pragma once

#include <memory>

#include "core/droplets/table.h"

namespace unscatter::droplets {

/// Computes a table and sizes diagrams by it. It counts its progress in diagrams.
class DiagramFit final : public Job {
 public:
  static constexpr std::size_t kMaxDiagrams = 100'000;

  static std::uint64_t device_bytes(const Theory& theory);

  /// `diagrams` has the same number for each colour, one after another, in any unit. What is not
  /// finite, or has no weight, is left out. Each Response::reach must be 0. `theory` must be
  /// checked, and it and the diagrams must outlive the job.
  DiagramFit(const Theory& theory, std::vector<std::span<const float>> diagrams,
             std::unique_ptr<Workspace> workspace);

  bool advance(const Slice& slice, StepObserver& observer) override;
  [[nodiscard]] Progress progress() const override {
    return {.done = sizings_.size(), .total = count_};
  }

  /// Once `advance` has returned true.
  [[nodiscard]] const std::vector<Sizing>& sizings() const { return sizings_; }

 private:
  static constexpr int kAtOnce = 32;

  void start_some();

  const Theory* theory_;
  std::vector<std::span<const float>> diagrams_;
  std::size_t count_;
  std::unique_ptr<Workspace> workspace_;
  Table table_;
  Matcher matcher_;
  PassQueue queue_;
  bool has_table_ = false;
  int started_ = 0;
  std::vector<float> rows_;  ///< Of the diagrams that are started.
  std::vector<Sizing> sizings_;
};

}  // namespace unscatter::droplets
