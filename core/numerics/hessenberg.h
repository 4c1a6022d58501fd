#pragma once

#include <cmath>
#include <utility>
#include <vector>

namespace unscatter {

/// The small least-squares problem inside GMRES: the y that brings H y nearest to (norm, 0, 0...).
/// Givens rotations keep it triangular as the columns of H come.
class Hessenberg {
 public:
  explicit Hessenberg(double norm) : right_{norm} {}

  [[nodiscard]] int columns() const { return static_cast<int>(columns_.size()); }
  [[nodiscard]] double residual() const { return std::abs(right_.back()); }

  /// It has columns() + 2 entries.
  void add(std::vector<double> column) {
    const int last = columns();
    for (int row = 0; row < last; ++row) {
      rotations_[row].apply(column[row], column[row + 1]);
    }
    const double size = std::hypot(column[last], column[last + 1]);
    rotations_.push_back({.cosine = column[last] / size, .sine = column[last + 1] / size});
    column[last] = size;
    columns_.push_back(std::move(column));
    right_.push_back(0);
    rotations_.back().apply(right_[last], right_[last + 1]);
  }

  [[nodiscard]] std::vector<double> solution() const {
    std::vector<double> y(right_.begin(), right_.end() - 1);
    for (int column = columns() - 1; column >= 0; --column) {
      y[column] /= columns_[column][column];
      for (int row = 0; row < column; ++row) {
        y[row] -= columns_[column][row] * y[column];
      }
    }
    return y;
  }

 private:
  struct Rotation {
    double cosine;
    double sine;

    void apply(double& upper, double& lower) const {
      lower = cosine * lower - sine * std::exchange(upper, cosine * upper + sine * lower);
    }
  };

  std::vector<std::vector<double>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<double> right_;
};

}  // namespace unscatter
