#include "cli/regions/region_report.h"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "cli/common/text_table.h"
#include "core/base/text.h"
#include "figures/time_courses.h"

namespace unscatter::cli {

void print_regions(const RegionTable& table) {
  const std::string saturation = "oxygen_saturation";
  const auto unless_missing = [](double value, const std::string& text) {
    return std::isnan(value) ? "" : text;
  };
  TextTable text({"scan", "region"}, {"time, s", "pixels", "melanin, 1/cm", "blood, %",
                                      "saturation, %", "change", "fit of the mean", "change"});
  for (std::size_t moment = 0; moment < table.moments.size(); ++moment) {
    for (std::size_t region = 0; region < table.regions.size(); ++region) {
      const RegionMeasure& measure = table.measures[moment][region];
      const auto [name, values, fit, change, fit_change] = measure.map(saturation);
      text.add({table.name_of(moment), table.regions[region],
                shown(table.moments[moment].seconds, "{:g}"), std::to_string(measure.pixels),
                shown(measure.map("melanin_per_cm").values.median, "{:.2f}"),
                shown(100 * measure.map("blood_fraction").values.median, "{:.2f}"),
                unless_missing(values.median,
                               fmt::format("{:.1f} ({:.0f} to {:.0f})", 100 * values.median,
                                           100 * values.lower, 100 * values.upper)),
                shown(100 * change, "{:+.1f}"),
                unless_missing(fit, fmt::format("{:.1f} +- {:.1f}", 100 * fit,
                                                100 * measure.map(saturation + "_sd").fit)),
                shown(100 * fit_change, "{:+.1f}")});
    }
  }
  text.print();
  fmt::print(
      "\nMedians over the skin, with the saturation's quartiles. Changes are in points, from {}.\n",
      printable(table.name_of(table.baseline)));
}

void say_remarks(const RegionTable& table) {
  for (std::size_t region = 0; region < table.regions.size(); ++region) {
    std::map<std::string, std::vector<std::size_t>> moments;
    for (std::size_t moment = 0; moment < table.moments.size(); ++moment) {
      moments[table.measures[moment][region].remark].push_back(moment);
    }
    moments.erase("");
    for (const auto& [remark, where] : moments) {
      say(fmt::format("Region {} in {}{}: {}.", quote(table.regions[region]),
                      printable(table.name_of(where[0])),
                      where.size() > 1 ? fmt::format(" and {} more", where.size() - 1) : "",
                      remark));
    }
  }
}

std::string plot_regions(const RegionTable& table, const std::vector<figures::MapStyle>& styles) {
  const bool has_times = !std::isnan(table.moments[0].seconds);
  std::vector<std::size_t> order(table.moments.size());
  std::iota(order.begin(), order.end(), 0);
  if (has_times) {
    std::ranges::stable_sort(order, {},
                             [&](std::size_t each) { return table.moments[each].seconds; });
  }
  const auto& start = table.scans[0].facts.time;
  figures::TimeCourses figure{
      .subtitle = "Each region's median over its skin, with the quartiles shaded.",
      .time_label = has_times ? "Seconds" + (start ? " after " + start->text() : "")
                              : "Scan or frame, counted from 0",
      .regions = table.regions};
  if (figure.regions.size() > figures::kMostPlottedRegions) {
    figure.regions.resize(figures::kMostPlottedRegions);
    figure.subtitle += fmt::format(" These are the first {} of {} regions.", figure.regions.size(),
                                   table.regions.size());
  }
  for (const std::size_t moment : order) {
    figure.times.push_back(has_times ? table.moments[moment].seconds : static_cast<double>(moment));
  }
  for (const int band : {2, 1, 0, 3}) {
    figures::TimeCourses::Map& map = figure.maps.emplace_back(styles[band]);
    map.regions.resize(figure.regions.size());
    for (std::size_t region = 0; region < map.regions.size(); ++region) {
      for (const std::size_t moment : order) {
        map.regions[region].push_back(table.measures[moment][region].map(map.style.name).values);
      }
    }
  }
  return figures::to_png(figure);
}

}  // namespace unscatter::cli
