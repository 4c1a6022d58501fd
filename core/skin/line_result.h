#pragma once

#include <cstddef>
#include <cstdint>

#include "core/line.h"
#include "core/skin/fit.h"

namespace unscatter::skin {

/// A view of one line's results. They lie in one block of 4-byte words, as rows of one word for
/// each pixel, so that one copy brings them from a device.
class LineResult {
 public:
  /// The block's size in words.
  static std::size_t words(const LineFormat& format, bool dermal_absorption) {
    return (std::size_t{kDermal} * format.pixels) + (dermal_absorption ? format.samples() : 0);
  }

  UNSCATTER_INLINE LineResult(void* block, int pixels) : block_(block), pixels_(pixels) {}

  /// Parameters are numbered as the members of Skin.
  [[nodiscard]] UNSCATTER_INLINE float* value(int parameter) const { return row(parameter); }
  [[nodiscard]] UNSCATTER_INLINE float* sd(int parameter) const { return row(kSd + parameter); }
  [[nodiscard]] UNSCATTER_INLINE float* residual_rms() const { return row(kResidual); }
  [[nodiscard]] UNSCATTER_INLINE std::uint32_t* flags() const { return row<std::uint32_t>(kFlags); }

  /// In 1/cm, for one of the camera's bands. The next band's row follows at once.
  [[nodiscard]] UNSCATTER_INLINE float* dermal_absorption(int band) const {
    return row(kDermal + band);
  }

  [[nodiscard]] UNSCATTER_INLINE Skin<float> skin(int pixel) const {
    return {value(0)[pixel], value(1)[pixel], value(2)[pixel], value(3)[pixel]};
  }

 private:
  static constexpr int kSd = kParameters;
  static constexpr int kResidual = 2 * kParameters;
  static constexpr int kFlags = kResidual + 1;
  static constexpr int kDermal = kFlags + 1;

  template <class Word = float>
  [[nodiscard]] UNSCATTER_INLINE Word* row(int index) const {
    return static_cast<Word*>(block_) + (static_cast<std::ptrdiff_t>(index) * pixels_);
  }

  void* block_;
  int pixels_;
};

}  // namespace unscatter::skin
