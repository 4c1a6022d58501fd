#pragma once

#include <cstddef>
#include <cstdint>

#include "core/numerics/real.h"
#include "core/skin/model/quantity.h"

namespace unscatter::skin {

/// How many rows each kind of result has. They follow one another in this order, after the flags
/// and the residual.
struct ResultLayout {
  /// The members of Skin, and then the others that are fitted. Their standard deviations follow.
  int parameters = kMainMaps;
  int unmixed = 0;
  int indices = 0;
  int water = 0;       ///< Water, its standard deviation, lipid and its own; or none.
  int correlated = 0;  ///< The number of fitted parameters, if their correlations are wanted.
  int fitted_bands = 0;
  int dermal_bands = 0;

  static constexpr int kResidualRow = 1;
  [[nodiscard]] UNSCATTER_INLINE static int value_row(int parameter) { return 2 + parameter; }
  [[nodiscard]] UNSCATTER_INLINE int sd_row(int parameter) const {
    return value_row(parameters + parameter);
  }
  [[nodiscard]] UNSCATTER_INLINE int first_unmixed() const { return sd_row(parameters); }
  [[nodiscard]] UNSCATTER_INLINE int first_index() const { return first_unmixed() + unmixed; }
  [[nodiscard]] UNSCATTER_INLINE int first_water() const { return first_index() + indices; }
  [[nodiscard]] UNSCATTER_INLINE int confounded_row() const { return first_water() + water; }
  [[nodiscard]] UNSCATTER_INLINE int first_fitted() const {
    return confounded_row() + (correlated > 0 ? 1 + (correlated * (correlated - 1) / 2) : 0);
  }
  [[nodiscard]] UNSCATTER_INLINE int first_dermal() const { return first_fitted() + fitted_bands; }
  [[nodiscard]] std::size_t words(std::size_t pixels) const {
    return (first_dermal() + dermal_bands) * pixels;
  }
};

/// A view of the results of a line or a batch. They lie in one block of 4-byte words, as rows of
/// one word for each pixel, so that one copy brings them from a device.
class FitResult {
 public:
  UNSCATTER_INLINE FitResult(void* block, int pixels, const ResultLayout& layout)
      : block_(block), pixels_(pixels), layout_(layout) {}

  [[nodiscard]] UNSCATTER_INLINE const ResultLayout& layout() const { return layout_; }

  /// The same rows, from this pixel on.
  [[nodiscard]] FitResult from(int pixel) const { return {row(0) + pixel, pixels_, layout_}; }

  template <class Word = float>
  [[nodiscard]] UNSCATTER_INLINE Word* row(int index) const {
    return static_cast<Word*>(block_) + (static_cast<std::ptrdiff_t>(index) * pixels_);
  }

  [[nodiscard]] UNSCATTER_INLINE std::uint32_t* flags() const { return row<std::uint32_t>(0); }
  [[nodiscard]] UNSCATTER_INLINE float* residual_rms() const {
    return row(ResultLayout::kResidualRow);
  }
  [[nodiscard]] UNSCATTER_INLINE float* value(int parameter) const {
    return row(ResultLayout::value_row(parameter));
  }
  [[nodiscard]] UNSCATTER_INLINE float* sd(int parameter) const {
    return row(layout_.sd_row(parameter));
  }
  [[nodiscard]] UNSCATTER_INLINE float* unmixed(int amount) const {
    return row(layout_.first_unmixed() + amount);
  }
  [[nodiscard]] UNSCATTER_INLINE float* index(int which) const {
    return row(layout_.first_index() + which);
  }

  /// These two count only the parameters that are fitted. Bit i is set if the others can stand in
  /// for parameter i.
  [[nodiscard]] UNSCATTER_INLINE std::uint32_t* confounded() const {
    return row<std::uint32_t>(layout_.confounded_row());
  }
  /// `later` is greater than `earlier`.
  [[nodiscard]] UNSCATTER_INLINE float* correlation(int later, int earlier) const {
    return row(layout_.confounded_row() + 1 + (later * (later - 1) / 2) + earlier);
  }

  /// These two are for one of the camera's bands. The next band's row follows at once.
  [[nodiscard]] UNSCATTER_INLINE float* fitted_spectrum(int band) const {
    return row(layout_.first_fitted() + band);
  }
  [[nodiscard]] UNSCATTER_INLINE float* dermal_absorption(int band) const {
    return row(layout_.first_dermal() + band);
  }

  [[nodiscard]] UNSCATTER_INLINE Skin<float> skin(int pixel) const {
    return {value(0)[pixel], value(1)[pixel], value(2)[pixel], value(3)[pixel]};
  }

 private:
  void* block_;
  int pixels_;
  ResultLayout layout_;
};

}  // namespace unscatter::skin
