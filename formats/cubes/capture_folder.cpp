#include "formats/cubes/capture_folder.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace unscatter::formats {
namespace {

/// The headers in a folder whose names, in lower case and without the extension, pass `wanted`.
template <class Wanted>
std::vector<Path> headers_in(const Path& folder, Wanted wanted) {
  std::vector<Path> headers = files_in(folder);
  std::erase_if(headers, [&](const Path& path) {
    // macOS leaves a "._NAME" beside each file on a foreign disk.
    const std::string name = lower_case(path.stem().string());
    return lower_case(path.extension().string()) != ".hdr" || name.starts_with("._") ||
           !wanted(name);
  });
  return headers;
}

bool names_a_scan(const std::string& name) {
  return !name.starts_with("whiteref") && !name.starts_with("darkref") &&
         !name.starts_with("whitedarkref");
}

}  // namespace

Path scan_at(const Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) {
    return path;
  }
  std::vector<Path> scans = headers_in(path / "capture", names_a_scan);
  if (scans.empty()) {
    scans = headers_in(path, names_a_scan);
  }
  if (scans.empty()) {
    throw InvalidInput(
        fmt::format("{} is a folder without a scan; expected an ENVI header (.hdr) in it or in its "
                    "capture folder, or --video for a folder of frames",
                    path.string()));
  }
  if (scans.size() > 1) {
    throw InvalidInput(
        fmt::format("both {} and {} could be the scan; name the one to read, or give --video for a "
                    "folder of frames",
                    scans[0].string(), scans[1].string()));
  }
  return scans[0];
}

ReferenceFiles references_beside(const Path& header, bool any_name) {
  const std::string scan = lower_case(header.stem().string());
  const auto find = [&](const std::string& kind) -> std::optional<Path> {
    std::vector<Path> found = headers_in(
        header.parent_path(), [&](const std::string& name) { return name == kind + "_" + scan; });
    if (found.empty() && any_name) {
      found = headers_in(header.parent_path(),
                         [&](const std::string& name) { return name.starts_with(kind); });
    }
    if (found.size() > 1) {
      throw InvalidInput(fmt::format(
          "both {} and {} could be a reference of this scan; expected --white and --dark",
          found[0].string(), found[1].string()));
    }
    return found.empty() ? std::nullopt : std::optional(found[0]);
  };
  return {
      .white = find("whiteref"), .dark = find("darkref"), .dark_of_white = find("whitedarkref")};
}

bool has_a_white_beside(const Path& header) {
  return !headers_in(header.parent_path(), [](const std::string& name) {
            return name.starts_with("whiteref");
          }).empty();
}

}  // namespace unscatter::formats
