#pragma once

#include "core/droplets/camera/trace.h"
#include "core/droplets/match.h"
#include "core/droplets/mie/series.h"
#include "core/droplets/reduction.h"

namespace unscatter::droplets {

using Passes = PassList<TraceRays, MeasureBackground, Demosaic, Reduce, FindTerms, SumSeries,
                        ApplyResponse, MatchDiagrams, FindMinima>;

}  // namespace unscatter::droplets
