#include "formats/spectra/spectra_file.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/kinds/file_kind.h"
#include "formats/spectra/sheet.h"
#include "formats/spectra/spectral_library.h"

namespace unscatter::formats {
namespace {

/// Where two detectors meet, the wavelengths step back or stand still, and a few may be repeated.
void check_order(std::vector<double> nm, const std::string& name, SpectraFile& file) {
  const bool rising = nm.front() < nm.back();
  const auto turn =
      std::ranges::adjacent_find(nm, [&](double a, double b) { return rising ? b < a : a < b; });
  if (turn != nm.end()) {
    file.notes.add(fmt::format(
        "the wavelengths are out of order from {:g} to {:g} nm, and have been sorted; detectors "
        "overlap there, or one is mistyped",
        turn[0], turn[1]));
  }
  std::ranges::sort(nm);
  if (const auto repeated = std::ranges::adjacent_find(nm); repeated != nm.end()) {
    const double first = *repeated;
    if (5 * std::ranges::unique(nm).size() > nm.size()) {
      throw InvalidInput(
          fmt::format("the wavelength {:g} is repeated in {}; expected each once in a spectrum, or "
                      "--key-column to say what tells spectra apart",
                      first, quote(name)));
    }
    file.notes.add(fmt::format(
        "the wavelength {:g} nm is repeated, as where detectors meet; the first value is used",
        first));
  }
}

/// Puts all on one list of wavelengths, with gaps where a spectrum lacks one.
void gather(std::deque<Series> series, std::size_t text_bytes, SpectraFile& file) {
  std::vector<double>& all = file.wavelengths_nm;
  std::set<double> distinct;
  for (const std::vector<double>* last = nullptr; const Series& each : series) {
    if (std::exchange(last, each.wavelengths_nm.get()) != each.wavelengths_nm.get()) {
      check_within("the number of a spectrum's wavelengths", last->size(), {.low = 1, .high = 4e6});
      check_order(*last, each.spectrum.name, file);
      distinct.insert(last->begin(), last->end());
      check_size(series.size(), series.size() * distinct.size(), text_bytes);
    }
  }
  all.assign(distinct.begin(), distinct.end());
  file.spectra.reserve(series.size());
  Wavelengths last;
  for (std::uint32_t sets = 0; !series.empty(); series.pop_front()) {
    sets +=
        std::exchange(last, series.front().wavelengths_nm) != series.front().wavelengths_nm ? 1 : 0;
    NamedSpectrum& spectrum = file.spectra.emplace_back(std::move(series.front().spectrum));
    if (const std::vector<double>& own = *series.front().wavelengths_nm; own != all) {
      spectrum.own_wavelengths = own.size() < all.size() ? sets : 0;
      const std::vector<double> values =
          std::exchange(spectrum.values, std::vector<double>(all.size(), NAN));
      for (std::size_t band = own.size(); band-- > 0;) {
        spectrum.values[std::ranges::lower_bound(all, own[band]) - all.begin()] = values[band];
      }
    }
  }
}

}  // namespace

void Remarks::add(std::string remark) {
  constexpr std::size_t kMost = 30;
  if (size() < kMost && std::ranges::count(*this, remark) == 0) {
    push_back(size() + 1 < kMost ? std::move(remark) : "and more");
  }
}

SpectraFile parse_spectra(std::string_view text, const SpectraHints& hints) {
  SpectraFile file;
  std::deque<Series> series = [&] {
    const Cells cells(text, hints.cells);
    file.delimiter = cells.delimiter_name();
    file.decimal_commas = cells.has_decimal_commas();
    Sheet sheet(cells, hints, file);
    const WavelengthAxis axis = find_wavelengths(cells, hints);
    axis.is_row ? read_rows(sheet, axis) : read_columns(sheet, axis);
    return std::move(sheet).finish();
  }();
  keep_spectra(series, hints, file);
  gather(std::move(series), text.size(), file);
  return file;
}

SpectraFile read_spectra(const Path& path, const SpectraHints& hints) {
  if (expect_kind(path, {FileKind::kTable, FileKind::kSpectralLibrary}) ==
      FileKind::kSpectralLibrary) {
    SpectraFile file{.layout = SpectraLayout::kRows};
    std::deque<Series> series = read_spectral_library(path, file.notes);
    in_context(path.string(), [&] {
      keep_spectra(series, hints, file);
      gather(std::move(series), kMaxTableBytes, file);
    });
    return file;
  }
  const std::string text = read_text(path, kMaxTableBytes);
  return in_context(path.string(), [&] { return parse_spectra(text, hints); });
}

}  // namespace unscatter::formats
