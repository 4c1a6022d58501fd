#include "formats/meshes/problem_file.h"

#include "formats/kinds/file_kind.h"
#include "formats/text/toml.h"

namespace unscatter::formats {
namespace {

constexpr auto kMeshUnits = std::to_array<std::string_view>({"cm", "mm"});
constexpr auto kIterations = std::to_array<std::string_view>({"gmres", "source"});
constexpr auto kTopKeys = std::to_array<std::string_view>(
    {"mesh_unit", "refractive_index", "directions", "scattering_order", "iteration", "tolerance",
     "max_sweeps", "region", "point_source"});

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
  const toml::node& written = required(table, "label");
  const double value = number(written, "label");
  const ordinates::Label label = in_context(fmt::format("line {}", written.source().begin.line),
                                            [&] { return ordinates::label_from(value); });
  const double scattering = number(required(table, "mus_per_cm"), "mus_per_cm");
  if (scattering > 0) {
    required(table, "g");
  }
  return {.label = label,
          .mua_per_cm = number(required(table, "mua_per_cm"), "mua_per_cm"),
          .mus_per_cm = scattering,
          .anisotropy = optional_number(table, "g").value_or(0),
          .source_per_cm3 = optional_number(table, "source_per_cm3").value_or(0)};
}

ordinates::PointSource point_source_from(const toml::table& table, double cm_per_unit) {
  check_keys(table, std::to_array<std::string_view>({"position", "power"}));
  required(table, "position");
  const auto place = fixed_list<3>(table, "position", "[x, y, z] in the mesh's unit", {});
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
  const bool in_mm = word_among(*root.get("mesh_unit"), "mesh_unit", kMeshUnits) == 1;
  ProblemFile file{.mesh_unit = in_mm ? "mm" : "cm", .cm_per_unit = in_mm ? 0.1 : 1};

  ordinates::Settings& settings = file.settings;
  settings.refractive_index =
      optional_number(root, "refractive_index").value_or(settings.refractive_index);
  file.gives_index = root.contains("refractive_index");
  settings.directions = counted(root, "directions", settings.directions);
  settings.scattering_order = counted(root, "scattering_order", settings.scattering_order);
  settings.tolerance = optional_number(root, "tolerance").value_or(settings.tolerance);
  settings.max_sweeps = counted(root, "max_sweeps", settings.max_sweeps);
  if (root.contains("iteration") &&
      word_among(*root.get("iteration"), "iteration", kIterations) == 1) {
    settings.method = ordinates::Method::kSourceIteration;
  }
  for (const toml::table* table : tables_under(root, "region", kTopKeys)) {
    settings.regions.push_back(region_from(*table));
  }
  for (const toml::table* table : tables_under(root, "point_source", kTopKeys)) {
    settings.point_sources.push_back(point_source_from(*table, file.cm_per_unit));
  }
  ordinates::check(settings);
  return file;
}

ProblemFile read_problem(const Path& path) {
  expect_kind(path, {FileKind::kProblem});
  const std::string text = read_text(path, kMaxTomlBytes);
  return in_context(path.string(), [&] { return parse_problem(text); });
}

}  // namespace unscatter::formats
