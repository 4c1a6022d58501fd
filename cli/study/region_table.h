// The regions of a whole study, as `regions` and the viewer write them.
#pragma once

#include "cli/study/region_measures.h"
#include "cli/study/study.h"

namespace unscatter::cli {

/// The first line of the CSV file.
inline constexpr const char* kRegionColumns =
    "scan,frame,time,seconds,region,pixels,doubtful_pixels,map,median,lower_quartile,upper_"
    "quartile,"
    "change,fit,fit_sd,fit_change,remark";

/// A measure's own keys in JSON. Each map's median stands under the map's name.
Json describe_measure(const RegionMeasure& measure);

struct RegionTable {
  std::vector<Study::Scan> scans;
  std::vector<Moment> moments;
  std::vector<std::string> regions;
  std::vector<std::vector<RegionMeasure>> measures;  ///< By moment, and then by region.
  std::size_t baseline = 0;                          ///< Among the moments.

  /// A scan's name, and for a video its frame.
  [[nodiscard]] std::string name_of(std::size_t moment) const;

  /// One entry of the list that the JSON is.
  [[nodiscard]] Json describe(std::size_t moment, std::size_t region) const;
  /// One moment's lines of the CSV file, which has a row for each region and map.
  [[nodiscard]] std::string csv_rows(std::size_t moment) const;
};

}  // namespace unscatter::cli
