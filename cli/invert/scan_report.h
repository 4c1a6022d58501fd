// The files that describe a scan's maps: run.json, the pictures and report.html.
#pragma once

#include "cli/study/mapped_scan.h"

namespace unscatter::cli {

inline constexpr const char* kPicture = "maps.png";
inline constexpr const char* kReport = "report.html";

std::vector<formats::ResultFile> report_files(bool is_video);
bool is_report_file(const std::string& name);

/// `run` becomes run.json. The report has no script, and needs no other file.
void write_reports(formats::ResultFolder& folder, const MappedScan& scan, const Json& run);

}  // namespace unscatter::cli
