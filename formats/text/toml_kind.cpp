#include "formats/text/toml_kind.h"

#include "formats/text/toml.h"

namespace unscatter::formats {

TomlKind toml_kind(const Path& path) {
  const std::string text = read_text(path, kMaxTomlBytes);
  const toml::table root = in_context(path.string(), [&] { return parse_toml(text); });
  if (root.contains("mesh_unit") || root.contains("region")) {
    return TomlKind::kProblem;
  }
  return root.contains("preset") || root.contains("surface") ? TomlKind::kOptics : TomlKind::kModel;
}

}  // namespace unscatter::formats
