// Tetrahedral meshes as Gmsh, TetGen, NIRFAST and MMC write them. Lengths stay in the file's unit.
#pragma once

#include <optional>

#include "core/ordinates/problem.h"
#include "formats/text/files.h"

namespace unscatter::formats {

struct MeshFile {
  std::string format;  ///< "gmsh", "tetgen", "nirfast" or "mmc".
  ordinates::Mesh mesh;
  std::vector<std::string> notes;  ///< What was assumed or passed over, to be shown to the user.
};

/// A file's text, and what messages call it.
struct NamedText {
  std::string name;
  std::string text;
};

// These throw InvalidInput that names the file and the line.
MeshFile parse_gmsh(const NamedText& file);
MeshFile parse_tetgen(const NamedText& nodes, const NamedText& elements);
MeshFile parse_mmc(const NamedText& nodes, const NamedText& elements);
MeshFile parse_nirfast(const NamedText& nodes, const NamedText& elements,
                       const std::optional<NamedText>& regions);

/// `path` is any one of the mesh's files, or their name without an ending.
MeshFile read_mesh(const Path& path);

}  // namespace unscatter::formats
