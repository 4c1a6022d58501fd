#include "core/skin/solvers/transport_table.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/error.h"
#include "core/parallel.h"
#include "core/skin/solvers/adding_doubling.h"

namespace unscatter::skin {
namespace {

using chebyshev::Grid;

using enum TransportTable::Dimension;
using Dimension = TransportTable::Dimension;

constexpr Grid::Index kNodes = TransportTable::kNodes;

struct Mappings {
  Mapping absorption;
  Mapping scattering;

  explicit Mappings(const TransportTable::Domain& domain)
      : absorption(polynomial::kAbsorptionKnee, domain.absorption_depth),
        scattering(polynomial::kScatteringKnee, domain.scattering_depth) {}
};

void include(Interval& interval, Interval more) {
  interval = {.low = std::min(interval.low, more.low), .high = std::max(interval.high, more.high)};
}

/// Room for rounding, which also gives an interval of fixed parameters a width.
Interval widened(Interval interval) {
  return {.low = 0.99 * interval.low, .high = 1.01 * interval.high + 1e-3};
}

/// The least or the greatest depth that a model's bounds allow in one band. Each depth is monotonic
/// in each parameter, so they are taken to their ends one by one. The saturation comes after the
/// epidermal blood, without which it has no effect.
double extreme(const Model& model, Band band, double Similarity<double>::* depth, bool greatest) {
  std::vector<double> values = model.values();
  const auto now = [&] {
    const BandOptics optics = model.optics_at(band, values);
    return similarity_of(optics, layers_of(optics, Skin<double>{values[0], values[1], values[2],
                                                                values[3]})).*
           depth;
  };
  for (auto i = std::ssize(values) - 1; i >= 0; --i) {
    if (const Parameter& parameter = model[static_cast<Quantity>(i)]; parameter.fitted()) {
      values[i] = parameter.bounds.low;
      const double at_low = now();
      values[i] = parameter.bounds.high;
      values[i] = (now() >= at_low) == greatest ? parameter.bounds.high : parameter.bounds.low;
    }
  }
  return now();
}

TransportTable::Domain reach(const Model& model, Band band) {
  const auto range = [&](double Similarity<double>::* depth) {
    return widened(
        {.low = extreme(model, band, depth, false), .high = extreme(model, band, depth, true)});
  };
  const double anisotropy = model.optics_at(band.nm).anisotropy;
  const Interval scattering = range(&Similarity<double>::scattering_depth);
  // See SolverKind::kProbeTable.
  return {
      .refractive_index = model[Quantity::kRefractiveIndex].value,
      .absorption_depth = model.probe() ? scattering : range(&Similarity<double>::absorption_depth),
      .scattering_depth = model.probe() ? Interval{0, 1} : scattering,
      .anisotropy = {anisotropy, anisotropy}};
}

double anisotropy_to_unit(const TransportTable::Domain& domain, double anisotropy) {
  return 2 * (anisotropy - domain.anisotropy.low) /
             (domain.anisotropy.high - domain.anisotropy.low) -
         1;
}

double anisotropy_from_unit(const TransportTable::Domain& domain, double unit) {
  return std::lerp(domain.anisotropy.low, domain.anisotropy.high, (unit + 1) / 2);
}

/// Solves every node at one anisotropy. Each layer is solved once and used in many skins.
void solve_nodes(const TransportTable::Domain& domain, int g, Grid& values) {
  const AddingDoubling solver(
      domain.refractive_index,
      anisotropy_from_unit(domain, chebyshev::nodes(kNodes[kAnisotropy])[g]));
  const Mappings mappings(domain);
  const Mapping darkness(polynomial::kDarknessKnee, {.low = 0, .high = 1});
  std::vector<AddingDoubling::Matrix> dermises;
  for (const double node : chebyshev::nodes(kNodes[kDarkness])) {
    dermises.push_back(solver.half_space(darkness.from_unit(node)));
  }
  const std::vector<double> absorption = chebyshev::nodes(kNodes[kAbsorption]);
  const std::vector<double> scattering = chebyshev::nodes(kNodes[kScattering]);
  for (int i = 0; i < kNodes[kAbsorption]; ++i) {
    for (int j = 0; j < kNodes[kScattering]; ++j) {
      const AddingDoubling::Layer epidermis =
          solver.slab(mappings.absorption.from_unit(absorption[i]),
                      mappings.scattering.from_unit(scattering[j]));
      for (int k = 0; k < kNodes[kDarkness]; ++k) {
        values[{g, i, j, k}] = solver.seen_from_air(solver.cover(epidermis, dermises[k]));
      }
    }
  }
}

Grid solve_all_nodes(const TransportTable::Domain& domain) {
  Grid values(kNodes);
  for_each_in_parallel(kNodes[kAnisotropy], [&](int g) { solve_nodes(domain, g, values); });
  return values;
}

/// The greatest value at any node of the series with these coefficients.
double greatest_value(Grid series) {
  for (int axis = 0; axis < std::ssize(kNodes); ++axis) {
    if (const int count = series.shape()[axis]; count > 1) {
      series = series.along(axis, chebyshev::synthesis(count, chebyshev::nodes(count)));
    }
  }
  const auto [least, most] = std::ranges::minmax(series.values());
  return std::max(-least, most);
}

/// Moves the coefficients that `keep` rejects into the result.
template <class Keep>
Grid split_off(Grid& series, Keep keep) {
  Grid rest(series.shape());
  const auto [gs, is, js, ks] = series.shape();
  for (int flat = 0; flat < gs * is * js * ks; ++flat) {
    const Grid::Index index{flat / (is * js * ks), flat / (js * ks) % is, flat / ks % js,
                            flat % ks};
    if (!keep(index)) {
      std::swap(series[index], rest[index]);
    }
  }
  return rest;
}

/// Re-expands a series over `whole` as one over `part`, along one dimension.
Grid restrict_to(const Grid& series, Dimension dimension, const Mapping& whole,
                 const Mapping& part) {
  std::vector<double> points = chebyshev::nodes(kNodes[dimension]);
  for (double& point : points) {
    point = whole.to_unit(part.from_unit(point));
  }
  return series.along(dimension, chebyshev::synthesis(kNodes[dimension], points))
      .along(dimension, chebyshev::analysis(kNodes[dimension]));
}

}  // namespace

TransportTable::Domain TransportTable::Domain::of(const Model& model) {
  Domain domain = reach(model, {kModelledNm.low});
  for (int step = 2; kModelledNm.contains(kModelledNm.low + step); step += 2) {
    const Domain band = reach(model, {kModelledNm.low + step});
    include(domain.absorption_depth, band.absorption_depth);
    include(domain.scattering_depth, band.scattering_depth);
    include(domain.anisotropy, band.anisotropy);
  }
  domain.anisotropy.high += 1e-6;  // A constant anisotropy needs a width too.
  return domain;
}

TransportTable::TransportTable(const Domain& domain)
    : TransportTable(domain, solve_all_nodes(domain), kTolerance) {}

TransportTable::TransportTable(const Domain& domain, Grid values, double tolerance)
    : domain_(domain), coefficients_(std::move(values)), tolerance_(tolerance) {
  for (int axis = 0; axis < std::ssize(kNodes); ++axis) {
    coefficients_ = coefficients_.along(axis, chebyshev::analysis(kNodes[axis]));
  }

  // The series converges geometrically, so its last terms outweigh those that it lacks.
  Grid series = coefficients_;
  error_ = greatest_value(split_off(series, [](const Grid::Index& index) {
    return std::ranges::equal(index, kNodes,
                              [](int power, int count) { return power < count - 1; });
  }));
}

std::optional<double> TransportTable::reflectance(const Similarity<double>& skin,
                                                  double anisotropy) const {
  if (!domain_.absorption_depth.contains(skin.absorption_depth) ||
      !domain_.scattering_depth.contains(skin.scattering_depth) ||
      !domain_.anisotropy.contains(anisotropy)) {
    return std::nullopt;
  }
  const Mappings mappings(domain_);
  const Mapping darkness(polynomial::kDarknessKnee, {.low = 0, .high = 1});
  return coefficients_.at(
      {anisotropy_to_unit(domain_, anisotropy), mappings.absorption.to_unit(skin.absorption_depth),
       mappings.scattering.to_unit(skin.scattering_depth), darkness.to_unit(skin.darkness)});
}

BandPolynomial TransportTable::polynomial_at(const Model& model, Band band) const {
  const Domain reached = reach(model, band);
  const Mappings whole(domain_);
  const Mappings part(reached);

  const std::array unit_anisotropy{anisotropy_to_unit(domain_, reached.anisotropy.low)};
  Grid series =
      coefficients_.along(kAnisotropy, chebyshev::synthesis(kNodes[kAnisotropy], unit_anisotropy));
  series = restrict_to(series, kAbsorption, whole.absorption, part.absorption);
  series = restrict_to(series, kScattering, whole.scattering, part.scattering);

  const double error =
      error_ + greatest_value(split_off(series, [](const Grid::Index& index) {
        return index[kDarkness] <= polynomial::kDarknessDegree &&
               index[kScattering] <= polynomial::scattering_degree(index[kDarkness]) &&
               index[kAbsorption] <=
                   polynomial::absorption_degree(index[kDarkness], index[kScattering]);
      }));
  if (error > tolerance_) {
    throw InvalidInput(fmt::format(
        "the model is outside the transport table's range: at {} nm the table could be off by "
        "{:.2g} in reflectance; expected at most {:.2g}. Narrow the bounds of melanin_per_cm or "
        "the scattering, or thin the epidermis",
        band.nm, error, tolerance_));
  }

  for (const Dimension dimension : {kAbsorption, kScattering, kDarkness}) {
    series = series.along(dimension, chebyshev::to_powers(kNodes[dimension]));
  }
  BandPolynomial numbers{};
  numbers[polynomial::kAbsorptionScale] = part.absorption.scale();
  numbers[polynomial::kAbsorptionOffset] = part.absorption.offset();
  numbers[polynomial::kScatteringScale] = part.scattering.scale();
  numbers[polynomial::kScatteringOffset] = part.scattering.offset();
  for (int k = 0; k <= polynomial::kDarknessDegree; ++k) {
    for (int j = 0; j <= polynomial::scattering_degree(k); ++j) {
      for (int i = 0; i <= polynomial::absorption_degree(k, j); ++i) {
        numbers[polynomial::row_start(k, j) + i] = static_cast<float>(series[{0, i, j, k}]);
      }
    }
  }
  return numbers;
}

std::shared_ptr<const TransportTable> TransportTableCache::table_for(const Model& model) {
  constexpr std::size_t kKept = 32;
  const TransportTable::Domain domain = TransportTable::Domain::of(model);

  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(tables_, domain, &TransportTable::domain);
  if (found != tables_.end()) {
    std::rotate(found, found + 1, tables_.end());
  } else {
    tables_.push_back(std::make_shared<const TransportTable>(domain));
    if (tables_.size() > kKept) {
      tables_.erase(tables_.begin());
    }
  }
  return tables_.back();
}

const TransportTable& TransportTableCache::standard_table() {
  std::call_once(standard_made_, [&] { standard_ = table_for(Model()); });
  return *standard_;
}

}  // namespace unscatter::skin
