// Regions as GeoJSON (RFC 7946), with coordinates in pixels, as QuPath writes and reads them.
#pragma once

#include "core/imaging/region.h"
#include "formats/text/files.h"

namespace unscatter::formats {

inline constexpr std::size_t kMostGeoJsonBytes = 16 << 20;

struct GeoJsonRegions {
  std::vector<Region> regions;
  std::vector<std::string> notes;  ///< What was passed over.
};

/// A region for each feature that has an area, under its `name`, or else its class's. Takes a
/// collection, a list of features, one feature or a bare geometry. Throws InvalidInput.
GeoJsonRegions parse_geojson(std::string_view text);

/// The same, and its errors name the file.
GeoJsonRegions read_geojson(const Path& path);

/// Of their polygons.
std::string format_geojson(const std::vector<Region>& regions, const std::string& description = "");

}  // namespace unscatter::formats
