#pragma once

#include <string>
#include <string_view>

#include "cli/common/console.h"

namespace unscatter::cli {

/// report.html, from the contents of run.json and maps.png. It has no script, and needs no other
/// file.
std::string report_page(const Json& run, std::string_view picture);

}  // namespace unscatter::cli
