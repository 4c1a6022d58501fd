#include "server/services/ordinates.h"

#include <fmt/format.h>

#include "core/ordinates/solver.h"
#include "server/runtime/signature.h"
#include "unscatter/array.h"

namespace unscatter::server {
namespace {

/// An array's rows, each of which is one `Row` of `Element`s.
template <class Row, class Element>
std::vector<Row> rows_from(std::string_view field, const v1::Array& array) {
  const std::size_t count = array.data().size() / sizeof(Row);
  const std::vector<std::uint64_t> shape = v1::shape_of_rows<Row, Element>(count);
  if (array.type() != v1::kElementType<Element> || !std::ranges::equal(array.shape(), shape) ||
      array.data().size() != count * sizeof(Row)) {
    throw InvalidInput(
        fmt::format("mesh.{} does not fit; expected {} of shape (N{}), and its bytes", field,
                    v1::ElementType_Name(v1::kElementType<Element>),
                    shape.size() > 1 ? fmt::format(", {}", shape.back()) : ""));
  }
  return v1::rows<Row, Element>(array);
}

ordinates::Mesh mesh_from(const v1::Mesh& mesh) {
  return {.nodes = rows_from<ordinates::Point, double>("nodes_cm", mesh.nodes_cm()),
          .elements = rows_from<ordinates::Tetrahedron, std::uint32_t>("elements", mesh.elements()),
          .labels = rows_from<std::uint32_t, std::uint32_t>("labels", mesh.labels())};
}

/// Fills the defaults into `used`.
ordinates::Settings settings_from(v1::SolveSettings& used) {
  ordinates::Settings ours{.method =
                               wire::from_enum<ordinates::Method>("iteration", used.iteration())};
  used.set_iteration(wire::to_enum<v1::Iteration>(ours.method));
  ours.refractive_index =
      used.has_refractive_index() ? used.refractive_index() : ours.refractive_index;
  ours.directions = used.has_directions() ? used.directions() : ours.directions;
  ours.scattering_order =
      used.has_scattering_order() ? used.scattering_order() : ours.scattering_order;
  ours.tolerance = used.has_tolerance() ? used.tolerance() : ours.tolerance;
  ours.max_sweeps = used.has_max_sweeps() ? used.max_sweeps() : ours.max_sweeps;
  used.set_refractive_index(ours.refractive_index);
  used.set_directions(ours.directions);
  used.set_scattering_order(ours.scattering_order);
  used.set_tolerance(ours.tolerance);
  used.set_max_sweeps(ours.max_sweeps);

  for (const v1::Region& region : used.regions()) {
    if (!region.has_g() && region.mus_per_cm() > 0) {
      throw InvalidInput(
          fmt::format("the region with label {}: g is missing; expected it where light scatters",
                      region.label()));
    }
    ours.regions.push_back({.label = region.label(),
                            .mua_per_cm = region.mua_per_cm(),
                            .mus_per_cm = region.mus_per_cm(),
                            .anisotropy = region.g(),
                            .source_per_cm3 = region.source_per_cm3()});
  }
  for (v1::PointSource& source : *used.mutable_point_sources()) {
    if (source.position_cm_size() != 3) {
      throw InvalidInput(fmt::format("point source {}: position_cm has {} numbers; expected 3",
                                     ours.point_sources.size() + 1, source.position_cm_size()));
    }
    source.set_power(source.has_power() ? source.power() : 1);
    ours.point_sources.push_back(
        {.position_cm = {source.position_cm(0), source.position_cm(1), source.position_cm(2)},
         .power = source.power()});
  }
  return ours;
}

void fill_solution(v1::SolveResponse& response, const ordinates::Result& result) {
  response.set_source_power(result.source_power);
  response.set_escaped_fraction(result.escaped_fraction);
  response.set_absorbed_fraction(result.absorbed_fraction);
  response.mutable_absorbed_by_region()->Assign(result.absorbed_by_region.begin(),
                                                result.absorbed_by_region.end());
  *response.mutable_fluence_per_cm2() = v1::array_of_rows<double>(result.fluence_per_cm2);
  *response.mutable_boundary() = v1::array_of_rows<std::uint32_t>(result.boundary);
  *response.mutable_flux_per_cm2() = v1::array_of_rows<double>(result.flux_per_cm2);
  response.set_sweeps(result.sweeps);
  response.set_residual(result.residual);
  response.mutable_notes()->Assign(result.notes.begin(), result.notes.end());
}

}  // namespace

v1::SolveResponse solve(Resources& resources, const v1::SolveRequest& request,
                        const JobCall& call) {
  const Stopwatch stopwatch;
  v1::SolveResponse response;
  *response.mutable_used() = request.settings();
  const ordinates::Setup setup(mesh_from(request.mesh()), settings_from(*response.mutable_used()));

  // A longer basis saves sweeps, but others need the device too.
  const std::uint64_t basis_bytes = kMebibyte * std::min(resources.limits.max_memory_mib / 2, 8192);
  const int basis_size = ordinates::Solver::basis_size(setup, basis_bytes);
  const Scheduler::Ticket memory =
      resources.scheduler.admit_memory(ordinates::Solver::device_bytes(setup, basis_size));
  ordinates::Solver solver(setup, resources.engine->open_workspace(Priority::kBatch), basis_size,
                           call.cancelled);
  try {
    const double kernel_seconds = run_job(resources, call, solver);
    fill_solution(response, solver.result());
    sign(response, resources, kernel_seconds, stopwatch);
  } catch (const ordinates::NotConverged& error) {
    throw Refusal(Code::kOutOfRange, fmt::format("{}; raise max_sweeps", error.what()));
  }
  return response;
}

}  // namespace unscatter::server
