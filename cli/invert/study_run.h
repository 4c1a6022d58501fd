#pragma once

#include "cli/invert/inversion.h"
#include "formats/cubes/study_folder.h"

namespace unscatter::cli {

/// Inverts each scan into a folder of its name, unless the maps there are up to date, and ends with
/// one table. The study keeps its other scans. It goes on after a bad scan, and throws InvalidInput
/// for that only at the end. Any other failure would meet the later scans too, and stops it.
void invert_study(const std::vector<formats::StudyScan>& scans, const ScanFlags& flags,
                  Inversion& inversion);

}  // namespace unscatter::cli
