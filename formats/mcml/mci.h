// MCML 1.x's input files.
#pragma once

#include <string>
#include <vector>

#include "core/mcml/run.h"
#include "formats/text/files.h"

namespace unscatter::formats {

inline constexpr std::size_t kMaxMciBytes = 16 << 20;

struct MciRun {
  std::string output_name;  ///< Without any folder that the file put before it.
  mcml::Run run;            ///< It asks for no profiles, and its stream is its place in the file.
};

struct MciFile {
  std::vector<MciRun> runs;
  std::vector<std::string> notes;  ///< What was passed over, to be shown to the user.
};

/// Throws InvalidInput that names the line, and the run, layer and field.
MciFile parse_mci(std::string_view text);

/// The same, with the file's name in its errors.
MciFile read_mci(const Path& path);

}  // namespace unscatter::formats
