#include "cli/invert/study_run.h"

#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/map_bands.h"
#include "cli/common/text_table.h"
#include "cli/invert/scan_report.h"
#include "cli/scan/scan_source.h"
#include "core/base/text.h"
#include "core/skin/model/quantity.h"
#include "formats/tables/cells.h"

namespace unscatter::cli {
namespace {

constexpr const char* kStudyColumns = "scan,file,outcome,time,skin_pixels";

struct StudyRow {
  std::string name;
  std::string file;
  std::string outcome = "not done";  ///< Or "inverted", "redrawn", "up to date" or "failed".
  std::string time;
  std::optional<std::int64_t> skin_pixels;
  std::array<double, skin::kMainMaps> medians{kNaN, kNaN, kNaN, kNaN};
  std::string problem;

  void take(const StoredMaps& stored) {
    time = stored.facts.time ? stored.facts.time->text() : "";
    skin_pixels = stored.run->at("skin_pixels");
    for (int band = 0; band < skin::kMainMaps; ++band) {
      const Json& median = stored.run->at("median").at(kMapBands[band].name);
      medians[band] = median.is_number() ? median.get<double>() : kNaN;
    }
  }
};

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

std::string study_csv(const std::vector<StudyRow>& rows) {
  std::string csv = kStudyColumns;
  for (int band = 0; band < skin::kMainMaps; ++band) {
    csv += fmt::format(",{}", kMapBands[band].name);
  }
  csv += ",problem\n";
  for (const StudyRow& row : rows) {
    csv +=
        fmt::format("{},{},{},{},{}", formats::csv_text(row.name), formats::csv_text(row.file),
                    row.outcome, row.time, row.skin_pixels ? std::to_string(*row.skin_pixels) : "");
    for (const double median : row.medians) {
      csv += ',' + shown(median, "{:.4g}");
    }
    csv += fmt::format(",{}\n", row.problem.empty() ? "" : formats::csv_text(row.problem));
  }
  return csv;
}

Json describe_rows(const std::vector<StudyRow>& rows, const formats::Path& folder) {
  Json scans = Json::array();
  for (const StudyRow& row : rows) {
    Json& entry = scans.emplace_back(
        Json{{"scan", row.name},
             {"file", row.file},
             {"outcome", row.outcome},
             {"maps", row.skin_pixels ? Json((folder / row.name / "maps.hdr").string()) : Json()},
             {"time", row.time.empty() ? Json() : Json(row.time)},
             {"skin_pixels", row.skin_pixels ? Json(*row.skin_pixels) : Json()},
             {"problem", row.problem.empty() ? Json() : Json(row.problem)}});
    for (int band = 0; band < skin::kMainMaps; ++band) {
      entry["median"][kMapBands[band].name] = row.medians[band];
    }
  }
  return {{"table", (folder / kStudyTable).string()}, {"scans", scans}};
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
  StudyRun(const ScanFlags& flags, Inversion& inversion, std::size_t scans)
      : flags_(flags), inversion_(&inversion), scans_(scans) {}

  /// Throws only for what is not the scan's fault.
  void run(StudyRow& row) {
    bar_.show(done_, scans_);
    const ScanRecord::Place place{.folder = formats::Path(inversion_->flags().folder) / row.name,
                                  .name = row.name};
    const auto fail = [&](const std::exception& error) {
      row.outcome = "failed";
      row.problem = error.what();
      if (exists(place.folder / "maps.hdr")) {
        row.problem += "; the maps in its folder are from an earlier run, or incomplete";
      }
      inversion_->study().remove(row.name);
    };
    try {
      flags_.scan = row.file;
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
  formats::ResultFolder folder(place, {formats::text_file(kStudyTable, kStudyColumns)});
  std::vector<StudyRow> rows(scans.size());
  std::ranges::transform(scans, rows.begin(), [](const formats::StudyScan& scan) {
    return StudyRow{.name = scan.name, .file = scan.path.string()};
  });
  const auto has_any_maps = [&] {
    return std::ranges::any_of(rows,
                               [](const StudyRow& row) { return row.skin_pixels.has_value(); });
  };
  const auto report = [&] {
    inversion.flags().json ? print_json(describe_rows(rows, place)) : print_rows(rows);
    if (has_any_maps()) {
      folder.write(kStudyTable, study_csv(rows));
      commit(folder);
      say(fmt::format("Wrote {}, beside a folder for each scan.", (place / kStudyTable).string()));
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
    if (has_any_maps()) {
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
