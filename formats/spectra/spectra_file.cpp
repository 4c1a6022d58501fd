#include "formats/spectra/spectra_file.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/numerics/quantile.h"
#include "formats/spectra/spectra_axis.h"
#include "formats/spectra/spectra_layout.h"

namespace unscatter::formats {
namespace {

bool mentions(const std::string& heading, std::initializer_list<std::string_view> stems) {
  return std::ranges::any_of(words_of(heading), [&](const std::string& word) {
    return std::ranges::any_of(stems,
                               [&](std::string_view stem) { return word.starts_with(stem); });
  });
}

/// Instruments export their dark, reference and sample counts beside the result, and `unscatter
/// spectrum` exports coefficients beside it.
std::vector<std::size_t> result_columns(const RawSpectra& raw) {
  std::vector<std::string> names(raw.spectra.size());
  std::ranges::transform(raw.spectra, names.begin(),
                         [](const NamedSpectrum& each) { return lower_case(each.name); });
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  const bool is_export = raw.layout == SpectraLayout::kColumns &&
                         ((has("dark") && (has("ref") || has("reference") || has("white"))) ||
                          (has("d") && has("r") && has("s") && names.size() == 4) ||
                          std::ranges::any_of(names, [](const std::string& name) {
                            return name.ends_with("_per_cm");
                          }));
  std::vector<std::size_t> results;
  for (std::size_t i = 0; is_export && i < names.size(); ++i) {
    if (names[i] == "p" ||
        (mentions(names[i], {"refle", "transm", "processed"}) && !names[i].ends_with("_se"))) {
      results.push_back(i);
    }
  }
  return results;
}

/// Gives an instrument's export its reflectance, if it holds only the counts for that.
void add_missing_result(RawSpectra& raw) {
  const auto column =
      [&](std::initializer_list<std::string_view> names) -> const std::vector<double>* {
    const auto found = std::ranges::find_if(raw.spectra, [&](const NamedSpectrum& each) {
      return std::ranges::count(names, lower_case(each.name)) > 0;
    });
    return found == raw.spectra.end() ? nullptr : &found->values;
  };
  const std::vector<double>* sample = column({"sample", "s"});
  const std::vector<double>* dark = column({"dark", "d"});
  const std::vector<double>* white = column({"reference", "ref", "white", "r"});
  if (sample == nullptr || dark == nullptr || white == nullptr || !result_columns(raw).empty()) {
    return;
  }
  NamedSpectrum result{.name = "reflectance", .values = *sample};
  for (std::size_t band = 0; band < result.values.size(); ++band) {
    const double span = (*white)[band] - (*dark)[band];
    result.values[band] = span > 0 ? ((*sample)[band] - (*dark)[band]) / span : std::nan("");
  }
  raw.spectra.push_back(std::move(result));
  raw.headings.emplace_back();
  raw.notes.emplace_back("the reflectance is worked out as (sample - dark) / (reference - dark)");
}

std::vector<std::size_t> chosen_spectra(const RawSpectra& raw, const SpectraHints& hints,
                                        std::vector<std::string>& notes) {
  std::vector<std::size_t> chosen;
  std::vector<std::string_view> names(raw.spectra.size());
  std::ranges::transform(raw.spectra, names.begin(), &NamedSpectrum::name);
  for (const std::string& wanted : hints.names) {
    const std::size_t before = chosen.size();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (matches(wanted, names[i])) {
        chosen.push_back(i);
      }
    }
    if (chosen.size() == before) {
      names.resize(std::min<std::size_t>(names.size(), 20));
      throw InvalidInput(
          fmt::format("no spectrum is named {}; {}", quote(wanted), suggest(wanted, names)));
    }
  }
  if (!chosen.empty()) {
    return chosen;
  }
  chosen = result_columns(raw);
  if (!chosen.empty() && chosen.size() < names.size()) {
    notes.push_back(fmt::format("of {} columns, {} is taken as the spectrum; --select names others",
                                names.size(), quote(names[chosen[0]])));
  }
  if (chosen.empty()) {
    chosen.resize(names.size());
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  return chosen;
}

double median_of(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return quantile(std::move(values), 0.5);
}

/// Medians, since instruments write wild values where their lamp is dark.
double typical_value(const SpectraFile& file) {
  std::vector<double> medians;
  for (const NamedSpectrum& spectrum : file.spectra) {
    std::vector<double> visible;
    for (std::size_t band = 0; band < spectrum.values.size(); ++band) {
      if (file.wavelengths_nm[band] >= 450 && file.wavelengths_nm[band] <= 800) {
        visible.push_back(spectrum.values[band]);
      }
    }
    medians.push_back(median_of(visible.empty() ? spectrum.values : visible));
  }
  return median_of(medians);
}

SpectraUnit unit_of(const std::string& heading, double typical) {
  // In "cream 5%" the sign is part of a name.
  const std::size_t sign = heading.rfind('%');
  const std::string_view before = trim(std::string_view(heading).substr(0, sign));
  const bool is_unit =
      sign != std::string::npos &&
      (before.empty() || std::isdigit(static_cast<unsigned char>(before.back())) == 0 ||
       heading.ends_with("(%)"));
  if (is_unit || mentions(heading, {"percent", "pct"})) {
    return SpectraUnit::kPercent;
  }
  if (mentions(heading, {"counts"}) || typical > 150) {
    return SpectraUnit::kCounts;
  }
  // The darkest skin reflects about 5%, and no surface much over 1.
  if (typical <= 1.2) {
    return SpectraUnit::kFraction;
  }
  return typical >= 3 ? SpectraUnit::kPercent : SpectraUnit::kUnknown;
}

/// The bands in rising order.
std::vector<std::size_t> rising_bands(const std::vector<double>& wavelengths) {
  std::vector<std::size_t> bands(wavelengths.size());
  std::iota(bands.begin(), bands.end(), 0);
  const auto wavelength = [&](std::size_t band) { return wavelengths[band]; };
  std::ranges::sort(bands, {}, wavelength);
  if (const auto repeated = std::ranges::adjacent_find(bands, {}, wavelength);
      repeated != bands.end()) {
    throw InvalidInput(fmt::format(
        "the wavelength {} is repeated; expected each once in a spectrum", wavelength(*repeated)));
  }
  return bands;
}

}  // namespace

SpectraFile parse_spectra(std::string_view text, const SpectraHints& hints) {
  const Delimited table(text);
  RawSpectra raw = find_spectra(table, hints.layout);
  add_missing_result(raw);
  SpectraFile file{.layout = raw.layout,
                   .delimiter = std::string(table.delimiter_name()),
                   .decimal_commas = table.has_decimal_commas(),
                   .notes = raw.notes};
  constexpr std::size_t kMostNotes = 10;
  file.notes.resize(std::min(file.notes.size(), kMostNotes));
  for (std::size_t i = 0; i < raw.spectra.size(); ++i) {
    if (trim(raw.spectra[i].name).empty()) {
      raw.spectra[i].name = fmt::format("spectrum {}", i + 1);
    }
  }

  if (std::ranges::max(raw.wavelengths) <= 30) {
    file.notes.emplace_back("the wavelengths are taken as micrometres");
    for (double& wavelength : raw.wavelengths) {
      // Rounded, so that 0.45 micrometres does not fall just short of a window from 450 nm.
      wavelength = std::round(wavelength * 1e9) / 1e6;
    }
  }
  const std::vector<std::size_t> bands = rising_bands(raw.wavelengths);
  for (const std::size_t band : bands) {
    file.wavelengths_nm.push_back(raw.wavelengths[band]);
  }

  const std::vector<std::size_t> chosen = chosen_spectra(raw, hints, file.notes);
  for (const std::size_t i : chosen) {
    NamedSpectrum& spectrum = file.spectra.emplace_back(NamedSpectrum{.name = raw.spectra[i].name});
    for (const std::size_t band : bands) {
      spectrum.values.push_back(raw.spectra[i].values[band]);
    }
  }
  file.typical_value = typical_value(file);
  if (std::isnan(file.typical_value)) {
    throw InvalidInput("there are wavelengths, but no numbers beside them");
  }
  if (mentions(raw.headings[chosen[0]], {"absorbance"})) {
    file.notes.emplace_back(
        "the heading says absorbance, but a fit needs reflectance, which is 10 to the minus that");
  }
  file.unit = unit_of(raw.headings[chosen[0]], file.typical_value);
  return file;
}

SpectraFile read_spectra(const Path& path, const SpectraHints& hints) {
  constexpr std::size_t kMaxSpectraBytes = 256 << 20;
  const std::string text = read_text(path, kMaxSpectraBytes);
  return in_context(path.string(), [&] {
    if (text.starts_with("PK\x03\x04") || text.starts_with("\xC3\x90\xC3\x8F\x11")) {
      throw InvalidInput("this is a workbook; expected text. Save the sheet as CSV");
    }
    return parse_spectra(text, hints);
  });
}

}  // namespace unscatter::formats
