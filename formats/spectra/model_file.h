#pragma once

#include <string_view>

#include "core/skin/model/model.h"
#include "formats/text/files.h"

namespace unscatter::formats {

/// Reads a skin model from TOML, and checks it:
///
///     skin = "standard"
///     window_nm = [450, 800]
///     noise_sd = 0.002
///     [parameters]
///     epidermis_thickness_cm = 0.012             # fixed
///     melanin_per_cm = { start = 10, max = 40 }  # fitted
///
/// Chromophores' files are looked for from `folder`. Throws InvalidInput, also for any key that it
/// does not know.
skin::ModelSettings parse_model(std::string_view toml, const Path& folder = {});

/// The same, with the file's name in its errors.
skin::ModelSettings read_model(const Path& path);

}  // namespace unscatter::formats
