#pragma once

#include <cstdint>
#include <vector>

#include "core/line.h"
#include "core/skin/forward.h"

namespace unscatter::skin {

/// A synthetic scan of skin with known parameters: a tan line, freckles, moles, veins and a bruise,
/// seen by a 16-bit camera under an uneven halogen lamp, with shot and read noise. Its spectra come
/// from the transport table of the standard skin. Thread-safe.
class Phantom {
 public:
  struct Options {
    int pixels = 1600;
    int lines = 480;
    int bands = 160;            ///< Evenly spaced from 400 to 1000 nm.
    double melanin_per_cm = 3;  ///< Of the untanned skin.
    std::uint64_t seed = 1;     ///< Of the noise; the scene is always the same.
  };

  /// Throws InvalidInput.
  explicit Phantom(const Options& options);

  /// Lines are uint16 and BIL.
  [[nodiscard]] LineFormat format() const;
  [[nodiscard]] const std::vector<double>& wavelengths_nm() const { return wavelengths_nm_; }

  [[nodiscard]] Skin<double> truth(int line, int pixel) const;
  [[nodiscard]] std::vector<std::uint16_t> raw_line(int line) const;

  /// The references, of a panel that reflects everything. They have no noise, as if averaged.
  [[nodiscard]] const std::vector<std::uint16_t>& white() const { return white_; }
  [[nodiscard]] const std::vector<std::uint16_t>& dark() const { return dark_; }

 private:
  Options options_;
  std::vector<double> wavelengths_nm_;
  ForwardModel forward_;
  std::vector<std::uint16_t> white_;
  std::vector<std::uint16_t> dark_;
};

}  // namespace unscatter::skin
