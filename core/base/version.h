#pragma once

#include <string>

namespace unscatter {

/// The release, as MAJOR.MINOR.PATCH.
std::string version();

}  // namespace unscatter
