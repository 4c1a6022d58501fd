#include "formats/cubes/study_folder.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/cubes/capture_folder.h"
#include "formats/cubes/cube.h"
#include "formats/kinds/file_kind.h"

namespace unscatter::formats {
namespace {

constexpr int kDeepestFolder = 6;

/// An ENVI cube may be named by its header or by its data.
Path cube_itself(const Path& path) {
  const bool is_envi = lower_case(path.extension().string()) != ".toml" && !is_directory(path) &&
                       kind_of(path) == FileKind::kCube;
  return is_envi ? header_for(path).value_or(path) : path;
}

class ScanFinder {
 public:
  ScanFinder(const StudySearch& search, std::vector<std::string>& notes)
      : search_(&search), notes_(&notes) {}

  /// False for references and results.
  [[nodiscard]] bool may_be_a_scan(const Path& path) const {
    const std::string name = lower_case(path.filename().string());
    std::error_code ignored;
    if (is_any_of(name, {"._*", "whiteref*", "darkref*", "whitedarkref*"}) ||
        std::ranges::any_of(search_->passed_over, [&](const Path& each) {
          return equivalent(cube_itself(file_named_by(each)), cube_itself(path), ignored);
        })) {
      return false;
    }
    if (is_any_of(name, {"white.*", "dark.*", "truth.*", "maps.*", "dermal_absorption.*",
                         "panel_white.*"})) {
      notes_->push_back(
          fmt::format("{} is not taken for a scan, because of its name", printable(path.string())));
      return false;
    }
    return true;
  }

  /// Each is named by the way to it from `folder`. A scan that has a folder to itself goes by that.
  // NOLINTNEXTLINE(misc-no-recursion): no deeper than kDeepestFolder.
  [[nodiscard]] std::vector<StudyScan> within(const Path& folder, int depth) const {
    if (is_capture_or_video(folder)) {
      return {{.path = folder}};
    }
    if (depth > kDeepestFolder) {
      notes_->push_back(
          fmt::format("{} lies too deep to be searched for scans", printable(folder.string())));
      return {};
    }
    std::vector<StudyScan> scans;
    for (const Path& file : cube_files_in(folder)) {
      if (may_be_a_scan(file)) {
        scans.push_back({.path = file, .name = file.stem().string()});
      }
    }
    const std::size_t own = scans.size();
    for (const Path& inner : folders_in(folder)) {
      if (inner.filename().string().starts_with('.') || holds_only_results(inner) ||
          !may_be_a_scan(inner)) {
        continue;
      }
      const std::vector<StudyScan> theirs = within(inner, depth + 1);
      for (const StudyScan& scan : theirs) {
        scans.push_back(
            {.path = scan.path,
             .name = inner.filename().string() + (theirs.size() > 1 ? "_" + scan.name : "")});
      }
    }
    // A camera leaves previews and processed copies beside its one ENVI file.
    if (const std::optional<Path> scan = lone_envi_scan(folder);
        scan && (scans.size() == own || has_a_white_beside(*scan))) {
      if (scans.size() > 1) {
        notes_->push_back(
            fmt::format("{} is taken as the one scan of its folder; name the other cubes there to "
                        "invert them too",
                        printable(scan->string())));
      }
      return {{.path = folder}};
    }
    std::ranges::stable_sort(scans, {},
                             [](const StudyScan& each) { return natural_key(each.name); });
    return scans;
  }

 private:
  [[nodiscard]] bool is_capture_or_video(const Path& folder) const {
    return search_->folders_are_videos
               ? std::ranges::any_of(cube_files_in(folder),
                                     [&](const Path& each) { return may_be_a_scan(each); })
               : !cube_files_in(folder / "capture").empty();
  }

  [[nodiscard]] std::optional<Path> lone_envi_scan(const Path& folder) const {
    try {
      const Path scan = scan_at(folder);
      return may_be_a_scan(scan) ? std::optional(scan) : std::nullopt;
    } catch (const InvalidInput&) {
      return std::nullopt;
    }
  }

