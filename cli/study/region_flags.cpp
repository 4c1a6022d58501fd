#include "cli/study/region_flags.h"

#include <fmt/format.h>

#include "cli/common/console.h"
#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/regions/geojson.h"

namespace unscatter::cli {
namespace {

Region parse_rectangle(const std::string& flag) {
  const std::size_t equals = flag.rfind('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InvalidInput(fmt::format("--region is {}; expected NAME=X,Y,W,H", quote(flag)));
  }
  const std::string name = flag.substr(0, equals);
  return in_context("--region " + quote(name), [&] {
    const std::vector<double> given =
        parse_numbers("its place", flag.substr(equals + 1), ',', 4, "X,Y,W,H");
    check_within("X", given[0], {.low = -1e9, .high = 1e9});
    check_within("Y", given[1], {.low = -1e9, .high = 1e9});
    check_within("W", given[2], {.low = 1, .high = 1e9});
    check_within("H", given[3], {.low = 1, .high = 1e9});
    return Region::rectangle(name, {.x = given[0], .y = given[1]}, {.x = given[2], .y = given[3]});
  });
}

}  // namespace

void RegionFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(flags.end(),
               {{.names = "--region",
                 .target = &rectangles,
                 .help = "A rectangle, in the maps' pixels and lines from 0; may be repeated",
                 .placeholder = "NAME=X,Y,W,H"},
                {.names = "--regions",
                 .target = &outlines,
                 .help = "Polygons, as QuPath or the viewer saves them; may be repeated",
                 .placeholder = "FILE.geojson"}});
}

std::vector<Region> RegionFlags::read() const {
  std::vector<Region> regions(rectangles.size());
  std::ranges::transform(rectangles, regions.begin(), parse_rectangle);
  for (const std::string& path : outlines) {
    formats::GeoJsonRegions file = formats::read_geojson(path);
    for (const std::string& note : file.notes) {
      say(fmt::format("Note: in {}, {}.", printable(path), note));
    }
    if (file.regions.empty()) {
      throw InvalidInput(fmt::format("{} has no polygon; expected regions with an area", path));
    }
    std::ranges::move(file.regions, std::back_inserter(regions));
  }
  make_names_distinct(regions);
  return regions;
}

}  // namespace unscatter::cli
