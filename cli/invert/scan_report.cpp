#include "cli/invert/scan_report.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/study/pictures.h"
#include "core/base/text.h"
#include "figures/html.h"

namespace unscatter::cli {
namespace {

constexpr std::string_view kStyle = R"(
  body { font: 15px/1.45 system-ui, sans-serif; color: #202024; margin: 24px auto; padding: 0 20px;
         max-width: 1500px; }
  h1 { font-size: 22px; margin: 0; overflow-wrap: anywhere; }
  h2 { font-size: 16px; margin: 0 0 6px; }
  img { max-width: 100%; }
  main { columns: 26em; column-gap: 40px; }
  section { break-inside: avoid; padding: 12px 0; }
  table { border-collapse: collapse; width: 100%; }
  th, td { border-top: 1px solid #ddd; padding: 3px 12px 3px 0; text-align: left; vertical-align: top; }
  th { font-weight: normal; color: #55555c; white-space: nowrap; }
  td { overflow-wrap: anywhere; font-variant-numeric: tabular-nums; }
  .faint { color: #6e6e74; }
  .warning { background: #fff3cd; border-left: 4px solid #c98a00; padding: 8px 12px; }
)";

std::string cell_text(const Json& value) {
  if (value.is_null()) {
    return "none";
  }
  if (value.is_number_float()) {
    return fmt::format("{:.4g}", value.get<double>());
  }
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

std::string range_text(const Json& list) {
  if (list.size() < 2) {
    return list.empty() ? "none" : cell_text(list[0]);
  }
  const auto [least, most] = std::ranges::minmax(list.get<std::vector<double>>());
  return fmt::format("{} to {}", cell_text(least), cell_text(most));
}

std::string section(std::string_view title, const Json& rows) {
  std::string html = fmt::format("<section><h2>{}</h2><table>\n", title);
  for (const auto& [name, value] : rows.items()) {
    html +=
        fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", figures::html_text(name),
                    figures::html_text(value.is_array() ? range_text(value) : cell_text(value)));
  }
  return rows.empty() ? "" : html + "</table></section>\n";
}

Json pixel_rows(const Json& run) {
  const double all = run["pixels"].get<double>() * run["lines"].get<double>();
  const double skin = run["skin_pixels"];
  Json rows = {{"skin, fitted", fmt::format("{:.2f}% of all", 100 * skin / all)}};
  for (const auto& [flag, count] : run["flagged_pixels"].items()) {
    rows[flag] =
        fmt::format("{:.2f}% of all, {:.2f}% of that skin", 100 * count.get<double>() / all,
                    100 * run["flagged_skin_pixels"].value(flag, 0.0) / std::max(skin, 1.0));
  }
  return rows;
}

Json calibration_rows(Json rows) {
  if (rows.is_null()) {
    return {{"white", "none: the scan is reflectance"}};
  }
  if (const Json panel = rows["panel"]; !panel.is_null()) {
    rows["white"] = fmt::format("the panel in lines {} to {}, pixels {} to {}",
                                to_text(panel["first_line"]), to_text(panel["last_line"]),
                                to_text(panel["first_pixel"]), to_text(panel["last_pixel"]));
  }
  for (const char* unusual : {"white_lines", "white_region", "dark_of_white"}) {
    if (rows[unusual].is_null()) {
      rows.erase(unusual);
    }
  }
  rows.erase("panel");
  return rows;
}

Json setting_rows(const Json& settings) {
  const Json& model = settings["model"];
  const auto last_word = [](const std::string& name) {
    return lower_case(name.substr(name.rfind('_') + 1));
  };
  return {{"solver", last_word(settings["solver"])},
          {"skin", last_word(model["preset"])},
          {"priors", last_word(model["priors"])},
          {"window_nm", {model["window_min_nm"], model["window_max_nm"]}},
          {"wavelengths_nm", settings["wavelengths_nm"]},
          {"fwhm_nm", settings["fwhm_nm"]},
          {"saturation_level", settings["saturation_level"]},
          {"noise_filter", settings["noise_filter"]}};
}

Json parameter_rows(const Json& parameters) {
  Json rows;
  for (const auto& [name, choice] : parameters.items()) {
    rows[name] = choice.contains("fixed")
                     ? cell_text(choice["fixed"])
                     : fmt::format("fitted, from {} to {}", cell_text(choice["fitted"]["min"]),
                                   cell_text(choice["fitted"]["max"]));
    if (choice.contains("fitted") && choice["fitted"].contains("prior_centre")) {
      rows[name] = fmt::format("{}; prior at {}, sd {}", cell_text(rows[name]),
                               cell_text(choice["fitted"]["prior_centre"]),
                               cell_text(choice["fitted"]["prior_sd"]));
    }
  }
  return rows;
}

Json run_rows(const Json& run) {
  const auto milliseconds = [&](const char* name) {
    return fmt::format("median {:.3g} ms, 99th percentile {:.3g} ms",
                       1e3 * run[name]["median"].get<double>(),
                       1e3 * run[name]["p99"].get<double>());
  };
  return {{"scan", run["scan"]},
          {"mask", run["mask"]},
          {"started", run["started"]},
          {"seconds", run["seconds"]},
          {"a line's round trip", milliseconds("round_trip_seconds")},
          {"its kernels", milliseconds("kernel_seconds")},
          {"reconnections", run["reconnections"]},
          {"device", run["device"]["name"]},
          {"server's version", run["version"]},
          {"client's version", run["client_version"]}};
}

std::string report_page(const Json& run, std::string_view picture) {
  const std::string name =
      figures::html_text(std::filesystem::path(run["scan"].get<std::string>()).filename().string());
  std::string warning =
      run["complete"].get<bool>()
          ? ""
          : fmt::format("<p class=warning>Incomplete: the run ended after {} lines: {}.</p>\n",
                        to_text(run["lines"]), figures::html_text(cell_text(run["failure"])));
  for (const Json& note : run["notes"]) {
    warning += fmt::format("<p>Note: {}.</p>\n", figures::html_text(cell_text(note)));
  }
  const std::string sections =
      section("Medians over the skin", run["median"]) +
      section("Median errors against the truth", run.value("median_error", Json::object())) +
      section("Pixels", pixel_rows(run)) +
      section("Calibration", calibration_rows(run["calibration"])) + section("Run", run_rows(run)) +
      section("Settings", setting_rows(run["settings"])) +
      section("Model", parameter_rows(run["settings"]["model"]["parameters"]));
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Skin maps of {0}</title>
<style>{1}</style>
<h1>Skin maps of {0}</h1>
<p class=faint>By unscatter, a research instrument and not a certified medical device.</p>
{2}<img alt="The photograph, and maps of melanin, blood, oxygen, scattering and the residual" src="{3}">
<main>
{4}</main>
</html>
)",
                     name, kStyle, warning, figures::data_address("image/png", picture), sections);
}

}  // namespace

std::vector<formats::ResultFile> report_files(bool is_video) {
  return {formats::text_file("run.json", "\"client_version\":"),
          formats::picture_file(kPicture, "skin maps"),
          formats::text_file(kReport, "<title>Skin maps of "),
          formats::text_file(kThumbnail, kThumbnailSubject).only_if(!is_video)};
}

bool is_report_file(const std::string& name) {
  return std::ranges::count(report_files(false), name, &formats::ResultFile::name) > 0;
}

void write_reports(formats::ResultFolder& folder, const MappedScan& scan, const Json& run) {
  folder.write("run.json", run.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  const ScanPictures pictures = draw_pictures(scan, run);
  folder.write(kPicture, pictures.maps);
  folder.write(kReport, report_page(run, pictures.maps));
  if (scan.facts().frames == 1) {
    folder.write(kThumbnail, pictures.thumbnail);
  }
}

}  // namespace unscatter::cli
