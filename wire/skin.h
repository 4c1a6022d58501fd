// The skin model, from and to its messages.
#pragma once

#include "core/skin/derived/unmixing.h"
#include "unscatter/v1/skin.pb.h"

namespace unscatter::wire {

/// These throw InvalidInput for what core's types cannot hold. Core checks the rest.
skin::ModelSettings from_wire(const v1::SkinModel& model);
skin::UnmixSettings from_wire(const v1::Unmixing& unmixing);

v1::SkinModel to_wire(const skin::ModelSettings& settings);
v1::Unmixing to_wire(const skin::UnmixSettings& settings);

}  // namespace unscatter::wire
