#pragma once

#include <optional>
#include <string>

#include "core/skin/fit/fit_result.h"

namespace unscatter::skin {

/// Watches a stream's results for signs that its input is not what the fit takes it for.
class ScanAdvice {
 public:
  explicit ScanAdvice(bool is_mosaic = false) : is_mosaic_(is_mosaic) {}

  void add(const FitResult& line, int pixels);

  /// The likely cause, if most pixels so far are not well-fitted skin.
  [[nodiscard]] std::optional<std::string> note() const;

 private:
  bool is_mosaic_;
  std::int64_t oxygen_at_bound_ = 0;
  std::int64_t doubtful_ = 0;
  std::int64_t pixels_ = 0;
  std::int64_t too_few_bands_ = 0;
  std::int64_t saturated_ = 0;
  std::int64_t skin_ = 0;
  std::int64_t scattering_at_bound_ = 0;  ///< Of the skin.
};

}  // namespace unscatter::skin
