#include "core/mcml/variance/control_variates.h"

#include <Eigen/Core>
#include <Eigen/LU>

#include "core/mcml/variance/eigenmodes.h"
#include "core/numerics/band_matrix.h"
#include "core/numerics/quadrature.h"

namespace unscatter::mcml {
namespace {

/// On the stack, since the threads that plan a batch's runs would queue for the heap.
template <int MostRows, int MostColumns>
using Bounded =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, MostRows, MostColumns>;

constexpr int kMostCosines = (3 * kResidualPieces) + 1;
using PerCosine = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::ColMajor, kMostCosines, 1>;

/// A row for each cosine, and a column for each of Legendre's polynomials.
using Polynomials = Bounded<kMostCosines, kMoments>;
/// A column for each of a few functions of the cosine, and a row for each cosine.
using Values = Bounded<kMostCosines, 2 * kMostModes>;
/// The same, with a row for each term of their Legendre series.
using Series = Values;
static_assert(kMoments <= kMostCosines);

/// The series with the cosine's sign turned.
Series mirrored(Series series) {
  for (int n = 1; n < kMoments; n += 2) {
    series.row(n) *= -1;
  }
  return series;
}

Polynomials legendre_at(const PerCosine& cosines) {
  Polynomials values(cosines.size(), kMoments);
  values.col(0).setOnes();
  values.col(1) = cosines;
  for (int n = 1; n + 1 < kMoments; ++n) {
    values.col(n + 1) = (2.0 * n + 1) / (n + 1) * cosines * values.col(n).array() -
                        n / (n + 1.0) * values.col(n - 1).array();
  }
  return values;
}

/// A column at a time, which for so few is faster than Eigen's general product.
Values times(const Eigen::Ref<const Eigen::MatrixXd>& matrix, const Values& columns) {
  Values product = Values::Zero(matrix.rows(), columns.cols());
  for (int i = 0; i < columns.cols(); ++i) {
    if (!columns.col(i).isZero(0)) {
      product.col(i).noalias() += matrix * columns.col(i);
    }
  }
  return product;
}

/// The solutions that V is mixed from in one layer.
class Basis {
 public:
  Basis(const Layer& layer, const Moments& moments)
      : is_clear_(layer.clear()), thickness_cm_(layer.thickness_cm) {
    if (layer.mus_per_cm > 0) {
      modes_ = eigenmodes(layer.mua_per_cm, layer.mus_per_cm, moments);
    }
  }

  [[nodiscard]] bool has_modes() const { return !modes_.empty(); }

  /// So little gets through that its bottom, and all under it, are left out.
  [[nodiscard]] bool is_opaque() const {
    return has_modes() ? modes_[0].rate_per_cm * thickness_cm_ > 60
                       : !is_clear_ && std::isinf(thickness_cm_);
  }

  [[nodiscard]] int size() const {
    return is_clear_ ? kClearOrders : static_cast<int>(modes_.size()) * (is_opaque() ? 1 : 2);
  }

  [[nodiscard]] Series at(double depth_cm) const {
    // In a clear layer, any function of the direction alone is a solution.
    Series series = Series::Identity(kMoments, size());
    for (int column = 0; const auto& [rate, coefficients] : modes_) {
      const Series shape = Eigen::Map<const Eigen::VectorXd>(coefficients.data(), kMoments);
      const Series falling = std::exp(-rate * depth_cm) * mirrored(shape);
      if (is_opaque()) {
        series.col(column++) = falling;
        continue;
      }
      const Series rising = std::exp(-rate * (thickness_cm_ - depth_cm)) * shape;
      // In a thin layer that hardly absorbs the two are nearly equal.
      const double mixing = rate * thickness_cm_ < 1 ? 1 : 0;
      series.col(column++) = falling + mixing * rising;
      series.col(column++) = rising - mixing * falling;
    }
    return series;
  }

  /// On a face, for cosines that are positive downward.
  [[nodiscard]] Series on(bool bottom) const { return at(bottom ? thickness_cm_ : 0); }

 private:
  static constexpr int kClearOrders = 6;
  static_assert(kClearOrders <= Series::MaxColsAtCompileTime);

  bool is_clear_;
  double thickness_cm_;
  std::vector<Eigenmode> modes_;
};

/// Cosines, with the Legendre polynomials at each.
struct Cosines {
  PerCosine values;
  Polynomials legendre = legendre_at(values);
};

/// Directions in which light meets a face from inside.
class Rays {
 public:
  /// Light that can pass, by its cosine in the rarer medium. That must outlive the rays.
  static Rays passing(const Cosines& rarer, double index_ratio) {
    Rays rays(rarer, index_ratio);
    PerCosine denser(rarer.values.size());
    for (int i = 0; i < denser.size(); ++i) {
      const Refraction<double> met =
          refract(std::max(rarer.values[i], 1e-9), std::min(index_ratio, 1 / index_ratio));
      denser[i] = met.cosine;
      rays.reflectance_[i] = met.reflectance;
    }
    if (index_ratio != 1) {
      rays.denser_ = legendre_at(denser);
    }
    return rays;
  }

