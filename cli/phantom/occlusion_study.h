#pragma once

#include "cli/phantom/phantom_files.h"

namespace unscatter::cli {

inline constexpr const char* kPhantomRegions = "regions.geojson";
inline constexpr const char* kPhantomCourse = "truth.csv";
/// Each keeps two files open until all are written.
inline constexpr int kMostPhantomScans = 400;

/// Such as "scan_07".
std::string occlusion_scan_name(int scan);

/// Besides the references and truth.hdr, which has a frame for each scan. `scans` is 0 for another
/// kind of phantom, which then moves an earlier study aside.
void add_occlusion_files(std::vector<formats::ResultFile>& files, int scans);

void write_occlusion_study(formats::ResultFolder& folder, const skin::Phantom& phantom, int scans);

}  // namespace unscatter::cli
