// Core's droplets to and from the wire. What does not fit throws InvalidInput.
#pragma once

#include "core/droplets/camera/footprint.h"
#include "core/droplets/camera/optics.h"
#include "core/droplets/camera/pixel_map.h"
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

/// An array with a value for each of the sensor's pixels.
std::vector<float> picture_from(std::string_view field, const v1::Array& array,
                                const droplets::Sensor& sensor);

std::vector<droplets::Direction> probes_from(const v1::TraceOpticsRequest& request);
v1::ColourMaps to_wire(const droplets::PixelMap& map, const droplets::Footprint& footprint,
                       const droplets::Sensor& sensor);

/// The result is checked.
droplets::Theory from_wire(const v1::FitDiagramsRequest& request);
/// Views of each colour's diagrams, for a request whose theory is sound.
std::vector<std::span<const float>> diagrams_from(const v1::FitDiagramsRequest& request);

}  // namespace unscatter::wire
