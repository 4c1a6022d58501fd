#pragma once

#include <span>

#include "cli/study/mapped_scan.h"
#include "core/numerics/quantile.h"

namespace unscatter::cli {

/// One region in one scan or frame.
struct RegionMeasure {
  struct Map {
    std::string name;
    Quartiles values;      ///< Of the skin's pixels.
    double fit = kNaN;     ///< To their mean spectrum.
    double change = kNaN;  ///< Of the median, from the baseline.
    double fit_change = kNaN;
  };

  struct Spectrum {
    std::string settings;  ///< As in ScanFacts.
    std::vector<double> wavelengths_nm;
    std::vector<float> mean;
    std::vector<float> fitted;  ///< NaN outside the fit's window.
  };

  std::int64_t pixels = 0;           ///< Of fitted skin.
  std::int64_t doubtful_pixels = 0;  ///< Those of them that the pictures fade.
  std::vector<Map> maps;             ///< All but the flags.
  std::optional<std::uint32_t> fit_flags;
  Spectrum spectrum;      ///< Empty unless it was fitted.
  bool is_placed = true;  ///< False if it covers no pixel of the picture.
  std::string remark;     ///< Why it was not measured, or not all of it.

  /// With NaN if there is no such map.
  [[nodiscard]] Map map(const std::string& name) const;
};

using FitSpectrum = std::function<v1::FitResponse(const v1::FitRequest&)>;

/// One for each region. Their mean spectra are fitted if `fit` is given and the scan is at hand.
std::vector<RegionMeasure> measure_regions(const MappedScan& scan, int frame,
                                           std::span<const Region> regions, const FitSpectrum& fit);

/// Fills in the changes of what was measured in `scan`, and drops its spectra.
///
/// The model's misfit to one skin under one camera is much the same in every scan. So the
/// baseline's misfit is divided out of both spectra, and they are fitted again. No parameter is
/// held, since a bruise or a tan may change between the scans.
void compare_regions(std::vector<RegionMeasure>& measures,
                     const std::vector<RegionMeasure>& baseline, const MappedScan& scan,
                     const FitSpectrum& fit);

}  // namespace unscatter::cli
