// The exact transport solution as the kernels read it: for each band, one polynomial in the three
// numbers of a Similarity. A polynomial takes more arithmetic than interpolating in a grid, but it
// needs no gathers, so SIMD lanes and warps run it at full rate, and its gradient is smooth.
// transport_table.h computes the coefficients.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/numerics/horner.h"
#include "core/numerics/team.h"
#include "core/skin/model/similarity.h"

namespace unscatter::skin {

/// The polynomial's variable for one number: x / (x + knee), scaled to [-1, 1]. Reflectance falls
/// steeply below the knee and levels off above it, and is close to a low polynomial in this ratio.
struct Axis {
  float knee;
  float scale;
  float offset;

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Dual<Real, 1> operator()(Real x) const {
    const Real inverse = 1.0F / (x + knee);
    Dual<Real, 1> mapped(scale * x * inverse + offset);
    mapped.derivatives[0] = scale * knee * inverse * inverse;
    return mapped;
  }
};

/// Which terms the polynomial has, and where a band's numbers are kept. The degrees and knees were
/// chosen together, for the least error at this cost.
namespace polynomial {

inline constexpr int kDegree = 10;
inline constexpr int kScatteringDegree = 4;
inline constexpr int kCoalbedoDegree = 8;

inline constexpr float kAbsorptionKnee = 0.35F;
inline constexpr float kScatteringKnee = 2.0F;
inline constexpr float kCoalbedoKnee = 0.3F;

constexpr int scattering_degree(int coalbedo_power) {
  return std::min(kDegree - coalbedo_power, int{kScatteringDegree});
}

constexpr int absorption_degree(int coalbedo_power, int scattering_power) {
  return kDegree - coalbedo_power - scattering_power;
}

/// A band's numbers begin with the scales and offsets of its two epidermal axes.
enum Header : std::uint8_t {
  kAbsorptionScale,
  kAbsorptionOffset,
  kScatteringScale,
  kScatteringOffset,
  kEnd
};

/// Where the coefficients of the powers of absorption start, for given powers of the other two.
constexpr int row_start(int coalbedo_power, int scattering_power) {
  int start = Header::kEnd;
  for (int k = 0; k <= coalbedo_power; ++k) {
    const int rows = k < coalbedo_power ? scattering_degree(k) + 1 : scattering_power;
    for (int j = 0; j < rows; ++j) {
      start += absorption_degree(k, j) + 1;
    }
  }
  return start;
}

/// A GPU thread loads this many numbers at once.
inline constexpr int kLoad = 4;
inline constexpr int kNumbers = (row_start(kCoalbedoDegree + 1, 0) + kLoad - 1) / kLoad * kLoad;

/// The root of the co-albedo always spans 0 to 1, so that any dermal absorption can be solved for.
constexpr Axis coalbedo_axis() {
  return {.knee = kCoalbedoKnee, .scale = 2 * (1 + kCoalbedoKnee), .offset = -1};
}

}  // namespace polynomial

using BandPolynomial = std::array<float, polynomial::kNumbers>;

/// A view of all bands' polynomials, interleaved so that a warp reads the same coefficients of
/// all its bands together.
struct TransportSolver {
  const float* numbers;

  /// Where the `number`th number of a band is kept.
  UNSCATTER_INLINE static constexpr int position(int band, int number, int warp_size = kWarpSize) {
    using polynomial::kLoad;
    const int load = ((band / warp_size) * (polynomial::kNumbers / kLoad)) + (number / kLoad);
    return (((load * warp_size) + (band % warp_size)) * kLoad) + (number % kLoad);
  }

  /// From BandPolynomials that lie one after another.
  static std::vector<float> interleave(const std::vector<float>& polynomials, int warp_size) {
    const int bands = static_cast<int>(polynomials.size()) / polynomial::kNumbers;
    std::vector<float> result(
        position((bands + warp_size - 1) / warp_size * warp_size, 0, warp_size));
    for (int i = 0; i < bands * polynomial::kNumbers; ++i) {
      result[position(i / polynomial::kNumbers, i % polynomial::kNumbers, warp_size)] =
          polynomials[i];
    }
    return result;
  }

