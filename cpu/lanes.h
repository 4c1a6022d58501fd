// A SIMD register of floats as a `Real` (see core/numerics/real.h), over Highway.
//
// Only for files that are compiled once for each instruction set. UNSCATTER_SIMD names the set, and
// keeps each copy's symbols apart.
#pragma once

#include <array>

#include <hwy/highway.h>
// Needs highway.h first.
#include <hwy/contrib/math/math-inl.h>

namespace unscatter::cpu::UNSCATTER_SIMD {

namespace hn = hwy::HWY_NAMESPACE;
using LaneTag = hn::ScalableTag<float>;

inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(LaneTag{}));

struct LaneMask {
  hn::Mask<LaneTag> bits;

  friend LaneMask operator&&(LaneMask a, LaneMask b) { return {hn::And(a.bits, b.bits)}; }
  friend LaneMask operator||(LaneMask a, LaneMask b) { return {hn::Or(a.bits, b.bits)}; }
  friend LaneMask operator!(LaneMask a) { return {hn::Not(a.bits)}; }
  friend bool any(LaneMask a) { return !hn::AllFalse(LaneTag{}, a.bits); }
};

class Lanes {
 public:
  using Array = std::array<float, kLanes>;

  Lanes() = default;

  /// Implicit, so that formulas mix constants and lanes as they mix constants and floats.
  Lanes(float value) : vector_(hn::Set(LaneTag{}, value)) {}

  static Lanes load(const float* values) { return Lanes(hn::LoadU(LaneTag{}, values)); }

  [[nodiscard]] Array to_array() const {
    Array values;
    hn::StoreU(vector_, LaneTag{}, values.data());
    return values;
  }

  friend Lanes operator+(Lanes a, Lanes b) { return Lanes(hn::Add(a.vector_, b.vector_)); }
  friend Lanes operator-(Lanes a, Lanes b) { return Lanes(hn::Sub(a.vector_, b.vector_)); }
  friend Lanes operator*(Lanes a, Lanes b) { return Lanes(hn::Mul(a.vector_, b.vector_)); }
  friend Lanes operator/(Lanes a, Lanes b) { return Lanes(hn::Div(a.vector_, b.vector_)); }
  friend Lanes operator-(Lanes a) { return Lanes(hn::Neg(a.vector_)); }
  friend LaneMask operator<(Lanes a, Lanes b) { return {hn::Lt(a.vector_, b.vector_)}; }

  friend Lanes select(LaneMask mask, Lanes yes, Lanes no) {
    return Lanes(hn::IfThenElse(mask.bits, yes.vector_, no.vector_));
  }
  friend Lanes min(Lanes a, Lanes b) { return Lanes(hn::Min(a.vector_, b.vector_)); }
  friend Lanes max(Lanes a, Lanes b) { return Lanes(hn::Max(a.vector_, b.vector_)); }
  friend Lanes abs(Lanes a) { return Lanes(hn::Abs(a.vector_)); }
  friend Lanes sqrt(Lanes a) { return Lanes(hn::Sqrt(a.vector_)); }
  friend Lanes exp(Lanes a) { return Lanes(hn::Exp(LaneTag{}, a.vector_)); }

 private:
  explicit Lanes(hn::Vec<LaneTag> vector) : vector_(vector) {}

  hn::Vec<LaneTag> vector_;
};

}  // namespace unscatter::cpu::UNSCATTER_SIMD
