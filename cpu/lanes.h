// A SIMD register of floats as a `Real` (see core/numerics/real.h), over Highway.
//
// Only for files that are compiled once for each instruction set. UNSCATTER_SIMD names the set, and
// keeps each copy's symbols apart.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include <hwy/highway.h>

#include "core/numerics/real.h"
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

/// Calls `visit(lane)` for those in the mask, in order.
template <class Visit>
void for_each_lane(LaneMask mask, Visit visit) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(LaneTag{}, mask.bits, bytes.data());
  for (auto bits = std::bit_cast<std::uint64_t>(bytes); bits != 0; bits &= bits - 1) {
    visit(std::countr_zero(bits));
  }
}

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
  friend Lanes inverse_sqrt(Lanes a) { return 1.0F / sqrt(a); }
  friend Lanes round_down(Lanes a) {
    return Lanes(hn::ConvertTo(LaneTag{}, hn::ConvertTo(hn::RebindToSigned<LaneTag>{}, a.vector_)));
  }
  friend Lanes exp(Lanes a) { return Lanes(hn::Exp(LaneTag{}, a.vector_)); }
  friend Lanes log(Lanes a) { return Lanes(hn::Log(LaneTag{}, a.vector_)); }
  friend Lanes log2(Lanes a) { return Lanes(hn::Log2(LaneTag{}, a.vector_)); }
  friend Lanes atan(Lanes a) { return Lanes(hn::Atan(LaneTag{}, a.vector_)); }
  friend Lanes cos(Lanes a) { return Lanes(hn::Cos(LaneTag{}, a.vector_)); }
  friend Lanes sin(Lanes a) { return Lanes(hn::Sin(LaneTag{}, a.vector_)); }

  /// Each lane's own record.
  template <template <class> class Record>
  friend Record<Lanes> gather(const Record<float>* table, Lanes index) {
    constexpr int kFields = sizeof(Record<float>) / sizeof(float);
    const hn::RebindToSigned<LaneTag> whole;
    const auto offsets = hn::Mul(hn::ConvertTo(whole, index.vector_), hn::Set(whole, kFields));
    const auto* floats = reinterpret_cast<const float*>(table);
    std::array<Lanes, kFields> fields;
    std::array<std::int32_t, kLanes> starts;
    hn::StoreU(offsets, whole, starts.data());
    if constexpr (kFields == 2 && kLanes % 4 == 0) {
      gather_two(LaneTag{}, floats, starts.data(), fields.data());
    } else if constexpr (kFields % 4 == 0 && kLanes % 4 == 0) {
      UNSCATTER_UNROLL
      for (int field = 0; field < kFields; field += 4) {
        gather_four(LaneTag{}, floats + field, starts.data(), &fields[field]);
      }
    } else {
      UNSCATTER_UNROLL
      for (int field = 0; field < kFields; ++field) {
        fields[field].vector_ = hn::GatherIndex(LaneTag{}, floats + field, offsets);
      }
    }
    return std::bit_cast<Record<Lanes>>(fields);
  }

 private:
  explicit Lanes(hn::Vec<LaneTag> vector) : vector_(vector) {}

  // On AMD's processors, loads and a transposition are faster than gather instructions.
  // Highway lacks these operations where there are no vectors, so they are found by their
  // arguments.

  /// `Width` floats from every `Step`th of `starts`, side by side.
  template <int Width, int Step, class Tag>
  static auto load_pieces(Tag tag, const float* floats, const std::int32_t* starts) {
    if constexpr (hn::MaxLanes(Tag{}) == Width) {
      return hn::LoadU(tag, floats + *starts);
    } else {
      const hn::Half<Tag> half;
      const std::int32_t* upper = starts + (Step * hn::MaxLanes(half) / Width);
      return Combine(tag, load_pieces<Width, Step>(half, floats, upper),
                     load_pieces<Width, Step>(half, floats, starts));
    }
  }

  template <class Tag>
  static void gather_two(Tag tag, const float* floats, const std::int32_t* starts, Lanes* fields) {
    const auto lower = load_pieces<2, 1>(tag, floats, starts);
    const auto upper = load_pieces<2, 1>(tag, floats, starts + (kLanes / 2));
    fields[0].vector_ = ConcatEven(tag, upper, lower);
    fields[1].vector_ = ConcatOdd(tag, upper, lower);
  }

  template <class Tag>
  static void gather_four(Tag tag, const float* floats, const std::int32_t* starts, Lanes* fields) {
    const auto row = [&](int i) { return load_pieces<4, 4>(tag, floats, starts + i); };
    const auto even_low = InterleaveLower(tag, row(0), row(2));
    const auto odd_low = InterleaveLower(tag, row(1), row(3));
    const auto even_high = InterleaveUpper(tag, row(0), row(2));
    const auto odd_high = InterleaveUpper(tag, row(1), row(3));
    fields[0].vector_ = InterleaveLower(tag, even_low, odd_low);
    fields[1].vector_ = InterleaveUpper(tag, even_low, odd_low);
    fields[2].vector_ = InterleaveLower(tag, even_high, odd_high);
    fields[3].vector_ = InterleaveUpper(tag, even_high, odd_high);
  }

  hn::Vec<LaneTag> vector_;
};

/// Where one lane of one field lies, in a record of nothing but Lanes.
constexpr std::size_t byte_of(std::size_t field, int lane) {
  return (field * sizeof(Lanes)) + (lane * sizeof(float));
}

// These go field by field. Through an array, a record would take a detour through memory.
template <template <class> class Record>
Record<float> lane_of(const Record<Lanes>& record, int lane) {
  Record<float> value;
  UNSCATTER_UNROLL
  for (std::size_t field = 0; field < sizeof value / sizeof(float); ++field) {
    std::memcpy(reinterpret_cast<float*>(&value) + field,
                reinterpret_cast<const char*>(&record) + byte_of(field, lane), sizeof(float));
  }
  return value;
}

template <template <class> class Record>
void set_lane(Record<Lanes>& record, int lane, const Record<float>& value) {
  UNSCATTER_UNROLL
  for (std::size_t field = 0; field < sizeof value / sizeof(float); ++field) {
    std::memcpy(reinterpret_cast<char*>(&record) + byte_of(field, lane),
                reinterpret_cast<const float*>(&value) + field, sizeof(float));
  }
}

template <template <class> class Record>
void set_lanes(Record<Lanes>& record, LaneMask mask, const Record<float>& value) {
  constexpr std::size_t kFields = sizeof value / sizeof(float);
  const auto values = std::bit_cast<std::array<float, kFields>>(value);
  auto* fields = reinterpret_cast<Lanes*>(&record);
  UNSCATTER_UNROLL
  for (std::size_t field = 0; field < kFields; ++field) {
    fields[field] = select(mask, values[field], fields[field]);
  }
}

}  // namespace unscatter::cpu::UNSCATTER_SIMD
