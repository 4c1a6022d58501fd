// The passes that compare diagrams with every radius of a table.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/device/pass.h"
#include "core/droplets/mie/theory.h"
#include "core/numerics/real.h"

namespace unscatter::droplets {

/// Rows of diagrams and of tables are padded with zeros to whole quads, which load at once.
struct alignas(16) Quad {
  static constexpr int kSize = 4;
  std::array<float, kSize> at;
};

/// Each colour's residual sum of squares at the best scale, over the diagram's sum of squares.
struct alignas(8) Errors {
  /// Float's rounding. Below it, one colour's noise would decide a product.
  static constexpr float kLeast = 1e-6F;
  std::array<float, kMaxColours> of;

  [[nodiscard]] UNSCATTER_INLINE float product() const { return of[0] * of[1]; }
};

/// An item is a diagram at a radius. A NaN leaves its angle out.
struct MatchDiagrams {
  static constexpr const char* kName = "match_diagrams";
  static constexpr int kTeam = 32;
  /// A row has the angles of one colour after those of the other, in tables as in diagrams.
  const Quad* table;
  const Quad* diagrams;
  std::array<int, kMaxColours + 1> starts;  ///< Of the colours in a row, and its end.
  std::int64_t radii;
  std::int64_t count;
  Errors* out;  ///< By diagram and radius.

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    // A radius's row stays in the cache for all diagrams.
    const std::int64_t radius = item / count;
    const std::int64_t diagram = item % count;
    Errors errors{};
    UNSCATTER_UNROLL
    for (int colour = 0; colour < kMaxColours; ++colour) {
      errors.of[colour] =
          error(table + radius * starts.back(), diagrams + diagram * starts.back(), colour, team);
    }
    if (team.rank() == 0) {
      out[diagram * radii + radius] = errors;
    }
  }

  /// 1 for a colour that is absent or dark.
  template <class Team>
  UNSCATTER_INLINE float error(const Quad* theory, const Quad* diagram, int colour,
                               Team team) const {
    Quad both{};
    Quad theory_alone{};
    Quad diagram_alone{};
    for (int quad = starts[colour] + team.rank(); quad < starts[colour + 1]; quad += team.size()) {
      const Quad measured = diagram[quad];
      const Quad expected = theory[quad];
      for (int i = 0; i < Quad::kSize; ++i) {
        const bool known = !std::isnan(measured.at[i]);
        const float value = known ? measured.at[i] : 0;
        const float model = known ? expected.at[i] : 0;
        both.at[i] += value * model;
        theory_alone.at[i] += model * model;
        diagram_alone.at[i] += value * value;
      }
    }
    const auto sum = [](const Quad& q) { return (q.at[0] + q.at[1]) + (q.at[2] + q.at[3]); };
    const auto [product, model, value] =
        team.total(std::array{sum(both), sum(theory_alone), sum(diagram_alone)});
    const bool lit = product > 0 && model > 0 && value > 0;
    return lit ? max(1 - (product / model) * (product / value), Errors::kLeast) : 1;
  }
};

struct Minimum {
  Errors errors;
  std::int32_t radius;  ///< Its place in the table, or -1 for none.
};

/// Finds the local minima over `reach` places to either side, which are the separate solutions.
/// An item is a stretch of `reach` places of one diagram, which holds at most one. The table's own
/// radii and its guards are searched apart.
struct FindMinima {
  static constexpr const char* kName = "find_minima";
  const Errors* errors;
  int radii;
  int guards;  ///< They follow the radii.
  int reach;
  Minimum* out;

  [[nodiscard]] UNSCATTER_INLINE int stretches_of(int places) const {
    return (places + reach - 1) / reach;
  }
  [[nodiscard]] UNSCATTER_INLINE int stretches() const {
    return stretches_of(radii) + stretches_of(guards);
  }

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const Errors* row = errors + item / stretches() * (radii + guards);
    const auto stretch = static_cast<int>(item % stretches());
    const bool guarding = stretch >= stretches_of(radii);
    const int low = guarding ? radii : 0;
    const int high = guarding ? radii + guards : radii;
    const auto best_of = [&](int first, int end) {
      int best = std::max(first, low);
      float least = row[best].product();
      for (int place = best + 1; place < std::min(end, high); ++place) {
        const float product = row[place].product();
        best = product < least ? place : best;
        least = min(product, least);
      }
      return best;
    };
    const int first = low + (stretch - stretches_of(low)) * reach;
    const int best = best_of(first, first + reach);
    out[item] = {.errors = row[best],
                 .radius = best_of(best - reach, best + reach + 1) == best ? best : -1};
  }
};

}  // namespace unscatter::droplets
