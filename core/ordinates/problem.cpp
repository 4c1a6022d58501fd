#include "core/ordinates/problem.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/ordinates/directions.h"

namespace unscatter::ordinates {
namespace {

constexpr Interval kCoefficient{.low = 0, .high = 1e6};
constexpr Interval kPower{.low = 0, .high = 1e30};

/// There may be millions, so only one that is wrong has its name written out.
void check_point(std::string_view kind, std::size_t number, Point point) {
  constexpr Interval kCoordinate{.low = -1e6, .high = 1e6};
  for (const double coordinate : {point.x, point.y, point.z}) {
    if (!kCoordinate.contains(coordinate)) {
      check_within(fmt::format("{} {}: a coordinate in cm", kind, number), coordinate, kCoordinate);
    }
  }
}

void check_count(std::string_view what, std::size_t count, std::size_t least, std::size_t most) {
  if (count < least || count > most) {
    throw InvalidInput(fmt::format("there are {} {}; expected {} to {}", count, what, least, most));
  }
}

}  // namespace

Label label_from(double number) {
  if (number < INT32_MIN || number > UINT32_MAX || number != std::floor(number)) {
    throw InvalidInput(fmt::format("a label is {}; expected a whole number of 32 bits", number));
  }
  return static_cast<Label>(static_cast<std::int64_t>(number));
}

void check(const Mesh& mesh) {
  check_count("elements", mesh.elements.size(), 1, kMaxElements);
  check_count("nodes", mesh.nodes.size(), 4, kMaxNodes);
  if (mesh.labels.size() != mesh.elements.size()) {
    throw InvalidInput(fmt::format("there are {} labels; expected one for each of {} elements",
                                   mesh.labels.size(), mesh.elements.size()));
  }
  for (std::size_t node = 0; node < mesh.nodes.size(); ++node) {
    check_point("node", node + 1, mesh.nodes[node]);
  }
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    Tetrahedron nodes = mesh.elements[element];
    std::ranges::sort(nodes);
    if (nodes.back() >= mesh.nodes.size()) {
      throw InvalidInput(
          fmt::format("element {} has the node index {}, which is out of range; expected 0 to {}",
                      element + 1, nodes.back(), mesh.nodes.size() - 1));
    }
    if (std::ranges::adjacent_find(nodes) != nodes.end()) {
      throw InvalidInput(fmt::format("element {} has one node twice; expected four", element + 1));
    }
  }
}

void check(const Settings& settings) {
  check_within("refractive_index", settings.refractive_index, {.low = 1, .high = 5});
  // Past half of the set's degree, scattering would not conserve energy.
  const int highest = std::min(kMaxScatteringOrder, Directions(settings.directions).degree / 2);
  check_within("scattering_order", static_cast<double>(settings.scattering_order),
               {.low = 0, .high = static_cast<double>(highest)});
  check_within("tolerance", settings.tolerance, {.low = 1e-12, .high = 1e-2});
  check_within("max_sweeps", static_cast<double>(settings.max_sweeps), {.low = 1, .high = 1e6});
  check_count("regions", settings.regions.size(), 1, kMaxElements);
  check_count("point sources", settings.point_sources.size(), 0, kMaxPointSources);

  std::set<Label> labels;
  for (const Region& region : settings.regions) {
    in_context(fmt::format("the region with label {}", region.label), [&] {
      if (!labels.insert(region.label).second) {
        throw InvalidInput("it is given twice");
      }
      check_within("mua_per_cm", region.mua_per_cm, kCoefficient);
      check_within("mus_per_cm", region.mus_per_cm, kCoefficient);
      check_within("g", region.anisotropy, {.low = -0.5, .high = 1});
      check_within("source_per_cm3", region.source_per_cm3, kPower);
    });
  }
  for (std::size_t place = 1; const PointSource& source : settings.point_sources) {
    check_point("point source", place, source.position_cm);
    check_within(fmt::format("point source {}: power", place++), source.power, kPower);
  }
}

std::vector<int> regions_of(const Mesh& mesh, const Settings& settings) {
  std::map<Label, int> places;
  for (int place = 0; const Region& region : settings.regions) {
    places[region.label] = place++;
  }
  std::vector<int> regions;
  for (const Label label : mesh.labels) {
    const auto found = places.find(label);
    if (found == places.end()) {
      throw InvalidInput(fmt::format(
          "region {} has no properties, and {} elements have that label; expected a region for it",
          label, std::ranges::count(mesh.labels, label)));
    }
    regions.push_back(found->second);
  }
  return regions;
}

}  // namespace unscatter::ordinates
