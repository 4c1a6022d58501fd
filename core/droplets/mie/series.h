// The Mie series for a homogeneous sphere, in the notation of Bohren and Huffman, and the passes
// that sum it for a table. An absorbing sphere's index has a positive imaginary part.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/device/pass.h"
#include "core/numerics/complex.h"

namespace unscatter::droplets {

/// The coefficients of one order.
struct Term {
  Complex a;
  Complex b;
};

/// Its angular functions at one angle, both times (2n + 1) / n(n + 1).
struct alignas(16) Angular {
  double pi;
  double tau;
};

/// The number of terms for a size parameter, by Wiscombe's criterion.
UNSCATTER_INLINE int term_count(double size) {
  return static_cast<int>(size + 4.05 * std::cbrt(size) + 2);
}

/// Writes `term_count` terms, `stride` apart.
UNSCATTER_INLINE void find_terms(double size, Complex index, Term* terms, int stride) {
  const int count = term_count(size);
  const Complex reciprocal = inverse(size * index);

  // The logarithmic derivative's recurrence is stable only downward. From this far out, the error
  // of its start has faded by exp(-42). Its values are stored in `a` until they are used.
  const double inside = size * sqrt(norm(index));
  Complex derivative;
  for (int n = std::max(count, static_cast<int>(inside + 8 * std::cbrt(inside))) + 16; n > 0; --n) {
    if (n <= count) {
      terms[(n - 1) * stride].a = derivative;
    }
    derivative = n * reciprocal - inverse(derivative + n * reciprocal);
  }

  // The Riccati-Bessel function xi, whose real part is psi.
  Complex earlier{cos(size), sin(size)};
  Complex last{sin(size), -cos(size)};
  const Complex inverse_index = inverse(index);
  for (int n = 1; n <= count; ++n) {
    const Complex xi = ((2 * n - 1) / size) * last - earlier;
    const auto coefficient = [&](Complex scaled_derivative) {
      const Complex factor = scaled_derivative + Complex{n / size};
      return (xi.real * factor - Complex{last.real}) * inverse(factor * xi - last);
    };
    Term& term = terms[(n - 1) * stride];
    term = {.a = coefficient(term.a * inverse_index), .b = coefficient(term.a * index)};
    earlier = last;
    last = xi;
  }
}

/// Writes `count` orders, `stride` apart.
UNSCATTER_INLINE void find_angular(double cosine, int count, Angular* orders, int stride) {
  double earlier = 0;
  double pi = 1;
  for (int order = 1; order <= count; ++order) {
    const double n = order;
    const double weight = (2 * n + 1) / (n * (n + 1));
    orders[(order - 1) * stride] = {weight * pi, weight * (n * cosine * pi - (n + 1) * earlier)};
    const double next = ((2 * n + 1) * cosine * pi - (n + 1) * earlier) / n;
    earlier = pi;
    pi = next;
  }
}

/// Spheres of evenly spaced sizes. Each group's terms are interleaved, so that they are summed
/// together.
struct Spheres {
  static constexpr int kGroup = 4;
  double first_size;
  double size_step;
  int orders;  ///< The number of terms of the largest sphere.
  Term* terms;

  [[nodiscard]] UNSCATTER_INLINE double size(std::int64_t sphere) const {
    return first_size + static_cast<double>(sphere) * size_step;
  }
  [[nodiscard]] UNSCATTER_INLINE Term* terms_of(std::int64_t sphere) const {
    return terms + sphere / kGroup * kGroup * orders + sphere % kGroup;
  }
};

/// An item is a sphere.
struct FindTerms {
  static constexpr const char* kName = "mie_terms";
  Spheres spheres;
  Complex index;

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    Term* terms = spheres.terms_of(item);
    find_terms(spheres.size(item), index, terms, Spheres::kGroup);
    for (int n = term_count(spheres.size(item)); n < spheres.orders; ++n) {
      terms[n * Spheres::kGroup] = {};
    }
  }
};

/// The intensity |S1|^2, or |S2|^2 if each order's pi and tau are swapped. An item is a group of
/// spheres at an angle.
struct SumSeries {
  static constexpr const char* kName = "mie_sums";
  Spheres spheres;
  const Angular* angular;  ///< By order and angle.
  int angles;
  float* out;  ///< By sphere and angle.

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const std::int64_t first = item / angles * Spheres::kGroup;
    const auto angle = static_cast<int>(item % angles);
    const int orders =
        std::min(spheres.orders, term_count(spheres.size(first + Spheres::kGroup - 1)));
    const Term* term = spheres.terms_of(first);
    std::array<Complex, Spheres::kGroup> amplitudes{};
    for (int n = 0; n < orders; ++n) {
      const Angular functions = angular[n * angles + angle];
      UNSCATTER_UNROLL
      for (Complex& amplitude : amplitudes) {
        amplitude = amplitude + functions.pi * term->a + functions.tau * term->b;
        ++term;
      }
    }
    UNSCATTER_UNROLL
    for (int i = 0; i < Spheres::kGroup; ++i) {
      out[(first + i) * angles + angle] = static_cast<float>(norm(amplitudes[i]));
    }
  }
};

/// Applies the instrument's response: each angle is a weighted sum of its neighbours' intensities.
/// An item is a place in the table.
struct ApplyResponse {
  static constexpr const char* kName = "mie_sums";
  const float* intensities;  ///< By sphere and angle.
  int angles;
  const float* weights;  ///< For each of 2 x reach + 1 neighbours, by angle.
  int reach;
  int width;  ///< The angles, and the zeros that follow them.
  float* out;
  int row_length;

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const auto angle = static_cast<int>(item % width);
    const float* row = intensities + item / width * angles;
    const int end = angle < angles ? std::min(angle + reach + 1, angles) : 0;
    float sum = 0;
    for (int other = std::max(angle - reach, 0); other < end; ++other) {
      sum += weights[(other - angle + reach) * angles + angle] * row[other];
    }
    out[item / width * row_length + angle] = sum;
  }
};

}  // namespace unscatter::droplets
