// The TOML file that gives a mesh its optics and sources.
#pragma once

#include "core/ordinates/problem.h"
#include "formats/text/files.h"

namespace unscatter::formats {

struct ProblemFile {
  std::string mesh_unit;
  double cm_per_unit = 1;
  ordinates::Settings settings;  ///< Checked.
  bool gives_index = false;
};

/// Throws InvalidInput that names the line or the key.
ProblemFile parse_problem(std::string_view text);

/// The same, with the file's name in its errors.
ProblemFile read_problem(const Path& path);

}  // namespace unscatter::formats
