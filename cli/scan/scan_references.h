#pragma once
// From a user's files and flags to a stream's references. Everything throws InvalidInput.

#include <optional>

#include "cli/scan/scan_input.h"
#include "core/base/check.h"

namespace unscatter::cli {

/// Keeps what had to be assumed about a file.
void add_notes(std::vector<std::string>& notes, const formats::Cube& file);

/// An array in it is taken to have the scan's bands and axes.
formats::Cube open_reference(const formats::Cube& scan, const formats::Path& path,
                             formats::CubeOptions options = {});

/// Those that the flags name, or else those beside the scan.
formats::ReferenceFiles choose_references(const formats::Cube& scan, const ScanFlags& flags,
                                          std::vector<std::string>& notes);

/// True if the scan and its references are to be read as they are stored. A scale factor on only
/// some of them would put them in different units.
bool compares_counts(const formats::Cube& scan, const formats::ReferenceFiles& files,
                     const ScanFlags& flags);

/// True if much of the scan's first line is brighter than the white, as counts never are.
bool outshines(const formats::Cube& scan, const formats::Path& white);

/// Where the white's stored counts are clipped, or +infinity. Gains and the mean over its lines
/// would hide that from the server.
float stored_clipping_level(const formats::Cube& scan, const formats::Path& white);

/// For lines, each is averaged over its lines, and for frames over its frames. None for a scan that
/// is reflectance already. A panel's curve
/// must cover `window_nm`.
std::optional<v1::References> make_references(const ScanInput& input, const ScanFlags& flags,
                                              Interval window_nm, std::vector<std::string>& notes);

/// If the white is a frame camera's, divides the scan's lines by it, and leaves the server only the
/// panel and the exposure.
void calibrate_by_pixel(ScanInput& input, Interval window_nm);

}  // namespace unscatter::cli
