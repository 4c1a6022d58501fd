// How the directions of a set meet each face of the surface.
#pragma once

#include <functional>

#include "core/ordinates/setup.h"
#include "core/ordinates/sweep.h"

namespace unscatter::ordinates {

/// By pair of directions and face, as Reflect takes them. None if nothing is reflected.
std::vector<Reflection> reflections_of(const Setup& setup, const std::function<bool()>& cancelled);

}  // namespace unscatter::ordinates
