#include "figures/skin_spectra.h"

#include <algorithm>

#include "figures/chart.h"

namespace unscatter::figures {

std::string to_png(const FitFigure& figure) {
  const int panels = static_cast<int>(figure.panels.size());
  const int columns = panels > 4 ? 3 : std::min(panels, 2);
  const int width = panels == 1 ? 900 : 500;
  const int height = panels == 1 ? 520 : 360;
  Canvas canvas((columns * width) + 20, 96 + ((panels + columns - 1) / columns * height));
  canvas.heading(figure.title, figure.subtitle);
  for (int i = 0; i < panels; ++i) {
    const FitPanel& panel = figure.panels[i];
    std::vector<double> all = panel.measured;
    all.insert(all.end(), panel.fitted.begin(), panel.fitted.end());
    const auto [row, column] = std::div(i, columns);
    constexpr std::size_t kLongestName = 44;
    Chart chart(canvas,
                {.left = 10.0 + column * width,
                 .top = 84.0 + row * height,
                 .width = 1.0 * width,
                 .height = 1.0 * height},
                panel.name.substr(0, kLongestName),
                {.label = "wavelength, nm", .range = range_of(figure.wavelengths_nm)},
                {.label = panel.summary, .range = range_of(all)});
    if (panel.fitted.empty()) {
      chart.line(figure.wavelengths_nm, panel.measured, series_colour(0));
      continue;
    }
    chart.dots(figure.wavelengths_nm, panel.measured, series_colour(0));
    chart.line(figure.wavelengths_nm, panel.fitted, series_colour(1));
    chart.key("measured reflectance", series_colour(0), false);
    chart.key("fitted", series_colour(1), false);
  }
  return canvas.png("spectra");
}

}  // namespace unscatter::figures
