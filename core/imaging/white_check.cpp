#include "core/imaging/white_check.h"

#include <algorithm>
#include <cmath>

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
  float peak = 0;
  double known = 0;
  for (int band = 0; band < white.format.bands; ++band) {
    for (int pixel = 0; pixel < white.format.pixels; ++pixel) {
      if (const float count = white(pixel, band); std::isfinite(count)) {
        peak = std::max(peak, count);
        ++known;
      }
    }
  }
  double at_peak = 0;
  int bands_at_peak = 0;
  for (int band = 0; band < white.format.bands; ++band) {
    const double before = at_peak;
    for (int pixel = 0; pixel < white.format.pixels; ++pixel) {
      at_peak += white(pixel, band) == peak ? 1 : 0;
    }
    bands_at_peak += at_peak > before ? 1 : 0;
  }
  // A lamp's own peak is round, and noisy too. A made-up white has one value nearly throughout.
  const bool piles_up = is_full_scale(peak)
                            ? at_peak >= 3 && at_peak < 0.98 * known
                            : at_peak > 0.02 * known && at_peak < 0.9 * known &&
                                  bands_at_peak > std::max(3, white.format.bands / 10);
  return piles_up ? peak : kInfinity;
}

WhiteCheck check_white(const References& references, float saturation_level,
                       std::span<const int> window, std::span<const double> wavelengths_nm) {
  WhiteCheck check{.saturation_level =
                       std::min(saturation_level, clipping_level(references.white))};
  if (check.saturation_level < saturation_level) {
    check.notes.push_back(
        fmt::format("the white is clipped at {:g}, which is taken as the saturation level",
                    check.saturation_level));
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
                    "Expose it for less",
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

}  // namespace unscatter
