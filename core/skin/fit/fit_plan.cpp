#include "core/skin/fit/fit_plan.h"

#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>

#include "core/skin/fit/flags.h"
#include "core/skin/fit/skin_limits.h"

namespace unscatter::skin {
namespace {

// The budget for what the model lacks under the default priors. docs/accuracy.md has its grounds.
constexpr float kErrorFloor = 0.0005F;
constexpr float kErrorShare = 0.002F;
constexpr double kSmoothErrorShare = 0.006;
constexpr double kSmoothErrorNm = 30;
constexpr int kSmoothTerms = 6;
static_assert(kMaxFitted + kSmoothTerms <= kMaxUnknowns);

/// A value is mostly the prior's if its sd is over half of what the default prior and bounds leave.
constexpr float kVaguestSaturation = 0.144F;
constexpr float kVaguestLogBlood = 0.75F;

/// How many of the parameters with a prior a spectrum settles, about.
constexpr int kSettledUnderPriors = 6;

/// Without those priors the merged bands only lead the way, and are this far from their bands'
/// mean.
constexpr float kMergingErrorShare = 3e-4F;

int count_flat(const Model& model) {
  return static_cast<int>(std::ranges::count_if(
      model.fitted(), [&](Quantity quantity) { return !model[quantity].prior; }));
}

/// Where nothing absorbs, a probe's signal is level in the table's co-albedo, so noise sets the
/// derivative, and a fit that stepped there might never leave. A logarithm cannot step there.
Parameter as_fitted(const Model& model, Quantity quantity) {
  Parameter parameter = model[quantity];
  if (model.probe() && !parameter.prior && std::ranges::count(model.pigments(), quantity) > 0) {
    parameter.logarithmic = true;
    parameter.bounds.low = std::max(parameter.bounds.low, 1e-6 * parameter.bounds.high);
    parameter.value = parameter.value > 0 ? std::max(parameter.value, parameter.bounds.low)
                                          : 0.1 * parameter.bounds.high;
  }
  return parameter;
}

float to_unknown(const Parameter& parameter, double value) {
  return static_cast<float>(parameter.logarithmic ? std::log(value) : value);
}

Unknown unknown_for(const Parameter& parameter) {
  const float low = to_unknown(parameter, parameter.bounds.low);
  const float high = to_unknown(parameter, parameter.bounds.high);
  // A probe's gain may lie many decades from its start.
  Unknown unknown{.low = low,
                  .high = high,
                  .longest_step = parameter.logarithmic ? std::max(1.0F, (high - low) / 16)
                                                        : 0.4F * (high - low)};
  if (const std::optional<Prior>& prior = parameter.prior) {
    unknown.prior_centre = to_unknown(parameter, prior->centre);
    unknown.prior_precision = static_cast<float>(1 / (prior->sd * prior->sd));
    unknown.prior_knee = static_cast<float>(prior->knee * prior->sd);
  }
  return unknown;
}

/// A band that is wider or narrower than was assumed fills or deepens the dip between
/// oxyhaemoglobin's peaks. At an assumed 8 nm, that is worth about 4 points of saturation.
double allowance_for_widths(const FitWindow& window) {
  const Band& at_the_peaks = *std::ranges::min_element(
      window.bands, {}, [](const Band& band) { return std::abs(band.nm - 560); });
  return window.widths_assumed ? 0.04 * std::pow(at_the_peaks.fwhm_nm / 8, 2) : 0;
}

/// Element `index` of van der Corput's sequence, which fills (0, 1) evenly. Those of different
/// prime bases together fill a box.
float spread_evenly(int index, int base) {
  float value = 0;
  float digit = 1;
  for (int rest = index + 1; rest > 0; rest /= base) {
    digit /= static_cast<float>(base);
    value += digit * static_cast<float>(rest % base);
  }
  return value;
}

}  // namespace

int least_bands_for(const Model& model, int bands) {
  // One band beyond the parameters gives a residual, and priors stand in for bands. Under a quarter
  // of the window, the bands that are left usually lie together, and say little.
  const int flat = count_flat(model);
  return std::max({flat + 1, flat < std::ssize(model.fitted()) ? 3 : 1, bands / 4});
}

std::vector<Quantity> reported_quantities(const Model& model) {
  std::vector<Quantity> reported = {Quantity::kMelanin, Quantity::kBloodFraction,
                                    Quantity::kOxygenSaturation, Quantity::kReducedScattering};
  std::ranges::copy_if(model.fitted(), std::back_inserter(reported),
                       [](Quantity quantity) { return index_of(quantity) >= kMainMaps; });
  return reported;
}

std::vector<BandResponse> responses_of(std::span<const Band> bands) {
  std::vector<BandResponse> responses;
  for (const Band& band : bands) {
    check_within("fwhm_nm", band.fwhm_nm, {.low = 0, .high = 100});
    responses.emplace_back(band, kModelledNm);
  }
  return responses;
}

FitPlan::FitPlan(const Model& model, const TransportTable* table, const FitWindow& window,
                 SkinMask mask) {
  const bool with_priors = model.priors() == Priors::kDefault;
  const int flat = count_flat(model);
  const int under_priors = static_cast<int>(model.fitted().size()) - flat;
  settings_ = {.least_bands = least_bands_for(model, static_cast<int>(window.bands.size())),
               .ends_on_every_band = !with_priors,
               .constraints = static_cast<float>(
                   flat + (with_priors ? std::min(under_priors, kSettledUnderPriors) : 0)),
               .error_floor = with_priors ? kErrorFloor : 0,
               .error_share = with_priors ? kErrorShare : kMergingErrorShare,
               // The classic skin, which fits real people worst, leaves 0.035. A probe's signal has
               // no scale.
               .largest_residual = model.probe() ? kInfinity : 0.1F};
  add_parameters(model, window);
  weigh_bands(window);

  const Resolution resolution = resolution_for(model);
  window_ = ForwardTables(model, table, sample_responses(window.responses, resolution));
  const std::vector<BandResponse> merged = merge_bands(window, resolution);
  merged_ = ForwardTables(model, table, sample_responses(merged, resolution));
  settings_.shared_samples =
      std::max(merged_.shared_samples() * (settings_.columns.count + 1),
               window_.shared_samples() * (with_priors ? 1 : settings_.columns.count + 1));
  if (with_priors) {
    add_smooth_terms(merged);
  }
  fill_shelves();
  const bool judges = mask == SkinMask::kOfScene || (mask == SkinMask::kOfSpectra && with_priors);
  if (judges && model.preset() != Preset::kHomogeneous) {
    settings_.skin_test =
        limits_of_skin(model, window_, window.bands.back().nm - window.bands.front().nm);
    settings_.skin_test.ends_fit_early =
        mask == SkinMask::kOfScene && settings_.skin_test.under_priors;
  }
}

void FitPlan::add_parameters(const Model& model, const FitWindow& window) {
  std::ranges::transform(model.values(), settings_.values.begin(),
                         [](double value) { return static_cast<float>(value); });
  settings_.columns.places.fill(Columns::kFixed);
  const std::vector<Quantity> reported = reported_quantities(model);
  for (const Quantity quantity : model.fitted()) {
    const Parameter parameter = as_fitted(model, quantity);
    const Unknown& unknown = unknowns_.emplace_back(unknown_for(parameter));
    const auto place = static_cast<int>(std::ranges::find(reported, quantity) - reported.begin());
    FittedParameter& fitted = parameters_.emplace_back(FittedParameter{
        .quantity = index_of(quantity),
        .place = place,
        .logarithmic = parameter.logarithmic,
        .start = parameter.prior ? unknown.prior_centre : to_unknown(parameter, parameter.value),
        .vaguest = kInfinity,
        // A prior often holds a pigment that is absent on its bound, which is no news.
        .flag_at_bound = parameter.prior ? 0U : kOtherAtBound});
    if (place < kMainMaps) {
      fitted.flag_at_bound = kMelaninAtBound << static_cast<unsigned>(place);
    }
    if (place < kMainMaps && model.priors() == Priors::kDefault) {
      const double widths =
          quantity == Quantity::kOxygenSaturation ? allowance_for_widths(window) : 0;
      fitted.allowance = static_cast<float>(std::hypot(definition_of(quantity).allowance, widths));
    }
    if (parameter.prior && quantity == Quantity::kOxygenSaturation) {
      fitted.vaguest = kVaguestSaturation;
    } else if (parameter.prior && quantity == Quantity::kBloodFraction) {
      fitted.vaguest = kVaguestLogBlood;
    }
    settings_.columns.places[index_of(quantity)] =
        static_cast<std::int16_t>(settings_.columns.count++);
  }
}

void FitPlan::weigh_bands(const FitWindow& window) {
  // Weights are relative to the quietest band, so that the fit's tolerances keep their meaning.
  band_weights_.assign(window.bands.size(), 1);
  if (!window.noise_sd.empty()) {
    const double least = std::ranges::min(window.noise_sd);
    std::ranges::transform(window.noise_sd, band_weights_.begin(),
                           [&](double sd) { return static_cast<float>(std::pow(least / sd, 2)); });
    settings_.noise_variance = static_cast<float>(least * least);
  }
  settings_.equal_weights = std::ranges::min(band_weights_) == 1;
}

std::vector<BandResponse> FitPlan::merge_bands(const FitWindow& window,
                                               const Resolution& resolution) {
  std::vector<double> wavelengths(window.bands.size());
  std::ranges::transform(window.bands, wavelengths.begin(), &Band::nm);
  const std::vector<double> spacings = spacings_of(wavelengths, 10);

  std::vector<BandResponse> merged;
  for (const BandRun run : unscatter::merge_bands(window.bands, resolution, kTeamWidth)) {
    const auto weights = std::span(band_weights_).subspan(run.first, run.count);
    double total = 0;
    double moment = 0;
    double span_nm = 0;
    for (int i = 0; i < run.count; ++i) {
      total += weights[i];
      moment += weights[i] * static_cast<double>(i);
      span_nm += std::max(spacings[run.first + i], 0.01);
    }
    merged_bands_.push_back({.run = run,
                             .centre = static_cast<float>(moment / total),
                             .error_share = static_cast<float>(10 / span_nm)});
    merged.push_back(
        BandResponse::mean_of(window.responses.subspan(run.first, run.count), weights));
  }
  return merged;
}

/// The error is a Gaussian process over wavelength, and its leading components become unknowns. Its
/// mean is left to the gain.
void FitPlan::add_smooth_terms(std::span<const BandResponse> merged) {
  const auto rows = std::ssize(merged);
  const Eigen::MatrixXd kernel = Eigen::MatrixXd::NullaryExpr(rows, rows, [&](auto i, auto j) {
    return std::exp(-0.5 *
                    std::pow((merged[i].centre_nm() - merged[j].centre_nm()) / kSmoothErrorNm, 2));
  });
  const Eigen::MatrixXd centring =
      Eigen::MatrixXd::Identity(rows, rows).array() - 1 / static_cast<double>(rows);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> components(centring * kernel * centring);

  settings_.smooth_terms = std::min(kSmoothTerms, static_cast<int>(rows) - 1);
  smooth_shapes_.resize(static_cast<std::size_t>(settings_.smooth_terms) * kTeamWidth);
  for (int term = 0; term < settings_.smooth_terms; ++term) {
    const auto which = rows - 1 - term;
    const double sd = kSmoothErrorShare * std::sqrt(std::max(components.eigenvalues()[which], 0.0));
    for (int row = 0; row < rows; ++row) {
      smooth_shapes_[(term * kTeamWidth) + row] =
          static_cast<float>(sd * components.eigenvectors()(row, which));
    }
    unknowns_.push_back({.low = -1e3F, .high = 1e3F, .longest_step = 1e3F, .prior_precision = 1});
  }
}

/// Gives each shelf one scattering, from bound to bound, and the part of the range that is nearest
/// to it. The first has the part that holds the scattering's start.
std::vector<float> FitPlan::split_scattering(int column) {
  constexpr int kShelves = 7;
  starts_.shelves = kShelves;
  const std::vector<Unknown> whole = unknowns_;
  const Unknown& range = whole[column];
  const float spacing = (range.high - range.low) / (kShelves - 1);
  const auto first = std::lround((parameters_[column].start - range.low) / spacing);
  std::vector<float> centres;
  for (int shelf = 0; shelf < kShelves; ++shelf) {
    const float centre = centres.emplace_back(
        std::min(range.low + spacing * static_cast<float>((first + shelf) % kShelves), range.high));
    std::vector<Unknown> part = whole;
    part[column].low = std::max(centre - spacing / 2, range.low);
    part[column].high = std::min(centre + spacing / 2, range.high);
    unknowns_.insert(unknowns_.end(), part.begin(), part.end());
  }
  return centres;
}

void FitPlan::fill_shelves() {
  const Columns& columns = settings_.columns;
  const int scattering = columns.of(Quantity::kReducedScattering);
  starts_.columns.fill(Columns::kFixed);
  for (const Quantity quantity :
       {Quantity::kMelanin, Quantity::kBloodFraction, Quantity::kHaemoglobin,
        Quantity::kOxygenSaturation, Quantity::kReducedScattering}) {
    // A narrow prior is a better start than a likeness.
    if (const int i = columns.of(quantity);
        i != Columns::kFixed &&
        unknowns_[i].prior_precision * std::pow(unknowns_[i].high - unknowns_[i].low, 2) < 36) {
      starts_.columns.at(starts_.varied++) = i;
    }
  }
  const bool has_ridge =
      scattering != Columns::kFixed && std::ranges::count(starts_.columns, scattering) > 0;
  starts_.shelves = 1;
  const std::vector<float> centres = has_ridge && settings_.ends_on_every_band
                                         ? split_scattering(scattering)
                                         : std::vector<float>();

  std::array<float, kMaxQuantities> values = settings_.values;
  const auto set = [&](int column, float unknown) {
    const FittedParameter& parameter = parameters_[column];
    values[parameter.quantity] = parameter.logarithmic ? std::exp(unknown) : unknown;
  };
  for (int column = 0; column < columns.count; ++column) {
    set(column, parameters_[column].start);
  }
  values[index_of(Quantity::kGain)] = 1;
  values[index_of(Quantity::kOffset)] = 0;

  constexpr std::array<int, kVaried> kBases = {2, 3, 5, 7, 11};
  known_skins_.resize(static_cast<std::size_t>(starts_.shelves) * StartLibrary::kShelf);
  known_spectra_.resize(known_skins_.size() * kTeamWidth);
  for (int skin = 0; skin < std::ssize(known_skins_); ++skin) {
    for (int k = 0; k < starts_.varied; ++k) {
      const int column = starts_.columns[k];
      known_skins_[skin].unknowns[k] =
          column == scattering && !centres.empty()
              ? centres[skin / StartLibrary::kShelf]
              : std::lerp(unknowns_[column].low, unknowns_[column].high,
                          spread_evenly(skin, kBases[k]));
      set(column, known_skins_[skin].unknowns[k]);
    }
    for (int band = 0; const float reflectance : merged_.spectrum(values)) {
      known_spectra_[StartLibrary::position(skin, band++)] = reflectance;
    }
  }
}

}  // namespace unscatter::skin
