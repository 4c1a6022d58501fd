// Spectra as labs save them: one or many, in columns, in rows, or one value to a line.
//
// A table is read in four stages, each of which takes the one consistent reading or refuses:
// tables/cells.h, tables/blocks.h, the roles of its columns and rows (wavelength_axis.h, keys.h,
// sheet.h), and the meaning of its values (meaning.h).
#pragma once

#include <vector>

#include "formats/tables/cells.h"
#include "formats/text/files.h"

namespace unscatter::formats {

inline constexpr std::size_t kMaxSpectra = 4'000'000;

enum class SpectraLayout : std::uint8_t { kUnknown, kColumns, kRows, kLong };
inline constexpr std::array<std::string_view, 4> kSpectraLayouts = {"auto", "columns", "rows",
                                                                    "long"};

enum class SpectraUnit : std::uint8_t { kUnknown, kFraction, kPercent, kCounts, kAbsorbance };
inline constexpr std::array<std::string_view, 5> kSpectraUnits = {"unknown", "fraction", "percent",
                                                                  "counts", "absorbance"};

struct NamedSpectrum {
  std::string name;
  std::vector<double> values;  ///< As written. NaN where it has none.
  /// From its heading, or else from the size of the values where that leaves no doubt.
  SpectraUnit unit = SpectraUnit::kUnknown;
  /// Spectra that follow one another on the same wavelengths of their own have one number. 0 for
  /// one that has all of the file's.
  std::uint32_t own_wavelengths = 0;
};

/// A short list for the user, which ends with "and more" once it is full.
struct Remarks : std::vector<std::string> {
  void add(std::string remark);
};

struct SpectraFile {
  SpectraLayout layout = SpectraLayout::kUnknown;
  std::string delimiter;
  bool decimal_commas = false;
  std::vector<double> wavelengths_nm;  ///< Of all spectra. Rising, and without repeats.
  std::vector<NamedSpectrum> spectra;
  double typical_value = 0;
  Remarks roles;     ///< Such as `column 1 ("nm"): wavelengths`.
  Remarks left_out;  ///< The lines and values that no spectrum holds, and why.
  Remarks notes;     ///< What was assumed, and of what was left out all that might be missed.
};

/// What settles a file that could be read in two ways. A column is named by its heading, or by its
/// number from 1.
struct SpectraHints {
  CellHints cells;
  SpectraLayout layout = SpectraLayout::kUnknown;
  std::string wavelength_column;
  std::optional<std::size_t> wavelength_line;
  std::vector<std::string> key_columns;
  std::vector<std::string> value_columns;
  std::vector<std::string> names;  ///< The spectra to keep, whatever their headings say.
  bool any_sizes = false;          ///< The unit is known, so values of unlike sizes are no riddle.
};

/// Throws InvalidInput, which for an ambiguous file names the flag that settles it.
SpectraFile parse_spectra(std::string_view text, const SpectraHints& hints = {});

/// The same from a table or an ENVI spectral library, with the file's name in its errors.
SpectraFile read_spectra(const Path& path, const SpectraHints& hints = {});

}  // namespace unscatter::formats
