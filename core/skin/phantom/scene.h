#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/check.h"
#include "core/skin/model/quantity.h"

namespace unscatter::skin {

/// Its numbers are those of the `material` band in a phantom's truth.
enum class Material : std::uint8_t { kSkin, kPanel, kBackground, kCloth, kGlare, kShadow };

/// What one pixel of a scene shows. Its reflectance is `irradiance` times that of its skin, or of
/// its dye where it has no skin, plus `gloss`.
struct Spot {
  /// A reflectance that steps from one level to another, with a peak beside the step.
  struct Dye {
    double below = 0;
    double above = 0;
    double edge_nm = 700;
    double peak = 0;
    double peak_nm = 450;

    [[nodiscard]] double reflectance(double wavelength_nm) const;
  };

  Material material;
  double irradiance = 1;  ///< Relative to that on the panel.
  double gloss = 0;
  std::optional<Skin<double>> skin;  ///< Also under glare and in shadow.
  Dye dye;
};

/// What a phantom's camera looks at. The skin has a tan line, freckles, veins, a bruise, a mole,
/// and a small mole of exactly 3 x 3 pixels.
class Scene {
 public:
  enum class Kind : std::uint8_t {
    /// A dirty white panel, and then a curved forearm on a dark table. It has a striped sleeve that
    /// casts a shadow, and beads of sweat that glare.
    kForearm,
    kPatch,      ///< Flat skin, and nothing else.
    kOcclusion,  ///< The forearm without the panel.
  };
  static constexpr std::array<std::string_view, 3> kKindNames = {"forearm", "patch", "occlusion"};

  struct Options {
    Kind kind = Kind::kForearm;
    int pixels = 1600;
    int lines = 480;
    double melanin_per_cm = 3;  ///< Of the untanned skin.
    /// Unless given, the panel comes after a sixtieth of the lines, and takes a sixteenth or 5.
    std::optional<int> panel_start;
    std::optional<int> panel_lines;
  };

  struct Place {
    int line;
    int pixel;
  };

  /// Throws InvalidInput.
  explicit Scene(const Options& options);

  [[nodiscard]] int lines() const { return options_.lines; }
  [[nodiscard]] Spot at(Place place) const;
  /// No skin in the scene lies outside these.
  [[nodiscard]] Skin<Interval> skins() const;
  /// Its centre.
  [[nodiscard]] Place small_mole() const;

 private:
  [[nodiscard]] Spot on_panel(Place place) const;

  Options options_;
  int panel_start_ = 0;
  int panel_end_ = 0;
};

}  // namespace unscatter::skin
