// Polynomial interpolation of a smooth function of several variables on [-1, 1]^n. Every operation
// is a small matrix applied along one axis of a grid of numbers.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace unscatter::chebyshev {

/// Rows of equal length.
using Matrix = std::vector<std::vector<double>>;

/// The `count` Chebyshev-Lobatto nodes, rising from -1 to 1.
std::vector<double> nodes(int count);

/// Turns values at the nodes into Chebyshev coefficients.
Matrix analysis(int count);

/// Turns `count` Chebyshev coefficients into values at `points`.
Matrix synthesis(int count, std::span<const double> points);

/// Turns Chebyshev coefficients into those of 1, x, x^2 and so on.
Matrix to_powers(int count);

/// Values or coefficients over four variables. An unused axis has size 1.
class Grid {
 public:
  using Index = std::array<int, 4>;

  explicit Grid(Index shape);

  [[nodiscard]] const Index& shape() const { return shape_; }
  [[nodiscard]] std::span<const double> values() const { return values_; }
  double& operator[](const Index& index) { return values_[offset(index)]; }
  double operator[](const Index& index) const { return values_[offset(index)]; }

  /// The value at one point of the series that has these coefficients.
  [[nodiscard]] double at(const std::array<double, 4>& point) const;

  /// This grid with each of its rows along `axis` multiplied by `matrix`.
  [[nodiscard]] Grid along(int axis, const Matrix& matrix) const;

 private:
  [[nodiscard]] std::size_t offset(const Index& index) const;

  Index shape_;
  std::vector<double> values_;
};

}  // namespace unscatter::chebyshev