  static Rays trapped(const Cosines& cosines) { return {cosines, 1}; }

  // All three take series in the cosine to the outward normal.

  [[nodiscard]] Values before(const Series& own) const {
    return times(index_ratio_ > 1 ? denser_ : rarer_->legendre, own);
  }

  /// The residual's two parts.
  [[nodiscard]] Values from_inside(const Series& own) const {
    const Values incident = before(own);
    return reflectance_.isZero(0)
               ? Values(-incident)
               : reflectance_.matrix().asDiagonal() * before(mirrored(own)) - incident;
  }
  [[nodiscard]] Values from_beyond(const Series& beyond) const {
    const Values after = times(index_ratio_ < 1 ? denser_ : rarer_->legendre, beyond);
    return after - reflectance_.matrix().asDiagonal() * after;
  }

 private:
  Rays(const Cosines& rarer, double index_ratio)
      : rarer_(&rarer),
        index_ratio_(index_ratio),
        reflectance_(PerCosine::Ones(rarer.values.size())) {}

  const Cosines* rarer_;
  double index_ratio_;
  Polynomials denser_;
  PerCosine reflectance_;
};

struct Face {
  int layer;
  bool bottom;
  double index_ratio;

  [[nodiscard]] int beyond() const { return layer + (bottom ? 1 : -1); }
  [[nodiscard]] Series outward(const Series& series) const {
    return bottom ? series : mirrored(series);
  }
  [[nodiscard]] double critical_cosine() const {
    return std::sqrt(std::max(0.0, 1 - 1 / (index_ratio * index_ratio)));
  }
};

/// V in all layers. Its columns are for the reflectance and the transmittance.
class Adjoint {
 public:
  Adjoint(const Slab& slab, std::span<const Moments> moments) {
    for (int layer = 0; layer < slab.size(); ++layer) {
      const Basis& basis = bases_.emplace_back(slab.layers[layer], moments[layer]);
      starts_.push_back(starts_.back() + basis.size());
      faces_.push_back({layer, false, slab.index_of(layer) / slab.index_of(layer - 1)});
      if (basis.is_opaque()) {
        break;
      }
      faces_.push_back({layer, true, slab.index_of(layer) / slab.index_of(layer + 1)});
    }
  }

  [[nodiscard]] bool has_modes() const { return std::ranges::any_of(bases_, &Basis::has_modes); }
  [[nodiscard]] int layers() const { return static_cast<int>(bases_.size()); }
  [[nodiscard]] const std::vector<Face>& faces() const { return faces_; }

  /// In each layer, V on the way out is the least-squares fit to V after the faces.
  void fit(bool with_transmittance) {
    static const Quadrature rule = gauss_legendre(12);
    static const Cosines nodes{
        Eigen::Map<const PerCosine>(rule.nodes.data(), std::ssize(rule.nodes))};
    const PerCosine flux =
        nodes.values * Eigen::Map<const PerCosine>(rule.weights.data(), nodes.values.size());

    BandMatrix matrix(starts_.back(), (4 * kMostModes) - 1);
    mix_ = Eigen::MatrixX2d::Zero(starts_.back(), 2);
    for (const Face& face : faces_) {
      const double critical = face.critical_cosine();
      const double trapped = critical * critical;
      add_equations(matrix, face, Rays::passing(nodes, face.index_ratio), (1 - trapped) * flux);
      if (trapped > 0) {
        add_equations(matrix, face, Rays::trapped({critical * nodes.values}), trapped * flux);
      }
    }
    mix_.col(1) *= with_transmittance ? 1 : 0;
    for (int i = 0; i < starts_.back(); ++i) {
      matrix(i, i) *= 1 + 1e-12;
    }
    matrix.factorise();
    for (auto column : mix_.colwise()) {
      matrix.solve(std::span(column.data(), column.size()));
    }
  }

  [[nodiscard]] Series at(Place place) const {
    return times(bases_[place.layer].at(place.depth_cm), mix_of(place.layer));
  }

  [[nodiscard]] Values residuals(const Face& face, const Rays& rays) const {
    const int next = face.beyond();
    const Series beyond = is_inside(next) ? on(next, !face.bottom) : outside(face);
    return rays.from_inside(face.outward(on(face.layer, face.bottom))) +
           rays.from_beyond(face.outward(beyond));
  }

 private:
  [[nodiscard]] bool is_inside(int layer) const { return layer >= 0 && layer < layers(); }

