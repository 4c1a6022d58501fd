#include "formats/regions/geojson.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/check.h"
#include "core/base/text.h"

namespace unscatter::formats {
namespace {

using GeoJson = nlohmann::json;

/// Null if there is none.
const GeoJson& member_of(const GeoJson& object, const char* key) {
  static const GeoJson kNone;
  return object.contains(key) ? object[key] : kNone;
}

const GeoJson::array_t& as_list(const GeoJson& value, const char* what) {
  if (!value.is_array()) {
    throw InvalidInput(
        fmt::format("expected {} as a list, and not as {}", what, value.type_name()));
  }
  return value.get_ref<const GeoJson::array_t&>();
}

Polygon polygon_from(const GeoJson& rings) {
  constexpr double kFarthest = 1e9;
  const auto is_coordinate = [](const GeoJson& value) {
    return value.is_number() && std::abs(value.get<double>()) <= kFarthest;
  };
  Polygon polygon;
  for (const GeoJson& positions : as_list(rings, "a polygon's rings")) {
    Ring& ring = polygon.emplace_back();
    for (const GeoJson& at : as_list(positions, "a ring's positions")) {
      if (!at.is_array() || at.size() < 2 || !is_coordinate(at[0]) || !is_coordinate(at[1])) {
        throw InvalidInput("expected each position as [x, y], in pixels");
      }
      ring.push_back({.x = at[0], .y = at[1]});
    }
    if (ring.size() > 1 && ring[0].x == ring.back().x && ring[0].y == ring.back().y) {
      ring.pop_back();
    }
  }
  return polygon;
}

std::vector<Polygon> polygons_from(const GeoJson& geometry) {
  std::vector<Polygon> polygons;
  for (std::vector<const GeoJson*> waiting = {&geometry}; !waiting.empty();) {
    const GeoJson& each = *waiting.back();
    waiting.pop_back();
    const GeoJson& type = member_of(each, "type");
    if (type == "Polygon") {
      polygons.push_back(polygon_from(member_of(each, "coordinates")));
    } else if (type == "MultiPolygon") {
      std::ranges::transform(as_list(member_of(each, "coordinates"), "the polygons"),
                             std::back_inserter(polygons), polygon_from);
    } else if (type == "GeometryCollection") {
      for (const GeoJson& part : as_list(member_of(each, "geometries"), "the geometries")) {
        waiting.push_back(&part);
      }
    } else if (type.is_string() &&
               !is_any_of(type.get<std::string>(), {"*Point", "*LineString", "Feature"})) {
      throw InvalidInput(fmt::format(R"(its type is {}; expected "Polygon" or "MultiPolygon")",
                                     quote(type.get<std::string>())));
    }
  }
  return polygons;
}

std::string feature_name(const GeoJson& feature, std::size_t number) {
  const GeoJson& properties = member_of(feature, "properties");
  for (const GeoJson* holder : {&properties, &member_of(properties, "classification")}) {
    const GeoJson& name = member_of(*holder, "name");
    if (name.is_number() || (name.is_string() && !name.get<std::string>().empty())) {
      return name.is_number() ? name.dump() : name.get<std::string>();
    }
  }
  // QuPath's derived classes.
  const GeoJson& names = member_of(member_of(properties, "classification"), "names");
  if (names.is_array() && !names.empty() && std::ranges::all_of(names, &GeoJson::is_string)) {
    return fmt::format("{}", fmt::join(names.get<std::vector<std::string>>(), ": "));
  }
  return fmt::format("region {}", number);
}

}  // namespace

GeoJsonRegions parse_geojson(std::string_view text) {
  GeoJson root;
  try {
    root = GeoJson::parse(text);
  } catch (const GeoJson::exception& error) {
    const std::string_view message = error.what();
    throw InvalidInput("it is not JSON:" + printable(message.substr(message.find(']') + 1, 160)));
  }
  GeoJsonRegions read;
  std::vector<std::string> without_area;
  const auto add = [&](const GeoJson& feature) {
    const std::string name = feature_name(feature, read.regions.size() + without_area.size() + 1);
    in_context(quote(name), [&] {
      if (!member_of(feature, "type").is_string()) {
        throw InvalidInput("it has no \"type\"; expected a feature of GeoJSON");
      }
      std::vector<Polygon> polygons =
          polygons_from(feature.contains("geometry") ? feature["geometry"] : feature);
      polygons.empty() ? without_area.push_back(name)
                       : read.regions.push_back({.name = name, .polygons = std::move(polygons)});
    });
  };
  if (root.is_array() || root.contains("features")) {
    std::ranges::for_each(as_list(root.is_array() ? root : root["features"], "the features"), add);
  } else {
    add(root);
  }
  if (!without_area.empty()) {
    read.notes.push_back(fmt::format(
        "{}{} passed over, since only polygons have an area", quote(without_area[0]),
        without_area.size() > 1 ? fmt::format(" and {} more features are", without_area.size() - 1)
                                : " is"));
  }
  make_names_distinct(read.regions);
  return read;
}

GeoJsonRegions read_geojson(const Path& path) {
  const std::string text = read_text(path, kMostGeoJsonBytes);
  return in_context(path.string(), [&] { return parse_geojson(text); });
}

std::string format_geojson(const std::vector<Region>& regions, const std::string& description) {
  GeoJson features = GeoJson::array();
  for (const Region& region : regions) {
    GeoJson polygons = GeoJson::array();
    for (const Polygon& polygon : region.polygons) {
      GeoJson& rings = polygons.emplace_back(GeoJson::array());
      for (const Ring& ring : polygon) {
        GeoJson& positions = rings.emplace_back(GeoJson::array());
        for (std::size_t i = 0; !ring.empty() && i <= ring.size(); ++i) {
          positions.push_back({ring[i % ring.size()].x, ring[i % ring.size()].y});
        }
      }
    }
    const bool is_single = polygons.size() == 1;
    features.push_back({{"type", "Feature"},
                        {"geometry",
                         {{"type", is_single ? "Polygon" : "MultiPolygon"},
                          {"coordinates", is_single ? polygons[0] : polygons}}},
                        {"properties", {{"objectType", "annotation"}, {"name", region.name}}}});
  }
  // The type comes first, where readers look for it.
  return fmt::format(
      "{{\"type\":\"FeatureCollection\",{}\"features\":{}}}\n",
      description.empty() ? "" : fmt::format("\"description\":{},", GeoJson(description).dump()),
      features.dump(-1, ' ', false, GeoJson::error_handler_t::replace));
}

}  // namespace unscatter::formats
