#pragma once

#include <memory>

#include "core/mcml/walk.h"

namespace unscatter::mcml {

/// A batch from its first photon to its results. All runs take each round together.
class Simulation final : public Job {
 public:
  Simulation(WalkFactory& engine, Batch batch);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  bool advance(const Slice& slice, StepObserver& observer) override;

  /// In photons.
  [[nodiscard]] Progress progress() const override;

  [[nodiscard]] const Batch& batch() const { return batch_; }

  /// Once `advance` has returned true.
  [[nodiscard]] Result result(std::size_t run) const;

 private:
  Batch batch_;
  std::unique_ptr<Walk> walk_;
  std::vector<Assignment> round_;
  std::vector<std::uint64_t> tallies_;
  bool done_ = false;
};

}  // namespace unscatter::mcml
