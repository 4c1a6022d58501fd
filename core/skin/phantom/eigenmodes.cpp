#include "core/skin/phantom/eigenmodes.h"

#include <cmath>
#include <numbers>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>

namespace unscatter::skin {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Gauss's rule on (0, 1), as pairs of a node and its weight.
std::vector<std::pair<double, double>> gauss_rule(unsigned order) {
  std::vector<std::pair<double, double>> rule;
  for (unsigned i = 0; i < order; ++i) {
    double x = std::cos(std::numbers::pi * (i + 0.75) / (order + 0.5));
    double slope = 0;
    for (int step = 0; step < 6; ++step) {
      slope = order * (x * std::legendre(order, x) - std::legendre(order - 1, x)) / (x * x - 1);
      x -= std::legendre(order, x) / slope;
    }
    rule.emplace_back((x + 1) / 2, 1 / ((1 - x * x) * slope * slope));
  }
  return rule;
}

/// The solutions that decay with depth: each column's light going down and going up.
struct Modes {
  VectorXd decay_per_cm;
  MatrixXd down;
  MatrixXd up;
};

/// A over B, as in A B^-1.
MatrixXd divided(const MatrixXd& a, const MatrixXd& b) {
  return MatrixXd(b.transpose()).partialPivLu().solve(MatrixXd(a.transpose())).transpose();
}

/// The modes that grow with depth are those that decay, with up and down exchanged.
MatrixXd covered(const Modes& modes, double thickness_cm, const MatrixXd& below) {
  const VectorXd passing = (-thickness_cm * modes.decay_per_cm).array().exp();
  const MatrixXd growing = passing.asDiagonal() *
                           divided((below * modes.down - modes.up).transpose(),
                                   (modes.down - below * modes.up).transpose())
                               .transpose() *
                           passing.asDiagonal();
  return divided(modes.up + modes.down * growing, modes.down + modes.up * growing);
}

}  // namespace

/// Radiance is scaled by the root of each direction's flux, which makes all matrices symmetric.
struct EigenmodeSolver::Directions {
  VectorXd cosines;  ///< The last is the normal, with next to no weight.
  VectorXd root_flux;
  VectorXd fresnel;
  double scattering_scale;  ///< From reduced scattering to that outside the forward peak.
  MatrixXd even;            ///< The phase function's even and odd parts.
  MatrixXd odd;

  [[nodiscard]] Modes modes_of(const Slab& slab) const {
    const auto loss = [&](const MatrixXd& phase) -> MatrixXd {
      const double scattering = scattering_scale * slab.reduced_scattering;
      MatrixXd matrix = -scattering * phase;
      matrix.diagonal().array() += slab.absorption + scattering;
      const VectorXd scale = cosines.array().rsqrt();
      return scale.asDiagonal() * matrix * scale.asDiagonal();
    };
    const MatrixXd of_sum = loss(even);
    const MatrixXd root = loss(odd).llt().matrixL();
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solved(MatrixXd(root.transpose()) * of_sum *
                                                         root);
    const VectorXd decay = solved.eigenvalues().cwiseSqrt();
    const MatrixXd sum = root * solved.eigenvectors();
    const MatrixXd difference = of_sum * sum * decay.cwiseInverse().asDiagonal();
    return {.decay_per_cm = decay, .down = sum + difference, .up = sum - difference};
  }
};

EigenmodeSolver::EigenmodeSolver(double refractive_index, double anisotropy, int order) {
  const double n = refractive_index;
  const int moments = 2 * order;
  Directions made{.cosines = VectorXd::Ones(moments + 1), .fresnel = VectorXd::Ones(moments + 1)};
  VectorXd weights = VectorXd::Constant(moments + 1, 1e-8);
  const double critical = std::sqrt(1 - 1 / (n * n));
  for (int i = 0; const auto& [node, weight] : gauss_rule(order)) {
    made.cosines[i] = critical * node;
    weights[i] = critical * weight;
    // The light that can leave is spaced by its cosine in air.
    const double inside = std::sqrt(1 - (1 - node * node) / (n * n));
    made.cosines[order + i] = inside;
    weights[order + i] = weight * node / (n * n * inside);
    made.fresnel[order + i++] = (std::pow((n * inside - node) / (n * inside + node), 2) +
                                 std::pow((inside - n * node) / (inside + n * node), 2)) /
                                2;
  }
  made.fresnel[moments] = std::pow((n - 1) / (n + 1), 2);
  made.root_flux = weights.cwiseProduct(made.cosines).cwiseSqrt();

  const double peak = std::pow(anisotropy, moments);
  const VectorXd roots = weights.cwiseSqrt();
  made.scattering_scale = (1 - peak) / (1 - anisotropy);
  made.even = made.odd = MatrixXd::Zero(moments + 1, moments + 1);
  for (int l = 0; l < moments; ++l) {
    const VectorXd term =
        roots.cwiseProduct(made.cosines.unaryExpr([l](double x) { return std::legendre(l, x); }));
    (l % 2 == 0 ? made.even : made.odd) +=
        (2 * l + 1) * (std::pow(anisotropy, l) - peak) / (1 - peak) * term * term.transpose();
  }
  // Scattering must lose no light, whatever the quadrature's error.
  made.even.diagonal() += (roots - made.even * roots).cwiseQuotient(roots);
  directions_ = std::make_unique<const Directions>(std::move(made));
}

EigenmodeSolver::~EigenmodeSolver() = default;

EigenmodeSolver::Reflection EigenmodeSolver::stack(std::span<const Slab> slabs) const {
  const Modes last = directions_->modes_of(slabs.back());
  MatrixXd reflection = divided(last.up, last.down);
  for (auto slab = slabs.rbegin() + 1; slab != slabs.rend(); ++slab) {
    reflection = covered(directions_->modes_of(*slab), slab->thickness_cm, reflection);
  }
  return {reflection.data(), reflection.data() + reflection.size()};
}

std::vector<double> EigenmodeSolver::reflectances(const Slab& top,
                                                  std::span<const Reflection> below) const {
  const Directions& all = *directions_;
  const auto count = all.cosines.size();
  const Modes modes = all.modes_of(top);
  const VectorXd leaving = all.root_flux.array() * (1 - all.fresnel.array());
  std::vector<double> seen;
  for (const Reflection& each : below) {
    const MatrixXd skin =
        covered(modes, top.thickness_cm, MatrixXd::Map(each.data(), count, count));
    const MatrixXd echoes = MatrixXd::Identity(count, count) - skin * all.fresnel.asDiagonal();
    const MatrixXd upward = echoes.partialPivLu().solve(MatrixXd(skin.rightCols(1)));
    seen.push_back((1 - all.fresnel[count - 1]) * leaving.dot(upward.col(0)) /
                   all.root_flux[count - 1]);
  }
  return seen;
}

}  // namespace unscatter::skin
