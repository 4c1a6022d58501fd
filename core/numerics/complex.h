// std::complex cannot be used in a GPU's code.
#pragma once

#include "core/numerics/real.h"

namespace unscatter {

struct alignas(16) Complex {
  double real = 0;
  double imaginary = 0;

  bool operator==(const Complex&) const = default;
};

/// The square of the magnitude.
UNSCATTER_INLINE double norm(Complex a) {
  return a.real * a.real + a.imaginary * a.imaginary;
}

UNSCATTER_INLINE Complex conjugate(Complex a) {
  return {a.real, -a.imaginary};
}

UNSCATTER_INLINE Complex operator+(Complex a, Complex b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}

UNSCATTER_INLINE Complex operator-(Complex a, Complex b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}

UNSCATTER_INLINE Complex operator*(double factor, Complex a) {
  return {factor * a.real, factor * a.imaginary};
}

UNSCATTER_INLINE Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

UNSCATTER_INLINE Complex inverse(Complex a) {
  return (1 / norm(a)) * conjugate(a);
}

}  // namespace unscatter
