// Problems on meshes, to and from the wire.
#pragma once

#include "core/ordinates/problem.h"
#include "unscatter/v1/ordinates.pb.h"

namespace unscatter::cli {

v1::SolveRequest to_wire(const ordinates::Mesh& mesh, const ordinates::Settings& settings);
ordinates::Result from_wire(const v1::SolveResponse& response);

}  // namespace unscatter::cli
