#include "core/skin/transport_table.h"

#include <algorithm>
#include <cmath>
#include <future>

#include <fmt/format.h>

#include "core/error.h"
#include "core/skin/adding_doubling.h"

namespace unscatter::skin {
namespace {

using chebyshev::Grid;

enum Dimension : std::uint8_t { kAnisotropy, kAbsorption, kScattering, kDarkness };

/// Nodes along each Dimension: enough to make the table ten times as exact as the polynomials that
/// are cut from it.
constexpr Grid::Index kNodes{5, 15, 11, 13};

/// An Axis with its inverse, in double precision.
class Mapping {
 public:
  Mapping(double knee, Interval range)
      : knee_(knee),
        scale_(2 / (bend(range.high) - bend(range.low))),
        offset_(-1 - scale_ * bend(range.low)) {}

  [[nodiscard]] float scale() const { return static_cast<float>(scale_); }
  [[nodiscard]] float offset() const { return static_cast<float>(offset_); }
  [[nodiscard]] double to_unit(double x) const { return scale_ * bend(x) + offset_; }
  [[nodiscard]] double from_unit(double unit) const {
    const double bent = (unit - offset_) / scale_;
    return knee_ * bent / (1 - bent);
  }

 private:
  [[nodiscard]] double bend(double x) const { return x / (x + knee_); }

  double knee_;
  double scale_;
  double offset_;
};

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

/// What a model can reach in one band. Each depth is monotonic in each parameter.
TransportTable::Domain reach(const Model& model, const BandOptics& band) {
  const Interval melanin = model[Quantity::kMelanin].bounds;
  const Interval scattering = model[Quantity::kReducedScattering].bounds;
  const auto corner = [&](double Interval::* end, double saturation) {
    const Skin<double> skin{.melanin_per_cm = melanin.*end,
                            .blood_fraction = 0,
                            .oxygen_saturation = saturation,
                            .reduced_scattering_per_cm = scattering.*end};
    return similarity_of(band, layers_of(band, skin));
  };
  const double darker = band.oxygenated_blood > band.deoxygenated_blood ? 1 : 0;
  const Similarity<double> least = corner(&Interval::low, 1 - darker);
  const Similarity<double> most = corner(&Interval::high, darker);
  return {.refractive_index = model[Quantity::kRefractiveIndex].value,
          .absorption_depth = widened({least.absorption_depth, most.absorption_depth}),
          .scattering_depth = widened({least.scattering_depth, most.scattering_depth}),
          .anisotropy = {band.anisotropy, band.anisotropy}};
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
  Domain domain = reach(model, model.optics_at(kModelledNm.low));
  for (int step = 1; kModelledNm.contains(kModelledNm.low + step); ++step) {
    const Domain band = reach(model, model.optics_at(kModelledNm.low + step));
    include(domain.absorption_depth, band.absorption_depth);
    include(domain.scattering_depth, band.scattering_depth);
    include(domain.anisotropy, band.anisotropy);
  }
  domain.anisotropy.high += 1e-6;  // A constant anisotropy needs a width too.
  return domain;
}

TransportTable::TransportTable(const Domain& domain) : domain_(domain), coefficients_(kNodes) {
  std::vector<std::future<void>> workers;
  workers.reserve(kNodes[kAnisotropy]);
  for (int g = 0; g < kNodes[kAnisotropy]; ++g) {
    workers.push_back(
        std::async(std::launch::async, solve_nodes, domain, g, std::ref(coefficients_)));
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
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

BandPolynomial TransportTable::polynomial_at(const Model& model, double wavelength_nm) const {
  const BandOptics band = model.optics_at(wavelength_nm);
  const Mappings whole(domain_);
  const Mappings part(reach(model, band));
  const std::array unit_anisotropy{2 * (band.anisotropy - domain_.anisotropy.low) /
                                       (domain_.anisotropy.high - domain_.anisotropy.low) -
                                   1};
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
  if (error > kTolerance) {
    throw InvalidInput(fmt::format(
        "the model is outside the transport table's range: at {} nm the table could be off by "
        "{:.2g} in reflectance; expected at most {}. Narrow the bounds of melanin_per_cm or "
        "reduced_scattering_per_cm, or thin the epidermis",
        wavelength_nm, error, kTolerance));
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

}  // namespace unscatter::skin
