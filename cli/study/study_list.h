// study.json, which says what belongs to a study. Other folders beside it may be left over.
#pragma once

#include <array>

#include "cli/study/mapped_scan.h"
#include "core/skin/model/quantity.h"
#include "formats/cubes/study_folder.h"

namespace unscatter::cli {

inline constexpr const char* kStudyList = "study.json";

struct StudyRow {
  std::string name;
  formats::Path file;
  std::string outcome = "not done";  ///< Or "inverted", "redrawn", "up to date" or "failed".
  std::string time;
  std::optional<std::int64_t> skin_pixels;  ///< Only if its maps are current.
  std::array<double, skin::kMainMaps> medians{kNaN, kNaN, kNaN, kNaN};
  std::string problem;

  void take(const StoredMaps& stored);
};

bool is_study(const formats::Path& folder);

/// None unless it is a study. Throws InvalidInput.
std::vector<StudyRow> read_study_list(const formats::Path& folder);

/// The list, and the same as CSV.
std::vector<formats::ResultFile> study_files();
void write_study_files(formats::ResultFolder& files, const formats::Path& folder,
                       std::vector<StudyRow> rows);

Json describe_rows(const std::vector<StudyRow>& rows);

/// Rows for these scans, which are taken out of `earlier`. One that has maps in the study's folder
/// keeps their name, and no other gets it: those maps may be all that is left of a scan.
std::vector<StudyRow> join_study(const formats::Path& folder,
                                 const std::vector<formats::StudyScan>& scans,
                                 std::vector<StudyRow>& earlier);

}  // namespace unscatter::cli
