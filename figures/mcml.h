#pragma once

#include "formats/mcml/mci.h"

namespace unscatter::formats {

/// Asks a run for the profiles that its figure shows.
void want_figure_profiles(mcml::Run& run);

/// R(r) beside the fluence map. The last ring and depth, which take all beyond them, are left out.
void save_png(const MciRun& input, const mcml::Result& result, const Path& path);

}  // namespace unscatter::formats
