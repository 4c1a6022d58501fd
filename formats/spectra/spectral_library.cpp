#include "formats/spectra/spectral_library.h"

#include <cmath>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/cubes/envi_reader.h"
#include "formats/spectra/sheet.h"

namespace unscatter::formats {

std::deque<Series> read_spectral_library(const Path& path, Remarks& notes) {
  const EnviFile file = EnviFile::open(path);
  const EnviHeader& header = file.header;
  in_context(path.string(), [&] {
    check_size(header.lines, std::int64_t{header.lines} * header.bands, kMaxTableBytes);
    if (header.wavelengths_nm.empty()) {
      throw InvalidInput("the library gives no wavelengths; expected \"wavelength = {...}\"");
    }
  });
  for (const std::string& note : header.notes) {
    notes.add(note);
  }
  const auto wavelengths = std::make_shared<const std::vector<double>>(header.wavelengths_nm);
  EnviReader reader(file, {});
  std::deque<Series> all;
  for (int line = 0; line < header.lines; ++line) {
    NamedSpectrum& spectrum = all.emplace_back(Series{.wavelengths_nm = wavelengths}).spectrum;
    if (std::ssize(header.spectra_names) == header.lines) {
      spectrum.name = printable(header.spectra_names[line]);
    }
    const LineView values = reader.read(line);
    for (int band = 0; band < header.bands; ++band) {
      spectrum.values.push_back(values(0, band));
    }
    for (const int band : header.bad_bands) {
      spectrum.values[band] = NAN;
    }
  }
  return all;
}

}  // namespace unscatter::formats
