#pragma once

#include <string>

#include "core/ordinates/problem.h"

namespace unscatter::figures {

/// The bytes of a PNG file: the fluence in three cuts through its peak, and the flux that leaves
/// the surface as seen along each axis. `unit` is the mesh's.
std::string light_png(const ordinates::Mesh& mesh, const ordinates::Result& result,
                      const std::string& title, const std::string& unit);

}  // namespace unscatter::figures
