#include "cli/fit/fit_report.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/console.h"
#include "cli/common/map_bands.h"
#include "figures/skin_spectra.h"
#include "formats/tables/cells.h"
#include "unscatter/array.h"

namespace unscatter::cli {
namespace {

template <class Element>
void append(std::vector<Element>& to, const v1::Array& array) {
  std::ranges::copy(v1::elements<Element>(array), std::back_inserter(to));
}

/// With the digits that a float has, and no more.
double shortest(float value) {
  return std::isfinite(value) ? std::strtod(fmt::format("{}", value).c_str(), nullptr) : value;
}

std::vector<double> part_of(const std::vector<float>& values, std::size_t part, std::size_t size) {
  std::vector<double> result(size);
  std::ranges::transform(std::span(values).subspan(part * size, size), result.begin(), shortest);
  return result;
}

std::string csv_number(float value) {
  return std::isfinite(value) ? fmt::format(",{}", value) : ",";
}

}  // namespace

void FitReport::add(const v1::FitResponse& response, std::span<const std::size_t> bands) {
  used_ = response.used();
  fitted_.assign(response.fitted_parameters().begin(), response.fitted_parameters().end());
  // Spectra on other wavelengths may have other results, such as water.
  for (const v1::NamedArray& result : response.results()) {
    if (!has(result.name())) {
      columns_.push_back({.name = result.name(), .values = std::vector<float>(flags_.size(), NAN)});
    }
    append(std::ranges::find(columns_, result.name(), &Column::name)->values, result.values());
  }
  append(flags_, response.flags());
  for (Column& each : columns_) {
    each.values.resize(flags_.size(), NAN);
  }
  append(confounded_, response.confounded());
  append(correlations_, response.correlations());
  const auto append_curves = [&, width = file_->wavelengths_nm.size()](std::vector<float>& to,
                                                                       const v1::Array& array) {
    for (std::size_t i = 0; const float value : v1::elements<float>(array)) {
      to.resize(to.size() + (i % bands.size() == 0 ? width : 0), NAN);
      to[to.size() - width + bands[i++ % bands.size()]] = value;
    }
  };
  append_curves(curves_, response.fitted_reflectance());
  append_curves(dermal_, response.dermal_absorption_per_cm());
}

bool FitReport::has(const std::string& name) const {
  return std::ranges::count(columns_, name, &Column::name) > 0;
}

const std::vector<float>& FitReport::column(const std::string& name) const {
  return std::ranges::find(columns_, name, &Column::name)->values;
}

std::vector<std::string> FitReport::confounded(std::size_t spectrum) const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < fitted_.size(); ++i) {
    if ((confounded_[spectrum] >> i & 1U) != 0) {
      names.push_back(fitted_[i]);
    }
  }
  return names;
}

std::vector<std::string> FitReport::at_bounds(std::size_t spectrum) const {
  std::vector<std::string> names;
  for (const std::string& name : fitted_) {
    const v1::Parameter::Fitted& bounds = used_.model().parameters().at(name).fitted();
    // A logarithm's bound comes back through float's exp.
    const auto is_on = [&](double bound) {
      return std::abs(column(name)[spectrum] - bound) <= 3e-6 * std::abs(bound);
    };
    // A prior often holds a pigment that is absent on its bound, which is no news.
    const bool is_news =
        !bounds.has_prior_centre() || std::ranges::count(kMapBands, name, &MapBand::name) > 0;
    if (is_news && (is_on(bounds.min()) || is_on(bounds.max()))) {
      names.push_back(name);
    }
  }
  return names;
}

