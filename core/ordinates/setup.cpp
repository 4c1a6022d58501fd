#include "core/ordinates/setup.h"

#include <algorithm>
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

/// A source on a face, an edge or a node is shared evenly by the cells that meet there.
void emit_from_point(Setup& setup, const PointSource& source) {
  constexpr double kRounding = 1e-9;
  std::vector<std::pair<std::size_t, std::array<double, 4>>> holders;
  for (std::size_t cell = 0; cell < setup.body.cells.size(); ++cell) {
    const std::array weights = barycentric(setup.mesh, setup.nodes(cell), source.position_cm);
    const auto inside = [](double weight) { return weight > -kRounding && weight < 2; };
    if (std::ranges::all_of(weights, inside)) {
      holders.emplace_back(cell, weights);
    }
  }
  if (holders.empty()) {
    const auto [x, y, z] = source.position_cm;
    throw InvalidInput(
        fmt::format("the point source at ({:g}, {:g}, {:g}) cm is outside the mesh", x, y, z));
  }
  for (const auto& [cell, weights] : holders) {
    for (int corner = 0; corner < 4; ++corner) {
      setup.emission[4 * cell + corner] +=
          12 * source.power * weights[corner] / static_cast<double>(holders.size());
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
  for (const PointSource& source : settings.point_sources) {
    emit_from_point(*this, source);
  }

  source_power = std::reduce(emission.begin(), emission.end()) / 12;
  if (source_power < 1e-100) {
    throw InvalidInput(
        "there is no source; expected a point source, or source_per_cm3 in a region of the mesh");
  }
  for (double& each : emission) {
    each /= source_power;
  }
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
                .fluence_per_cm2 = std::vector<double>(setup.mesh.nodes.size())};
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
  return result;
}

}  // namespace unscatter::ordinates
