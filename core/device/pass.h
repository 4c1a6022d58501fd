// Work that an engine can run without knowing what it is for.
//
// A pass is a function of an item's number, and its items may run in any order or all at once. It
// names its `kStep` for the metrics. If it has a `kTeam`, that many of a GPU's threads share each
// item, and it is called with their `Team` (see core/numerics/team.h).
#pragma once

#include <variant>

#include "core/droplets/camera/trace.h"
#include "core/droplets/match.h"
#include "core/droplets/mie/series.h"
#include "core/droplets/reduction.h"
#include "core/numerics/team.h"
#include "core/ordinates/algebra.h"
#include "core/ordinates/sweep.h"
#include "core/superres/descent.h"

namespace unscatter {

using Pass = std::variant<
    ordinates::Scatter, ordinates::SweepLevels, ordinates::KeepLagged, ordinates::Reflect,
    ordinates::ChangeBasis, ordinates::CombineRows, ordinates::PartialDots, ordinates::ReduceRows,
    droplets::TraceRays, droplets::MeasureBackground, droplets::Demosaic, droplets::Reduce,
    droplets::FindTerms, droplets::SumSeries, droplets::ApplyResponse, droplets::MatchDiagrams,
    droplets::FindMinima, superres::Begin, superres::Project<superres::AnyLoops>,
    superres::Project<superres::UsualLoops>, superres::ChooseStep, superres::TakeStep,
    superres::Differentiate<superres::AnyLoops>, superres::Differentiate<superres::UsualLoops>,
    superres::ChooseDirection, superres::Turn, superres::Finish>;

template <class Kind>
concept TeamPass = requires { Kind::kTeam; };

/// Runs one item on this thread.
template <class Kind>
void run_alone(const Kind& pass, std::int64_t item) {
  if constexpr (TeamPass<Kind>) {
    pass(item, Alone());
  } else {
    pass(item);
  }
}

}  // namespace unscatter
