#include "formats/meshes/vtu.h"

#include <map>

#include <fmt/format.h>

#include "core/ordinates/body.h"

namespace unscatter::formats {
namespace {

template <class Values>
std::string data_array(std::string_view type, std::string_view name, const Values& values,
                       std::string_view more = "") {
  return fmt::format("<DataArray type=\"{}\" Name=\"{}\"{} format=\"ascii\">\n{}\n</DataArray>\n",
                     type, name, more, fmt::join(values, "\n"));
}

template <class Cell>
std::string grid(const std::vector<ordinates::Point>& nodes, const std::vector<Cell>& cells,
                 const std::string& data) {
  constexpr int kCorners = std::tuple_size_v<Cell>;
  constexpr int kVtkType = kCorners == 4 ? 10 : 5;
  std::vector<double> coordinates;
  for (const ordinates::Point node : nodes) {
    coordinates.insert(coordinates.end(), {node.x, node.y, node.z});
  }
  std::vector<std::uint32_t> corners;
  std::vector<std::size_t> ends;
  for (const Cell& cell : cells) {
    corners.insert(corners.end(), cell.begin(), cell.end());
    ends.push_back(corners.size());
  }
  return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="0.1" byte_order="LittleEndian">
<UnstructuredGrid>
<Piece NumberOfPoints="{}" NumberOfCells="{}">
<Points>
{}</Points>
<Cells>
{}{}{}</Cells>
{}</Piece>
</UnstructuredGrid>
</VTKFile>
)",
                     nodes.size(), cells.size(),
                     data_array("Float64", "Points", coordinates, R"( NumberOfComponents="3")"),
                     data_array("Int32", "connectivity", corners),
                     data_array("Int32", "offsets", ends),
                     data_array("UInt8", "types", std::vector(cells.size(), kVtkType)), data);
}

/// `kind` is "Point" or "Cell".
template <class Values>
std::string data_on(std::string_view kind, std::string_view type, std::string_view name,
                    const Values& values) {
  return fmt::format("<{0}Data Scalars=\"{1}\">\n{2}</{0}Data>\n", kind, name,
                     data_array(type, name, values));
}

}  // namespace

std::string fluence_vtu(const ordinates::Mesh& mesh, const ordinates::Result& result) {
  // VTK's integrals take a volume's sign from the order of its corners.
  std::vector<ordinates::Tetrahedron> elements = mesh.elements;
  for (ordinates::Tetrahedron& element : elements) {
    if (ordinates::signed_volume(mesh, element) < 0) {
      std::swap(element[0], element[1]);
    }
  }
  return grid(mesh.nodes, elements,
              data_on("Point", "Float64", "fluence_per_cm2", result.fluence_per_cm2) +
                  data_on("Cell", "Int32", "label", mesh.labels));
}

std::string boundary_vtu(const ordinates::Mesh& mesh, const ordinates::Result& result) {
  std::vector<ordinates::Point> nodes;
  std::map<std::uint32_t, std::uint32_t> places;
  std::vector<ordinates::Triangle> triangles = result.boundary;
  for (ordinates::Triangle& triangle : triangles) {
    for (std::uint32_t& node : triangle) {
      const auto [found, is_new] = places.emplace(node, nodes.size());
      if (is_new) {
        nodes.push_back(mesh.nodes.at(node));
      }
      node = found->second;
    }
  }
  return grid(nodes, triangles, data_on("Cell", "Float64", "flux_per_cm2", result.flux_per_cm2));
}

ResultFile vtu_file(std::string name) {
  return {.name = std::move(name), .is_ours = [](std::string_view start, bool beside_ours) {
            // ParaView indents what it saves.
            return beside_ours &&
                   start.find("\n<UnstructuredGrid>\n<Piece ") != std::string_view::npos;
          }};
}

}  // namespace unscatter::formats
