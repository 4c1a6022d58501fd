// MCML 1.x's output files.
#pragma once

#include <string>

#include "formats/mcml/mci.h"

namespace unscatter::formats {

/// Asks a run for the profiles that an output file holds.
void want_mco_profiles(mcml::Run& run);

/// MCML's sections in MCML's order and units. What MCML has no place for, such as the standard
/// errors, stands in comments after `origin`, which is one line.
std::string format_mco(const MciRun& input, const mcml::Result& result, const std::string& origin);

}  // namespace unscatter::formats
