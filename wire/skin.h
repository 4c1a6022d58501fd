// The skin model, from and to its messages.
#pragma once

#include "core/skin/derived/unmixing.h"
#include "unscatter/v1/skin.pb.h"

namespace unscatter::server {

/// These throw InvalidInput for what core's types cannot hold. Core checks the rest.
skin::Solver from_wire(v1::Solver solver);
skin::ModelSettings from_wire(const v1::SkinModel& model);
skin::UnmixSettings from_wire(const v1::Unmixing& unmixing);

v1::Solver to_wire(skin::Solver solver);

/// Every number that the solver uses. Sent back, it gives the same model.
v1::SkinModel to_wire(const skin::Model& model, skin::Solver solver);

}  // namespace unscatter::server
