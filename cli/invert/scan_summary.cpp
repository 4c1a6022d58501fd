#include "cli/invert/scan_summary.h"

#include <bit>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text.h"

namespace unscatter::cli {

ScanSummary::ScanSummary(const formats::Cube& scan, const std::string& truth,
                         const v1::StreamOpened& opened)
    : unit_(opened.setup().has_frame() ? "frame" : "line") {
  for (int band = 0; const std::string& name : map_names(opened)) {
    if (band != kFlagsBand && !name.ends_with("_sd")) {
      maps_.push_back({.name = name, .band = band});
    }
    ++band;
  }
  if (truth.empty()) {
    return;
  }
  const formats::Cube known = formats::open_cube(truth);
  read_truth_ = known.reader();
  truth_lines_ = known.lines;
  if (known.format.pixels != scan.format.pixels || (known.lines != scan.lines && scan.lines > 0)) {
    throw InvalidInput(fmt::format("{} has {} pixels x {} lines; expected the scan's {} x {}",
                                   truth, known.format.pixels, known.lines, scan.format.pixels,
                                   scan.lines));
  }
  for (int band = 0; band < skin::kMainMaps; ++band) {
    const std::string name = band < std::ssize(known.band_names) ? known.band_names[band] : "";
    if (name != kMapBands[band].name) {
      throw InvalidInput(fmt::format("band {} of {} is named {}; expected \"{}\"", band + 1, truth,
                                     quote(name), kMapBands[band].name));
    }
  }
}

void ScanSummary::add(int line, const LineView& maps, const v1::LineTiming& timing,
                      double round_trip_seconds) {
  round_trip_.add(round_trip_seconds);
  kernels_.add(timing.kernel_seconds());
  pixels_ += maps.format.pixels;
  for (int pixel = 0; pixel < maps.format.pixels; ++pixel) {
    fitted_ += std::isnan(maps(pixel, 0)) ? 0 : 1;
    const bool is_skin = is_fitted_skin(maps, pixel);
    for (std::size_t i = 0; is_skin && i < maps_.size(); ++i) {
      maps_[i].values.add(maps(pixel, maps_[i].band));
    }
    for (std::uint32_t flags = flags_at(maps, pixel); flags != 0; flags &= flags - 1) {
      ++flagged_.at(std::countr_zero(flags));
      flagged_skin_.at(std::countr_zero(flags)) += is_skin ? 1 : 0;
    }
  }
  if (line < truth_lines_) {
    compare(maps, read_truth_(line));
  }
}

void ScanSummary::compare(const LineView& maps, const LineView& truth) {
  for (int band = 0; band < skin::kMainMaps; ++band) {
    for (int pixel = 0; pixel < maps.format.pixels; ++pixel) {
      const float error = std::abs(maps(pixel, band) - truth(pixel, band));
      errors_[band].add(band == kOxygenBand ? error : error / truth(pixel, band));
      within_two_sd_ +=
          band == kOxygenBand && error <= 2 * maps(pixel, skin::kMainMaps + band) ? 1 : 0;
    }
  }
}

void ScanSummary::describe(Json& report) const {
  report["fitted_pixels"] = fitted_;
  report["skin_pixels"] = skin_pixels();
  for (const Map& map : maps_) {
    report["median"][map.name] = map.values.median();
  }
  if (read_truth_) {
    report["true_saturations_within_two_sd"] =
        static_cast<double>(within_two_sd_) / static_cast<double>(errors_[kOxygenBand].count());
  }
  for (int band = 0; read_truth_ && band < skin::kMainMaps; ++band) {
    report["median_error"][kMapBands[band].name] = errors_[band].median();
  }
  for (const auto& [key, counts] :
       {std::pair("flagged_pixels", &flagged_), std::pair("flagged_skin_pixels", &flagged_skin_)}) {
    report[key] = Json::object();
    for (int bit = 0; bit < kFlagBits; ++bit) {
      if ((*counts)[bit] > 0) {
        report[key][flag_names(1U << static_cast<unsigned>(bit))[0]] = (*counts)[bit];
      }
    }
  }
  report["round_trip_seconds"] = {{"median", round_trip_.median()},
                                  {"p99", round_trip_.percentile(0.99)}};
  report["kernel_seconds"] = {{"median", kernels_.median()}, {"p99", kernels_.percentile(0.99)}};
}

void ScanSummary::print() const {
  const std::size_t width = 2 + std::ranges::max_element(maps_, {}, [](const Map& map) {
                                  return map.name.size();
                                })->name.size();
  fmt::print("\n  {:<{}}{:>9}{}\n", "", width, "~median",
             read_truth_ ? "   median error against the truth" : "");
  for (int i = 0; i < std::ssize(maps_); ++i) {
    fmt::print("  {:<{}}{:>9.3g}", maps_[i].name, width, maps_[i].values.median());
    if (read_truth_ && i < skin::kMainMaps) {
      fmt::print("   {:.2f}{}", 100 * errors_[i].median(), i == kOxygenBand ? " points" : "%");
    }
    fmt::print("\n");
  }

  const auto percent = [](auto count, auto all) {
    return 100 * static_cast<double>(count) / std::max(static_cast<double>(all), 1.0);
  };
  if (read_truth_) {
    fmt::print("  {:.0f}% of the true saturations lie within two standard deviations.\n",
               percent(within_two_sd_, errors_[kOxygenBand].count()));
  }
  fmt::print("\n{} of {} pixels are fitted skin, and the medians are theirs.\n", skin_pixels(),
             pixels_);
  for (int bit = 0; bit < kFlagBits; ++bit) {
    if (flagged_[bit] > 0) {
      fmt::print("  {:<27}{:>8.2f}% of all, {:.2f}% of that skin\n",
                 flag_names(1U << static_cast<unsigned>(bit))[0], percent(flagged_[bit], pixels_),
                 percent(flagged_skin_[bit], skin_pixels()));
    }
  }
  fmt::print("Latency of a {}: median {:.3g} ms, 99th percentile {:.3g} ms; kernels {:.3g} ms.\n",
             unit_, 1e3 * round_trip_.median(), 1e3 * round_trip_.percentile(0.99),
             1e3 * kernels_.median());
}

}  // namespace unscatter::cli
