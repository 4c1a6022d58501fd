#include "formats/cubes/envi_wavelengths.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/text/axis_unit.h"

namespace unscatter::formats {
namespace {

/// Light that cameras see cannot be mistaken between the two usual units. But from 1100 up, the
/// numbers may as well be an infrared microscope's wavenumbers.
std::optional<AxisUnit> unit_implied(const std::vector<double>& values, EnviHeader& header) {
  const auto [least, most] = std::ranges::minmax(values);
  for (const double scale : {1.0, 1e3}) {
    if (least * scale >= 200 && most * scale <= 2600 && least < 1100) {
      header.notes.push_back(
          fmt::format("the wavelengths have no units; from {:g} to {:g}, they can only be {}",
                      least, most, scale == 1 ? "nanometres" : "micrometres"));
      return AxisUnit{.nanometres = scale};
    }
  }
  header.notes.push_back(
      fmt::format("the wavelengths, from {:g} to {:g}, have no units and are not used; add "
                  "\"wavelength units\"",
                  least, most));
  return std::nullopt;
}

/// The number of a name such as "550.2", "550.2 nm" or "Band 7 (0.55 Micrometers)". Of
/// "550 (550.4)", it is the first.
std::optional<Measure> measure_in(std::string_view name) {
  const std::vector<std::string_view> words = split(name, " \t\n()[]:=_");
  for (std::size_t i = words.size(); i-- > 0;) {
    std::optional<Measure> measure = parse_measure(words[i]);
    if (measure && measure->unit.empty() && i + 1 < words.size()) {
      measure->unit = words[i + 1];
    }
    if (measure && unit_named(measure->unit)) {
      return measure;
    }
  }
  const std::optional<double> bare = parse_number(name.substr(0, name.find_first_of("([")));
  return bare ? std::optional(Measure{.value = *bare}) : std::nullopt;
}

NumberList list_in_names(EnviHeader& header) {
  NumberList list;
  bool counts_bands = true;
  for (const std::string& name : header.band_names) {
    const std::optional<Measure> measure = measure_in(name);
    if (!measure || !std::isfinite(measure->value) ||
        (!list.values.empty() && measure->unit != list.unit)) {
      return {};
    }
    counts_bands = counts_bands && measure->unit.empty() &&
                   (list.values.empty() || measure->value == list.values.back() + 1);
    list.values.push_back(measure->value);
    list.unit = measure->unit;
  }
  if (counts_bands) {
    return {};
  }
  header.notes.emplace_back("the wavelengths are taken from \"band names\"");
  return list;
}

NumberList wavelength_list(const EnviFields& fields, EnviHeader& header) {
  constexpr std::array<std::pair<const char*, const char*>, 7> kKeys = {{{"wavelength", ""},
                                                                         {"wavelengths", ""},
                                                                         {"band centers", ""},
                                                                         {"wavelength (nm)", "nm"},
                                                                         {"wavelengths (nm)", "nm"},
                                                                         {"wavelength (um)", "um"},
                                                                         {"wavenumber", "cm-1"}}};
  for (const auto& [key, unit] : kKeys) {
    if (NumberList list = fields.per_band(key, header.bands, header.notes); !list.values.empty()) {
      list.unit = list.unit.empty() ? unit : list.unit;
      return list;
    }
  }
  return list_in_names(header);
}

std::optional<AxisUnit> unit_of(const NumberList& list, const EnviFields& fields,
                                EnviHeader& header) {
  const std::string stated =
      fields.text("wavelength units").value_or(fields.text("wavelength unit").value_or("unknown"));
  const std::string name = list.unit.empty() ? stated : list.unit;
  if (matches("*unknown*", lower_case(name)) || matches("*unspecified*", lower_case(name))) {
    return unit_implied(list.values, header);
  }
  const std::optional<AxisUnit> unit = unit_named(name);
  const std::optional<AxisUnit> other = unit_named(stated);
  if (!unit) {
    header.notes.push_back(fmt::format(
        "the wavelengths are in {} and are not used; expected nanometers or micrometers",
        quote(name)));
  } else if (other && other->to_nm(1) != unit->to_nm(1)) {
    throw InvalidInput(fmt::format("the wavelengths are in {}, but \"wavelength units\" is {}",
                                   quote(name), quote(stated)));
  }
  return unit;
}

}  // namespace

void read_wavelengths(const EnviFields& fields, EnviHeader& header) {
  const NumberList list = wavelength_list(fields, header);
  const std::optional<AxisUnit> unit =
      list.values.empty() ? std::nullopt : unit_of(list, fields, header);
  if (!unit) {
    return;
  }
  for (const double value : list.values) {
    header.wavelengths_nm.push_back(unit->to_nm(value));
    if (!std::isfinite(header.wavelengths_nm.back()) || value < 0) {
      throw InvalidInput(fmt::format("a wavelength is {}; expected one of light", value));
    }
  }
  if (const auto [least, most] = std::ranges::minmax(header.wavelengths_nm);
      most < 100 || least > 30'000) {
    header.notes.push_back(fmt::format(
        "the wavelengths run from {:g} to {:g} nm, which no camera sees; is their unit right?",
        least, most));
  }
  // Some cameras state one width for all bands.
  NumberList widths = fields.numbers("fwhm");
  if (widths.values.size() == 1) {
    widths.values.resize(header.bands, widths.values[0]);
  } else {
    widths = fields.per_band("fwhm", header.bands, header.notes);
  }
  const AxisUnit width_unit = unit_named(widths.unit).value_or(*unit);
  for (std::size_t band = 0; band < widths.values.size(); ++band) {
    const double width = widths.values[band];
    header.fwhm_nm.push_back(width_unit.is_wavenumber
                                 ? width * std::pow(header.wavelengths_nm[band], 2) / 1e7
                                 : width_unit.to_nm(width));
  }
}

}  // namespace unscatter::formats
