#include "core/skin/line_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

namespace unscatter::skin {
namespace {

/// A spectrograph's slit is usually matched to its pixels, so a band's width is taken as the bands'
/// spacing. But bands that lie far apart are often narrow filters or resampled, and the harm of a
/// wrong width grows with its square.
constexpr double kWidestAssumedNm = 8;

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

void check_responses(const LineSettings& settings) {
  settings.responses.check_are_for(settings.wavelengths_nm.size());
  if (!settings.responses.bands.empty() && !settings.fwhm_nm.empty()) {
    throw InvalidInput("both responses and fwhm_nm are given; expected one of them");
  }
  if (settings.frame && settings.frame->mosaic && settings.responses.bands.empty() &&
      settings.fwhm_nm.empty()) {
    throw InvalidInput(
        "a mosaic's bands are far from Gaussian, which would put the saturation tens of points "
        "off; expected their responses, or fwhm_nm for filters that are Gaussian");
  }
}

/// A camera of few measured bands has none to spare, so its window takes in all of them.
Model model_of(const LineSettings& settings) {
  ModelSettings model = settings.model;
  const std::size_t measured = settings.responses.bands.size();
  if (measured > 0 && measured <= kTeamWidth) {
    const Interval usual = Model(model).window_nm();
    const auto [shortest, longest] = std::ranges::minmax(settings.wavelengths_nm);
    model.window_min_nm =
        model.window_min_nm.value_or(std::clamp(shortest, kModelledNm.low, usual.low));
    model.window_max_nm =
        model.window_max_nm.value_or(std::clamp(longest, usual.high, kModelledNm.high));
  }
  return Model(model);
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

void check_window(const LineSettings& settings, const Model& model, int bands) {
  if (const int least = least_bands_for(model, bands); bands < least) {
    const auto [shortest, longest] = std::ranges::minmax(settings.wavelengths_nm);
    throw InvalidInput(fmt::format(
        "wavelengths_nm runs from {:g} to {:g} nm, with {} usable bands in the fit window of {:g} "
        "to {:g} nm; expected at least {}",
        shortest, longest, bands, model.window_nm().low, model.window_nm().high, least));
  }
}

/// From none, one for all bands, or one for each.
double of_band(const std::vector<double>& values, int band) {
  return values.empty() ? 0 : values[values.size() == 1 ? 0 : band];
}

/// Some of the camera's bands, in the order of their numbers here.
struct BandList {
  std::vector<Band> bands;
  std::vector<BandResponse> responses;

  BandList(const LineSettings& settings, const std::vector<int>& numbers,
           const std::vector<double>& widths_nm) {
    for (const int band : numbers) {
      bands.push_back({.nm = settings.wavelengths_nm[band], .fwhm_nm = of_band(widths_nm, band)});
      if (!settings.responses.bands.empty()) {
        responses.push_back(settings.responses.of_band(band, bands.back().nm, kModelledNm));
      }
    }
    if (settings.responses.bands.empty()) {
      responses = responses_of(bands);
    }
  }
};

FitWindow window_of(const BandList& list, std::span<const int> camera_bands, const Model& model) {
  FitWindow window{.responses = std::span(list.responses).first(camera_bands.size())};
  for (std::size_t i = 0; i < camera_bands.size(); ++i) {
    model.check_covers(window.bands.emplace_back(list.bands[i]).nm);
    if (!model.noise_sd().empty()) {
      window.noise_sd.push_back(of_band(model.noise_sd(), camera_bands[i]));
    }
  }
  return window;
}

std::string note_on_widths(std::span<const Band> window) {
  const auto [narrowest, widest] = std::ranges::minmax(window, {}, &Band::fwhm_nm);
  const bool alike = widest.fwhm_nm < 1.1 * narrowest.fwhm_nm;
  return fmt::format(
      "the bands' width is not given, so it is taken from their spacing as {}{:.2g} nm; a known "
      "FWHM makes the saturation more accurate",
      alike ? "" : fmt::format("{:.2g} to ", narrowest.fwhm_nm), widest.fwhm_nm);
}

std::vector<Map> maps_for(const Model& model, const LineOutputs& outputs,
                          const ResultLayout& layout, const UnmixPlan& unmixing) {
  const auto is_asked_for = [&](std::string_view name) {
    return std::ranges::count(outputs.parameters, name) > 0;
  };
  for (const std::string& name : outputs.parameters) {
    const bool is_mapped = layout.water > 0 && std::ranges::count(WaterPlan::kMapNames, name) > 0;
    if (name != "all" && !is_mapped && !model[model.quantity_named(name)].fitted()) {
      throw InvalidInput(
          fmt::format("a map of {} is asked for, but that is fixed; free it first", name));
    }
  }
  std::vector<Map> maps;
  for (int place = 0; const Quantity quantity : reported_quantities(model)) {
    const Parameter& parameter = model[quantity];
    if (place < kMainMaps || !parameter.by_default_priors || is_asked_for(parameter.name) ||
        is_asked_for("all")) {
      maps.push_back({parameter.name, ResultLayout::value_row(place)});
      maps.push_back({parameter.name + "_sd", layout.sd_row(place)});
    }
    ++place;
  }
  maps.push_back({"residual_rms", ResultLayout::kResidualRow});
  for (int i = 0; i < layout.unmixed; ++i) {
    maps.push_back({unmixing.names[i], layout.first_unmixed() + i});
  }
  for (int i = 0; i < layout.indices; ++i) {
    maps.push_back({std::string(kIndexNames[i]), layout.first_index() + i});
  }
  for (int i = 0; i < layout.water; ++i) {
    maps.push_back({WaterPlan::kMapNames.at(i), layout.first_water() + i});
  }
  return maps;
}

std::vector<FilterBand> filter_bands_for(const LineSettings& settings, const Model& model,
                                         int pixels) {
  std::vector<FilterBand> bands;
  for (const int band : bands_within(settings, kModelledNm)) {
    bands.push_back({.camera_band = band,
                     .in_window = model.window_nm().contains(settings.wavelengths_nm[band])});
  }
  if (pixels < 2 || bands.size() < NoiseFilter::kLeastBands ||
      bands.size() > NoiseFilter::kMostBands) {
    throw InvalidInput(fmt::format(
        "noise_filter is set for {} pixels and {} modelled bands; expected at least 2 pixels, and "
        "{} to {} bands",
        pixels, bands.size(), NoiseFilter::kLeastBands, NoiseFilter::kMostBands));
  }
  return bands;
}

}  // namespace

LinePlan plan_lines(const LineSettings& settings, const TableSource& tables) {
  check_camera(settings);
  const float level = saturation_level(settings);
  check_responses(settings);
  const int all_bands = static_cast<int>(settings.wavelengths_nm.size());
  LineFormat format{.pixels = settings.pixels,
                    .bands = all_bands,
                    .type = settings.type,
                    .layout = settings.layout};
  std::optional<FramePlan> frame;
  if (settings.frame) {
    frame.emplace(*settings.frame, format);
    format.pixels = frame->columns() * frame->rows();
  }
  const Model model = model_of(settings);
  check_fittable(model, settings.solver);
  model.check_suits(settings.solver);
  std::vector<int> camera_bands = bands_within(settings, model.window_nm());
  const int in_window = static_cast<int>(camera_bands.size());
  check_window(settings, model, in_window);

  const LineOutputs& outputs = settings.outputs;
  if (outputs.dermal_absorption || outputs.fitted_spectrum || outputs.unmixing || outputs.indices) {
    std::ranges::copy_if(
        bands_within(settings, kModelledNm), std::back_inserter(camera_bands),
        [&](int band) { return !model.window_nm().contains(settings.wavelengths_nm[band]); });
  }
  const bool widths_assumed = settings.fwhm_nm.empty() && settings.responses.bands.empty() &&
                              model.priors() == Priors::kDefault;
  const std::vector<double> widths =
      widths_assumed ? spacings_of(settings.wavelengths_nm, kWidestAssumedNm) : settings.fwhm_nm;
  const BandList list(settings, camera_bands, widths);
  const auto& [bands, responses] = list;
  FitWindow window = window_of(list, std::span(camera_bands).first(in_window), model);
  window.widths_assumed = widths_assumed;
  const std::vector<int> water_bands = bands_within(settings, WaterPlan::kWindowNm);
  const BandList infrared(settings, water_bands, widths);
  const bool has_water = WaterPlan::suits(model, infrared.bands);

  UnmixPlan unmixing =
      outputs.unmixing ? plan_unmixing(*outputs.unmixing, model, bands) : UnmixPlan{};
  const ResultLayout layout{
      .parameters = static_cast<int>(reported_quantities(model).size()),
      .unmixed = static_cast<int>(unmixing.names.size()),
      .indices = outputs.indices ? kIndices : 0,
      .water = has_water ? static_cast<int>(WaterPlan::kMapNames.size()) : 0,
      .correlated = outputs.correlations ? static_cast<int>(model.fitted().size()) : 0,
      .fitted_bands = outputs.fitted_spectrum ? all_bands : 0,
      .dermal_bands = outputs.dermal_absorption || outputs.unmixing ? all_bands : 0};
  std::vector<Map> maps = maps_for(model, outputs, layout, unmixing);
  std::vector<FilterBand> filter_bands = settings.noise_filter
                                             ? filter_bands_for(settings, model, format.pixels)
                                             : std::vector<FilterBand>{};

  // All that can be refused without the table has been.
  const std::shared_ptr<const TransportTable> table =
      settings.solver == Solver::kDiffusion || !tables ? nullptr : tables(model);
  const auto beyond =
      std::span(responses).subspan(outputs.fitted_spectrum ? in_window : responses.size());
  WaterPlan water;
  if (has_water) {
    water = plan_water(model, settings.solver, table.get(), infrared.bands, infrared.responses);
    water.camera_bands = water_bands;
  }
  return {.format = format,
          .frame = std::move(frame),
          .saturation_level = level,
          .layout = layout,
          .maps = std::move(maps),
          .model = model,
          .solver = settings.solver,
          .notes = window.widths_assumed ? std::vector{note_on_widths(window.bands)}
                                         : std::vector<std::string>{},
          .camera_bands = camera_bands,
          .ignored_bands = ignored_bands(settings),
          .fit = FitPlan(model, table.get(), window, outputs.mask),
          .beyond_window = {model, table.get(), sample_responses(beyond, resolution_for(model))},
          .band_centres = layout.dermal_bands > 0
                              ? ForwardTables(model, table.get(), {.samples = responses})
                              : ForwardTables(),
          .filter_bands = std::move(filter_bands),
          .unmixing = std::move(unmixing),
          .indices = outputs.indices ? plan_indices(bands) : IndexPlan{},
          .water = std::move(water)};
}

}  // namespace unscatter::skin
