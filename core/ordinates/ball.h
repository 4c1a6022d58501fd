// Meshes of a sphere, for which other methods give the answer.
#pragma once

#include "core/ordinates/problem.h"

namespace unscatter::ordinates {

/// A ball of radius 1 cm in concentric shells. Label 1 is a core of radius 0.1 cm, and label 2 the
/// rest. Both have exactly the volume of what they stand for.
struct Ball {
  int divisions;  ///< Of a quarter of the equator. The surface has 8 x its square in triangles.
  int core_shells;
  int outer_shells;
};

Mesh mesh_of(const Ball& ball);

}  // namespace unscatter::ordinates
