// The vocabulary of code that is written once for every engine.
//
// Such code is a template over `Real`: float in a GPU thread, a pack of SIMD lanes on the CPU,
// double in reference computations. Comparing two Reals gives a `Mask<Real>`, and since lanes may
// disagree, the code chooses with `select` and branches only on `any`. This header defines the
// words for scalars; cpu/lanes.h defines them for lanes.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

#ifdef __CUDACC__
#define UNSCATTER_INLINE __host__ __device__ __forceinline__
#else
#define UNSCATTER_INLINE inline
#endif

// Unrolling a loop over a small array lets the array live in registers.
#ifdef __CUDA_ARCH__
#define UNSCATTER_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define UNSCATTER_UNROLL _Pragma("GCC unroll 16")
#else
#define UNSCATTER_UNROLL
#endif

// A long one is better left to a CPU's vectoriser.
#ifdef __CUDA_ARCH__
#define UNSCATTER_UNROLL_ON_GPU _Pragma("unroll")
#else
#define UNSCATTER_UNROLL_ON_GPU
#endif

// A loop that a GPU thread goes through about once is not worth unrolling.
#ifdef __CUDA_ARCH__
#define UNSCATTER_ROLLED _Pragma("unroll 1")
#else
#define UNSCATTER_ROLLED
#endif

// Long code that a CPU's kernel calls from several places is compiled once. It is flattened, since
// a small function left out of line could be the copy that the linker keeps for a processor that
// cannot run it.
#ifdef __CUDACC__
#define UNSCATTER_COMPILED_ONCE UNSCATTER_INLINE
#else
#define UNSCATTER_COMPILED_ONCE [[gnu::flatten, gnu::noinline]]
#endif

namespace unscatter {

inline constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class Real>
using Mask = decltype(std::declval<Real>() < std::declval<Real>());

using std::abs;
using std::atan;
using std::cos;
using std::exp;
using std::log;
using std::log2;
using std::sin;
using std::sqrt;

UNSCATTER_INLINE bool any(bool mask) {
  return mask;
}

template <std::floating_point Real>
UNSCATTER_INLINE Real select(bool mask, Real yes, Real no) {
  return mask ? yes : no;
}

/// What `min` and `max` make of a NaN differs between engines.
template <std::floating_point Real>
UNSCATTER_INLINE Real min(Real a, Real b) {
#ifdef __CUDA_ARCH__
  return std::fmin(a, b);
#else
  return b < a ? b : a;
#endif
}

template <std::floating_point Real>
UNSCATTER_INLINE Real max(Real a, Real b) {
#ifdef __CUDA_ARCH__
  return std::fmax(a, b);
#else
  return a < b ? b : a;
#endif
}

template <class Real>
UNSCATTER_INLINE Real clamp(Real x, Real low, Real high) {
  return min(max(x, low), high);
}

/// `x` clamped to [0, 1], which costs a GPU nothing.
template <class Real>
UNSCATTER_INLINE Real saturate(Real x) {
#ifdef __CUDA_ARCH__
  return __saturatef(x);
#else
  return clamp(x, Real(0), Real(1));
#endif
}

template <std::floating_point Real>
UNSCATTER_INLINE Real inverse_sqrt(Real x) {
#ifdef __CUDA_ARCH__
  return rsqrt(x);
#else
  return 1 / sqrt(x);
#endif
}

/// For `x` from 0 to 2^23. Unlike `floor`, it leaves a GPU's slow unit for conversions alone.
UNSCATTER_INLINE float round_down(float x) {
#ifdef __CUDA_ARCH__
  return __fadd_rz(x, 0x1p23F) - 0x1p23F;
#else
  return static_cast<float>(static_cast<int>(x));
#endif
}

/// `count` times `share`, rounded down. `count` is below 2^24, and a share above 1 counts as 1.
UNSCATTER_INLINE std::uint32_t whole_share(std::uint32_t count, float share) {
#ifdef __CUDA_ARCH__
  // Such a count has the bits of a subnormal float, so the product needs no conversion.
  float product;
  asm("mul.rz.f32 %0, %1, %2;" : "=f"(product) : "f"(__uint_as_float(count)), "f"(saturate(share)));
  return __float_as_uint(product);
#else
  const auto all = static_cast<float>(static_cast<int>(count));
  return static_cast<int>(min(all, all * share));
#endif
}

/// 0 <= x <= top, where neither is NaN or -0.
template <class Real>
UNSCATTER_INLINE Mask<Real> is_up_to(Real x, Real top) {
#ifdef __CUDA_ARCH__
  return __float_as_uint(x) <= __float_as_uint(top);
#else
  return !(x < Real(0)) && !(top < x);
#endif
}

template <class Real>
UNSCATTER_INLINE Mask<Real> is_finite(Real x) {
  return abs(x) < Real(kInfinity);
}

/// The record at a whole-numbered `index`, for a record of nothing but Reals.
template <template <class> class Record>
UNSCATTER_INLINE Record<float> gather(const Record<float>* table, float index) {
  // With an offset in bytes, a GPU does not redo the table's own address for each record.
  const unsigned offset = static_cast<unsigned>(index) * unsigned{sizeof(Record<float>)};
  return *reinterpret_cast<const Record<float>*>(reinterpret_cast<const char*>(table) + offset);
}

/// 1 where the mask holds and 0 elsewhere.
template <class Real>
UNSCATTER_INLINE Real indicator(Mask<Real> mask) {
  return select(mask, Real(1), Real(0));
}

/// (1 - exp(-x)) / x for x >= 0: the mean of a decay over x mean free paths.
template <class Real>
UNSCATTER_INLINE Real mean_decay(Real x) {
  // The quotient cancels as x -> 0. Below 1/4 the series is good to 5e-8, float's own precision.
  const Real series =
      1.0F - x * (0.5F - x * (1.0F / 6 - x * (1.0F / 24 - x * (1.0F / 120 - x * (1.0F / 720)))));
  return select(x < Real(0.25F), series, (1.0F - exp(-x)) / x);
}

}  // namespace unscatter
