#pragma once

#include "core/device/device.h"
#include "core/mcml/walk.h"

namespace unscatter {

/// All that gpu/ and cpu/ give to the rest: a way to run passes, and the walk of photons, which has
/// a kernel of its own on each.
class Engine : public Device, public mcml::WalkFactory {};

}  // namespace unscatter
