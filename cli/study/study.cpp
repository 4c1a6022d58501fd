#include "cli/study/study.h"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "formats/cubes/study_folder.h"

namespace unscatter::cli {
namespace {

bool holds_maps(const formats::Path& folder) {
  std::error_code absent;
  return exists(folder / "maps.hdr", absent);
}

/// A folder without maps is listed as it is, so that opening it tells why.
std::vector<formats::Path> results_at(const formats::Path& path) {
  if (is_any_of(path.filename().string(), {"maps.hdr", "maps.img"})) {
    return {path.has_parent_path() ? path.parent_path() : "."};
  }
  std::vector<formats::Path> inner = formats::folders_in(path);
  std::erase_if(inner, std::not_fn(holds_maps));
  std::ranges::stable_sort(inner, {}, [](const formats::Path& each) {
    return formats::natural_key(each.filename().string());
  });
  std::error_code absent;
  const bool is_one = inner.empty() || (holds_maps(path) && !exists(path / kStudyTable, absent));
  return is_one ? std::vector{path} : inner;
}

}  // namespace

std::vector<std::string> Study::add_folders(const std::vector<std::string>& folders) {
  std::vector<formats::StudyScan> results;
  for (const formats::Path folder : folders) {
    // A pattern such as maps/* names the table too.
    if (folders.size() == 1 || folder.filename() != kStudyTable) {
      for (const formats::Path& result : results_at(folder)) {
        results.push_back({.path = result});
      }
    }
  }
  formats::name_scans(results);
  std::vector<std::string> problems;
  for (const auto& [folder, name] : results) {
    try {
      if (!holds_maps(folder)) {
        throw InvalidInput(fmt::format("{} holds no maps.hdr; expected a folder that invert wrote",
                                       folder.string()));
      }
      put(StoredMaps(folder, name));
    } catch (const InvalidInput& error) {
      problems.emplace_back(error.what());
    } catch (const Json::exception& error) {
      problems.push_back(
          fmt::format("{} is damaged: {}", (folder / "run.json").string(), error.what()));
    }
  }
  const std::scoped_lock lock(mutex_);
  const auto time_of = [](const Scan& scan) {
    return scan.facts.time ? std::optional(scan.facts.time->instant) : std::nullopt;
  };
  if (folders.size() == 1 &&
      std::ranges::all_of(scans_, [&](const Scan& each) { return time_of(each).has_value(); })) {
    std::ranges::stable_sort(scans_, {}, time_of);
  }
  return problems;
}

void Study::put(const StoredMaps& stored) {
  put(Scan{.facts = stored.facts}, *stored.run);
}

void Study::put(std::shared_ptr<const MappedScan> growing, const Json& run) {
  put(Scan{.facts = growing->facts(), .growing = std::move(growing)}, run);
}

void Study::put(Scan scan, const Json& run) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& map : scan.facts.maps) {
    if (map != "flags" && std::ranges::count(styles_, map, &figures::MapStyle::name) == 0) {
      styles_.push_back(style_of(map, run, ranges_));
    }
  }
  scan.edition = editions_++;
  const auto place = std::ranges::find_if(
      scans_, [&](const Scan& each) { return each.facts.name == scan.facts.name; });
  (place == scans_.end() ? scans_.emplace_back() : *place) = std::move(scan);
}

void Study::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(scans_, [&](const Scan& each) { return each.facts.name == name; });
}

std::vector<Study::Scan> Study::scans() const {
  const std::scoped_lock lock(mutex_);
  return scans_;
}

std::vector<figures::MapStyle> Study::styles() const {
  const std::scoped_lock lock(mutex_);
  return styles_;
}

std::shared_ptr<const MappedScan> Study::open(int edition) const {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(scans_, edition, &Scan::edition);
  if (found == scans_.end()) {
    throw InvalidInput("there is no such scan, or its maps have been made anew");
  }
  const Scan scan = *found;
  lock.unlock();
  return scan.growing ? scan.growing : open_.get(edition, [&] {
    const StoredMaps stored(scan.facts.folder, scan.facts.name);
    return MappedScan(stored.facts, stored.cube, stored.spectra_finder());
  });
}

void StudyFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(
      flags.end(),
      {{.names = "DIR",
        .target = &folders,
        .help = "Folders that invert wrote, for one scan or for a study",
        .required = true},
       {.names = "--baseline",
        .target = &baseline,
        .help = "The scan or frame that changes are taken from, counted from 0, or its name",
        .placeholder = "N"},
       {.names = "--interval-s",
        .target = &interval_s,
        .help = "The time from one scan or frame to the next (default: from their headers)",
        .placeholder = "S"}});
}

bool StudyFlags::read_into(Study& study) const {
  check_within("--interval-s", interval_s.value_or(1), {.low = 1e-6, .high = 1e8});
  const std::vector<std::string> problems = study.add_folders(folders);
  if (study.scans().empty()) {
    throw InvalidInput(problems.empty() ? "no folder of maps is given" : problems[0]);
  }
  for (const std::string& problem : problems) {
    say(fmt::format("Left out: {}.", printable(problem)));
  }
  return problems.empty();
}

std::vector<Moment> moments_of(const std::vector<Study::Scan>& scans,
                               std::optional<double> interval_s) {
  const bool has_times = std::ranges::all_of(
      scans, [](const Study::Scan& each) { return each.facts.time && each.facts.frames == 1; });
  std::vector<Moment> moments;
  for (std::size_t scan = 0; scan < scans.size(); ++scan) {
    const auto& [first, own] = std::tie(scans[0].facts.time, scans[scan].facts.time);
    const double stated = has_times && first && own
                              ? std::chrono::duration<double>(own->instant - first->instant).count()
                              : kNaN;
    for (int frame = 0; frame < scans[scan].facts.frames; ++frame) {
      moments.push_back(
          {.scan = scan,
           .frame = frame,
           .seconds = interval_s ? *interval_s * static_cast<double>(moments.size()) : stated});
    }
  }
  // Some cameras state only when their program started.
  if (moments.size() > 1 &&
      std::ranges::all_of(moments, [](Moment each) { return each.seconds == 0; })) {
    std::ranges::for_each(moments, [](Moment& each) { each.seconds = kNaN; });
  }
  return moments;
}

std::size_t find_baseline(const std::string& flag, const std::vector<Study::Scan>& scans,
                          const std::vector<Moment>& moments) {
  const auto named = std::ranges::find_if(
      moments, [&](const Moment& each) { return scans[each.scan].facts.name == flag; });
  const double place = parse_number(flag).value_or(
      named == moments.end() ? -1 : static_cast<double>(named - moments.begin()));
  if (!(place >= 0 && place < static_cast<double>(moments.size())) || place != std::floor(place)) {
    throw InvalidInput(
        fmt::format("--baseline is {}; expected a number from 0 to {}, or a scan's name",
                    quote(flag), moments.size() - 1));
  }
  return static_cast<std::size_t>(place);
}

}  // namespace unscatter::cli
