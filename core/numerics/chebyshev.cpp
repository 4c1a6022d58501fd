#include "core/numerics/chebyshev.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

namespace unscatter::chebyshev {
namespace {

std::size_t product(std::span<const int> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies{});
}

}  // namespace

std::vector<double> nodes(int count) {
  std::vector<double> result(count);
  for (int i = 0; i < count; ++i) {
    result[i] = -std::cos(std::numbers::pi * i / (count - 1));
  }
  return result;
}

Matrix analysis(int count) {
  const Matrix basis = synthesis(count, nodes(count));
  const auto half_at_ends = [&](int i) { return i == 0 || i == count - 1 ? 0.5 : 1.0; };
  Matrix result(count, std::vector<double>(count));
  for (int degree = 0; degree < count; ++degree) {
    for (int node = 0; node < count; ++node) {
      result[degree][node] =
          2.0 / (count - 1) * half_at_ends(degree) * half_at_ends(node) * basis[node][degree];
    }
  }
  return result;
}

Matrix synthesis(int count, std::span<const double> points) {
  Matrix result;
  for (const double x : points) {
    std::vector<double>& row = result.emplace_back(count, 1.0);
    for (int degree = 1; degree < count; ++degree) {
      row[degree] = degree == 1 ? x : 2 * x * row[degree - 1] - row[degree - 2];
    }
  }
  return result;
}

Matrix to_powers(int count) {
  Matrix result(count, std::vector<double>(count));
  result[0][0] = 1;
  result[1][1] = 1;
  for (int degree = 2; degree < count; ++degree) {
    for (int power = 0; power <= degree; ++power) {
      const double raised = power > 0 ? result[power - 1][degree - 1] : 0;
      result[power][degree] = 2 * raised - result[power][degree - 2];
    }
  }
  return result;
}

Grid::Grid(Index shape) : shape_(shape), values_(product(shape)) {}

double Grid::at(const std::array<double, 4>& point) const {
  // Each axis in turn is summed out, the slowest first, which leaves long runs for SIMD.
  std::vector<double> rest;
  std::span<const double> source = values_;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    std::vector<double> summed(source.size() / shape_[axis]);
    double term = 1;
    double before = point[axis];
    for (int power = 0; power < shape_[axis]; ++power) {
      const double* row = &source[power * summed.size()];
      for (std::size_t i = 0; i < summed.size(); ++i) {
        summed[i] += term * row[i];
      }
      before = std::exchange(term, 2 * point[axis] * term - before);
    }
    rest = std::move(summed);
    source = rest;
  }
  return rest[0];
}

Grid Grid::along(int axis, const Matrix& matrix) const {
  Index shape = shape_;
  shape[axis] = static_cast<int>(matrix.size());
  Grid result(shape);

  const std::size_t before = product(std::span(shape_).first(axis));
  const std::size_t after = product(std::span(shape_).subspan(axis + 1));
  for (std::size_t block = 0; block < before; ++block) {
    for (int row = 0; row < shape[axis]; ++row) {
      double* to = &result.values_[(block * shape[axis] + row) * after];
      for (int column = 0; column < shape_[axis]; ++column) {
        const double* from = &values_[(block * shape_[axis] + column) * after];
        const double weight = matrix[row][column];
        for (std::size_t i = 0; i < after; ++i) {
          to[i] += weight * from[i];
        }
      }
    }
  }
  return result;
}

std::size_t Grid::offset(const Index& index) const {
  std::size_t result = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    result = result * shape_[axis] + index[axis];
  }
  return result;
}

}  // namespace unscatter::chebyshev