  class Band {
   public:
    UNSCATTER_INLINE explicit Band(const float* first) : first_(first) {}

    template <class Real>
    [[nodiscard]] UNSCATTER_INLINE Dual<Real, 3> reflectance(const Similarity<Real>& skin) const {
      const Dual<Real, 1> absorption = absorption_axis()(skin.absorption_depth);
      const Dual<Real, 1> scattering = scattering_axis()(skin.scattering_depth);
      const Dual<Real, 1> root_coalbedo = polynomial::coalbedo_axis()(skin.root_coalbedo);
      Dual<Real, 3> sum = horner<polynomial::kCoalbedoDegree>(root_coalbedo.value, [&](auto power) {
        return this->coefficient<decltype(power)::value>(absorption.value, scattering.value);
      });
      sum.derivatives = {sum.derivatives[0] * absorption.derivatives[0],
                         sum.derivatives[1] * scattering.derivatives[0],
                         sum.derivatives[2] * root_coalbedo.derivatives[0]};
      return sum;
    }

    /// The function from the dermis's root of the co-albedo to reflectance, as a Dual<Real, 1>,
    /// under this skin's epidermis. The epidermis is summed out once, which leaves a short
    /// polynomial for each call.
    template <class Real>
    [[nodiscard]] UNSCATTER_INLINE auto dermis_curve(const Similarity<Real>& skin) const {
      const Real absorption = absorption_axis()(skin.absorption_depth).value;
      const Real scattering = scattering_axis()(skin.scattering_depth).value;
      const auto coefficients = [&]<int... Powers>(std::integer_sequence<int, Powers...>) {
        return std::array{this->coefficient<Powers>(absorption, scattering).value...};
      }(std::make_integer_sequence<int, polynomial::kCoalbedoDegree + 1>{});

      return [coefficients](Real at) {
        const Dual<Real, 1> root_coalbedo = polynomial::coalbedo_axis()(at);
        const Dual<Real, 1> sum = horner<polynomial::kCoalbedoDegree>(
            root_coalbedo.value, [&](int power) { return Dual<Real, 0>(coefficients[power]); });
        return root_coalbedo.chain(sum.value, sum.derivatives[0]);
      };
    }

   private:
    [[nodiscard]] UNSCATTER_INLINE float number(int index) const {
#ifdef __CUDA_ARCH__
      const int offset = index % polynomial::kLoad;
      const float4 load =
          __ldg(reinterpret_cast<const float4*>(first_ + position(0, index - offset)));
      return std::array{load.x, load.y, load.z, load.w}[offset];
#else
      return first_[position(0, index)];
#endif
    }

    [[nodiscard]] UNSCATTER_INLINE Axis absorption_axis() const {
      return {.knee = polynomial::kAbsorptionKnee,
              .scale = number(polynomial::kAbsorptionScale),
              .offset = number(polynomial::kAbsorptionOffset)};
    }

    [[nodiscard]] UNSCATTER_INLINE Axis scattering_axis() const {
      return {.knee = polynomial::kScatteringKnee,
              .scale = number(polynomial::kScatteringScale),
              .offset = number(polynomial::kScatteringOffset)};
    }

    /// The coefficient of one power of the co-albedo's root: a polynomial in the other two
    /// variables.
    template <int CoalbedoPower, class Real>
    [[nodiscard]] UNSCATTER_INLINE Dual<Real, 2> coefficient(Real absorption,
                                                             Real scattering) const {
      return horner<polynomial::scattering_degree(CoalbedoPower)>(scattering, [&](auto row) {
        constexpr int kRow = decltype(row)::value;
        constexpr int kStart = polynomial::row_start(CoalbedoPower, kRow);
        return horner<polynomial::absorption_degree(CoalbedoPower, kRow)>(
            absorption, [&](int power) { return Dual<Real, 0>(Real(number(kStart + power))); });
      });
    }

    const float* first_;
  };

  [[nodiscard]] UNSCATTER_INLINE Band band(int index) const {
    return Band(numbers + position(index, 0));
  }
};

}  // namespace unscatter::skin
