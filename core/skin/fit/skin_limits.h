#pragma once

#include "core/skin/fit/forward_tables.h"
#include "core/skin/fit/recognition.h"

namespace unscatter::skin {

/// What counts as skin for this model, in the bands of its window.
SkinTest limits_of_skin(const Model& model, const ForwardTables& window, double span_nm);

}  // namespace unscatter::skin
