#include "formats/meshes/mesh_file.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "formats/kinds/file_kind.h"
#include "formats/text/encoding.h"

namespace unscatter::formats {
namespace {

/// Twice what the largest mesh needs.
constexpr std::size_t kMaxMeshBytes = std::size_t{1} << 29U;

NamedText load_text(const Path& path) {
  return {.name = path.string(), .text = read_text(path, kMaxMeshBytes)};
}

std::string ending_of(const Path& path) {
  return lower_case(path.extension().string());
}

bool is_one_of_a_set(const Path& path) {
  const std::string ending = ending_of(path);
  return ending == ".node" || ending == ".ele" || ending == ".elem" || ending == ".region";
}

bool is_of_mmc(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  return matches("node_*.dat", name) || matches("elem_*.dat", name);
}

/// The file of this name in `path`'s folder, in any case.
std::optional<Path> beside(const Path& path, const std::string& name) {
  if (is_regular_file(path.parent_path() / name)) {
    return path.parent_path() / name;
  }
  for (const Path& file : files_in(path.parent_path())) {
    if (lower_case(file.filename().string()) == lower_case(name)) {
      return file;
    }
  }
  return std::nullopt;
}

NamedText load_beside(const Path& path, const std::string& name) {
  return load_text(beside(path, name).value_or(path.parent_path() / name));
}

MeshFile read_set(const Path& path) {
  const std::string stem = (is_one_of_a_set(path) ? path.stem() : path.filename()).string();
  const std::string ending = ending_of(path);
  const bool tetgen = ending != ".elem" && ending != ".region" && beside(path, stem + ".ele");
  const bool nirfast = ending != ".ele" && beside(path, stem + ".elem");
  if (tetgen && nirfast) {
    throw InvalidInput(fmt::format("both {0}.ele and {0}.elem lie beside {1}; name one of them",
                                   stem, path.string()));
  }
  if (!tetgen && !nirfast) {
    if (!path.extension().empty()) {
      open_input(path);
    }
    throw InvalidInput(fmt::format(
        "{} is not a whole mesh; expected Gmsh's .msh, TetGen's .node and .ele, NIRFAST's .node "
        "and .elem, or MMC's node_NAME.dat and elem_NAME.dat",
        path.string()));
  }
  const NamedText nodes = load_beside(path, stem + ".node");
  if (tetgen) {
    return parse_tetgen(nodes, load_beside(path, stem + ".ele"));
  }
  const std::optional<Path> regions = beside(path, stem + ".region");
  return parse_nirfast(nodes, load_beside(path, stem + ".elem"),
                       regions ? std::optional(load_text(*regions)) : std::nullopt);
}

}  // namespace

MeshFile read_mesh(const Path& path) {
  expect_kind(path, {FileKind::kMesh});
  if (!is_one_of_a_set(path) && !is_of_mmc(path) && is_regular_file(path)) {
    std::string bytes = read_bytes(path, kMaxMeshBytes);
    const std::vector<std::string_view> start =
        split(std::string_view(bytes).substr(0, 40), " \r\n");
    const bool is_binary = start.size() > 2 && start[0] == "$MeshFormat" && start[2] == "1";
    return parse_gmsh(
        {.name = path.string(), .text = is_binary ? std::move(bytes) : decode_text(bytes)});
  }
  if (is_of_mmc(path)) {
    const std::string rest = path.filename().string().substr(std::string_view("node").size());
    return parse_mmc(load_beside(path, "node" + rest), load_beside(path, "elem" + rest));
  }
  return read_set(path);
}

}  // namespace unscatter::formats