  static bool holds_only_results(const Path& folder) {
    const std::vector<Path> cubes = cube_files_in(folder);
    return (exists(folder / "study.json") && exists(folder / "study.csv") && cubes.empty()) ||
           (exists(folder / "run.json") && std::ranges::all_of(cubes, [](const Path& each) {
              return is_any_of(each.filename().string(),
                               {"maps.*", "dermal_absorption.*", "panel_white.*"});
            }));
  }

  const StudySearch* search_;
  std::vector<std::string>* notes_;
};

Path full_path(const Path& path) {
  const Path whole = absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

/// FILE:NAME keeps its NAME.
std::string own_name(const Path& path) {
  const Path file = file_named_by(path);
  std::string array = path.string().substr(file.string().size());
  std::ranges::replace_if(array, [](char letter) { return letter == ':' || letter == '/'; }, '_');
  return (is_directory(file) ? full_path(file).filename() : file.stem()).string() + array;
}

/// Scans that share a name get their folders' names before it, or else their endings after it.
void tell_names_apart(std::vector<StudyScan>& scans) {
  std::map<std::string, std::vector<StudyScan*>> by_name;
  for (StudyScan& scan : scans) {
    by_name[scan.name].push_back(&scan);
  }
  for (const auto& [name, sharing] : by_name) {
    Path common = full_path(sharing[0]->path).parent_path();
    for (const StudyScan* scan : sharing) {
      while (*full_path(scan->path).lexically_relative(common).begin() == "..") {
        common = common.parent_path();
      }
    }
    for (StudyScan* scan : sharing.size() > 1 ? sharing : std::vector<StudyScan*>()) {
      std::string way = full_path(scan->path).lexically_relative(common).parent_path().string();
      std::ranges::replace(way, '/', '_');
      scan->name = way.empty() ? name + file_named_by(scan->path).extension().string()
                               : fmt::format("{}_{}", way, name);
    }
  }
  std::set<std::string> taken;
  for (StudyScan& scan : scans) {
    while (!can_name_a_scan(scan.name) || !taken.insert(scan.name).second) {
      scan.name += '_';
    }
  }
}

}  // namespace

Path identity_of_scan(const Path& path) {
  try {
    return weakly_canonical(absolute(cube_itself(scan_at(path))));
  } catch (const InvalidInput&) {
    return weakly_canonical(absolute(path));  // A folder of frames.
  }
}

bool can_name_a_scan(const std::string& name) {
  return !is_any_of(name, {"", ".", "..", "study.csv", "study.json", "*/*"});
}

void name_scans(std::vector<StudyScan>& scans) {
  for (StudyScan& scan : scans) {
    scan.name = scan.name.empty() ? own_name(scan.path) : scan.name;
  }
  tell_names_apart(scans);
}

std::vector<StudyScan> find_scans(const std::vector<Path>& paths, const StudySearch& search,
                                  std::vector<std::string>& notes) {
  const ScanFinder finder(search, notes);
  std::vector<StudyScan> scans;
  std::set<Path> seen;
  const auto add = [&](const Path& path, std::string name) {
    if (seen.insert(full_path(cube_itself(path))).second) {
      scans.push_back({.path = path, .name = std::move(name)});
    }
  };
  for (const Path& path : paths) {
    if (paths.size() > 1 && !finder.may_be_a_scan(path)) {
      continue;
    }
    const std::vector<StudyScan> inside =
        is_directory(path) ? finder.within(path, 1) : std::vector<StudyScan>();
    if (inside.size() <= 1) {
      add(inside.empty() ? path : inside[0].path, own_name(path));
      continue;
    }
    for (const StudyScan& scan : inside) {
      add(scan.path, paths.size() > 1 ? own_name(path) + "_" + scan.name : scan.name);
    }
  }
  tell_names_apart(scans);
  std::ranges::sort(notes);
  notes.erase(std::ranges::unique(notes).begin(), notes.end());
  return scans;
}

}  // namespace unscatter::formats
