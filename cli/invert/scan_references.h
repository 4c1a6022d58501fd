#pragma once
// From a user's files and flags to a stream's references. Everything throws InvalidInput.

#include <optional>

#include "cli/invert/scan_input.h"
#include "core/base/check.h"

namespace unscatter::cli {

/// Tells the user what had to be assumed about a file.
void say_notes(const formats::Cube& file);

/// Those that the flags name, or else those beside the scan.
formats::ReferenceFiles choose_references(const formats::Cube& scan, const ScanFlags& flags);

/// Each is averaged over its lines. None for a scan that is reflectance already. A panel's curve
/// must cover `window_nm`.
std::optional<v1::References> make_references(const formats::Cube& scan,
                                              const formats::ReferenceFiles& files,
                                              const ScanFlags& flags, Interval window_nm);

}  // namespace unscatter::cli
