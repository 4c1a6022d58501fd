#pragma once

#include <cstddef>
#include <cstdint>

#include "core/imaging/line.h"
#include "core/skin/fit/fit.h"

namespace unscatter::skin {

/// How many rows each kind of result has. They follow one another in this order, after the flags
/// and the residual.
struct ResultLayout {
  int parameters = kParameters;  ///< Their values, and then their standard deviations.
  int unmixed = 0;
  int indices = 0;
  bool curvature = false;
  int fitted_bands = 0;
  int dermal_bands = 0;

  [[nodiscard]] UNSCATTER_INLINE int first_unmixed() const { return 2 + (2 * parameters); }
  [[nodiscard]] UNSCATTER_INLINE int first_index() const { return first_unmixed() + unmixed; }
  [[nodiscard]] UNSCATTER_INLINE int first_curvature() const { return first_index() + indices; }
  [[nodiscard]] UNSCATTER_INLINE int curvature_rows() const {
    return curvature ? parameters * (parameters + 1) / 2 : 0;
  }
  [[nodiscard]] UNSCATTER_INLINE int first_fitted() const {
    return first_curvature() + curvature_rows();
  }
  [[nodiscard]] UNSCATTER_INLINE int first_dermal() const { return first_fitted() + fitted_bands; }
  [[nodiscard]] std::size_t words(std::size_t pixels) const {
    return (first_dermal() + dermal_bands) * pixels;
  }
};

/// A view of one line's results. They lie in one block of 4-byte words, as rows of one word for
/// each pixel, so that one copy brings them from a device.
class LineResult {
 public:
  UNSCATTER_INLINE LineResult(void* block, int pixels, const ResultLayout& layout)
      : block_(block), pixels_(pixels), layout_(layout) {}

  [[nodiscard]] UNSCATTER_INLINE const ResultLayout& layout() const { return layout_; }

  /// The same rows, from this pixel on.
  [[nodiscard]] LineResult from(int pixel) const { return {row(0) + pixel, pixels_, layout_}; }

  [[nodiscard]] UNSCATTER_INLINE std::uint32_t* flags() const { return row<std::uint32_t>(0); }
  [[nodiscard]] UNSCATTER_INLINE float* residual_rms() const { return row(1); }
  /// Parameters are numbered by Model::fit_order.
  [[nodiscard]] UNSCATTER_INLINE float* value(int parameter) const { return row(2 + parameter); }
  [[nodiscard]] UNSCATTER_INLINE float* sd(int parameter) const {
    return value(layout_.parameters + parameter);
  }
  [[nodiscard]] UNSCATTER_INLINE float* unmixed(int amount) const {
    return row(layout_.first_unmixed() + amount);
  }
  [[nodiscard]] UNSCATTER_INLINE float* index(int which) const {
    return row(layout_.first_index() + which);
  }
  /// One element of Symmetric::lower.
  [[nodiscard]] UNSCATTER_INLINE float* curvature(int element) const {
    return row(layout_.first_curvature() + element);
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
  template <class Word = float>
  [[nodiscard]] UNSCATTER_INLINE Word* row(int index) const {
    return static_cast<Word*>(block_) + (static_cast<std::ptrdiff_t>(index) * pixels_);
  }

  void* block_;
  int pixels_;
  ResultLayout layout_;
};

}  // namespace unscatter::skin
