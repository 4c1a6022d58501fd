#pragma once

#include "cli/study/region_table.h"

namespace unscatter::cli {

/// The main figures, as a table on standard output.
void print_regions(const RegionTable& table);

/// Each remark once, with the scans that it holds for, on standard error.
void say_remarks(const RegionTable& table);

/// The bytes of a PNG file, with the first few regions.
std::string plot_regions(const RegionTable& table, const std::vector<figures::MapStyle>& styles);

}  // namespace unscatter::cli
