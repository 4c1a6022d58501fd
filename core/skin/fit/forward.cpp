#include "core/skin/fit/forward.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/optics/fresnel.h"
#include "core/skin/solvers/adding_doubling.h"

namespace unscatter::skin {
namespace {

/// Up to this width, Model::optics_at allows for a band's response by itself.
constexpr double kNarrowNm = 5;

/// Where a Gaussian response is sampled, in standard deviations and with the centre first. Each
/// sample is a narrow band itself, so two or three by Gauss's rule serve up to 9 or 13 nm. Beyond
/// that they are evenly spaced, closely enough for haemoglobin's peaks.
std::vector<double> sample_response(double widest_nm, ModelShape& shape) {
  std::vector<double> offsets = {0};
  std::vector<double> weights = {1};
  const auto add_pair = [&](double deviations, double weight) {
    offsets.insert(offsets.end(), {deviations, -deviations});
    weights.insert(weights.end(), 2, weight);
  };
  if (widest_nm > 13) {
    constexpr double kReach = 2.4;
    const int each_side = std::min(static_cast<int>(std::ceil(widest_nm / 5)), kMaxSamples / 2);
    for (int step = 1; step <= each_side; ++step) {
      const double deviations = kReach * step / each_side;
      add_pair(deviations, std::exp(-deviations * deviations / 2));
    }
  } else if (widest_nm > 9) {
    add_pair(std::numbers::sqrt3, 0.25);
  } else if (widest_nm > kNarrowNm) {
    weights[0] = 0;
    add_pair(1, 1);
  }
  shape.samples = static_cast<int>(offsets.size());
  const double total = std::reduce(weights.begin(), weights.end());
  double variance = 0;
  for (int i = 0; i < shape.samples; ++i) {
    shape.sample_weights[i] = static_cast<float>(weights[i] / total);
    variance += weights[i] / total * offsets[i] * offsets[i];
  }
  for (double& offset : std::span(offsets).subspan(1)) {
    offset /= std::sqrt(variance);
  }
  return offsets;
}

/// The narrow band at this offset. Its width and the offsets' spread make up the band's width.
Band sample_of(Band band, double offset) {
  const double width = std::min(band.fwhm_nm, kNarrowNm);
  const double spread =
      std::sqrt((band.fwhm_nm * band.fwhm_nm - width * width) / (8 * std::numbers::ln2));
  return {.nm = std::clamp(band.nm + offset * spread, kModelledNm.low, kModelledNm.high),
          .fwhm_nm = width};
}

SolverKind kind_of(const Model& model, Solver solver) {
  if (solver == Solver::kDiffusion) {
    return SolverKind::kDiffusion;
  }
  return model.probe() ? SolverKind::kProbeTable : SolverKind::kTable;
}

}  // namespace

ForwardModel::ForwardModel(const Model& model, Solver solver, std::span<const Band> bands,
                           const TableSource& tables)
    : solver_(solver),
      shape_{
          .solver = kind_of(model, solver),
          .diffusion = {.boundary = static_cast<float>(model[Quantity::kDiffusionBoundary].value),
                        .entering = static_cast<float>(
                            1 - refract(1.0, model[Quantity::kRefractiveIndex].value).reflectance)},
          .gain = static_cast<float>(model[Quantity::kGain].value),
          .offset = static_cast<float>(model[Quantity::kOffset].value),
          .bands = static_cast<int>(bands.size())} {
  model.check_suits(solver);
  const std::vector<Quantity> order = model.fit_order();
  const auto extras = std::span(order).subspan(kParameters);
  for (std::size_t i = 0; i < extras.size(); ++i) {
    shape_.extras[i] = {.effect = model[extras[i]].effect,
                        .reference = static_cast<float>(model[extras[i]].value)};
  }
  double widest = 0;
  for (const Band& band : bands) {
    check_within("fwhm_nm", band.fwhm_nm, {.low = 0, .high = 100});
    widest = std::max(widest, band.fwhm_nm);
  }

  const std::shared_ptr<const TransportTable> table =
      solver == Solver::kDiffusion || !tables ? nullptr : tables(model);
  const std::vector<double> values = model.values();
  for (const double offset : sample_response(widest, shape_)) {
    for (const Band& band : bands) {
      const Band sample = sample_of(band, offset);
      optics_.push_back(model.optics_at(sample, values));
      for (std::size_t i = 0; i < kMaxExtras; ++i) {
        spectra_.push_back(i < extras.size() ? model.spectrum_of(extras[i], sample.nm)
                                             : ExtraSpectrum{});
      }
      if (table) {
        const BandPolynomial numbers = table->polynomial_at(model, sample);
        polynomials_.insert(polynomials_.end(), numbers.begin(), numbers.end());
      }
    }
  }
  polynomials_.resize(std::max<std::size_t>(polynomials_.size(), polynomial::kNumbers));
}

// Flattened, so that the slopes, which nobody reads here, are never computed.
[[gnu::flatten]] double ForwardModel::reflectance(int band, const Layers<double>& layers) const {
  const Similarity<double> similarity = similarity_of(optics_[band], layers);
  if (solver_ == Solver::kDiffusion) {
    return shape_.diffusion.reflectance(similarity).value;
  }
  return TransportSolver<1>{polynomials_.data()}.band(band).reflectance(similarity).value;
}

double ForwardModel::reflectance(int band, const Skin<double>& skin) const {
  return reflectance(band, layers_of(optics_[band], skin));
}

std::vector<Band> bands_at(std::span<const double> wavelengths_nm) {
  std::vector<Band> bands(wavelengths_nm.size());
  std::ranges::transform(wavelengths_nm, bands.begin(), [](double nm) { return Band{nm}; });
  return bands;
}

double direct_reflectance(const Model& model, const Skin<double>& skin, double wavelength_nm) {
  const BandOptics band = model.optics_at(wavelength_nm);
  const AddingDoubling solver(model[Quantity::kRefractiveIndex].value, band.anisotropy);
  return solver.reflectance(similarity_of(band, layers_of(band, skin)));
}

}  // namespace unscatter::skin
