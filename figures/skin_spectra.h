#pragma once

#include <string>
#include <vector>

namespace unscatter::figures {

struct FitPanel {
  std::string name;
  std::string summary;
  std::vector<double> measured;
  std::vector<double> fitted;  ///< Empty for a spectrum that is only drawn.
};

/// Spectra, each in a panel of its own.
struct FitFigure {
  static constexpr std::size_t kMostPanels = 12;

  std::string title;
  std::string subtitle;
  std::vector<double> wavelengths_nm;
  std::vector<FitPanel> panels;
};

std::string to_png(const FitFigure& figure);

}  // namespace unscatter::figures
