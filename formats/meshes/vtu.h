// VTK's unstructured grids, which ParaView opens. Places are in the mesh's own unit.
#pragma once

#include <string>

#include "core/ordinates/problem.h"
#include "formats/text/result_folder.h"

namespace unscatter::formats {

/// The tetrahedra with their `label`, and `fluence_per_cm2` at the nodes.
std::string fluence_vtu(const ordinates::Mesh& mesh, const ordinates::Result& result);

/// The surface's triangles with their `flux_per_cm2`.
std::string boundary_vtu(const ordinates::Mesh& mesh, const ordinates::Result& result);

/// Such a file among those of a result.
ResultFile vtu_file(std::string name);

}  // namespace unscatter::formats
