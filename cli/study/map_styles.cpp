#include "cli/study/map_styles.h"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/text.h"

namespace unscatter::cli {
namespace {

/// docs/studies.md states these, and the Python package's plots have them too.
std::vector<figures::MapStyle> stated_styles(bool is_organ) {
  using enum figures::Palette;
  const auto percent = [](figures::MapStyle style) {
    style.unit = "%";
    style.scale = 100;
    return style;
  };
  return {
      {.name = "melanin_per_cm",
       .title = "Melanin (absorption at 694 nm)",
       .unit = "1/cm",
       .palette = kBrown,
       .range = {{1, 60}},
       .logarithmic = true},
      percent({.name = "blood_fraction",
               .title = "Blood fraction",
               .palette = kRed,
               .fades = true,
               .range = {{0, is_organ ? 0.3 : 0.05}}}),
      percent({.name = "oxygen_saturation",
               .title = "Oxygen saturation",
               .palette = kFlame,
               .fades = true,
               .range = {{0, 1}}}),
      {.name = "reduced_scattering_per_cm",
       .title = "Reduced scattering (500 nm)",
       .unit = "1/cm",
       .range = is_organ ? Interval{0, 40} : Interval{20, 70}},
      percent(
          {.name = "residual_rms", .title = "Residual (RMS reflectance)", .range = {{0, 0.01}}}),
      percent({.name = "water_fraction", .title = "Water", .range = {{0, 1}}}),
      percent({.name = "lipid_fraction", .title = "Lipid", .range = {{0, 1}}}),
      {.name = "gain", .title = "Gain", .range = {{0, 2}}}};
}

std::optional<Interval> interval_at(const Json& run, const Json::json_pointer& place) {
  return run.contains(place / "min") && run.contains(place / "max")
             ? std::optional(Interval{.low = run[place / "min"], .high = run[place / "max"]})
             : std::nullopt;
}

}  // namespace

Flag range_flag(std::vector<std::string>& target) {
  return {
      .names = "--range",
      .target = &target,
      .help = "The ends of a map's colour scale, such as blood_fraction=0:0.02; may be repeated",
      .placeholder = "NAME=MIN:MAX"};
}

Ranges parse_ranges(const std::vector<std::string>& flags) {
  Ranges ranges;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    const std::string name = flag.substr(0, equals);
    const std::vector<double> ends =
        parse_numbers("--range", flag.substr(equals + 1), ':', 2, "NAME=MIN:MAX");
    if (equals == std::string::npos || !(ends[0] < ends[1]) || !std::isfinite(ends[1] - ends[0])) {
      throw InvalidInput(
          fmt::format("--range is {}; expected NAME=MIN:MAX, with MIN below MAX", quote(flag)));
    }
    if (ends[1] > 1 && is_any_of(name, {"*_fraction", "*_fraction_sd", "oxygen_saturation*"})) {
      throw InvalidInput(
          fmt::format("--range is {}; expected fractions up to 1, as in the maps, and not percent",
                      quote(flag)));
    }
    ranges[name] = {.low = ends[0], .high = ends[1]};
  }
  return ranges;
}

void check_ranges_name_maps(const Ranges& ranges, const std::vector<std::string>& maps) {
  const std::vector<std::string_view> known(maps.begin(), maps.end());
  for (const auto& [name, range] : ranges) {
    if (std::ranges::count(known, name) == 0) {
      throw InvalidInput(
          fmt::format("--range names {}, which is no map; {}", quote(name), suggest(name, known)));
    }
  }
}

Json ranges_to_json(const Ranges& ranges) {
  Json json = Json::object();
  for (const auto& [name, range] : ranges) {
    json[name] = {{"min", range.low}, {"max", range.high}};
  }
  return json;
}

figures::MapStyle style_of(const std::string& map, const Json& run, const Ranges& given) {
  const Json::json_pointer model("/settings/model");
  const bool is_organ =
      run.contains(model / "preset") && run[model / "preset"] == "SKIN_PRESET_ORGAN";
  figures::MapStyle style{
      .name = map, .title = map, .range = interval_at(run, model / "parameters" / map / "fitted")};
  for (const figures::MapStyle& stated : stated_styles(is_organ)) {
    if (map == stated.name) {
      style = stated;
    } else if (map == stated.name + "_sd") {
      style = {
          .name = map, .title = stated.title + ": sd", .unit = stated.unit, .scale = stated.scale};
    }
  }
  if (given.contains(map)) {
    style.range = given.at(map);
  } else if (const auto stored = interval_at(run, Json::json_pointer("/ranges") / map)) {
    style.range = stored;
  }
  style.logarithmic = style.logarithmic && style.range && style.range->low > 0;
  return style;
}

}  // namespace unscatter::cli
