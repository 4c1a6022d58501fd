#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "cli/common/band_flags.h"
#include "cli/common/connection.h"
#include "cli/common/console.h"
#include "cli/common/model_flags.h"
#include "cli/common/table_flags.h"
#include "cli/fit/fit_report.h"
#include "core/base/text.h"
#include "core/skin/line_plan.h"
#include "unscatter/array.h"
#include "wire/imaging.h"
#include "wire/skin.h"

namespace unscatter::cli {
namespace {

/// Puts spectra that share their wavelengths into the request, and returns which of the file's they
/// are.
std::vector<std::size_t> fill_spectra(const formats::SpectraFile& file,
                                      std::span<const formats::NamedSpectrum> spectra,
                                      v1::FitRequest& request) {
  std::vector<std::size_t> bands;
  request.mutable_settings()->clear_wavelengths_nm();
  for (std::size_t band = 0; band < file.wavelengths_nm.size(); ++band) {
    if (spectra[0].own_wavelengths == 0 || std::ranges::any_of(spectra, [&](const auto& each) {
          return !std::isnan(each.values[band]);
        })) {
      bands.push_back(band);
      request.mutable_settings()->add_wavelengths_nm(file.wavelengths_nm[band]);
    }
  }
  std::vector<float> values;
  for (const formats::NamedSpectrum& spectrum : spectra) {
    std::ranges::transform(bands, std::back_inserter(values),
                           [&](std::size_t band) { return spectrum.values[band]; });
  }
  *request.mutable_reflectance() = v1::make_array<float>(values, {spectra.size(), bands.size()});
  return bands;
}

/// Drops what the model has no use for from spectra that have more bands than a server takes.
void trim_to_model(formats::SpectraFile& file) {
  std::vector<double>& wavelengths = file.wavelengths_nm;
  if (wavelengths.size() > skin::kMaxBands) {
    const auto first =
        std::ranges::lower_bound(wavelengths, skin::kModelledNm.low) - wavelengths.begin();
    const auto end =
        std::ranges::upper_bound(wavelengths, skin::kModelledNm.high) - wavelengths.begin();
    const auto trim_one = [&](std::vector<double>& values) {
      values = std::vector(values.begin() + first, values.begin() + end);
    };
    trim_one(wavelengths);
    for (formats::NamedSpectrum& spectrum : file.spectra) {
      trim_one(spectrum.values);
    }
  }
}

/// As a table's spectra are.
MeasuredResponses by_rising_wavelength(const MeasuredResponses& responses) {
  std::multimap<double, Curve> sorted;
  for (std::size_t band = 0; const double nm : responses.wavelengths_nm()) {
    sorted.emplace(nm, responses.bands[band++]);
  }
  MeasuredResponses rising{.lamp = responses.lamp};
  std::ranges::transform(sorted, std::back_inserter(rising.bands),
                         [](const auto& each) { return each.second; });
  return rising;
}

/// The others are too many to stand side by side.
std::vector<std::string> shown_parameters(const skin::ModelSettings& settings,
                                          const FitReport& report) {
  const skin::Model model(settings);
  std::vector<std::string> names;
  for (const skin::Quantity quantity : model.fitted()) {
    if (!model[quantity].by_default_priors) {
      names.push_back(model[quantity].name);
    }
  }
  for (const char* name : {"water_fraction", "lipid_fraction"}) {
    if (report.has(name) && std::ranges::count(names, name) == 0) {
      names.emplace_back(name);
    }
  }
  return names;
}

class Fit final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "SPECTRA",
         .target = &input_,
         .help = "A text file of one spectrum or many",
         .required = true},
        {.names = "-o,--output",
         .target = &folder_,
         .help = "Also write CSV, JSON and a plot to this folder",
         .placeholder = "DIR"},
        {.names = "--unit",
         .target = &unit_,
         .help = "What the values are; relative ones are fitted as they stand, for a probe or a "
                 "fitted gain",
         .choices = {"auto", "fraction", "percent", "absorbance", "relative"}},
        {.names = "--fwhm-nm",
         .target = &fwhm_nm_,
         .help = "The width of the instrument's bands (default: their spacing; 0 without priors)",
         .placeholder = "NM"},
        {.names = "--calibrate-on",
         .target = &calibrate_on_,
         .help = "Find the gain on this spectrum, and fit all with that",
         .placeholder = "NAME"},
        {.names = "--known",
         .target = &known_,
         .help = "What is known of that spectrum; may be repeated",
         .placeholder = "NAME=VALUE"},
        json_flag(json_)};
    table_.add_to(flags);
    model_.add_to(flags, {"transport", "diffusion", "montecarlo"});
    model_.add_fit_flags(flags);
    responses_.add_to(flags);
    walk_.add_to(flags);
    outputs_.add_to(flags);
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    skin::ModelSettings model = model_.settings();
    const formats::SpectraFile file = read(model);
    v1::FitRequest request;
    v1::FitSettings& settings = *request.mutable_settings();
    if (fwhm_nm_) {
      settings.add_fwhm_nm(*fwhm_nm_);
    }
    if (const MeasuredResponses responses = responses_.read(); !responses.bands.empty()) {
      *settings.mutable_responses() = wire::to_wire(by_rising_wavelength(responses));
    }
    settings.set_solver(model_.wire_solver());
    *settings.mutable_monte_carlo() = walk_.to_wire();

    std::optional<formats::ResultFolder> folder;
    if (!folder_.empty()) {
      folder.emplace(folder_, FitReport::files(outputs_.dermal_absorption),
                     std::vector<formats::Path>{input_});
    }

    const Connection connection = connect(connection_);
    catch_interrupts();
    if (!calibrate_on_.empty() || !known_.empty()) {
      model.parameters["gain"] = calibrate(connection.client, file, model, request);
    }
    *settings.mutable_model() = wire::to_wire(model);
    outputs_.apply_to(*settings.mutable_outputs());
    settings.mutable_outputs()->set_correlations(true);
    settings.mutable_outputs()->set_fitted_reflectance(json_ || !folder_.empty());

    FitReport report(file);
    // Keeps a response under the server's 2^24 values. Besides two curves, a spectrum has at most
    // 24 x 24 correlations, and fewer than 170 parameters, errors, amounts and indices.
    const std::size_t batch = 16'000'000 / (2 * file.wavelengths_nm.size() + 750);
    for (std::span<const formats::NamedSpectrum> rest = file.spectra; !rest.empty();) {
      const auto most = rest.first(std::min(batch, rest.size()));
      const std::span some(most.begin(), std::ranges::find_if(most, [&](const auto& each) {
                             return each.own_wavelengths != rest[0].own_wavelengths;
                           }));
      const std::vector<std::size_t> bands = fill_spectra(file, some, request);
      const v1::FitResponse response = call(connection.client, request);
      if (rest.size() == file.spectra.size()) {
        say_notes(response.notes());
      }
      report.add(response, bands);
      rest = rest.subspan(some.size());
    }
    if (folder) {
      report.save(*folder, formats::Path(input_).filename().string());
      commit(*folder);
    }
    if (json_) {
      fmt::print("{}", report.json());
    } else {
      report.print_table(shown_parameters(model, report));
    }
  }

 private:
  /// Later calls get the same seed, so that all spectra meet the same photons.
  static v1::FitResponse call(const client::Client& client, v1::FitRequest& request) {
    if (interrupted()) {
      throw Cancelled();
    }
    v1::FitResponse response = client.fit(request, with_progress_bar(""));
    *request.mutable_settings()->mutable_monte_carlo() = response.used().monte_carlo();
    return response;
  }

  [[nodiscard]] formats::SpectraFile read(const skin::ModelSettings& model) const {
    using enum formats::SpectraUnit;
    formats::SpectraHints hints = table_.hints();
    hints.any_sizes = unit_ != "auto" || model.probe;
    formats::SpectraFile file = formats::read_spectra(input_, hints);
    for (formats::NamedSpectrum& spectrum : file.spectra) {
      formats::SpectraUnit unit = spectrum.unit;
      if (unit_ != "auto") {
        unit = unit_ == "relative" ? kFraction
                                   : named<formats::SpectraUnit>(formats::kSpectraUnits, unit_);
      } else if (unit == kAbsorbance) {
        file.notes.add(
            "the values are taken as absorbance, so the reflectance is 10 to the minus them; "
            "--unit says otherwise");
      } else if (model.probe) {
        unit = kFraction;  // Its signal has a scale of its own, which the gain takes up.
      } else if (unit == kPercent) {
        file.notes.add("the values are taken as per cent; --unit says otherwise");
      } else if (unit != kFraction) {
        throw InvalidInput(
            fmt::format("{}: a typical value is {:.3g}, so it {}; expected --unit fraction, "
                        "percent or relative, "
                        "or --select to take a reflectance from among other columns",
                        input_, file.typical_value,
                        unit == kCounts ? "is counts or a radiance by its size or heading"
                                        : "could be a fraction or a percentage"));
      }
      for (double& value : spectrum.values) {
        value = unit == kAbsorbance ? std::pow(10, -value) : value / (unit == kPercent ? 100 : 1);
      }
    }
    say_notes(file.notes);
    trim_to_model(file);
    return file;
  }

  double calibrate(const client::Client& client, const formats::SpectraFile& file,
                   skin::ModelSettings model, v1::FitRequest& request) const {
    const auto sample =
        std::ranges::find(file.spectra, calibrate_on_, &formats::NamedSpectrum::name);
    if (sample == file.spectra.end()) {
      throw InvalidInput(
          fmt::format("--calibrate-on is {}; expected one of the spectra's names, such as {}",
                      quote(calibrate_on_), quote(file.spectra.front().name)));
    }
    if (known_.empty()) {
      throw InvalidInput("--calibrate-on needs --known, to say what is known of that sample");
    }
    fix_parameters("--known", known_, model);
    if (!model.parameters.contains("gain") ||
        std::holds_alternative<double>(model.parameters["gain"])) {
      model.parameters["gain"] = skin::Fitted{};
    }
    *request.mutable_settings()->mutable_model() = wire::to_wire(model);
    fill_spectra(file, {&*sample, 1}, request);
    const v1::FitResponse response = call(client, request);
    const auto result = [&](std::string_view name) {
      return v1::elements<float>(
          std::ranges::find(response.results(), name, &v1::NamedArray::name)->values())[0];
    };
    if (std::isnan(result("gain"))) {
      throw InvalidInput(
          fmt::format("no gain makes the model fit {}; expected --known values that describe it",
                      quote(calibrate_on_)));
    }
    say(fmt::format("Calibrated on {}: gain {:.5g} ± {:.2g}, residual {:.2g}.",
                    quote(calibrate_on_), result("gain"), result("gain_sd"),
                    result("residual_rms")));
    return result("gain");
  }

  std::string input_;
  std::string folder_;
  SpectraFlags table_;
  std::string unit_ = "auto";
  std::optional<double> fwhm_nm_;
  std::string calibrate_on_;
  std::vector<std::string> known_;
  bool json_ = false;
  ModelFlags model_;
  ResponseFlags responses_;
  WalkFlags walk_;
  OutputFlags outputs_;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> fit_command() {
  return std::make_unique<Fit>();
}

}  // namespace unscatter::cli
