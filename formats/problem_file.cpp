#include "formats/problem_file.h"

#include "formats/toml.h"

namespace unscatter::formats {
namespace {

constexpr std::size_t kMaxProblemBytes = 1 << 20;
constexpr auto kTopKeys = std::to_array<std::string_view>(
    {"mesh_unit", "refractive_index", "directions", "scattering_order", "iteration", "tolerance",
     "max_sweeps", "region", "point_source"});

const toml::node& required(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) {
    refuse(table, fmt::format("{} is missing", key));
  }
  return *node;
}

std::int64_t counted(const toml::table& table, std::string_view key, std::int64_t otherwise) {
  const toml::node* node = table.get(key);
  if (node == nullptr) {
    return otherwise;
  }
  const double value = number(*node, key);
  return in_context(fmt::format("line {}", node->source().begin.line), [&] {
    return static_cast<std::int64_t>(whole_number(key, value, {.low = 0, .high = UINT32_MAX}));
  });
}

/// True for the second word.
bool either(const toml::node& node, std::string_view key, std::string_view first,
            std::string_view second) {
  const std::string word = lower_case(trim(node.value_or(std::string_view())));
  if (word != first && word != second) {
    refuse(node, fmt::format(R"({} is {}; expected "{}" or "{}")", key,
                             node.is_string() ? quote(word) : "not a word", first, second));
  }
  return word == second;
}

std::vector<const toml::table*> tables_under(const toml::table& root, std::string_view key) {
  std::vector<const toml::table*> tables;
  if (const toml::node* node = root.get(key)) {
    if (!node->is_array_of_tables()) {
      refuse(*node, fmt::format("{0} is not a list of tables; expected [[{0}]] before each", key));
    }
    for (const toml::node& each : *node->as_array()) {
      tables.push_back(each.as_table());
      for (const std::string_view top : kTopKeys) {
        if (const toml::node* misplaced = tables.back()->get(top)) {
          refuse(*misplaced, fmt::format("{} is under [[{}]], but is for the whole body; expected "
                                         "it above the first table",
                                         top, key));
        }
      }
    }
  }
  return tables;
}

ordinates::Region region_from(const toml::table& table) {
  // The nearest spelling would be a wrong hint.
  for (const auto& [key, node] : table) {
    const std::string name = lower_case(key.str());
    if (matches("musp*", name) || matches("*prime*", name) || matches("*reduced*", name)) {
      refuse(
          node,
          fmt::format("{} is the reduced scattering; expected mus_per_cm, which is that over 1 - g",
                      quote(key)));
    }
  }
  check_keys(table, std::to_array<std::string_view>(
                        {"label", "mua_per_cm", "mus_per_cm", "g", "source_per_cm3"}));
  required(table, "label");
  const double scattering = number(required(table, "mus_per_cm"), "mus_per_cm");
  if (scattering > 0) {
    required(table, "g");
  }
  return {.label = static_cast<std::uint32_t>(counted(table, "label", 0)),
          .mua_per_cm = number(required(table, "mua_per_cm"), "mua_per_cm"),
          .mus_per_cm = scattering,
          .anisotropy = optional_number(table, "g").value_or(0),
          .source_per_cm3 = optional_number(table, "source_per_cm3").value_or(0)};
}

ordinates::PointSource point_source_from(const toml::table& table, double cm_per_unit) {
  check_keys(table, std::to_array<std::string_view>({"position", "power"}));
  const toml::node& position = required(table, "position");
  const std::vector<double> place = numbers(position, "position");
  if (place.size() != 3) {
    refuse(position, "position is not three numbers; expected [x, y, z] in the mesh's unit");
  }
  return {.position_cm = cm_per_unit * ordinates::Point{place[0], place[1], place[2]},
          .power = optional_number(table, "power").value_or(1)};
}

}  // namespace

ProblemFile parse_problem(std::string_view text) {
  const toml::table root = parse_toml(text);
  check_keys(root, kTopKeys);
  if (!root.contains("mesh_unit")) {
    throw InvalidInput(R"(mesh_unit is missing; expected "mm" or "cm", since meshes do not say)");
  }
  const bool in_mm = either(*root.get("mesh_unit"), "mesh_unit", "cm", "mm");
  ProblemFile file{.mesh_unit = in_mm ? "mm" : "cm", .cm_per_unit = in_mm ? 0.1 : 1};

  ordinates::Settings& settings = file.settings;
  settings.refractive_index =
      optional_number(root, "refractive_index").value_or(settings.refractive_index);
  settings.directions = counted(root, "directions", settings.directions);
  settings.scattering_order = counted(root, "scattering_order", settings.scattering_order);
  settings.tolerance = optional_number(root, "tolerance").value_or(settings.tolerance);
  settings.max_sweeps = counted(root, "max_sweeps", settings.max_sweeps);
  if (root.contains("iteration") &&
      either(*root.get("iteration"), "iteration", "gmres", "source")) {
    settings.method = ordinates::Method::kSourceIteration;
  }
  for (const toml::table* table : tables_under(root, "region")) {
    settings.regions.push_back(region_from(*table));
  }
  for (const toml::table* table : tables_under(root, "point_source")) {
    settings.point_sources.push_back(point_source_from(*table, file.cm_per_unit));
  }
  ordinates::check(settings);
  return file;
}

ProblemFile read_problem(const Path& path) {
  const std::string text = read_text(path, kMaxProblemBytes);
  return in_context(path.string(), [&] { return parse_problem(text); });
}

bool is_problem_file(const Path& path) {
  const std::string text = read_text(path, kMaxProblemBytes);
  const toml::table root = in_context(path.string(), [&] { return parse_toml(text); });
  return root.contains("mesh_unit") || root.contains("region");
}

}  // namespace unscatter::formats
