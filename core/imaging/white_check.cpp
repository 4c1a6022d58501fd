#include "core/imaging/white_check.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/numerics/quantile.h"

namespace unscatter {
namespace {

/// True for the largest count of a converter of 8 to 16 bits, even if it is shifted to the left.
bool is_full_scale(float count) {
  for (int bits = 8; bits <= 16; ++bits) {
    for (int shift = 0; shift <= bits - 8; ++shift) {
      if (count == std::ldexp(1.0F, bits) - std::ldexp(1.0F, shift)) {
        return true;
      }
    }
  }
  return false;
}

std::vector<float> finite_samples(const LineView& line) {
  std::vector<float> samples;
  for (int band = 0; band < line.format.bands; ++band) {
    for (int pixel = 0; pixel < line.format.pixels; ++pixel) {
      if (std::isfinite(line(pixel, band))) {
        samples.push_back(line(pixel, band));
      }
    }
  }
  return samples;
}

/// A made-up white has one value nearly throughout, and hardly any others.
bool is_made_up(std::span<const float> counts, float level, double at_level) {
  constexpr std::size_t kFewValues = 10;
  if (at_level < 0.9 * static_cast<double>(counts.size())) {
    return false;
  }
  std::set<float> others;
  for (const float count : counts) {
    if (count != level && others.size() < kFewValues) {
      others.insert(count);
    }
  }
  return others.size() < kFewValues;
}

int bands_that_hold(const LineView& line, float count) {
  int bands = 0;
  for (int band = 0; band < line.format.bands; ++band) {
    bool holds = false;
    for (int pixel = 0; pixel < line.format.pixels; ++pixel) {
      holds = holds || line(pixel, band) == count;
    }
    bands += holds ? 1 : 0;
  }
  return bands;
}

/// The light that a band has above the dark, where the panel covers the line.
float light_in(const References& references, int band) {
  std::vector<float> across = {0};
  for (int pixel = 0; pixel < references.white.format.pixels; ++pixel) {
    const float dark = references.dark ? (*references.dark)(pixel, band) : 0;
    if (const float above = references.white(pixel, band) - dark; std::isfinite(above)) {
      across.push_back(above);
    }
  }
  return quantile(std::move(across), 0.75);
}

double saturated_share(const LineView& white, float level, std::span<const int> window) {
  double saturated = 0;
  double known = 0;
  for (const int band : window) {
    for (int pixel = 0; pixel < white.format.pixels; ++pixel) {
      saturated += white(pixel, band) >= level ? 1 : 0;
      known += std::isnan(white(pixel, band)) ? 0 : 1;
    }
  }
  return saturated / std::max(known, 1.0);
}

}  // namespace

float clipping_level(const LineView& white) {
  std::vector<float> counts = finite_samples(white);
  if (counts.empty()) {
    return kInfinity;
  }
  const auto known = static_cast<double>(counts.size());
  const auto number_at = [&](float count) {
    return static_cast<double>(std::ranges::count(counts, count));
  };
  // Hot pixels may stand above the level, so the brightest hundredth is passed over at first.
  const auto common_top = counts.end() - 1 - std::ssize(counts) / 100;
  std::ranges::nth_element(counts, common_top);
  const float peak = *std::max_element(common_top, counts.end());
  for (const float level : {*common_top, peak}) {
    const double at_level = number_at(level);
    if (at_level < 3 || is_made_up(counts, level, at_level)) {
      continue;
    }
    float next_lower = -kInfinity;
    for (const float count : counts) {
      next_lower = count < level ? std::max(next_lower, count) : next_lower;
    }
    // A lamp's own peak is round.
    const bool piles_up =
        at_level > std::max(0.02 * known, 4 * number_at(next_lower)) &&
        bands_that_hold(white, level) >
            std::max(std::min(3, white.format.bands - 1), white.format.bands / 10);
    if (piles_up || (level == peak && is_full_scale(level))) {
      return level;
    }
  }
  return kInfinity;
}

float clipping_level(const LineView& lowest, const LineView& highest) {
  if (const float level = clipping_level(highest); level < kInfinity) {
    return level;
  }
  // A camera that subtracts each pixel's dark spreads the level. Clipped samples still lack noise.
  std::vector<float> counts = finite_samples(highest);
  const auto known = static_cast<double>(counts.size());
  const float top = counts.empty() ? 0 : quantile(std::move(counts), 0.99);
  std::vector<float> still_at_top;
  double lower = 0;
  double still_lower = 0;
  for (int band = 0; band < highest.format.bands; ++band) {
    for (int pixel = 0; pixel < highest.format.pixels; ++pixel) {
      const float count = highest(pixel, band);
      const bool is_still = count == lowest(pixel, band) && std::isfinite(count);
      if (count < 0.97F * top) {
        ++lower;
        still_lower += is_still ? 1 : 0;
      } else if (is_still) {
        still_at_top.push_back(count);
      }
    }
  }
  const auto still = static_cast<double>(still_at_top.size());
  return still > std::max(0.02 * known, (known - lower) / 2) && still_lower < 0.05 * lower
             ? std::ranges::min(still_at_top)
             : kInfinity;
}

std::string clipping_note(float level) {
  return fmt::format("the white is clipped at {:g}, which is taken as the saturation level", level);
}

WhiteCheck check_white(const References& references, float saturation_level,
                       std::span<const int> window, std::span<const double> wavelengths_nm) {
  WhiteCheck check{.saturation_level =
                       std::min(saturation_level, clipping_level(references.white))};
  if (check.saturation_level < saturation_level) {
    check.notes.push_back(clipping_note(check.saturation_level));
  }
  std::vector<float> light(window.size());
  std::ranges::transform(window, light.begin(),
                         [&](int band) { return light_in(references, band); });
  const float peak = std::ranges::max(light);
  if (!references.dark && peak > kLargestReflectance) {
    check.notes.emplace_back(
        "there is no dark reference. Unless the camera has subtracted the dark, the maps are "
        "biased");
  }
  if (const double share = saturated_share(references.white, check.saturation_level, window);
      share > 0.05) {
    check.notes.push_back(
        fmt::format("{:.0f}% of the white is saturated in the fit's window, and is left out. "
                    "Shorten its exposure",
                    100 * share));
    return check;
  }
  std::vector<double> faint_nm;
  for (std::size_t i = 0; i < light.size(); ++i) {
    if (light[i] < 0.03F * peak) {
      faint_nm.push_back(wavelengths_nm[window[i]]);
    }
  }
  if (!faint_nm.empty()) {
    check.notes.push_back(fmt::format(
        "the white is under 3% of its peak in {} of the fit's bands, from {:.0f} to {:.0f} nm. "
        "Their noise may spoil the fit; try the noise filter, or another window",
        faint_nm.size(), std::ranges::min(faint_nm), std::ranges::max(faint_nm)));
  }
  return check;
}

std::pair<Calibration, WhiteCheck> calibrate(const LineFormat& camera, const References& references,
                                             float saturation_level, std::span<const int> window,
                                             std::span<const double> wavelengths_nm) {
  check_references(camera, references);
  const WhiteCheck check = check_white(references, saturation_level, window, wavelengths_nm);
  return {make_calibration(camera, check.saturation_level, references), check};
}

}  // namespace unscatter
