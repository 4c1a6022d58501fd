// Meshes whose nodes and elements are plain tables in files of their own.
#include <algorithm>

#include <fmt/format.h>

#include "formats/meshes/mesh_lines.h"

namespace unscatter::formats {
namespace {

/// The lines after a heading that gives their count, each with a node's number and place.
void read_numbered_nodes(MeshLines& lines, std::uint64_t count, std::size_t columns,
                         MeshBuilder& builder) {
  for (; count > 0; --count) {
    lines.next("another node");
    lines.expect_size(columns, "the node's number, x, y, z, and what else the first line says");
    builder.add_node(lines, lines.whole(0, "the node's number"), lines.point(1));
  }
  lines.expect_end();
}

/// The commonest of an element's four, and the larger on a tie.
ordinates::Label label_from_nodes(const ordinates::Tetrahedron& element,
                                  const std::vector<ordinates::Label>& of_nodes) {
  std::array<ordinates::Label, 4> labels{};
  std::ranges::transform(element, labels.begin(),
                         [&](std::uint32_t node) { return of_nodes[node]; });
  return std::ranges::max(labels, {}, [&](ordinates::Label label) {
    return std::pair(std::ranges::count(labels, label), label);
  });
}

void read_nirfast_regions(const NamedText& regions, ordinates::Mesh& mesh) {
  MeshLines lines(regions);
  std::vector<ordinates::Label> labels;
  while (lines.next()) {
    lines.expect_size(1, "a label");
    labels.push_back(lines.as_label(lines.real(0)));
  }
  if (labels.size() == mesh.nodes.size()) {
    std::ranges::transform(mesh.elements, mesh.labels.begin(),
                           [&](const auto& element) { return label_from_nodes(element, labels); });
  } else if (labels.size() == mesh.elements.size()) {
    mesh.labels = labels;
  } else {
    lines.refuse(fmt::format("there are {} labels; expected one for each of {} nodes",
                             labels.size(), mesh.nodes.size()));
  }
}

}  // namespace

MeshFile parse_tetgen(const NamedText& nodes, const NamedText& elements) {
  const auto counted = [](const MeshLines& heading, std::size_t place) {
    return place < heading.size() ? heading.whole(place, "a count of attributes", 1000) : 0;
  };
  MeshBuilder builder("tetgen");
  MeshLines lines(nodes);
  lines.next("the count of nodes");
  if (lines.size() > 1 && lines.real(1) != 3) {
    lines.refuse("the mesh is not in three dimensions");
  }
  read_numbered_nodes(lines, lines.whole(0, "the count of nodes", ordinates::kMaxNodes),
                      4 + counted(lines, 2) + counted(lines, 3), builder);

  lines = MeshLines(elements);
  lines.next("the count of elements");
  const std::uint64_t count = lines.whole(0, "the count of elements", ordinates::kMaxElements);
  const std::uint64_t corners = lines.size() > 1 ? lines.whole(1, "the nodes of an element") : 4;
  const std::uint64_t attributes = counted(lines, 2);
  if (corners == 10) {
    builder.note_curved_elements();
  } else if (corners != 4) {
    lines.refuse(fmt::format("an element has {} nodes; expected 4 or 10", corners));
  }
  for (std::uint64_t element = 0; element < count; ++element) {
    lines.next("another element");
    lines.expect_size(1 + corners + attributes, "the element's number, its nodes and attributes");
    builder.add_element(lines, lines.corners(1),
                        attributes > 0 ? lines.as_label(lines.real(lines.size() - 1)) : 0);
  }
  lines.expect_end();
  return builder.finish(lines);
}

MeshFile parse_mmc(const NamedText& nodes, const NamedText& elements) {
  const auto heading = [](MeshLines& lines, std::uint64_t most) {
    lines.next("a heading");
    lines.expect_size(2, "1, and the count of lines");
    return lines.whole(1, "the count of lines", most);
  };
  MeshBuilder builder("mmc");
  MeshLines lines(nodes);
  read_numbered_nodes(lines, heading(lines, ordinates::kMaxNodes), 4, builder);
  lines = MeshLines(elements);
  for (std::uint64_t count = heading(lines, ordinates::kMaxElements); count > 0; --count) {
    lines.next("another element");
    lines.expect_size(6, "the element's number, four nodes and its region");
    builder.add_element(lines, lines.corners(1), lines.as_label(lines.real(5)));
  }
  lines.expect_end();
  return builder.finish(lines);
}

MeshFile parse_nirfast(const NamedText& nodes, const NamedText& elements,
                       const std::optional<NamedText>& regions) {
  MeshBuilder builder("nirfast");
  MeshLines lines(nodes);
  while (lines.next()) {
    lines.expect_size(4, "a boundary flag, x, y and z");
    builder.add_node(lines, builder.nodes() + 1, lines.point(1));
  }
  lines = MeshLines(elements);
  while (lines.next()) {
    lines.expect_size(4, "a tetrahedron's nodes");
    builder.add_element(lines, lines.corners(0), 0);
  }
  MeshFile file = builder.finish(lines);
  if (regions) {
    read_nirfast_regions(*regions, file.mesh);
  } else {
    file.notes.emplace_back("there is no .region file, so every element has label 0");
  }
  return file;
}

}  // namespace unscatter::formats
