// Core's droplets to and from the wire. What does not fit throws InvalidInput.
#pragma once

#include "core/droplets/camera/optics.h"
#include "core/droplets/mie/theory.h"
#include "core/droplets/sizing.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::wire {

/// The result is checked.
droplets::Optics from_wire(const v1::Optics& optics);
v1::Optics to_wire(const droplets::Optics& optics);

droplets::Scatterer from_wire(const v1::Scatterer& scatterer);
v1::Scatterer to_wire(const droplets::Scatterer& scatterer);

droplets::RadiusGrid from_wire(const v1::RadiusGrid& radii);

/// `sizing` must have its solutions.
droplets::Sizing from_wire(const v1::Sizing& sizing);
v1::Sizing to_wire(const droplets::Sizing& sizing, bool with_solutions);

}  // namespace unscatter::wire
