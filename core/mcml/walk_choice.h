// Which of the compiled walks takes a run.
#pragma once

#include "core/mcml/plan.h"

namespace unscatter::mcml {

/// Sets RunParameters::walk in a plan that is otherwise complete. If that walk lets packets fade,
/// it also changes the media of the layers where they do.
void choose_walk(const Run& run, Plan& plan);

}  // namespace unscatter::mcml
