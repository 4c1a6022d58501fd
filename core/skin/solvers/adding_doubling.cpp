#include "core/skin/solvers/adding_doubling.h"

#include <algorithm>
#include <cmath>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include "core/optics/fresnel.h"

namespace unscatter::skin {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Nodes and weights on [0, 1].
struct Quadrature {
  VectorXd nodes;
  VectorXd weights;
};

enum class Rule : bool { kGauss, kRadau };

/// By Golub and Welsch's eigenvalue method. Radau's rule has its last node at 1.
Quadrature quadrature(int count, Rule rule) {
  VectorXd diagonal = VectorXd::Zero(count);
  VectorXd beside(count - 1);
  for (int k = 1; k < count; ++k) {
    beside[k - 1] = k / std::sqrt(4.0 * k * k - 1);
  }
  if (rule == Rule::kRadau) {
    diagonal[count - 1] = count / (2.0 * count - 1);
  }
  Eigen::SelfAdjointEigenSolver<MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal, beside);
  return {.nodes = (solver.eigenvalues().array() + 1) / 2,
          .weights = solver.eigenvectors().row(0).array().square()};
}

/// Directions inside the medium, the last along the normal. Half are trapped by total reflection.
/// The others are spaced by their cosine in air, in which Fresnel's factor has no cusp.
Quadrature directions_in(double index, int count) {
  const double critical = std::sqrt(1 - 1 / (index * index));
  // With hardly any trapped light, nodes that crowd at the horizon would only slow the doubling.
  if (critical < 0.01) {
    return quadrature(count, Rule::kRadau);
  }
  const int half = count / 2;
  const Quadrature trapped = quadrature(half, Rule::kGauss);
  const Quadrature in_air = quadrature(half, Rule::kRadau);
  Quadrature all{.nodes = VectorXd(count), .weights = VectorXd(count)};
  for (int i = 0; i < half; ++i) {
    const double inside = refract(in_air.nodes[i], 1 / index).cosine;
    all.nodes[i] = critical * trapped.nodes[i];
    all.weights[i] = critical * trapped.weights[i];
    all.nodes[half + i] = inside;
    all.weights[half + i] = in_air.weights[i] * in_air.nodes[i] / (index * index * inside);
  }
  return all;
}

Eigen::Map<const MatrixXd> view(const AddingDoubling::Matrix& matrix, int size) {
  return {matrix.data(), size, size};
}

Eigen::Map<const VectorXd> view(const std::vector<double>& vector) {
  return {vector.data(), std::ssize(vector)};
}

std::vector<double> store(const MatrixXd& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

MatrixXd solve(const MatrixXd& matrix, const MatrixXd& right) {
  return matrix.partialPivLu().solve(right);
}

/// `light` plus all its repetitions by `round_trip`.
MatrixXd with_echoes(const MatrixXd& round_trip, const MatrixXd& light) {
  return solve(MatrixXd::Identity(light.rows(), light.rows()) - round_trip, light);
}

}  // namespace

AddingDoubling::AddingDoubling(double refractive_index, double anisotropy, int directions)
    : directions_(directions) {
  const Quadrature grid = directions_in(refractive_index, directions);
  cosines_ = store(grid.nodes);
  for (const double cosine : cosines_) {
    surface_reflectance_.push_back(refract(cosine, refractive_index).reflectance);
  }

  // Delta-M: the part of the forward peak that the directions cannot resolve counts as unscattered,
  // which leaves the first `directions` Legendre moments of the phase function exact.
  const double peak = std::pow(anisotropy, directions);
  scattering_scale_ = (1 - peak) / (1 - anisotropy);
  MatrixXd on = MatrixXd::Zero(directions, directions);
  MatrixXd back = on;
  VectorXd previous = VectorXd::Zero(directions);
  VectorXd legendre = VectorXd::Ones(directions);
  for (int order = 0; order < directions; ++order) {
    const double moment = (std::pow(anisotropy, order) - peak) / (1 - peak);
    const MatrixXd term =
        (order + 0.5) * moment * grid.weights.cwiseProduct(legendre) * legendre.transpose();
    on += term;
    back += (order % 2 == 0 ? 1.0 : -1.0) * term;
    previous =
        ((2 * order + 1) * grid.nodes.cwiseProduct(legendre) - order * previous) / (order + 1);
    previous.swap(legendre);
  }
  // What the quadrature loses goes straight on. Even 1e-6 would show as absorption in the dermis.
  on.diagonal() += VectorXd::Ones(directions) - (on + back).colwise().sum().transpose();
  scattered_on_ = store(on);
  scattered_back_ = store(back);
}

