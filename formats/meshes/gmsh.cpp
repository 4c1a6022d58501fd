// Gmsh's MSH 2.2 and 4.1, as text. An element's label is its physical tag, or 0 without one.
#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "formats/meshes/mesh_lines.h"

namespace unscatter::formats {
namespace {

class GmshParser {
 public:
  explicit GmshParser(const NamedText& file) : lines_(file) {}

  MeshFile parse() {
    while (lines_.next()) {
      const std::string section(lines_.word(0));
      if (!section.starts_with('$') ||
          (major_ == 0 && section != "$MeshFormat" && section != "$Comments")) {
        lines_.refuse(
            fmt::format("found {}; expected a section of Gmsh's, the first of which is "
                        "$MeshFormat",
                        quote(section)));
      }
      const std::string end = "$End" + section.substr(1);
      const bool was_read = read_section(section);
      lines_.next(quote(end));
      while (lines_.word(0) != end) {
        if (was_read) {
          lines_.refuse(fmt::format("the section is longer than its count says; expected {}", end));
        }
        lines_.next(quote(end));
      }
    }
    return builder_.finish(lines_);
  }

 private:
  bool read_section(const std::string& section) {
    if (section == "$MeshFormat") {
      read_format();
    } else if (section == "$Entities" && major_ == 4) {
      read_entities(/*partitioned=*/false);
    } else if (section == "$PartitionedEntities") {
      lines_.next("the count of partitions");
      for_each_counted(&GmshParser::pass_over);  // The ghosts.
      read_entities(/*partitioned=*/true);
    } else if (section == "$ParametricNodes") {
      for_each_counted(&GmshParser::read_parametric_node);
    } else if (section == "$Nodes") {
      for_each_counted(major_ == 2 ? &GmshParser::read_node : &GmshParser::read_node_block);
    } else if (section == "$Elements") {
      for_each_counted(major_ == 2 ? &GmshParser::read_element : &GmshParser::read_element_block);
    } else {
      return false;
    }
    return true;
  }

  void for_each_counted(void (GmshParser::*read)()) {
    lines_.next("a count");
    for (std::uint64_t count = lines_.whole(0, "the count"); count > 0; --count) {
      lines_.next("as many lines as the section's count says");
      (this->*read)();
    }
  }

  void read_format() {
    lines_.next("the format's version");
    const double version = lines_.real(0);
    major_ = version >= 2 && version < 3 ? 2 : 4;
    if ((major_ == 4 && version != 4.1) || lines_.real(1) != 0) {
      lines_.refuse(
          fmt::format("this is {}version {}; expected 2.2 or 4.1 as text, which "
                      "`gmsh IN.msh -save -format msh41 -o OUT.msh` writes",
                      lines_.real(1) != 0 ? "binary, of " : "", version));
    }
  }

  void pass_over() {}

  void read_entities(bool partitioned) {
    lines_.next("the counts of entities");
    const std::uint64_t flat =
        lines_.whole(0, "a count") + lines_.whole(1, "a count") + lines_.whole(2, "a count");
    const std::uint64_t all = flat + lines_.whole(3, "a count");
    for (std::uint64_t entity = 0; entity < all; ++entity) {
      lines_.next("another entity");
      if (entity < flat) {
        continue;
      }
      // After a volume's own tag, its parent and partitions if it has any, and its bounding box.
      const std::size_t place = partitioned ? 10 + lines_.whole(3, "the count of partitions") : 7;
      const std::uint64_t tags = lines_.whole(place, "the count of tags");
      if (tags > 1) {
        refuse_several_groups();
      }
      if (tags == 1) {
        labels_[lines_.whole(0, "the volume's tag")] = lines_.whole(place + 1, "the physical tag");
      }
    }
  }

  [[noreturn]] void refuse_several_groups() const {
    lines_.refuse("the volume is in several physical groups; expected one, to be its label");
  }

  void read_node() {
    lines_.expect_size(4, "the node's number, x, y and z");
    read_parametric_node();
  }

  void read_parametric_node() {
    builder_.add_node(lines_.whole(0, "the node's number"), lines_, 1);
  }

  void read_node_block() {
    const std::size_t parameters = lines_.real(2) != 0 ? lines_.whole(0, "the dimension", 3) : 0;
    std::vector<std::uint64_t> numbers;
    for (auto count = lines_.whole(3, "the count of nodes", ordinates::kMaxNodes); count > 0;
         --count) {
      lines_.next("another node's number");
      lines_.expect_size(1, "a node's number");
      numbers.push_back(lines_.whole(0, "the node's number"));
    }
    for (const std::uint64_t number : numbers) {
      lines_.next("another node's place");
      lines_.expect_size(3 + parameters, "x, y and z");
      builder_.add_node(number, lines_, 0);
    }
  }

  /// Points, lines and surfaces are passed over.
  void take_element(std::uint64_t type, std::size_t first_node, std::uint64_t label) {
    constexpr std::array kFlatTypes{1, 2, 3, 8, 9, 10, 15, 16};
    constexpr std::uint64_t kTetrahedron = 4;
    constexpr std::uint64_t kCurvedTetrahedron = 11;
    if (std::ranges::count(kFlatTypes, static_cast<std::int64_t>(type)) > 0) {
      return;
    }
    if (type == kCurvedTetrahedron) {
      builder_.note_curved_elements();
    } else if (type != kTetrahedron) {
      lines_.refuse(
          fmt::format("the element is of type {}; expected tetrahedra of 4 or 10 nodes", type));
    }
    lines_.expect_size(first_node + (type == kTetrahedron ? 4 : 10), "an element and its nodes");
    builder_.add_element(lines_, first_node, label);
  }

  void read_element() {
    const std::uint64_t tags = lines_.whole(2, "the count of tags");
    take_element(lines_.whole(1, "the element's type"), 3 + tags,
                 tags > 0 ? lines_.whole(3, "the physical tag") : 0);
    // Version 2 writes such an element once for each group.
    const ordinates::Mesh& mesh = builder_.mesh();
    if (const std::size_t count = mesh.elements.size();
        count > 1 && mesh.elements[count - 1] == mesh.elements[count - 2] &&
        mesh.labels[count - 1] != mesh.labels[count - 2]) {
      refuse_several_groups();
    }
  }

  void read_element_block() {
    const auto found = labels_.find(lines_.whole(1, "the entity's tag"));
    const std::uint64_t type = lines_.whole(2, "the elements' type");
    for (std::uint64_t count = lines_.whole(3, "the count of elements"); count > 0; --count) {
      lines_.next("another element");
      take_element(type, 1, found != labels_.end() ? found->second : 0);
    }
  }

  MeshLines lines_;
  MeshBuilder builder_{"gmsh"};
  int major_ = 0;
  std::map<std::uint64_t, std::uint64_t> labels_;  ///< Of the volumes.
};

}  // namespace

MeshFile parse_gmsh(const NamedText& file) {
  return GmshParser(file).parse();
}

}  // namespace unscatter::formats
