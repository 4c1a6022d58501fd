// Spectra as labs save them: one or many, in columns, in rows, or one value to a line.
#pragma once

#include <string>
#include <vector>

#include "formats/text/files.h"

namespace unscatter::formats {

enum class SpectraLayout : std::uint8_t { kUnknown, kColumns, kRows, kLong };
inline constexpr std::array<std::string_view, 4> kSpectraLayouts = {"auto", "columns", "rows",
                                                                    "long"};

enum class SpectraUnit : std::uint8_t { kUnknown, kFraction, kPercent, kCounts };
inline constexpr std::array<std::string_view, 4> kSpectraUnits = {"unknown", "fraction", "percent",
                                                                  "counts"};

struct NamedSpectrum {
  std::string name;
  std::vector<double> values;  ///< As written. NaN where a cell is empty or no number.
};

struct SpectraFile {
  SpectraLayout layout = SpectraLayout::kUnknown;
  std::string delimiter;
  bool decimal_commas = false;
  std::vector<double> wavelengths_nm;  ///< Rising, and without repeats.
  std::vector<NamedSpectrum> spectra;
  /// From the headings, or else from the size of the values where that leaves no doubt.
  SpectraUnit unit = SpectraUnit::kUnknown;
  double typical_value = 0;
  std::vector<std::string> notes;  ///< What was assumed or passed over, to be shown to the user.
};

/// What settles a file that could be read in two ways.
struct SpectraHints {
  SpectraLayout layout = SpectraLayout::kUnknown;
  /// The spectra to keep. By default all, but of an instrument's columns only the result.
  std::vector<std::string> names;
};

/// Throws InvalidInput, which for an ambiguous file names the flag that settles it.
SpectraFile parse_spectra(std::string_view text, const SpectraHints& hints = {});

/// The same, with the file's name in its errors. It takes up to 256 MB.
SpectraFile read_spectra(const Path& path, const SpectraHints& hints = {});

}  // namespace unscatter::formats
