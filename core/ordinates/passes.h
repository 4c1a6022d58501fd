#pragma once

#include "core/ordinates/algebra.h"
#include "core/ordinates/sweep.h"

namespace unscatter::ordinates {

using Passes = PassList<Scatter, ChangeBasis, SweepLevels, KeepLagged, Reflect, CombineRows,
                        PartialDots, ReduceRows>;

}  // namespace unscatter::ordinates
