// Problems on meshes, to and from the wire.
#pragma once

#include "core/ordinates/problem.h"
#include "unscatter/v1/ordinates.pb.h"

namespace unscatter::wire {

/// These two throw InvalidInput for what core's types cannot hold. Core checks the rest.
ordinates::Mesh from_wire(const v1::Mesh& mesh);
ordinates::Settings from_wire(const v1::SolveSettings& settings);
v1::SolveSettings to_wire(const ordinates::Settings& settings);
v1::SolveRequest to_wire(const ordinates::Mesh& mesh, const ordinates::Settings& settings);

void fill(v1::SolveResponse& response, const ordinates::Result& result);
ordinates::Result from_wire(const v1::SolveResponse& response);

}  // namespace unscatter::wire
