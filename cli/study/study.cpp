#include "cli/study/study.h"

#include <cmath>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/study/study_list.h"
#include "core/base/text.h"

namespace unscatter::cli {
namespace {

bool holds_maps(const formats::Path& folder) {
  std::error_code absent;
  return exists(folder / "maps.hdr", absent);
}

std::vector<formats::Path> folders_of_maps(const formats::Path& path) {
  std::vector<formats::Path> inner = formats::folders_in(path);
  std::erase_if(inner, std::not_fn(holds_maps));
  std::ranges::stable_sort(inner, {}, [](const formats::Path& each) {
    return formats::natural_key(each.filename().string());
  });
  return inner;
}

std::vector<formats::Path> results_of_study(const formats::Path& study, Study::Findings& findings) {
  std::vector<formats::Path> results;
  std::vector<formats::Path> unlisted = folders_of_maps(study);
  for (const StudyRow& row : read_study_list(study)) {
    std::erase(unlisted, study / row.name);
    if (row.skin_pixels) {
      results.push_back(study / row.name);
    } else {
      findings.problems.push_back(
          fmt::format("the last run of invert has {} as {}", row.name, row.outcome));
    }
  }
  for (const formats::Path& folder : unlisted) {
    findings.notes.push_back(
        fmt::format("{} is no part of the study, and is left out", folder.string()));
  }
  return results;
}

/// A folder without maps is listed as it is, so that opening it tells why.
std::vector<formats::Path> results_at(const formats::Path& path, Study::Findings& findings) {
  if (is_any_of(path.filename().string(), {"maps.hdr", "maps.img"})) {
    return {path.has_parent_path() ? path.parent_path() : "."};
  }
  if (is_study(path)) {
    return results_of_study(path, findings);
  }
  const std::vector<formats::Path> inner = folders_of_maps(path);
  return inner.empty() || holds_maps(path) ? std::vector{path} : inner;
}

void note_oddities(const std::vector<Study::Scan>& scans, std::vector<std::string>& notes) {
  std::set<std::string> settings;
  std::string first;
  for (const Study::Scan& scan : scans) {
    const ScanFacts& facts = scan.facts;
    if (!facts.is_complete) {
      notes.push_back(fmt::format("{} is incomplete, since invert stopped in it", facts.name));
    }
    if (!facts.settings.empty() && settings.insert(facts.settings).second) {
      if (first.empty()) {
        first = facts.name;
      } else {
        notes.push_back(
            fmt::format("{} was fitted with other settings than {}, so a change between them may "
                        "not be the skin's",
                        facts.name, first));
      }
    }
  }
}

}  // namespace

Study::Findings Study::add_folders(const std::vector<std::string>& folders) {
  Findings findings;
  std::vector<formats::StudyScan> results;
  for (const formats::Path folder : folders) {
    // A pattern such as maps/* names the study's own files too.
    if (folders.size() == 1 || !is_any_of(folder.filename().string(), {"study.csv", kStudyList})) {
      for (const formats::Path& result : results_at(folder, findings)) {
        results.push_back({.path = result});
      }
    }
  }
  formats::name_scans(results);
  for (const auto& [folder, name] : results) {
    try {
      if (!holds_maps(folder)) {
        throw InvalidInput(fmt::format("{} holds no maps.hdr; expected a folder that invert wrote",
                                       folder.string()));
      }
      put(StoredMaps(folder, name));
    } catch (const InvalidInput& error) {
      findings.problems.emplace_back(error.what());
    } catch (const Json::exception& error) {
      findings.problems.push_back(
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
  note_oddities(scans_, findings.notes);
  return findings;
}

void Study::refresh() {
  for (const Scan& scan : scans()) {
    std::error_code absent;
    const auto written = last_write_time(scan.facts.folder / "maps.hdr", absent);
    if (!scan.growing && !absent && written != scan.facts.written) {
      try {
        put(StoredMaps(scan.facts.folder, scan.facts.name));
      } catch (const InvalidInput&) {
        continue;  // They are being replaced, and will be whole by the next call.
      }
    }
  }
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
  const Scan scan = [&] {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(scans_, edition, &Scan::edition);
    if (found == scans_.end()) {
      throw InvalidInput("there is no such scan, or its maps have been made anew");
    }
    return *found;
  }();
  return scan.growing ? scan.growing : open_.get(edition, [&] {
    const StoredMaps stored(scan.facts.folder, scan.facts.name);
    if (stored.facts.written != scan.facts.written) {
      throw InvalidInput(
          fmt::format("the maps of {} have meanwhile been made anew", scan.facts.name));
    }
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
        .help = "What changes are taken from: a scan's name, or a scan or frame counted from 0 "
                "(default: the first)",
        .placeholder = "N"},
       {.names = "--interval-s",
        .target = &interval_s,
        .help = "The time from one scan or frame to the next (default: from their headers)",
        .placeholder = "S"}});
}

Study::Findings StudyFlags::read_into(Study& study) const {
  check_within("--interval-s", interval_s.value_or(1), {.low = 1e-6, .high = 1e8});
  Study::Findings findings = study.add_folders(folders);
  const std::vector<std::string>& problems = findings.problems;
  if (study.scans().empty()) {
    throw InvalidInput(problems.empty() ? "no folder of maps is given" : problems[0]);
  }
  for (const std::string& problem : problems) {
    say(fmt::format("Left out: {}.", printable(problem)));
  }
  for (const std::string& note : findings.notes) {
    say(as_note(printable(note)));
  }
  return findings;
}

std::vector<Moment> moments_of(const std::vector<Study::Scan>& scans,
                               std::optional<double> interval_s) {
  std::vector<double> starts;
  for (const Study::Scan& scan : scans) {
    const auto& [first, own] = std::tie(scans[0].facts.time, scan.facts.time);
    starts.push_back(
        first && own ? std::chrono::duration<double>(own->instant - first->instant).count() : kNaN);
  }
  // Some cameras state only when their program started.
  const bool are_stated =
      std::ranges::none_of(starts, [](double each) { return std::isnan(each); }) &&
      (starts.size() == 1 || std::ranges::count(starts, 0) < std::ssize(starts));
  const bool has_video =
      std::ranges::any_of(scans, [](const Study::Scan& each) { return each.facts.frames > 1; });
  const bool uses_starts = are_stated && has_video == interval_s.has_value();
  std::vector<Moment> moments;
  for (std::size_t scan = 0; scan < scans.size(); ++scan) {
    for (int frame = 0; frame < scans[scan].facts.frames; ++frame) {
      moments.push_back({.scan = scan,
                         .frame = frame,
                         .seconds = uses_starts ? starts[scan] + (frame * interval_s.value_or(0))
                                                : interval_s.value_or(kNaN) *
                                                      static_cast<double>(moments.size())});
    }
  }
  return moments;
}

std::size_t find_baseline(const std::string& flag, const std::vector<Study::Scan>& scans,
                          const std::vector<Moment>& moments) {
  const auto named = std::ranges::find_if(moments, [&](const Moment& each) {
    return flag.empty() || scans[each.scan].facts.name == flag;
  });
  if (named != moments.end()) {
    return named - moments.begin();
  }
  const double place = parse_number(flag).value_or(-1);
  if (place < 0 || place >= static_cast<double>(moments.size()) || place != std::floor(place)) {
    throw InvalidInput(
        fmt::format("--baseline is {}; expected a number from 0 to {}, or a scan's name",
                    quote(flag), moments.size() - 1));
  }
  return static_cast<std::size_t>(place);
}

}  // namespace unscatter::cli
