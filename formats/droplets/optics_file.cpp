#include "formats/droplets/optics_file.h"

#include <zlib.h>

#include "formats/kinds/file_kind.h"
#include "formats/text/toml.h"

namespace unscatter::formats {
namespace {

constexpr auto kOpticsKeys =
    std::to_array<std::string_view>({"preset", "droplet_mm", "surface", "sensor", "colour"});

droplets::Surface surface_from(const toml::table& table) {
  check_keys(table, std::to_array<std::string_view>({"position_mm", "radius_mm", "glass", "index",
                                                     "diameter_mm", "width_mm", "height_mm"}));
  const toml::node* glass = table.get("glass");
  const double radius_mm = optional_number(table, "radius_mm").value_or(0);
  return {.position_mm = number(required(table, "position_mm"), "position_mm"),
          .radius_mm = std::isinf(radius_mm) ? 0 : radius_mm,
          .glass = static_cast<droplets::Glass>(
              glass == nullptr ? 0 : word_among(*glass, "glass", droplets::kGlassNames)),
          .index = optional_number(table, "index"),
          .diameter_mm = optional_number(table, "diameter_mm"),
          .width_mm = optional_number(table, "width_mm"),
          .height_mm = optional_number(table, "height_mm")};
}

void read_sensor(const toml::node& node, bool has_preset, droplets::Sensor& sensor) {
  if (!node.is_table()) {
    refuse(node, "sensor is not a table; expected [sensor], once");
  }
  const toml::table& table = *node.as_table();
  check_misplaced(table, "[sensor]", kOpticsKeys);
  check_keys(table, std::to_array<std::string_view>(
                        {"centre_mm", "roll_deg", "columns", "rows", "pixel_mm"}));
  for (const char* key : {"centre_mm", "columns", "rows", "pixel_mm"}) {
    if (!has_preset) {
      required(table, key);
    }
  }
  const auto count = [&](std::string_view key, int otherwise) {
    return static_cast<int>(std::min<std::int64_t>(counted(table, key, otherwise), INT32_MAX));
  };
  sensor = {.centre_mm = fixed_list(table, "centre_mm", "[x, y, z]", sensor.centre_mm),
            .roll_deg = optional_number(table, "roll_deg").value_or(0),
            .columns = count("columns", sensor.columns),
            .rows = count("rows", sensor.rows),
            .pixel_mm = optional_number(table, "pixel_mm").value_or(sensor.pixel_mm)};
}

droplets::Colour laser_from(const toml::table& table) {
  check_keys(table, std::to_array<std::string_view>(
                        {"channel", "wavelength_nm", "beam_azimuth_deg", "elevation_deg"}));
  const auto [low, high] = fixed_list<2>(table, "elevation_deg", "[lowest, highest]", {-90, 90});
  return {.channel = static_cast<droplets::Channel>(
              word_among(required(table, "channel"), "channel", droplets::kChannelNames)),
          .wavelength_nm = number(required(table, "wavelength_nm"), "wavelength_nm"),
          .beam_azimuth_deg = number(required(table, "beam_azimuth_deg"), "beam_azimuth_deg"),
          .elevation_deg = {.low = low, .high = high}};
}

/// Tables that are given take the place of all of the preset's.
template <class Item>
void read_all(const toml::table& root, std::string_view key, Item (*read)(const toml::table&),
              std::vector<Item>& items) {
  if (const std::vector tables = tables_under(root, key, kOpticsKeys); !tables.empty()) {
    items.clear();
    for (const toml::table* table : tables) {
      items.push_back(read(*table));
    }
  }
}

/// A first line that matches only as long as nobody has edited the rest.
std::string seal_of(std::string_view text) {
  return fmt::format(
      "# Written by unscatter, with the checksum {:08x}. Once edited, it is never replaced.\n",
      crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

}  // namespace

droplets::Optics parse_optics(std::string_view text) {
  const toml::table root = parse_toml(text);
  check_keys(root, kOpticsKeys);
  const toml::node* preset = root.get("preset");
  droplets::Optics optics =
      preset == nullptr ? droplets::Optics{}
                        : droplets::preset(lower_case(trim(preset->value_or(std::string_view()))));
  optics.droplet_mm = fixed_list(root, "droplet_mm", "[x, y, z]", optics.droplet_mm);
  read_all(root, "surface", surface_from, optics.surfaces);
  read_all(root, "colour", laser_from, optics.colours);
  if (const toml::node* sensor = root.get("sensor")) {
    read_sensor(*sensor, preset != nullptr, optics.sensor);
  } else if (preset == nullptr) {
    throw InvalidInput(R"([sensor] is missing; expected it, or preset = "pike")");
  }
  droplets::check(optics);
  return optics;
}

droplets::Optics read_optics(const Path& path) {
  if (path == "pike") {
    return droplets::preset("pike");
  }
  expect_kind(path, {FileKind::kOptics});
  const std::string text = read_text(path, kMaxTomlBytes);
  return in_context(path.string(), [&] { return parse_optics(text); });
}

std::string format_optics(const droplets::Optics& optics) {
  std::string text = fmt::format("droplet_mm = [{}]\n", fmt::join(optics.droplet_mm, ", "));
  const auto add = [&](std::string_view key, std::optional<double> value) {
    text += value ? fmt::format("{} = {}\n", key, *value) : "";
  };
  for (const droplets::Surface& surface : optics.surfaces) {
    text += fmt::format("\n[[surface]]\nposition_mm = {}\n", surface.position_mm);
    add("radius_mm", surface.radius_mm != 0 ? std::optional(surface.radius_mm) : std::nullopt);
    if (surface.glass != droplets::Glass::kAir) {
      text +=
          fmt::format("glass = \"{}\"\n", droplets::kGlassNames[static_cast<int>(surface.glass)]);
    }
    add("index", surface.index);
    add("diameter_mm", surface.diameter_mm);
    add("width_mm", surface.width_mm);
    add("height_mm", surface.height_mm);
  }
  const droplets::Sensor& sensor = optics.sensor;
  text += fmt::format(
      "\n[sensor]\ncentre_mm = [{}]\nroll_deg = {}\ncolumns = {}\nrows = {}\npixel_mm = {}\n",
      fmt::join(sensor.centre_mm, ", "), sensor.roll_deg, sensor.columns, sensor.rows,
      sensor.pixel_mm);
  for (const droplets::Colour& colour : optics.colours) {
    text += fmt::format(
        "\n[[colour]]\nchannel = \"{}\"\nwavelength_nm = {}\nbeam_azimuth_deg = {}\nelevation_deg "
        "= [{}, {}]\n",
        colour.name(), colour.wavelength_nm, colour.beam_azimuth_deg, colour.elevation_deg.low,
        colour.elevation_deg.high);
  }
  return seal_of(text) + text;
}

ResultFile optics_file(std::string name) {
  return {.name = std::move(name), .is_ours = [](std::string_view text, bool /*beside_ours*/) {
            return text.starts_with(seal_of(text.substr(text.find('\n') + 1)));
          }};
}

}  // namespace unscatter::formats
