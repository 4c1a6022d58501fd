// Takes a table's spectra and their names from beside its wavelengths.
#pragma once

#include "formats/spectra/spectra_file.h"
#include "formats/text/delimited.h"

namespace unscatter::formats {

/// A table's spectra in the file's own order and units.
struct RawSpectra {
  SpectraLayout layout;
  std::vector<double> wavelengths;
  std::vector<NamedSpectrum> spectra;
  /// For each spectrum, in small letters, what its headings say of the quantity and its unit.
  std::vector<std::string> headings;
  std::vector<std::string> notes;
};

/// Throws InvalidInput.
RawSpectra find_spectra(const Delimited& table, SpectraLayout layout);

}  // namespace unscatter::formats
