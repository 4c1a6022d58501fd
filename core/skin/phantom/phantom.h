#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/imaging/line.h"
#include "core/skin/phantom/direct_spectra.h"
#include "core/skin/phantom/occlusion.h"

namespace unscatter::skin {

/// Standard normal numbers that depend only on the seed, the line and their place in it.
std::vector<float> normal_noise(std::uint64_t seed, int line, std::size_t count);

/// A synthetic scan: a Scene seen by a 16-bit camera under an uneven halogen lamp. For the forearm,
/// the sensor has dead and hot samples. Thread-safe.
///
/// The skin is Anatomy::of_a_person, and its surface reflects a little. It gets less light than the
/// white says, and the camera's bands have a width and lie a little off their stated wavelengths.
class Phantom {
 public:
  struct Options {
    Scene::Options scene;
    int bands = 160;  ///< Evenly spaced.
    Interval range_nm{.low = 400, .high = 1000};
    /// Of reflectance, in every sample. Unless given, there is a good camera's shot and read noise.
    std::optional<double> noise_sd;
    std::uint64_t seed = 1;  ///< Of the noise; the scene is always the same.
    bool ideal =
        false;  ///< The skin follows the fit's model, and the camera has none of those faults.
  };

  /// Throws InvalidInput.
  explicit Phantom(const Options& options);

  /// Lines are uint16 and BIL.
  [[nodiscard]] LineFormat format() const;
  [[nodiscard]] const std::vector<double>& wavelengths_nm() const { return wavelengths_nm_; }
  [[nodiscard]] const Scene& scene() const { return scene_; }

  /// The light that a spot gets, relative to the white's.
  [[nodiscard]] double gain(const Spot& spot) const;
  /// Without noise.
  [[nodiscard]] double reflectance(const Spot& spot, int band) const;
  [[nodiscard]] std::vector<std::uint16_t> raw_line(int line, const Occlusion& stage = {}) const;

  /// The references, of a panel that reflects everything. They have no noise, as if averaged.
  [[nodiscard]] const std::vector<std::uint16_t>& white() const { return white_; }
  [[nodiscard]] const std::vector<std::uint16_t>& dark() const { return dark_; }

 private:
  void add_faults();

  Options options_;
  Scene scene_;
  std::vector<double> wavelengths_nm_;
  DirectSpectra spectra_;
  std::vector<std::uint16_t> white_;
  std::vector<std::uint16_t> dark_;
};

}  // namespace unscatter::skin
