#include "cli/invert/white_advice.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/common/console.h"
#include "core/numerics/quantile.h"
#include "core/numerics/real.h"
#include "unscatter/line_stream.h"

namespace unscatter::cli {

void advise_on_white(const v1::References& references, const v1::StreamOpened& stream) {
  const std::vector<float> white = client::values(references.white().data());
  const std::vector<float> dark = client::values(references.dark().data());
  const std::size_t pixels = references.white().pixels();
  std::vector<float> counts;  // Of the window's samples that see the panel.
  std::vector<float> light;   // For each band of the window.
  for (const std::size_t band : stream.fitted_bands()) {
    std::vector<float> across = {0};
    for (std::size_t i = band * pixels; i < (band + 1) * pixels; ++i) {
      if (!std::isnan(white[i])) {
        counts.push_back(white[i]);
      }
      if (const float above = white[i] - (dark.empty() ? 0 : dark[i]); std::isfinite(above)) {
        across.push_back(above);
      }
    }
    light.push_back(quantile(std::move(across), 0.75));
  }
  const auto share_at = [&](float count) {
    return static_cast<double>(std::ranges::count(counts, count)) /
           std::max<double>(std::ssize(counts), 1);
  };
  for (const float ceiling : {255.0F, 1023.0F, 4095.0F, 16383.0F}) {
    // A made-up white has one value throughout.
    if (share_at(ceiling) > 0.01 && share_at(ceiling) < 1 && std::ranges::max(counts) == ceiling) {
      say(fmt::format("Note: the white is clipped at {0:g}. Give --saturation-level {0:g}.",
                      ceiling));
    }
  }
  if (share_at(kInfinity) > 0.05) {
    say(
        fmt::format("Note: {:.0f}% of the white is saturated in the fit's window, and is left out. "
                    "Expose it for less.",
                    100 * share_at(kInfinity)));
    return;
  }
  std::vector<double> faint_nm;
  const float peak = std::ranges::max(light);
  for (int i = 0; i < std::ssize(light); ++i) {
    if (light[i] < 0.03F * peak) {
      faint_nm.push_back(stream.setup().wavelengths_nm(static_cast<int>(stream.fitted_bands(i))));
    }
  }
  if (!faint_nm.empty()) {
    say(fmt::format(
        "Note: the white is under 3% of its peak in {} of the fit's bands, from {:.0f} to "
        "{:.0f} nm. Their noise may spoil the fit; try --denoise, or another --window.",
        faint_nm.size(), std::ranges::min(faint_nm), std::ranges::max(faint_nm)));
  }
}

}  // namespace unscatter::cli
