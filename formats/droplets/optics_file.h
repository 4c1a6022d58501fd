// A droplet's optics as TOML. docs/droplets.md describes it.
#pragma once

#include "core/droplets/camera/optics.h"
#include "formats/text/result_folder.h"

namespace unscatter::formats {

/// Both return checked optics, or throw InvalidInput.
droplets::Optics parse_optics(std::string_view text);
/// `path` may also be a preset's name.
droplets::Optics read_optics(const Path& path);

/// It has every value, and so no preset.
std::string format_optics(const droplets::Optics& optics);

/// Such a file among those of a result. It is ours only until a user edits it.
ResultFile optics_file(std::string name);

}  // namespace unscatter::formats
