#include "core/skin/line_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "core/error.h"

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
  const auto noises = std::ssize(settings.model.noise_sd);
  if (noises > 1 && noises != bands) {
    throw InvalidInput(
        fmt::format("noise_sd has {} values; expected 1, or {}: one for each band", noises, bands));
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

FitSettings fit_settings(const Model& model, int bands) {
  FitSettings fit{.bands = bands};
  for (int i = 0; i < kParameters; ++i) {
    const Parameter& parameter = model[static_cast<Quantity>(i)];
    fit.fixed[i] = parameter.fitted() ? kNaN : static_cast<float>(parameter.value);
    if (parameter.fitted()) {
      const auto unknown = [&](double value) {
        return static_cast<float>(is_logarithmic(i) ? std::log(value) : value);
      };
      fit.start[i] = unknown(parameter.value);
      fit.unknowns[i] = {.low = unknown(parameter.bounds.low),
                         .high = unknown(parameter.bounds.high),
                         .longest_step = is_logarithmic(i) ? 1.0F : 0.4F};
      ++fit.fitted_parameters;
    }
  }
  // One band beyond the parameters gives a residual. Under a quarter of the window, the bands that
  // are left usually lie together, and say little.
  fit.least_bands = std::max(fit.fitted_parameters + 1, bands / 4);
  return fit;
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

}  // namespace

LinePlan plan_lines(const LineSettings& settings, TransportTableCache& tables) {
  check_camera(settings);
  const float level = saturation_level(settings);
  const Model model(settings.model);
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

  if (settings.dermal_absorption) {
    std::ranges::copy_if(
        bands_within(settings, kModelledNm), std::back_inserter(bands),
        [&](int band) { return !model.window_nm().contains(settings.wavelengths_nm[band]); });
  }
  std::vector<double> wavelengths(bands.size());
  std::ranges::transform(bands, wavelengths.begin(),
                         [&](int band) { return settings.wavelengths_nm[band]; });
  return {.format = {.pixels = settings.pixels,
                     .bands = static_cast<int>(settings.wavelengths_nm.size()),
                     .type = settings.type,
                     .layout = settings.layout},
          .saturation_level = level,
          .dermal_absorption = settings.dermal_absorption,
          .model = model,
          .camera_bands = bands,
          .ignored_bands = ignored_bands(settings),
          .forward = ForwardModel(model, settings.solver, wavelengths, tables),
          .weights = weights,
          .fit = fit};
}

}  // namespace unscatter::skin
