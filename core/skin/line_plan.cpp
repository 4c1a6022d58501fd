#include "core/skin/line_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

namespace unscatter::skin {
namespace {

void check_camera(const LineSettings& settings) {
  const auto bands = std::ssize(settings.wavelengths_nm);
  if (settings.pixels < 1) {
    throw InvalidInput(fmt::format("pixels is {}; expected at least 1", settings.pixels));
  }
  if (bands < 1 || bands > kMaxBands) {
    throw InvalidInput(
        fmt::format("wavelengths_nm has {} values; expected 1 to {}", bands, kMaxBands));
  }
  for (int band = 0; band < bands; ++band) {
    const double wavelength = settings.wavelengths_nm[band];
    if (!std::isfinite(wavelength) || wavelength <= 0) {
      throw InvalidInput(
          fmt::format("wavelengths_nm[{}] is {}; expected a positive number", band, wavelength));
    }
  }
  for (const int band : settings.bad_bands) {
    if (band < 0 || band >= bands) {
      throw InvalidInput(fmt::format("bad_bands holds {}; expected 0 to {}", band, bands - 1));
    }
  }
  for (const auto& [name, count] : {std::pair("noise_sd", std::ssize(settings.model.noise_sd)),
                                    std::pair("fwhm_nm", std::ssize(settings.fwhm_nm))}) {
    if (count > 1 && count != bands) {
      throw InvalidInput(fmt::format("{} has {} values; expected 1, or {}: one for each band", name,
                                     count, bands));
    }
  }
}

float saturation_level(const LineSettings& settings) {
  float largest = kInfinity;
  if (settings.type == SampleType::kUint8) {
    largest = std::numeric_limits<std::uint8_t>::max();
  } else if (settings.type == SampleType::kUint16) {
    largest = std::numeric_limits<std::uint16_t>::max();
  }
  const float level = settings.saturation_level.value_or(largest);
  if (std::isnan(level) || level <= 0) {
    throw InvalidInput(fmt::format("saturation_level is {}; expected a positive number", level));
  }
  return level;
}

/// The camera's usable bands within `range_nm`, by rising wavelength.
std::vector<int> bands_within(const LineSettings& settings, Interval range_nm) {
  std::vector<bool> bad(settings.wavelengths_nm.size());
  for (const int band : settings.bad_bands) {
    bad[band] = true;
  }
  std::vector<int> bands(bad.size());
  std::iota(bands.begin(), bands.end(), 0);
  std::erase_if(bands, [&](int band) {
    return bad[band] || !range_nm.contains(settings.wavelengths_nm[band]);
  });
  std::ranges::stable_sort(bands, {}, [&](int band) { return settings.wavelengths_nm[band]; });
  return bands;
}

std::vector<int> ignored_bands(const LineSettings& settings) {
  std::vector<int> bands(settings.wavelengths_nm.size());
  std::iota(bands.begin(), bands.end(), 0);
  for (const int modelled : bands_within(settings, kModelledNm)) {
    bands[modelled] = -1;
  }
  std::erase(bands, -1);
  return bands;
}

/// Moves kCoarseBands evenly spread bands to the front.
std::vector<int> coarse_first(const std::vector<int>& bands) {
  std::vector<int> coarse;
  std::vector<int> rest;
  for (std::size_t i = 0; i < bands.size(); ++i) {
    const bool due = i * kCoarseBands >= coarse.size() * bands.size();
    (due ? coarse : rest).push_back(bands[i]);
  }
  coarse.insert(coarse.end(), rest.begin(), rest.end());
  return coarse;
}

FitParameter fit_parameter(const Parameter& parameter) {
  if (!parameter.fitted()) {
    return {.start = static_cast<float>(parameter.value)};
  }
  const auto unknown = [&](double value) {
    return static_cast<float>(parameter.logarithmic ? std::log(value) : value);
  };
  const float low = unknown(parameter.bounds.low);
  const float high = unknown(parameter.bounds.high);
  // A probe's gain may lie many decades from its start.
  const float logarithmic_step = std::max(1.0F, (high - low) / 16);
  return {
      .unknown = {.low = low,
                  .high = high,
                  .longest_step = parameter.logarithmic ? logarithmic_step : 0.4F * (high - low)},
      .start = unknown(parameter.value),
      .logarithmic = parameter.logarithmic};
}

FitSettings fit_settings(const Model& model, int bands) {
  // The classic skin, which fits real people worst, leaves 0.035. A probe's signal has no scale.
  FitSettings fit{.bands = bands, .largest_residual = model.probe() ? kInfinity : 0.1F};
  for (int i = 0; const Quantity quantity : model.fit_order()) {
    Parameter parameter = model[quantity];
    // Where nothing absorbs, a probe's signal is level in the table's darkness, so noise sets the
    // slope, and a fit that stepped there might never leave. A logarithm cannot step there.
    if (model.probe() && parameter.effect == Effect::kAbsorber && parameter.fitted()) {
      parameter.logarithmic = true;
      parameter.bounds.low = std::max(parameter.bounds.low, 1e-6 * parameter.bounds.high);
      parameter.value = parameter.value > 0 ? std::max(parameter.value, parameter.bounds.low)
                                            : 0.1 * parameter.bounds.high;
    }
    fit.parameters[i++] = fit_parameter(parameter);
    fit.fitted_parameters += model[quantity].fitted() ? 1 : 0;
  }
  // One band beyond the parameters gives a residual. Under a quarter of the window, the bands that
  // are left usually lie together, and say little.
  fit.least_bands = std::max(fit.fitted_parameters + 1, bands / 4);
  return fit;
}

void check_fittable(const Model& model, Solver solver) {
  if (solver == Solver::kDeltaEddington || model.has_three_layers()) {
    throw InvalidInput(fmt::format(
        "{} only gives spectra, and cannot be fitted; expected two layers, and the transport, "
        "diffusion or montecarlo solver",
        model.has_three_layers() ? "a skin of three layers" : "the delta-eddington solver"));
  }
  const bool bloodless = model[Quantity::kHaemoglobin].bounds.high == 0 ||
                         (model[Quantity::kBloodFraction].bounds.high == 0 &&
                          model[Quantity::kEpidermisBloodFraction].bounds.high == 0);
  if (bloodless && model[Quantity::kOxygenSaturation].fitted()) {
    throw InvalidInput(
        "there is no blood, but oxygen_saturation is fitted; expected a fixed value for it");
  }
}

std::vector<Step> kernels_for(const LineOutputs& outputs) {
  std::vector<Step> kernels = {Step::kFitSkin};
  for (const auto& [wanted, step] :
       {std::pair(outputs.dermal_absorption || outputs.unmixing, Step::kDermalAbsorption),
        std::pair(outputs.fitted_spectrum, Step::kFittedSpectrum),
        std::pair(outputs.unmixing.has_value(), Step::kUnmix),
        std::pair(outputs.indices, Step::kIndices)}) {
    if (wanted) {
      kernels.push_back(step);
    }
  }
  return kernels;
}

void check_window(const LineSettings& settings, const Model& model, const FitSettings& fit) {
  if (fit.bands < fit.least_bands) {
    const auto [shortest, longest] = std::ranges::minmax(settings.wavelengths_nm);
    throw InvalidInput(fmt::format(
        "wavelengths_nm runs from {:g} to {:g} nm, with {} usable bands in the fit window of {:g} "
        "to {:g} nm; expected at least {}",
        shortest, longest, fit.bands, model.window_nm().low, model.window_nm().high,
        fit.least_bands));
  }
}

/// `window` holds the camera's bands in the plan's order.
std::vector<Neighbours> neighbours_in(const LineSettings& settings, std::span<const int> window) {
  std::vector<int> rising(window.size());
  std::iota(rising.begin(), rising.end(), 0);
  std::ranges::stable_sort(rising, {}, [&](int i) { return settings.wavelengths_nm[window[i]]; });
  std::vector<Neighbours> neighbours(window.size());
  for (std::size_t i = 0; i < rising.size(); ++i) {
    const bool inside = i > 0 && i + 1 < rising.size();
    neighbours[rising[i]] = {.shorter = rising[inside ? i - 1 : i],
                             .longer = rising[inside ? i + 1 : i]};
  }
  return neighbours;
}

SkinTest skin_test_for(const Model& model, const ForwardModel& forward, int window_bands) {
  const auto signal = [&](double melanin, double blood) {
    const Skin<double> skin{melanin, blood, 0.7, model[Quantity::kReducedScattering].value};
    double power = 0;
    for (int band = 0; band < window_bands; ++band) {
      power += std::pow(
          forward.shape().gain * forward.reflectance(band, skin) + forward.shape().offset, 2);
    }
    return static_cast<float>(std::sqrt(power / window_bands));
  };
  const std::vector<Quantity> order = model.fit_order();
  const bool has_gain = model[Quantity::kGain].fitted();
  // Real skin leaves up to 2% with a gain. Without one, light that is 30% off leaves up to 11%, and
  // makes darker skin seem bloodless. The classic skin leaves 13% by itself.
  const float misfit = has_gain ? 0.05F : 0.12F;
  const bool classic = model.preset() == Preset::kClassic;
  const Interval melanin = model[Quantity::kMelanin].bounds;
  return {.wanted = true,
          .darkest_signal = 0.5F * signal(melanin.high, 0.02),
          .brightest_signal = (classic ? 1.25F : 1.1F) * signal(melanin.low, 0.003),
          .largest_misfit = classic ? 0.15F : misfit,
          .largest_red_misfit = classic ? 0.15F : 0.05F,
          .see_through_melanin = has_gain ? 15.0F : 3.0F,
          .gain = has_gain
                      ? static_cast<int>(std::ranges::find(order, Quantity::kGain) - order.begin())
                      : -1};
}

std::vector<FilterBand> filter_bands_for(const LineSettings& settings, const Model& model) {
  std::vector<FilterBand> bands;
  for (const int band : bands_within(settings, kModelledNm)) {
    bands.push_back({.camera_band = band,
                     .in_window = model.window_nm().contains(settings.wavelengths_nm[band])});
  }
  if (settings.pixels < 2 || bands.size() < NoiseFilter::kLeastBands ||
      bands.size() > NoiseFilter::kMostBands) {
    throw InvalidInput(fmt::format(
        "noise_filter is set for {} pixels and {} modelled bands; expected at least 2 pixels, and "
        "{} to {} bands",
        settings.pixels, bands.size(), NoiseFilter::kLeastBands, NoiseFilter::kMostBands));
  }
  return bands;
}

}  // namespace

std::vector<std::string> derived_names(const LinePlan& plan) {
  std::vector<std::string> names = plan.unmixing.names;
  names.insert(names.end(), kIndexNames.begin(), kIndexNames.begin() + plan.layout.indices);
  return names;
}

LinePlan plan_lines(const LineSettings& settings, const TableSource& tables) {
  check_camera(settings);
  const float level = saturation_level(settings);
  const Model model(settings.model);
  check_fittable(model, settings.solver);
  std::vector<int> bands = coarse_first(bands_within(settings, model.window_nm()));
  FitSettings fit = fit_settings(model, static_cast<int>(bands.size()));
  check_window(settings, model, fit);

  // Weights are relative to the quietest band, so that the fit's tolerances keep their meaning.
  std::vector<float> weights(bands.size(), 1);
  if (const std::vector<double>& noise = model.noise_sd(); !noise.empty()) {
    const auto variance = [&](int band) {
      return std::pow(noise[noise.size() == 1 ? 0 : band], 2);
    };
    const double least = variance(std::ranges::min(bands, {}, variance));
    std::ranges::transform(bands, weights.begin(),
                           [&](int band) { return static_cast<float>(least / variance(band)); });
    fit.noise_variance = static_cast<float>(least);
  }

  const LineOutputs& outputs = settings.outputs;
  const std::vector<Step> kernels = kernels_for(outputs);
  if (kernels.size() > 1) {
    std::ranges::copy_if(
        bands_within(settings, kModelledNm), std::back_inserter(bands),
        [&](int band) { return !model.window_nm().contains(settings.wavelengths_nm[band]); });
  }
  std::vector<Band> responses;
  for (const int band : bands) {
    const std::vector<double>& widths = settings.fwhm_nm;
    responses.push_back({.nm = settings.wavelengths_nm[band],
                         .fwhm_nm = widths.empty() ? 0 : widths[widths.size() == 1 ? 0 : band]});
    if (model.window_nm().contains(responses.back().nm)) {
      model.check_covers(responses.back().nm);
    }
  }
  UnmixPlan unmixing =
      outputs.unmixing ? plan_unmixing(*outputs.unmixing, model, responses) : UnmixPlan{};

  const int camera_bands = static_cast<int>(settings.wavelengths_nm.size());
  std::vector<FilterBand> filter_bands =
      settings.noise_filter ? filter_bands_for(settings, model) : std::vector<FilterBand>{};
  ForwardModel forward(model, settings.solver, responses, tables);
  const SkinTest skin_test = outputs.not_skin && model.preset() != Preset::kHomogeneous
                                 ? skin_test_for(model, forward, fit.bands)
                                 : SkinTest{};
  return {
      .format = {.pixels = settings.pixels,
                 .bands = camera_bands,
                 .type = settings.type,
                 .layout = settings.layout},
      .saturation_level = level,
      .kernels = kernels,
      .layout = {.parameters = static_cast<int>(model.fit_order().size()),
                 .unmixed = static_cast<int>(unmixing.names.size()),
                 .indices = outputs.indices ? kIndices : 0,
                 .curvature = outputs.curvature,
                 .fitted_bands = outputs.fitted_spectrum ? camera_bands : 0,
                 .dermal_bands = outputs.dermal_absorption || outputs.unmixing ? camera_bands : 0},
      .model = model,
      .camera_bands = bands,
      .ignored_bands = ignored_bands(settings),
      .forward = std::move(forward),
      .weights = weights,
      .neighbours = neighbours_in(settings, std::span(bands).first(fit.bands)),
      .fit = fit,
      .skin_test = skin_test,
      .filter_bands = std::move(filter_bands),
      .unmixing = std::move(unmixing),
      .indices = outputs.indices ? plan_indices(responses) : IndexPlan{}};
}

}  // namespace unscatter::skin
