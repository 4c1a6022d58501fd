#include "core/ordinates/setup.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/ordinates/sweep.h"

namespace unscatter::ordinates {
namespace {

template <class Input>
Input checked(Input input) {
  check(input);
  return input;
}

/// A source on a face, an edge or a node is shared evenly by the cells that meet there. One that is
/// just outside, as a place on a curved surface is of its facets, moves onto the nearest face.
void emit_from_point(Setup& setup, const PointSource& source, int number) {
  constexpr double kRounding = 1e-9;
  constexpr double kFarthest = 0.1;  // Of the cell's height.
  struct Holder {
    std::size_t cell;
    std::array<double, 4> weights;
    double outside;
  };
  std::vector<Holder> holders;
  double nearest = kFarthest;
  for (std::size_t cell = 0; cell < setup.body.cells.size(); ++cell) {
    const std::array weights = barycentric(setup.mesh, setup.nodes(cell), source.position_cm);
    const auto near = [](double weight) { return weight > -kFarthest && weight < 2; };
    if (std::ranges::all_of(weights, near)) {
      holders.push_back({cell, weights, std::max(-std::ranges::min(weights), 0.0)});
      nearest = std::min(nearest, holders.back().outside);
    }
  }
  std::erase_if(holders, [&](const Holder& each) { return each.outside > nearest + kRounding; });
  if (holders.empty()) {
    const auto [x, y, z] = source.position_cm;
    throw InvalidInput(fmt::format("point source {}, at ({:g}, {:g}, {:g}) cm, is outside the mesh",
                                   number, x, y, z));
  }
  if (nearest > 1e-4) {
    setup.notes.push_back(
        fmt::format("point source {} is just outside the mesh, and was moved onto it", number));
  }
  for (Holder& holder : holders) {
    setup.point_cells.push_back(holder.cell);
    std::ranges::replace_if(holder.weights, [](double weight) { return weight < 0; }, 0);
    const double all = std::reduce(holder.weights.begin(), holder.weights.end()) *
                       static_cast<double>(holders.size());
    for (int corner = 0; corner < 4; ++corner) {
      setup.emission[4 * holder.cell + corner] += 12 * source.power * holder.weights[corner] / all;
    }
  }
}

/// A cell's linear light cannot follow the steep fall around a point source. On a cube of voxels,
/// what escapes is a fifth too low at 1.4 attenuation lengths to a cell, and half at 2.1.
void check_point_cells(Setup& setup) {
  constexpr double kDoubtful = 1;
  constexpr double kTooCoarse = 2;
  double lengths = 0;
  for (const std::size_t cell : setup.point_cells) {
    const Region& region = setup.region(cell);
    const double transport = region.mua_per_cm + region.mus_per_cm * (1 - region.anisotropy);
    const double rate = std::min(std::sqrt(3 * region.mua_per_cm * transport), transport);
    lengths += rate * std::cbrt(6 * setup.body.volumes[cell]) /
               static_cast<double>(setup.point_cells.size());
  }
  const std::string size = fmt::format(
      "the elements around the point sources are {:.2g} attenuation lengths wide", lengths);
  if (lengths > kTooCoarse) {
    throw InvalidInput(fmt::format(
        "the mesh is too coarse: {}; expected under {:g}. Refine it there, or let a small region "
        "shine in a source's place",
        size, kDoubtful));
  }
  if (lengths > kDoubtful) {
    setup.notes.push_back(
        size + ", so the light beyond them may be 10 to 50% too low. Refine the mesh there");
  }
}

/// Meshes made from images have tiny detached pieces, harmless if unlit. More is a mistake.
void check_detached(Setup& setup) {
  const Body& body = setup.body;
  double volume = 0;
  double emission = 0;
  for (const std::size_t cell : body.detached) {
    volume += body.volumes[cell];
    emission += std::reduce(&setup.emission[4 * cell], &setup.emission[4 * cell] + 4);
  }
  if (emission > 1e-3 * 12 ||
      volume > 1e-3 * std::reduce(body.volumes.begin(), body.volumes.end())) {
    throw InvalidInput(describe_detached(body));
  }
  if (!body.detached.empty()) {
    setup.notes.push_back(describe_detached(body));
  }
}

/// True for the nodes of the cells that hold a point source, and of their neighbours.
std::vector<bool> near_point_sources(const Setup& setup) {
  std::vector<bool> is_near(setup.mesh.nodes.size());
  for (const std::size_t cell : setup.point_cells) {
    std::ranges::for_each(setup.nodes(cell), [&](std::uint32_t node) { is_near[node] = true; });
  }
  const std::vector<bool> holds = is_near;
  for (const Tetrahedron& element : setup.mesh.elements) {
    if (std::ranges::any_of(element, [&](std::uint32_t node) { return holds[node]; })) {
      std::ranges::for_each(element, [&](std::uint32_t node) { is_near[node] = true; });
    }
  }
  return is_near;
}

void note_negative_fluence(const Setup& setup, Result& result) {
  const std::vector<double>& fluence = result.fluence_per_cm2;
  const std::vector<bool> is_near = near_point_sources(setup);
  const double peak = std::ranges::max(fluence);
  for (const bool near : {true, false}) {
    int count = 0;
    double least = 0;
    for (std::size_t node = 0; node < fluence.size(); ++node) {
      if (is_near[node] == near && fluence[node] < 0) {
        ++count;
        least = std::min(least, fluence[node]);
      }
    }
    if (count > 0) {
      result.notes.push_back(
          fmt::format("the fluence is below zero at {} of {} nodes, down to {:.2g} of its peak, {}",
                      count, fluence.size(), least / peak,
                      near ? "beside a point source. If the fluence there matters, let a small "
                             "region shine instead"
                           : "since elements are too large for how fast the light falls there. "
                             "Refine the mesh"));
    }
  }
}

}  // namespace

Setup::Setup(Mesh given_mesh, Settings given_settings)
    : mesh(checked(std::move(given_mesh))),
      settings(checked(std::move(given_settings))),
      regions(regions_of(mesh, settings)),
      directions(settings.directions),
      body(mesh) {
  if (std::ranges::any_of(settings.regions, [](const Region& each) {
        return each.mus_per_cm > 0 && each.anisotropy != 0;
      })) {
    order = static_cast<int>(settings.scattering_order);
  }
  for (std::size_t cell = 0; cell < body.cells.size(); ++cell) {
    const double volume = body.volumes[cell];
    // A flat cell in a void would have no equations for a direction in its plane.
    const double least = 1e-13 * length(body.cells[cell].areas[0]);
    body.cells[cell].attenuation =
        std::max(kMass * volume * (region(cell).mua_per_cm + scattering_per_cm(cell, 0)), least);
    emission.insert(emission.end(), 4, 12 * region(cell).source_per_cm3 * volume / 4);
  }
  for (int number = 1; const PointSource& source : settings.point_sources) {
    emit_from_point(*this, source, number++);
  }

  source_power = std::reduce(emission.begin(), emission.end()) / 12;
  if (source_power < 1e-100) {
    throw InvalidInput(
        "there is no source; expected a point source, or source_per_cm3 in a region of the mesh");
  }
  for (double& each : emission) {
    each /= source_power;
  }
  check_detached(*this);
  check_point_cells(*this);
}

double Setup::scattering_per_cm(std::size_t cell, int degree) const {
  // The Henyey-Greenstein function's moments are the powers of g.
  const double g = region(cell).anisotropy;
  const double peak = g > 0 ? std::pow(g, order + 1) : 0;
  return region(cell).mus_per_cm * (std::pow(g, degree) - peak);
}

Result result_of(const Setup& setup, const std::vector<double>& fluence,
                 const std::vector<double>& leaving) {
  Result result{.source_power = setup.source_power,
                .absorbed_by_region = std::vector<double>(setup.settings.regions.size()),
                .fluence_per_cm2 = std::vector<double>(setup.mesh.nodes.size()),
                .notes = setup.notes};
  // Each cell has values of its own at a node. Their mean by volume keeps the integral.
  std::vector<double> volumes(setup.mesh.nodes.size());
  for (std::size_t corner = 0; corner < fluence.size(); ++corner) {
    const std::size_t cell = corner / 4;
    const double volume = setup.body.volumes[cell] / 4;
    const double absorbed = setup.region(cell).mua_per_cm * volume * fluence[corner];
    result.absorbed_fraction += absorbed;
    result.absorbed_by_region[setup.regions[setup.body.elements[cell]]] += absorbed;
    const std::uint32_t node = setup.nodes(cell)[corner % 4];
    result.fluence_per_cm2[node] += volume * fluence[corner];
    volumes[node] += volume;
  }
  for (std::size_t node = 0; node < volumes.size(); ++node) {
    result.fluence_per_cm2[node] *= volumes[node] > 0 ? setup.source_power / volumes[node] : 0;
  }

  for (std::size_t place = 0; const BoundaryFace& face : setup.body.boundary) {
    Triangle& triangle = result.boundary.emplace_back();
    double flux = 0;
    for (int i = 0; i < 3; ++i) {
      triangle[i] = setup.nodes(face.corners[i] / 4)[face.corners[i] % 4];
      flux += leaving[place++] / 3;
    }
    result.escaped_fraction += face.area * flux;
    result.flux_per_cm2.push_back(setup.source_power * flux);
  }
  note_negative_fluence(setup, result);
  return result;
}

void check_totals(const Setup& setup, Result& result) {
  const double unsure = 10 * setup.settings.tolerance;
  const auto check = [&](const std::string& name, double& total, double negative_part) {
    if (negative_part > unsure && negative_part > total / 2) {
      throw InvalidInput(
          fmt::format("the mesh is too coarse for how fast the light falls: {} comes out as "
                      "{:.2g}, with a negative part of {:.2g}. "
                      "Refine it, above all around any point source, or let a small region shine "
                      "in that source's place",
                      name, total, negative_part));
    }
    total = std::max(total, 0.0);
  };
  double entering = 0;
  for (std::size_t face = 0; face < result.flux_per_cm2.size(); ++face) {
    entering -= std::min(result.flux_per_cm2[face], 0.0) * setup.body.boundary[face].area /
                result.source_power;
  }
  check("the escaped fraction", result.escaped_fraction, entering);
  for (std::size_t i = 0; double& absorbed : result.absorbed_by_region) {
    check(fmt::format("what region {} absorbs", setup.settings.regions[i++].label), absorbed,
          -absorbed);
  }
}

}  // namespace unscatter::ordinates
