#include "wire/ordinates.h"

#include <fmt/format.h>

#include "unscatter/array.h"
#include "wire/enums.h"
#include "wire/fields.h"

namespace unscatter::wire {

namespace {

/// An array's rows, each of which is one `Row` of `Element`s.
template <class Row, class Element>
std::vector<Row> rows_from(std::string_view field, const v1::Array& array) {
  const std::size_t count = array.data().size() / sizeof(Row);
  const std::vector<std::uint64_t> shape = v1::shape_of_rows<Row, Element>(count);
  if (!holds(array, v1::kElementType<Element>, shape)) {
    throw InvalidInput(fmt::format("{} does not fit; expected {} of shape (N{}), and its bytes",
                                   field, v1::ElementType_Name(v1::kElementType<Element>),
                                   shape.size() > 1 ? fmt::format(", {}", shape.back()) : ""));
  }
  return v1::rows<Row, Element>(array);
}

}  // namespace

ordinates::Mesh from_wire(const v1::Mesh& mesh) {
  return {.nodes = rows_from<ordinates::Point, double>("mesh.nodes_cm", mesh.nodes_cm()),
          .elements =
              rows_from<ordinates::Tetrahedron, std::uint32_t>("mesh.elements", mesh.elements()),
          .labels = rows_from<ordinates::Label, std::uint32_t>("mesh.labels", mesh.labels())};
}

ordinates::Settings from_wire(const v1::SolveSettings& settings) {
  ordinates::Settings ours{.method =
                               from_enum<ordinates::Method>("iteration", settings.iteration())};
  ours.refractive_index =
      settings.has_refractive_index() ? settings.refractive_index() : ours.refractive_index;
  ours.directions = settings.has_directions() ? settings.directions() : ours.directions;
  ours.scattering_order =
      settings.has_scattering_order() ? settings.scattering_order() : ours.scattering_order;
  ours.tolerance = settings.has_tolerance() ? settings.tolerance() : ours.tolerance;
  ours.max_sweeps = settings.has_max_sweeps() ? settings.max_sweeps() : ours.max_sweeps;
  for (const v1::Region& region : settings.regions()) {
    const auto label = static_cast<ordinates::Label>(region.label());
    if (!region.has_g() && region.mus_per_cm() > 0) {
      throw InvalidInput(fmt::format(
          "the region with label {}: g is missing; expected it where light scatters", label));
    }
    ours.regions.push_back({.label = label,
                            .mua_per_cm = region.mua_per_cm(),
                            .mus_per_cm = region.mus_per_cm(),
                            .anisotropy = region.g(),
                            .source_per_cm3 = region.source_per_cm3()});
  }
  for (const v1::PointSource& source : settings.point_sources()) {
    if (source.position_cm_size() != 3) {
      throw InvalidInput(fmt::format("point source {}: position_cm has {} numbers; expected 3",
                                     ours.point_sources.size() + 1, source.position_cm_size()));
    }
    ours.point_sources.push_back(
        {.position_cm = {source.position_cm(0), source.position_cm(1), source.position_cm(2)},
         .power = source.has_power() ? source.power() : 1});
  }
  return ours;
}

v1::SolveSettings to_wire(const ordinates::Settings& settings) {
  v1::SolveSettings message;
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
  message.set_iteration(to_enum(settings.method));
  message.set_tolerance(settings.tolerance);
  message.set_max_sweeps(settings.max_sweeps);
  return message;
}

v1::SolveRequest to_wire(const ordinates::Mesh& mesh, const ordinates::Settings& settings) {
  v1::SolveRequest request;
  *request.mutable_mesh()->mutable_nodes_cm() = v1::array_of_rows<double>(mesh.nodes);
  *request.mutable_mesh()->mutable_elements() = v1::array_of_rows<std::uint32_t>(mesh.elements);
  *request.mutable_mesh()->mutable_labels() = v1::array_of_rows<std::uint32_t>(mesh.labels);
  *request.mutable_settings() = to_wire(settings);
  return request;
}

void fill(v1::SolveResponse& response, const ordinates::Result& result) {
  response.set_source_power(result.source_power);
  response.set_escaped_fraction(result.escaped_fraction);
  response.set_absorbed_fraction(result.absorbed_fraction);
  assign(response.mutable_absorbed_by_region(), result.absorbed_by_region);
  *response.mutable_fluence_per_cm2() = v1::array_of_rows<double>(result.fluence_per_cm2);
  *response.mutable_boundary() = v1::array_of_rows<std::uint32_t>(result.boundary);
  *response.mutable_flux_per_cm2() = v1::array_of_rows<double>(result.flux_per_cm2);
  response.set_sweeps(result.sweeps);
  response.set_residual(result.residual);
  assign(response.mutable_notes(), result.notes);
}

ordinates::Result from_wire(const v1::SolveResponse& response) {
  return {.source_power = response.source_power(),
          .escaped_fraction = response.escaped_fraction(),
          .absorbed_fraction = response.absorbed_fraction(),
          .absorbed_by_region = list_of(response.absorbed_by_region()),
          .fluence_per_cm2 = v1::elements<double>(response.fluence_per_cm2()),
          .boundary = v1::rows<ordinates::Triangle, std::uint32_t>(response.boundary()),
          .flux_per_cm2 = v1::elements<double>(response.flux_per_cm2()),
          .sweeps = static_cast<int>(response.sweeps()),
          .residual = response.residual(),
          .notes = {response.notes().begin(), response.notes().end()}};
}

}  // namespace unscatter::wire
