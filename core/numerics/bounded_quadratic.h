// The minimum of a quadratic inside a box, by an active-set method on the sweep operator.
#pragma once

#include "core/numerics/team_matrix.h"

namespace unscatter {

/// A pivot that has lost this much of its diagonal is rounding noise in float.
inline constexpr float kLeastPivot = 1e-6F;

/// Minimises p'Ap - 2g'p for `low` <= p <= `high`, a box that holds 0. It lies in a team's memory.
template <class Real>
struct BoundedQuadratic {
  TeamVector<Real> low;
  TeamVector<Real> high;
  TeamVector<Real> least_pivot;  ///< kLeastPivot times A's diagonal.
  TeamVector<Real> solution;

  /// `tableau` is A with g as a last row and column, and is overwritten.
  template <class Team>
  UNSCATTER_INLINE void solve(Team team, TeamVector<Real>* tableau, int count, Mask<Real> wanted) {
    for_each_element(team, count, [&](int i) {
      solution[i] = origin_[i] = Real(0);
      free_[i] = Real(1);
    });
    sweep_all(team, tableau, count + 1, count, least_pivot);
    // The cost falls in every round, so this many are needed only if rounding makes a cycle.
    for (int round = 0; round < 3 * count && any(wanted); ++round) {
      const Change change = next_change(team, tableau, count);
      for_each_element(team, count, [&](int i) {
        const Real way =
            select(wanted && is_free(i), target(tableau, count, i) - solution[i], Real(0));
        solution[i] = clamp(solution[i] + min(change.when, Real(1)) * way, low[i], high[i]);
      });
      wanted = wanted && change.when < Real(kNever);
      for_each_choice(change.unknown, count, wanted, [&](int unknown, Mask<Real> chosen) {
        toggle(team, tableau, count, unknown, chosen);
      });
    }
  }

 private:
  /// A change of the active set. `when` is the share of the way to the free unknowns' minimum at
  /// which one meets its bound. Only at that minimum is a held one freed.
  struct Change {
    Real when;
    Real unknown;
  };
  static constexpr float kOnArrival = 2;
  static constexpr float kNever = 3;

  /// Calls `body(i, lanes)` for each whole number below `count` that wanted lanes have chosen.
  template <class Body>
  UNSCATTER_INLINE static void for_each_choice(Real choice, int count, Mask<Real> wanted,
                                               Body body) {
    if constexpr (std::is_floating_point_v<Real>) {
      if (wanted) {
        body(static_cast<int>(choice), true);
      }
    } else {
      for (int i = 0; i < count && any(wanted); ++i) {
        if (const Mask<Real> chosen = wanted && abs(choice - static_cast<float>(i)) < Real(0.5F);
            any(chosen)) {
          body(i, chosen);
        }
      }
    }
  }

  [[nodiscard]] UNSCATTER_INLINE Mask<Real> is_free(int i) const { return Real(0) < free_[i]; }

  [[nodiscard]] UNSCATTER_INLINE Real target(const TeamVector<Real>* tableau, int count,
                                             int i) const {
    return origin_[i] + tableau[count][i];
  }

  template <class Team>
  UNSCATTER_INLINE Change next_change(Team team, const TeamVector<Real>* tableau, int count) const {
    Change own{.when = Real(kNever), .unknown = Real(0)};
    for_each_element(team, count, [&](int i) {
      const Real aim = target(tableau, count, i);
      const Real limit = clamp(aim, low[i], high[i]);
      const Real blocked = select(Real(0) < abs(aim - limit),
                                  (limit - solution[i]) / (aim - solution[i]), Real(kNever));
      // For a held unknown, the last row has its Lagrange multiplier.
      const Real room =
          select(tableau[count][i] < Real(0), solution[i] - low[i], high[i] - solution[i]);
      const Mask<Real> pulled_inward = Real(0) < room && least_pivot[i] < tableau[i][i];
      const Real when =
          select(is_free(i), blocked, select(pulled_inward, Real(kOnArrival), Real(kNever)));
      own.unknown = select(when < own.when, Real(static_cast<float>(i)), own.unknown);
      own.when = select(when < own.when, when, own.when);
    });
    const Real first = team.least(own.when);
    return {.when = first,
            .unknown = team.least(select(first < own.when, Real(kTeamWidth), own.unknown))};
  }

  /// Holds a free unknown at the limit that it has met, or frees a held one.
  template <class Team>
  UNSCATTER_INLINE void toggle(Team team, TeamVector<Real>* tableau, int count, int unknown,
                               Mask<Real> chosen) {
    const Mask<Real> holding = chosen && is_free(unknown);
    const Real from = origin_[unknown];
    const Real to =
        select(holding, clamp(target(tableau, count, unknown), low[unknown], high[unknown]), from);
    sweep(team, tableau, count + 1, unknown, select(holding, Real(-1), indicator<Real>(chosen)));
    for_each_element(team, count, [&](int i) {
      const Real moved = tableau[count][i] - (to - from) * tableau[unknown][i];
      tableau[count][i] = moved;
      tableau[i][count] = select(holding, moved, tableau[i][count]);
      if (i == unknown) {
        origin_[i] = to;
        solution[i] = select(holding, to, solution[i]);
        free_[i] = select(chosen, indicator<Real>(!holding), free_[i]);
      }
    });
  }

  TeamVector<Real> origin_;  ///< Where each unknown was last held.
  TeamVector<Real> free_;    ///< 1 or 0.
};

}  // namespace unscatter