AddingDoubling::Layer AddingDoubling::slab(double absorption_depth, double scattering_depth) const {
  const double scattering = scattering_scale_ * scattering_depth;
  const double depth = absorption_depth + scattering;
  // The trapezoidal rule gives the first slice, which must be thin along the flattest direction.
  const int doublings = static_cast<int>(std::ceil(std::log2(std::max(1.0, depth / cosines_[0]))));
  const VectorXd half_path = std::ldexp(0.5, -doublings) * view(cosines_).cwiseInverse();

  const MatrixXd identity = MatrixXd::Identity(directions_, directions_);
  const MatrixXd lost =
      (depth * identity - scattering * view(scattered_on_, directions_)) * half_path.asDiagonal();
  const MatrixXd turned = scattering * view(scattered_back_, directions_) * half_path.asDiagonal();
  const MatrixXd sum = solve(identity + lost - turned, identity - lost + turned);
  const MatrixXd difference = solve(identity + lost + turned, identity - lost - turned);

  Layer layer{.reflection = store((sum - difference) / 2),
              .transmission = store((sum + difference) / 2)};
  for (int i = 0; i < doublings; ++i) {
    layer = doubled(layer);
  }
  return layer;
}

AddingDoubling::Matrix AddingDoubling::half_space(double root_coalbedo) const {
  // Without absorption the transmission only halves with each doubling, so this bounds the error.
  constexpr double kOpaque = 1e-6;
  Layer layer = slab(root_coalbedo * root_coalbedo, 1 - root_coalbedo * root_coalbedo);
  while (view(layer.transmission, directions_).colwise().sum().maxCoeff() > kOpaque) {
    layer = doubled(layer);
  }
  return layer.reflection;
}

AddingDoubling::Layer AddingDoubling::doubled(const Layer& layer) const {
  const MatrixXd reflection = view(layer.reflection, directions_);
  const MatrixXd transmission = view(layer.transmission, directions_);
  const MatrixXd downward = with_echoes(reflection * reflection, transmission);
  const MatrixXd upward = reflection * downward;
  return {.reflection = store(reflection + transmission * upward),
          .transmission = store(transmission * downward)};
}

AddingDoubling::Matrix AddingDoubling::cover(const Layer& layer, const Matrix& below) const {
  const MatrixXd reflection = view(layer.reflection, directions_);
  const MatrixXd transmission = view(layer.transmission, directions_);
  const MatrixXd floor = view(below, directions_);
  const MatrixXd upward = floor * with_echoes(reflection * floor, transmission);
  return store(reflection + transmission * upward);
}

double AddingDoubling::seen_from_air(const Matrix& below) const {
  const MatrixXd floor = view(below, directions_);
  const VectorXd passing = 1 - view(surface_reflectance_).array();
  const MatrixXd upward =
      with_echoes(floor * view(surface_reflectance_).asDiagonal(), floor.rightCols(1));
  return passing[directions_ - 1] * passing.dot(upward.col(0));
}

double AddingDoubling::reflectance(const Similarity<double>& skin) const {
  const Layer epidermis = slab(skin.absorption_depth, skin.scattering_depth);
  return seen_from_air(cover(epidermis, half_space(skin.root_coalbedo)));
}

}  // namespace unscatter::skin
