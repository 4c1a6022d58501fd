#pragma once

#include <span>

#include "core/device/pass_queue.h"
#include "core/droplets/match.h"
#include "core/droplets/mie/theory.h"
#include "core/droplets/sizing.h"

namespace unscatter::droplets {

/// A theory's diagrams at every radius, on a device, and the job that computes them. Its progress
/// is that of its PassQueue.
class Table final : public Job {
 public:
  static std::uint64_t device_bytes(const Theory& theory);

  /// `theory` must be checked, and `workspace` must outlive this.
  Table(const Theory& theory, Workspace& workspace);

  bool advance(const Slice& slice, StepObserver& observer) override;
  [[nodiscard]] Progress progress() const override { return queue_.progress(); }

  /// In floats. A row of diagrams has zeros between and after its colours' angles.
  [[nodiscard]] int row_length() const { return Quad::kSize * starts_.back(); }
  [[nodiscard]] int start_of(std::size_t colour) const { return Quad::kSize * starts_[colour]; }

 private:
  friend class Matcher;
  void add_colour(const ColourTheory& theory, std::size_t colour, const RadiusGrid& radii,
                  float* rows, Workspace& workspace);

  RadiusGrid radii_;
  int rows_;  ///< For those radii, and then for the guards that lie beyond them.
  std::size_t colours_;
  std::array<int, kMaxColours + 1> starts_;  ///< In quads.
  int reach_;                                ///< Of one solution, in radii.
  float* values_;
  std::vector<float> even_light_;  ///< On the host: the row that uniform light would give.
  PassQueue queue_;
};

/// Device buffers and passes for comparing some diagrams at a time with a finished table.
class Matcher {
 public:
  static std::uint64_t device_bytes(const Theory& theory, int capacity);

  /// Both must outlive it.
  Matcher(const Table& table, Workspace& workspace, int capacity);

  /// On the device: a row for each diagram, all zeros at first.
  [[nodiscard]] float* diagrams() const { return diagrams_; }

  void add_passes(PassQueue& queue, int count) const;

  /// On the device, once the passes have run: `minima_each` for each diagram.
  [[nodiscard]] Minimum* minima() const { return find_.out; }
  [[nodiscard]] int minima_each() const { return find_.stretches(); }

  /// From copies of one diagram's row, aligned as a Quad, and of its minima, which it reorders.
  [[nodiscard]] Sizing sizing(const float* diagram, std::span<Minimum> minima) const;

 private:
  const Table* table_;
  float* diagrams_;
  Errors* errors_;
  FindMinima find_;
};

}  // namespace unscatter::droplets