  [[nodiscard]] Values mix_of(int layer) const {
    return mix_.middleRows(starts_[layer], bases_[layer].size());
  }

  [[nodiscard]] Series on(int layer, bool bottom) const {
    return times(bases_[layer].on(bottom), mix_of(layer));
  }

  static Series outside(const Face& face) {
    Series series = Series::Zero(kMoments, 2);
    series(0, face.bottom ? 1 : 0) = 1;
    return series;
  }

  void add_equations(BandMatrix& matrix, const Face& face, const Rays& rays,
                     const PerCosine& flux) {
    const Series own = face.outward(bases_[face.layer].on(face.bottom));
    const Bounded<2 * kMostModes, kMostCosines> tests =
        (flux.matrix().asDiagonal() * rays.before(own)).transpose();
    const auto subtract = [&](int layer, const Values& block) {
      for (int row = 0; row < block.rows(); ++row) {
        for (int column = 0; column < block.cols(); ++column) {
          matrix(starts_[face.layer] + row, starts_[layer] + column) -= block(row, column);
        }
      }
    };
    subtract(face.layer, times(tests, rays.from_inside(own)));
    if (const int next = face.beyond(); is_inside(next)) {
      subtract(next, times(tests, rays.from_beyond(face.outward(bases_[next].on(!face.bottom)))));
    } else {
      mix_.middleRows(starts_[face.layer], own.cols()) +=
          times(tests, rays.from_beyond(outside(face)));
    }
  }

  std::vector<Basis> bases_;
  std::vector<int> starts_{0};
  std::vector<Face> faces_;
  Eigen::MatrixX2d mix_;
};

/// Lobatto's, so that a table is exact along the normal, where much of the light is.
constexpr std::array kPieceNodes = {0.0, 0.27639320225002106, 0.7236067977499789, 1.0};

PerCosine table_cosines(int pieces) {
  PerCosine cosines((3 * pieces) + 1);
  for (int i = 0; i < cosines.size(); ++i) {
    const int piece = i / 3;
    cosines[i] = (piece + kPieceNodes[i % 3]) / kResidualPieces;
  }
  return cosines;
}

/// `residuals` are at `table_cosines`.
void interpolate(const Values& residuals, std::span<ResidualPiece<float>> pieces) {
  static const Eigen::Matrix4d to_powers = [] {
    Eigen::Matrix4d powers;
    for (int power = 0; power < 4; ++power) {
      powers.col(power) = Eigen::Array4d(kPieceNodes.data()).pow(power);
    }
    return powers.inverse().eval();
  }();
  for (int piece = 0; 3 * piece + 1 < residuals.rows(); ++piece) {
    const Eigen::Matrix<float, 4, 2> cubics =
        (to_powers * residuals.block<4, 2>(3 * piece, 0)).cast<float>();
    std::copy_n(cubics.col(0).data(), 4, pieces[piece].reflected.begin());
    std::copy_n(cubics.col(1).data(), 4, pieces[piece].transmitted.begin());
  }
}

}  // namespace

std::optional<ControlVariates> control_variates(const Slab& slab, std::span<const Moments> moments,
                                                const Beam& beam, bool with_transmittance) {
  Adjoint adjoint(slab, moments);
  const Place start = beam.start_in(slab);
  if (!adjoint.has_modes() || start.layer >= adjoint.layers()) {
    return {};
  }
  adjoint.fit(with_transmittance);

  static const Cosines passing_cosines{table_cosines(kResidualPieces)};
  ControlVariates controls{.pieces =
                               std::vector<ResidualPiece<float>>(2 * slab.size() * kPiecesPerFace)};
  const Series at_source = adjoint.at(start);
  for (const Ray& ray : rays_of(beam, slab)) {
    const Values chances = times(legendre_at(PerCosine::Constant(1, ray.cosine)), at_source);
    controls.reflected += ray.weight * chances(0);
    controls.transmitted += ray.weight * chances(1);
  }
  for (std::span<ResidualPiece<float>> rest = controls.pieces; const Face& face : adjoint.faces()) {
    const Values passing =
        adjoint.residuals(face, Rays::passing(passing_cosines, face.index_ratio));
    // A fit gone wild would add noise.
    if (!(passing.array().abs() < 4).all()) {
      return {};
    }
    interpolate(passing, rest);
    // A little past the critical angle, which the walk rounds.
    const int trapped = static_cast<int>(kResidualPieces * (face.critical_cosine() + 1e-3)) + 1;
    interpolate(
        adjoint.residuals(face, Rays::trapped({table_cosines(std::min(trapped, kResidualPieces))})),
        rest.subspan(kResidualPieces));
    rest = rest.subspan(kPiecesPerFace);
  }
  return controls;
}

}  // namespace unscatter::mcml
