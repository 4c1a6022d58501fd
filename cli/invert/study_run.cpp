#include "cli/invert/study_run.h"

#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/map_bands.h"
#include "cli/common/text_table.h"
#include "cli/invert/scan_report.h"
#include "cli/scan/scan_source.h"
#include "cli/study/study_list.h"
#include "core/base/text.h"

namespace unscatter::cli {
namespace {

/// The maps in this folder, if they are whole and were made as they would be now.
std::optional<StoredMaps> current_maps(const ScanInput& input, const ScanRecord::Place& place,
                                       bool with_ome_tiff) {
  const Json fingerprint = describe_source(input, place.folder)["fingerprint"];
  try {
    StoredMaps stored(place.folder, place.name);
    StudyRow().take(stored);
    const bool is_current =
        stored.run->at("complete") == true &&
        stored.run->at("source").at("fingerprint") == fingerprint &&
        stored.run->at("ome_tiff").is_string() == with_ome_tiff &&
        std::ranges::all_of(ScanRecord::files_of(input, with_ome_tiff), [&](const auto& file) {
          return !file.wanted || is_report_file(file.name) || exists(place.folder / file.name);
        });
    return is_current ? std::optional(std::move(stored)) : std::nullopt;
  } catch (const InvalidInput&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

/// From the stored maps, if a picture is missing or has other scales.
bool redraw_if_needed(const StoredMaps& stored, const Ranges& ranges) {
  check_ranges_name_maps(ranges, stored.facts.maps);
  const std::vector<formats::ResultFile> files = report_files(stored.facts.frames > 1);
  Json run = *stored.run;
  if (std::exchange(run["ranges"], ranges_to_json(ranges)) == ranges_to_json(ranges) &&
      std::ranges::all_of(files, [&](const formats::ResultFile& file) {
        return !file.wanted || exists(stored.facts.folder / file.name);
      })) {
    return false;
  }
  formats::ResultFolder folder(stored.facts.folder, files);
  write_reports(folder, MappedScan(stored.facts, stored.cube, stored.spectra_finder()), run);
  commit(folder);
  return true;
}

void print_rows(const std::vector<StudyRow>& rows) {
  TextTable table({"scan", "outcome", "time"},
                  {"skin pixels", "median melanin, 1/cm", "blood, %", "saturation, %"});
  for (const StudyRow& row : rows) {
    table.add({row.name, row.outcome, row.time,
               row.skin_pixels ? std::to_string(*row.skin_pixels) : "",
               shown(row.medians[0], "{:.2f}"), shown(100 * row.medians[1], "{:.2f}"),
               shown(100 * row.medians[kOxygenBand], "{:.0f}")});
  }
  table.print();
}

class StudyRun {
 public:
  StudyRun(ScanFlags flags, Inversion& inversion, std::size_t scans)
      : flags_(std::move(flags)), inversion_(&inversion), scans_(scans) {}

  /// Throws only for what is not the scan's fault.
  void run(StudyRow& row) {
    bar_.show(done_, scans_);
    const ScanRecord::Place place{.folder = formats::Path(inversion_->flags().folder) / row.name,
                                  .name = row.name};
    const auto fail = [&](const std::exception& error) {
      row.outcome = "failed";
      row.problem = error.what();
      inversion_->study().remove(row.name);
    };
    try {
      flags_.scan = row.file.string();
      row.outcome = bring_up_to_date(ScanInput(flags_), place);
      const StoredMaps stored(place.folder, place.name);
      row.take(stored);
      inversion_->study().put(stored);
    } catch (const std::exception& error) {
      fail(error);
      if (is_connecting_ || !is_bad_input(error)) {
        throw;
      }
      const bool is_new = said_.insert(error.what()).second;
      say(fmt::format("{} failed{}", printable(row.name),
                      is_new ? ": " + printable(row.problem) + "." : " likewise."));
    }
    ++done_;
  }

 private:
  static bool is_bad_input(const std::exception& error) {
    const auto* remote = dynamic_cast<const client::Error*>(&error);
    return remote != nullptr ? remote->kind() == client::Error::Kind::kBadInput
                             : dynamic_cast<const InvalidInput*>(&error) != nullptr;
  }

  const char* bring_up_to_date(const ScanInput& input, const ScanRecord::Place& place) {
    const InvertFlags& flags = inversion_->flags();
    if (const std::optional<StoredMaps> stored =
            flags.force ? std::nullopt : current_maps(input, place, flags.ome_tiff)) {
      return redraw_if_needed(*stored, inversion_->ranges()) ? "redrawn" : "up to date";
    }
    const auto say_once = [&](const std::string& message) {
      if (said_.insert(message).second) {
        say(fmt::format("{}: {}", printable(place.name), message));
      }
    };
    for (const std::string& note : input.notes) {
      say_once(as_note(note));
    }
    is_connecting_ = true;
    inversion_->connect();
    is_connecting_ = false;
    inversion_->invert(
        input, place,
        {.say = say_once,
         .show_progress = [&](int done, int all) { bar_.show(done_, scans_, 1.0 * done / all); },
         .prefix = fmt::format("Scan {} of {}: ", done_ + 1, scans_)},
        [](const ScanRecord&) {});
    return "inverted";
  }

  ScanFlags flags_;
  Inversion* inversion_;
  std::size_t scans_;
  std::size_t done_ = 0;
  bool is_connecting_ = false;
  std::set<std::string> said_;
  ProgressBar bar_{"scans"};
};

}  // namespace

void invert_study(const std::vector<formats::StudyScan>& scans, const ScanFlags& flags,
                  Inversion& inversion) {
  const formats::Path place = inversion.flags().folder;
  std::vector<StudyRow> others = read_study_list(place);
  const bool was_a_study = is_study(place);
  formats::ResultFolder folder(place, study_files());
  std::vector<StudyRow> rows = join_study(place, scans, others);
  std::erase_if(others, [](const StudyRow& row) {
    const bool has_gone = !exists(formats::file_named_by(row.file));
    if (has_gone) {
      say(as_note(printable(fmt::format("{} has gone, so {} leaves the study; its folder stays",
                                        row.file.string(), row.name))));
    }
    return has_gone;
  });
  const auto is_worth_a_list = [&] {
    return was_a_study || std::ranges::any_of(rows, [](const StudyRow& row) {
             return row.skin_pixels.has_value();
           });
  };
  const auto report = [&] {
    if (is_worth_a_list()) {
      others.insert(others.end(), rows.begin(), rows.end());
      write_study_files(folder, place, others);
      commit(folder);
    }
    inversion.flags().json ? print_json(describe_rows(rows)) : print_rows(rows);
    if (is_worth_a_list()) {
      say(fmt::format("The study's {} scans are listed in {}.", others.size(),
                      (place / "study.csv").string()));
    }
  };
  catch_interrupts();
  try {
    StudyRun study(flags, inversion, rows.size());
    for (StudyRow& row : rows) {
      stop_if_interrupted();
      study.run(row);
    }
  } catch (const std::exception&) {
    if (is_worth_a_list()) {
      report();
    }
    throw;
  }
  report();
  const auto failed = std::ranges::count(rows, "failed", &StudyRow::outcome);
  inversion.finish(fmt::format("Finished: {} of {} scans", std::ssize(rows) - failed, rows.size()));
  if (failed > 0) {
    throw InvalidInput(fmt::format("{} of {} scans failed", failed, rows.size()));
  }
}

}  // namespace unscatter::cli
