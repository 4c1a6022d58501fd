#include "wire/ordinates.h"

#include "unscatter/array.h"
#include "wire/fields.h"

namespace unscatter::cli {

v1::SolveRequest to_wire(const ordinates::Mesh& mesh, const ordinates::Settings& settings) {
  v1::SolveRequest request;
  *request.mutable_mesh()->mutable_nodes_cm() = v1::array_of_rows<double>(mesh.nodes);
  *request.mutable_mesh()->mutable_elements() = v1::array_of_rows<std::uint32_t>(mesh.elements);
  *request.mutable_mesh()->mutable_labels() = v1::array_of_rows<std::uint32_t>(mesh.labels);

  v1::SolveSettings& message = *request.mutable_settings();
  for (const ordinates::Region& region : settings.regions) {
    v1::Region& each = *message.add_regions();
    each.set_label(region.label);
    each.set_mua_per_cm(region.mua_per_cm);
    each.set_mus_per_cm(region.mus_per_cm);
    each.set_g(region.anisotropy);
    each.set_source_per_cm3(region.source_per_cm3);
  }
  for (const auto& [position, power] : settings.point_sources) {
    v1::PointSource& each = *message.add_point_sources();
    for (const double coordinate : {position.x, position.y, position.z}) {
      each.add_position_cm(coordinate);
    }
    each.set_power(power);
  }
  message.set_refractive_index(settings.refractive_index);
  message.set_directions(settings.directions);
  message.set_scattering_order(settings.scattering_order);
  message.set_iteration(wire::to_enum<v1::Iteration>(settings.method));
  message.set_tolerance(settings.tolerance);
  message.set_max_sweeps(settings.max_sweeps);
  return request;
}

ordinates::Result from_wire(const v1::SolveResponse& response) {
  return {.source_power = response.source_power(),
          .escaped_fraction = response.escaped_fraction(),
          .absorbed_fraction = response.absorbed_fraction(),
          .absorbed_by_region = {response.absorbed_by_region().begin(),
                                 response.absorbed_by_region().end()},
          .fluence_per_cm2 = v1::elements<double>(response.fluence_per_cm2()),
          .boundary = v1::rows<ordinates::Triangle, std::uint32_t>(response.boundary()),
          .flux_per_cm2 = v1::elements<double>(response.flux_per_cm2()),
          .sweeps = static_cast<int>(response.sweeps()),
          .residual = response.residual()};
}

}  // namespace unscatter::cli
