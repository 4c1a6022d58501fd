// Gmsh's MSH 2.2 and 4.1, as text or binary. An element's label is its physical tag, or 0.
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
      word_ = lines_.size();
      const bool was_read = read_section(section);
      const bool has_more = word_ < lines_.size();
      lines_.next(quote(end));
      while (has_more || lines_.word(0) != end) {
        if (was_read) {
          lines_.refuse(fmt::format("the section is longer than its count says; expected {}", end));
        }
        lines_.next(quote(end));
      }
    }
    return builder_.finish(lines_);
  }

 private:
  /// As Gmsh reads text, lines may end anywhere between numbers.
  double text_number(std::string_view what) {
    if (word_ == lines_.size()) {
      lines_.next(what);
      word_ = 0;
    }
    if (lines_.word(word_).starts_with('$')) {
      lines_.refuse(fmt::format("the section is shorter than its count says; expected {}", what));
    }
    return lines_.real(word_++);
  }

  /// `Stored` is its type in a binary file.
  template <class Stored>
  double number(std::string_view what) {
    if (!is_binary_) {
      return text_number(what);
    }
    Stored value{};
    lines_.take_bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return static_cast<double>(value);
  }

  std::uint64_t tag(std::string_view what) {
    return lines_.as_whole(number<std::int32_t>(what), what);
  }

  /// A count, or a node's number.
  std::uint64_t size(std::string_view what) {
    return major_ == 2 ? tag(what) : lines_.as_whole(number<std::uint64_t>(what), what);
  }

  template <class Stored>
  void skip(std::uint64_t count) {
    for (; count > 0; --count) {
      number<Stored>("another number");
    }
  }

  ordinates::Point point() {
    return {number<double>("x"), number<double>("y"), number<double>("z")};
  }

  bool read_section(const std::string& section) {
    if (section == "$MeshFormat") {
      read_format();
    } else if (section == "$Entities" && major_ == 4) {
      read_entities(/*partitioned=*/false);
    } else if (section == "$PartitionedEntities") {
      size("the count of partitions");
      skip<std::int32_t>(2 * size("the count of ghosts"));
      read_entities(/*partitioned=*/true);
    } else if (section == "$ParametricNodes" || (section == "$Nodes" && major_ == 2)) {
      read_old_nodes(section != "$Nodes");
    } else if (section == "$Elements" && major_ == 2) {
      read_old_elements();
    } else if (section == "$Nodes" || section == "$Elements") {
      std::uint64_t blocks = size("the count of blocks");
      skip<std::uint64_t>(3);
      for (; blocks > 0; --blocks) {
        section == "$Nodes" ? read_node_block() : read_element_block();
      }
    } else {
      return false;
    }
    return true;
  }

  void read_format() {
    const double version = text_number("the format's version");
    major_ = version >= 2 && version < 3 ? 2 : 4;
    is_binary_ = text_number("0 for text, or 1") != 0;
    const double bytes = text_number("the size of a number");
    if ((major_ == 4 && version != 4.1) ||
        (is_binary_ && (bytes != 8 || number<std::int32_t>("1") != 1))) {
      lines_.refuse(fmt::format(
          "this is version {}{}; expected 2.2 or 4.1, which "
          "`gmsh IN.msh -save -format msh41 -o OUT.msh` writes",
          version, is_binary_ ? ", in binary that is not little-endian with 64 bits" : ""));
    }
  }

  void read_entities(bool partitioned) {
    std::array<std::uint64_t, 4> counts{};
    std::ranges::generate(counts, [&] { return size("a count of entities"); });
    for (int dimension = 0; dimension <= 3; ++dimension) {
      for (std::uint64_t i = 0; i < counts[dimension]; ++i) {
        const std::uint64_t entity = tag("another entity");
        if (partitioned) {
          skip<std::int32_t>(2);  // Its parent.
          skip<std::int32_t>(size("the count of partitions"));
        }
        skip<double>(dimension == 0 ? 3 : 6);  // Where it is.
        const std::uint64_t groups = size("the count of tags");
        if (dimension < 3 || groups == 0) {
          skip<std::int32_t>(groups);
        } else if (groups == 1) {
          labels_[entity] = lines_.as_label(number<std::int32_t>("the physical tag"));
        } else {
          refuse_several_groups();
        }
        skip<std::int32_t>(dimension == 0 ? 0 : size("the count of its bounds"));
      }
    }
  }

  [[noreturn]] void refuse_several_groups() const {
    lines_.refuse("the volume is in several physical groups; expected one, to be its label");
  }

  void read_old_nodes(bool parametric) {
    for (auto count = lines_.as_whole(text_number("a count"), "the count"); count > 0; --count) {
      const std::uint64_t node = size("another node's number");
      builder_.add_node(lines_, node, point());
      if (parametric) {
        const std::uint64_t dimension = tag("the dimension");
        skip<std::int32_t>(1);
        skip<double>(dimension % 3);
      }
    }
  }

  void read_node_block() {
    const std::uint64_t dimension = tag("the dimension");
    skip<std::int32_t>(1);
    const std::uint64_t parameters = tag("whether it is parametric") != 0 ? dimension : 0;
    std::vector<std::uint64_t> nodes(lines_.as_whole(number<std::uint64_t>("a count"),
                                                     "the count of nodes", ordinates::kMaxNodes));
    std::ranges::generate(nodes, [&] { return size("another node's number"); });
    for (const std::uint64_t node : nodes) {
      builder_.add_node(lines_, node, point());
      skip<double>(parameters);
    }
  }

  /// Points, lines and surfaces are passed over.
  void read_nodes_of(std::uint64_t type, ordinates::Label label) {
    static const std::map<std::uint64_t, int> kNodesByType = {
        {1, 2}, {2, 3}, {3, 4}, {4, 4}, {8, 3}, {9, 6}, {10, 9}, {11, 10}, {15, 1}, {16, 8}};
    constexpr std::uint64_t kTetrahedron = 4;
    constexpr std::uint64_t kCurvedTetrahedron = 11;
    if (!kNodesByType.contains(type)) {
      lines_.refuse(
          fmt::format("the element is of type {}; expected tetrahedra of 4 or 10 nodes", type));
    }
    std::array<std::uint64_t, 10> nodes{};
    std::generate_n(nodes.begin(), kNodesByType.at(type), [&] { return size("a node number"); });
    if (type == kCurvedTetrahedron) {
      builder_.note_curved_elements();
    }
    if (type == kTetrahedron || type == kCurvedTetrahedron) {
      builder_.add_element(lines_, {nodes[0], nodes[1], nodes[2], nodes[3]}, label);
    }
  }

  /// Text gives each element's type and count of tags, and binary those of a run of elements.
  void read_old_elements() {
    std::uint64_t type = 0;
    std::uint64_t tags = 0;
    std::uint64_t alike = 0;
    for (auto count = lines_.as_whole(text_number("a count"), "the count"); count > 0; --count) {
      if (!is_binary_) {
        size("another element");
      }
      if (alike == 0) {
        type = tag("the element's type");
        alike = is_binary_ ? tag("the count of elements") : 1;
        tags = tag("the count of tags");
      }
      --alike;
      skip<std::int32_t>(is_binary_ ? 1 : 0);
      const ordinates::Label label =
          tags > 0 ? lines_.as_label(number<std::int32_t>("the physical tag")) : 0;
      skip<std::int32_t>(tags > 0 ? tags - 1 : 0);
      read_nodes_of(type, label);
      // An element is written once for each group that it is in.
      const ordinates::Mesh& mesh = builder_.mesh();
      if (const std::size_t last = mesh.elements.size() - 1;
          mesh.elements.size() > 1 && mesh.elements[last] == mesh.elements[last - 1] &&
          mesh.labels[last] != mesh.labels[last - 1]) {
        refuse_several_groups();
      }
    }
  }

  void read_element_block() {
    skip<std::int32_t>(1);
    const auto found = labels_.find(tag("the entity's tag"));
    const std::uint64_t type = tag("the elements' type");
    for (std::uint64_t count = size("the count of elements"); count > 0; --count) {
      size("another element");
      read_nodes_of(type, found != labels_.end() ? found->second : 0);
    }
  }

  MeshLines lines_;
  std::size_t word_ = 0;  ///< The next one on the current line.
  MeshBuilder builder_{"gmsh"};
  int major_ = 0;
  bool is_binary_ = false;
  std::map<std::uint64_t, ordinates::Label> labels_;  ///< Of the volumes.
};

}  // namespace

MeshFile parse_gmsh(const NamedText& file) {
  return GmshParser(file).parse();
}

}  // namespace unscatter::formats
