// From a user's files and flags to the first messages of a line stream. Throws InvalidInput.
#pragma once

#include <optional>
#include <string>

#include "cli/model_flags.h"
#include "formats/envi_reader.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Empty strings are files and choices that were not given.
struct ScanFlags {
  std::string white;
  std::string dark;
  std::optional<double> panel_reflectance;
  std::optional<double> saturation_level;
  ModelFlags model;
  OutputFlags outputs;
};

v1::StreamSetup make_setup(const formats::EnviReader& scan, const ScanFlags& flags);

/// The references, each averaged over its lines. None for a scan that is reflectance already.
std::optional<v1::References> make_references(const formats::EnviReader& scan,
                                              const ScanFlags& flags);

/// Opens a file, and tells the user what had to be assumed about it.
formats::EnviReader open_with_notes(const formats::Path& path);

}  // namespace unscatter::cli
