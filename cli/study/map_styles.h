// How each map is coloured. The scales do not depend on the values, so pictures can be compared.
#pragma once

#include <map>

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "figures/skin_maps.h"

namespace unscatter::cli {

/// The ends of colour scales, by the map's name and in its own unit.
using Ranges = std::map<std::string, Interval>;

Flag range_flag(std::vector<std::string>& target);

/// These throw InvalidInput.
Ranges parse_ranges(const std::vector<std::string>& flags);
void check_ranges_name_maps(const Ranges& ranges, const std::vector<std::string>& maps);

/// As run.json has them.
Json ranges_to_json(const Ranges& ranges);

/// `run` has the `settings` and the `ranges` of run.json, if they are known.
figures::MapStyle style_of(const std::string& map, const Json& run, const Ranges& given = {});

}  // namespace unscatter::cli
