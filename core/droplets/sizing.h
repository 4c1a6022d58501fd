// The result of fitting one diagram.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/droplets/match.h"

namespace unscatter::droplets {

/// The bits of v1::SizingFlag.
enum SizingFlag : std::uint32_t {
  kNoSignal = 1U << 0U,
  kOnTheEdge = 1U << 1U,
  kAmbiguous = 1U << 2U,
  kSaturated = 1U << 3U,
  kMovedByTrack = 1U << 4U,
  kDamaged = 1U << 5U,
  kNoFringes = 1U << 6U,
  kOneColourDark = 1U << 7U,
};

/// A radius that fits better than those around it.
struct Solution {
  double radius_nm;
  /// The norm of the misfit over the norm of the diagram, for each colour.
  std::vector<double> residuals;
  bool is_on_the_edge;  ///< Of the table; or a radius beyond the table fits better than all in it.

  /// The logarithm of the product of the colours' squared residuals, which the fit minimises.
  [[nodiscard]] double cost() const;
};

struct Sizing {
  static constexpr std::size_t kMostSolutions = 16;

  std::vector<Solution> solutions;  ///< The best first. None if there is no signal.
  std::size_t chosen = 0;           ///< Only a track chooses any but the best.
  std::uint32_t input_flags = 0;    ///< Flags that do not depend on `chosen`.
  bool was_fitted = true;           ///< False for a frame that only became diagrams.

  /// Both are null if there is none. The runner-up is the best but for the chosen one.
  [[nodiscard]] const Solution* answer() const;
  [[nodiscard]] const Solution* runner_up() const;

  /// The answer's residual over the runner-up's, as a geometric mean over the colours.
  [[nodiscard]] std::optional<double> ambiguity() const;

  [[nodiscard]] std::uint32_t flags() const;
};

}  // namespace unscatter::droplets
