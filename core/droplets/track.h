#pragma once

#include <deque>
#include <functional>

#include "core/droplets/sizing.h"

namespace unscatter::droplets {

/// Chooses among the solutions of diagrams in a row, so that the radius changes smoothly.
///
/// It finds the path with the least cost by the Viterbi algorithm. A path pays for the fit of each
/// of its solutions, and for each one's distance from the line through the two before it. The
/// second grows only as a logarithm, so a droplet that really jumps is followed.
class Track {
 public:
  struct Entry {
    std::uint64_t index;
    Sizing sizing;
  };

  /// Indices count equal time steps. One that does not rise is taken as one step later.
  void add(std::uint64_t index, Sizing sizing);

  /// Settles all but the newest `kept` diagrams by what is known so far, and returns them.
  std::vector<Entry> take(std::size_t kept = 0);

  /// Once many diagrams have gathered, takes those so old that no later one is likely to change
  /// their choice (fixed-lag decoding). This keeps the memory bounded.
  std::vector<Entry> take_settled();

 private:
  static constexpr std::size_t kWidth = Sizing::kMostSolutions;
  /// By the solution of the diagram before, and then by the diagram's own.
  template <class Value>
  using ByPair = std::array<Value, kWidth * kWidth>;

  struct Link {
    Entry entry;
    ByPair<std::uint8_t> earlier{};  ///< The solution before the pair, on its best path.
  };
  struct Moment {
    double time = 0;
    std::vector<double> radii_nm;
  };

  [[nodiscard]] std::size_t best_pair() const;

  std::deque<Link> links_;
  std::uint64_t last_index_ = 0;
  double time_ = 0;
  // The last two diagrams that had solutions.
  Moment before_last_;
  Moment last_;
  ByPair<double> costs_{};
};

/// A whole series at equal times. It asks `cancelled` now and then, and throws Cancelled.
std::vector<Sizing> tracked(std::vector<Sizing> sizings, const std::function<bool()>& cancelled);

}  // namespace unscatter::droplets
