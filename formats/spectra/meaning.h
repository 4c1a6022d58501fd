// The last stage: which series are spectra, and in what unit.
#pragma once

#include <memory>

#include "formats/spectra/spectra_file.h"
#include "formats/tables/quantity.h"

namespace unscatter::formats {

/// In the file's order. Series that have the same ones share them.
using Wavelengths = std::shared_ptr<const std::vector<double>>;

/// Values along wavelengths, which may yet turn out to be no spectrum.
struct Series {
  NamedSpectrum spectrum;
  Meaning meaning;
  Wavelengths wavelengths_nm;
  double typical = 0;
};

/// Leaves in `series` those that are spectra, or else those that `hints` name, each with its unit.
/// Tells `file` what it left out. Throws InvalidInput.
void keep_spectra(std::deque<Series>& series, const SpectraHints& hints, SpectraFile& file);

}  // namespace unscatter::formats
