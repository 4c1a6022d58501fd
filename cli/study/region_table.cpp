#include "cli/study/region_table.h"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/map_bands.h"
#include "formats/tables/cells.h"

namespace unscatter::cli {
namespace {

/// Enough to tell any two float32 apart. A missing number is an empty cell.
std::string number_cell(double value) {
  return std::isnan(value) ? "" : fmt::format("{:.9g}", value);
}

}  // namespace

Json describe_measure(const RegionMeasure& measure) {
  Json entry = {{"pixels", measure.pixels}, {"doubtful_pixels", measure.doubtful_pixels}};
  Json more = {{"lower_quartile", {}}, {"upper_quartile", {}}, {"change", {}}, {"fit", {}},
               {"fit_change", {}},     {"fit_flags", {}}};
  for (const RegionMeasure::Map& map : measure.maps) {
    entry[map.name] = map.values.median;
    more["lower_quartile"][map.name] = map.values.lower;
    more["upper_quartile"][map.name] = map.values.upper;
    more["change"][map.name] = map.change;
    if (measure.fit_flags) {
      more["fit_change"][map.name] = map.fit_change;
      more["fit"][map.name] = map.fit;
      more["fit_flags"] = flag_names(*measure.fit_flags);
    }
  }
  entry.update(more);
  entry["remark"] = measure.remark.empty() ? Json() : Json(measure.remark);
  return entry;
}

std::string RegionTable::name_of(std::size_t moment) const {
  const ScanFacts& scan = scans[moments[moment].scan].facts;
  return scan.frames > 1 ? fmt::format("{}, frame {}", scan.name, moments[moment].frame)
                         : scan.name;
}

Json RegionTable::describe(std::size_t moment, std::size_t region) const {
  const ScanFacts& scan = scans[moments[moment].scan].facts;
  const RegionMeasure& measure = measures[moment][region];
  Json entry = {{"scan", scan.name},
                {"frame", moments[moment].frame},
                {"time", scan.time ? Json(scan.time->text()) : Json()},
                {"seconds", moments[moment].seconds},
                {"region", regions[region]}};
  entry.update(describe_measure(measure));
  return entry;
}

std::string RegionTable::csv_rows(std::size_t moment) const {
  const ScanFacts& scan = scans[moments[moment].scan].facts;
  std::string rows;
  for (std::size_t region = 0; region < regions.size(); ++region) {
    const RegionMeasure& measure = measures[moment][region];
    const std::string place =
        fmt::format("{},{},{},{},{},{},{}", formats::csv_text(scan.name), moments[moment].frame,
                    scan.time ? scan.time->text() : "", number_cell(moments[moment].seconds),
                    formats::csv_text(regions[region]), measure.pixels, measure.doubtful_pixels);
    for (const auto& [name, values, fit, change, fit_change] : measure.maps) {
      rows += fmt::format("{},{}", place, formats::csv_text(name));
      for (const double number : {values.median, values.lower, values.upper, change, fit,
                                  measure.map(name + "_sd").fit, fit_change}) {
        rows += ',' + number_cell(number);
      }
      rows += fmt::format(",{}\n", measure.remark.empty() ? "" : formats::csv_text(measure.remark));
    }
  }
  return rows;
}

}  // namespace unscatter::cli