std::string FitReport::remarks(std::size_t spectrum) const {
  constexpr std::uint32_t kSpelledOut =
      v1::PIXEL_FLAG_OTHER_AT_BOUND | v1::PIXEL_FLAG_CONFOUNDED | v1::PIXEL_FLAG_MELANIN_AT_BOUND |
      v1::PIXEL_FLAG_BLOOD_AT_BOUND | v1::PIXEL_FLAG_OXYGEN_AT_BOUND |
      v1::PIXEL_FLAG_SCATTERING_AT_BOUND;
  std::vector<std::string> parts = flag_names(flags_[spectrum] & ~kSpelledOut);
  if (const std::vector<std::string> names = at_bounds(spectrum); !names.empty()) {
    parts.push_back(fmt::format("on a bound: {}", fmt::join(names, ", ")));
  }
  if (const std::vector<std::string> names = confounded(spectrum); !names.empty()) {
    parts.push_back(fmt::format("cannot be told apart: {}", fmt::join(names, ", ")));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

void FitReport::print_table(const std::vector<std::string>& parameters) const {
  constexpr std::size_t kWidest = 32;
  std::size_t width = 8;
  for (const formats::NamedSpectrum& spectrum : file_->spectra) {
    width = std::clamp(spectrum.name.size(), width, kWidest);
  }
  const auto cell_width = [](const std::string& name) {
    return std::max<std::size_t>(name.size(), 18);
  };
  fmt::print("{:<{}}", "spectrum", width);
  for (const std::string& name : parameters) {
    fmt::print("  {:>{}}", name, cell_width(name));
  }
  fmt::print("  residual_rms\n");
  for (std::size_t i = 0; i < flags_.size(); ++i) {
    fmt::print("{:<{}}", file_->spectra[i].name, width);
    for (const std::string& name : parameters) {
      const float value = column(name)[i];
      fmt::print(
          "  {:>{}}",
          std::isnan(value) ? "-" : fmt::format("{:.4g} ± {:.2g}", value, column(name + "_sd")[i]),
          cell_width(name));
    }
    fmt::print("  {:>12.3g}  {}\n", column("residual_rms")[i], remarks(i));
  }

  // Unmixed amounts and indices are too many to stand side by side.
  constexpr std::size_t kMostShown = 6;
  const std::size_t shown = std::min(flags_.size(), kMostShown);
  const auto derived = std::ranges::find(columns_, "residual_rms", &Column::name) + 1;
  for (auto each = derived; each != columns_.end(); ++each) {
    fmt::print("{}{:<42}{:>12.4g}\n", each == derived ? "\n" : "", each->name,
               fmt::join(std::span(each->values).first(shown), ""));
  }
  if (derived != columns_.end() && shown < flags_.size()) {
    say(fmt::format("Those are of the first {} spectra. -o and --json give all.", shown));
  }
}

std::string FitReport::json() const {
  const std::size_t bands = file_->wavelengths_nm.size();
  std::string text;
  for (std::size_t i = 0; i < flags_.size(); ++i) {
    Json fit = {{"name", file_->spectra[i].name}};
    for (const Column& each : columns_) {
      fit[each.name] = shortest(each.values[i]);
    }
    fit.update({{"flags", flags_[i]},
                {"flag_names", flag_names(flags_[i])},
                {"fitted_parameters", fitted_},
                {"at_bound", at_bounds(i)},
                {"confounded", confounded(i)},
                {"correlations", Json::array()}});
    for (std::size_t row = 0; row < fitted_.size(); ++row) {
      fit["correlations"].push_back(
          part_of(correlations_, (i * fitted_.size()) + row, fitted_.size()));
    }
    fit["wavelengths_nm"] = file_->wavelengths_nm;
    fit["fitted_reflectance"] = part_of(curves_, i, bands);
    if (!dermal_.empty()) {
      fit["dermal_absorption_per_cm"] = part_of(dermal_, i, bands);
    }
    if (used_.solver() == v1::SOLVER_MONTE_CARLO) {
      fit["seed"] = used_.monte_carlo().seed();
    }
    text += (i == 0 ? "[" : ",\n") + to_text(fit);
  }
  return text + "]\n";
}

std::string FitReport::table_csv() const {
  std::string text = "name";
  for (const Column& each : columns_) {
    text += "," + each.name;
  }
  text += ",flags,remarks\n";
  for (std::size_t i = 0; i < flags_.size(); ++i) {
    text += formats::csv_text(file_->spectra[i].name);
    for (const Column& each : columns_) {
      text += csv_number(each.values[i]);
    }
    text += fmt::format(",{},{}\n", flags_[i], formats::csv_text(remarks(i)));
  }
  return text;
}

std::string FitReport::curves_csv(const std::vector<float>& curves) const {
  const std::size_t bands = file_->wavelengths_nm.size();
  std::string text = fmt::format("name,{}\n", fmt::join(file_->wavelengths_nm, ","));
  for (std::size_t i = 0; i < flags_.size(); ++i) {
    text += formats::csv_text(file_->spectra[i].name);
    for (const float value : std::span(curves).subspan(i * bands, bands)) {
      text += csv_number(value);
    }
    text += '\n';
  }
  return text;
}

std::string FitReport::png(const std::string& title) const {
  const std::vector<double>& all = file_->wavelengths_nm;
  const auto first = std::ranges::lower_bound(all, used_.model().window_min_nm()) - all.begin();
  const auto end = std::ranges::upper_bound(all, used_.model().window_max_nm()) - all.begin();
  const auto in_window = [&](const std::vector<double>& values) {
    return std::vector(values.begin() + first, values.begin() + end);
  };

  const std::size_t panels = std::min(flags_.size(), figures::FitFigure::kMostPanels);
  figures::FitFigure figure{
      .title = title,
      .subtitle = fmt::format("{} of {} spectra, over the fit's window", panels, flags_.size()),
      .wavelengths_nm = in_window(all)};
  for (std::size_t panel = 0; panel < panels; ++panel) {
    const std::size_t i = panel * flags_.size() / panels;
    const std::vector<std::string> flags = flag_names(flags_[i]);
    figure.panels.push_back(
        {.name = file_->spectra[i].name,
         .summary = fmt::format("residual {:.2g}, saturation {:.2f}  {}", column("residual_rms")[i],
                                column("oxygen_saturation")[i], flags.empty() ? "" : flags[0]),
         .measured = in_window(file_->spectra[i].values),
         .fitted = in_window(part_of(curves_, i, all.size()))});
  }
  return figures::to_png(figure);
}

std::vector<formats::ResultFile> FitReport::files(bool with_dermal_absorption) {
  const auto curves = [](const char* name) {
    return formats::ResultFile{
        .name = name, .is_ours = [](std::string_view start, bool beside_ours) {
          return beside_ours && start.substr(0, 8).find("name,") != std::string_view::npos;
        }};
  };
  return {formats::text_file("fits.json", "\"fitted_parameters\":"),
          formats::text_file("fits.csv", ",flags,remarks\n"),
          formats::picture_file("fits.png", "spectra"), curves("fitted_reflectance.csv"),
          curves("dermal_absorption.csv").only_if(with_dermal_absorption)};
}

void FitReport::save(formats::ResultFolder& folder, const std::string& title) const {
  // The mark makes spreadsheets read names as UTF-8.
  const std::string mark = "\xEF\xBB\xBF";
  const bool plain =
      std::ranges::all_of(file_->spectra, [](const formats::NamedSpectrum& spectrum) {
        return std::ranges::all_of(spectrum.name, [](unsigned char byte) { return byte < 0x80; });
      });
  const auto write_csv = [&](const std::string& name, const std::string& text) {
    folder.write(name, plain ? text : mark + text);
  };
  write_csv("fits.csv", table_csv());
  folder.write("fits.json", json());
  folder.write("fits.png", png(title));
  write_csv("fitted_reflectance.csv", curves_csv(curves_));
  if (!dermal_.empty()) {
    write_csv("dermal_absorption.csv", curves_csv(dermal_));
  }
}

}  // namespace unscatter::cli
