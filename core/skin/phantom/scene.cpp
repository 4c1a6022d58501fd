#include "core/skin/phantom/scene.h"

#include <algorithm>
#include <cmath>

namespace unscatter::skin {
namespace {

/// A place in the scene. Both coordinates are in widths of a line.
struct Point {
  double x;
  double y;
};

/// The scene's length, which the lines after the panel share however many there are.
constexpr double kSceneLength = 0.3;

/// 1 at the centre, and falling off as a Gaussian.
double bump(double distance, double radius) {
  return std::exp(-(distance * distance) / (radius * radius));
}

double bump(Point at, Point centre, double radius) {
  return bump(at.x - centre.x, radius) * bump(at.y - centre.y, radius);
}

/// An irregular pattern between -1 and 1, with about `frequency` radians to the line.
double mottle(Point at, double frequency) {
  const double x = frequency * at.x;
  const double y = frequency * at.y;
  return (std::sin(x + 1.7 * std::sin(0.61 * y)) + std::sin(1.13 * y + 1.3 * std::sin(0.47 * x)) +
          std::sin(0.73 * x - 0.89 * y + 2)) /
         3;
}

/// How much of a vein lies under a point, from 0 to 1.
double veins(Point at) {
  const double trunk = 0.11 + 0.025 * std::sin(7 * at.x) + 0.006 * std::sin(23 * at.x);
  const double parting = 0.5 * (1 + std::tanh((at.x - 0.55) / 0.13));
  const double branch = trunk + 0.075 * parting + 0.006 * parting * std::sin(31 * at.x);
  return std::max(bump(at.y - trunk, 0.008), 0.8 * bump(at.y - branch, 0.006));
}

/// Melanin is relative to the untanned skin's.
Skin<double> skin_at(Point at) {
  const double tan = 0.5 * (1 + std::tanh((at.x - 0.8 + 0.25 * at.y) / 0.02));
  const double freckles = std::pow(std::max(0.0, mottle(at, 190) * mottle(at, 71)), 3);
  const double mole = bump(at, {.x = 0.66, .y = 0.135}, 0.009);
  const double bruise = bump(at, {.x = 0.36, .y = 0.19}, 0.042) * (1 + 0.3 * mottle(at, 110));
  const double flush = bump(at, {.x = 0.56, .y = 0.06}, 0.05);
  const double vein = veins(at);
  return {
      .melanin_per_cm = 1 + 0.08 * mottle(at, 40) + 0.5 * tan + 1.2 * freckles + 1.6 * mole,
      .blood_fraction =
          0.009 * (1 + 0.25 * mottle(at, 55)) + 0.03 * vein + 0.045 * bruise + 0.02 * flush,
      .oxygen_saturation =
          (0.74 + 0.06 * mottle(at, 23) + 0.17 * flush) * (1 - 0.35 * vein) * (1 - 0.55 * bruise),
      .reduced_scattering_per_cm = 45 + 7 * mottle(at, 11) - 8 * bruise,
  };
}

/// Of the untanned skin's melanin: the small mole's, and the most anywhere.
constexpr double kDarkest = 2.8;

Spot table_at(Point at) {
  return {.material = Material::kBackground,
          .irradiance = 1 + 0.1 * mottle(at, 300),
          .dye = {.below = 0.06, .above = 0.075}};
}

/// Like most dyes, these let the near infrared through.
Spot::Dye stripe_at(Point at) {
  constexpr std::array kStripes = {
      Spot::Dye{
          .below = 0.06, .above = 0.62, .edge_nm = 715, .peak = 0.24, .peak_nm = 455},  // Blue.
      Spot::Dye{.below = 0.74, .above = 0.8, .edge_nm = 470},                           // Cream.
      Spot::Dye{.below = 0.05, .above = 0.66, .edge_nm = 605},                          // Red.
      Spot::Dye{
          .below = 0.07, .above = 0.55, .edge_nm = 730, .peak = 0.17, .peak_nm = 530},  // Green.
  };
  return kStripes[static_cast<std::size_t>(45 * (at.x + 0.1 * at.y)) % kStripes.size()];
}

bool in_glare(Point at) {
  constexpr std::array kBeads = {Point{.x = 0.47, .y = 0.15}, Point{.x = 0.5, .y = 0.162},
                                 Point{.x = 0.88, .y = 0.135}};
  return std::ranges::any_of(kBeads, [&](Point bead) {
    return std::hypot((at.x - bead.x) / 0.012, (at.y - bead.y) / 0.004) < 1;
  });
}

Spot forearm_at(Point at, const Skin<double>& skin) {
  // From -1 to 1 over the arm, which tapers toward the wrist.
  const double across = (at.y - 0.15 + 0.012 * at.x) / (0.128 - 0.036 * at.x * at.x);
  const double past_cuff = at.x - 0.15 - 0.025 * (1 - across * across);
  if (std::abs(across) > (past_cuff < 0 ? 1.08 : 1)) {
    return table_at(at);
  }
  // An arm is flatter than a cylinder. Its edges get two thirds of the light.
  const double irradiance = std::sqrt(1 - 0.56 * std::pow(across, 4));
  if (past_cuff < 0) {
    const double weave = 1 + 0.08 * mottle(at, 900);
    return {.material = Material::kCloth, .irradiance = irradiance * weave, .dye = stripe_at(at)};
  }
  if (past_cuff < 0.02) {
    return {.material = Material::kShadow,
            .irradiance = irradiance * (0.08 + 5 * past_cuff),
            .skin = skin};
  }
  if (in_glare(at)) {
    return {.material = Material::kGlare, .gloss = 1.1 + 0.4 * mottle(at, 400), .skin = skin};
  }
  return {.material = Material::kSkin, .irradiance = irradiance, .skin = skin};
}

}  // namespace

double Spot::Dye::reflectance(double wavelength_nm) const {
  return std::lerp(below, above, 0.5 * (1 + std::tanh((wavelength_nm - edge_nm) / 28))) +
         peak * bump(wavelength_nm - peak_nm, 45);
}

Scene::Scene(const Options& options) : options_(options) {
  check_within("the phantom's pixels", options.pixels, {.low = 1, .high = 16384});
  check_within("the phantom's lines", options.lines, {.low = 1, .high = 1e6});
  // The moles must stay inside the fit's bounds.
  check_within("the phantom's melanin", options.melanin_per_cm, {.low = 0.1, .high = 32});
  const double lines = options.lines;
  const bool has_room = options.kind == Kind::kForearm && options.lines >= 10;
  panel_start_ = options.panel_start.value_or(has_room ? options.lines / 60 : 0);
  check_within("the panel's first line", panel_start_, {.low = 0, .high = lines - 1});
  const int panel = options.panel_lines.value_or(has_room ? std::max(5, options.lines / 16) : 0);
  check_within("the panel's lines", panel, {.low = 0, .high = lines - 1 - panel_start_});
  panel_end_ = panel_start_ + panel;
}

Spot Scene::at(Place place) const {
  const Point point{
      .x = (place.pixel + 0.5) / options_.pixels,
      .y = kSceneLength * (place.line - panel_end_ + 0.5) / (options_.lines - panel_end_)};
  if (place.line < panel_end_) {
    return place.line < panel_start_ ? table_at(point) : on_panel(place);
  }
  Skin<double> skin = skin_at(point);
  const bool in_mole = std::abs(place.line - small_mole().line) <= 1 &&
                       std::abs(place.pixel - small_mole().pixel) <= 1;
  skin.melanin_per_cm =
      options_.melanin_per_cm * (in_mole ? kDarkest : std::min(skin.melanin_per_cm, kDarkest));
  return options_.kind != Kind::kPatch ? forearm_at(point, skin)
                                       : Spot{.material = Material::kSkin, .skin = skin};
}

Spot Scene::on_panel(Place place) const {
  constexpr int kSpeckWidth = 4;
  const bool at_edge = place.line == panel_start_ || place.line == panel_end_ - 1;
  // Brown specks of 4 pixels x 2 lines, scattered over a fiftieth of it.
  const int speck = (place.pixel / kSpeckWidth) + (977 * (place.line / 2));
  const bool dirty = std::fmod(speck * 0.6180339887, 1) > 0.98;
  return {.material = Material::kPanel,
          .irradiance = at_edge ? 0.9 : 1,
          .dye = dirty ? Spot::Dye{.below = 0.55, .above = 0.75, .edge_nm = 560}
                       : Spot::Dye{.below = 1, .above = 1}};
}

Skin<Interval> Scene::skins() const {
  return {.melanin_per_cm = {.low = 0.9 * options_.melanin_per_cm,
                             .high = kDarkest * options_.melanin_per_cm},
          .blood_fraction = {.low = 0.006, .high = 0.1},
          .oxygen_saturation = {.low = 0.1, .high = 0.98},
          .reduced_scattering_per_cm = {.low = 27, .high = 52}};
}

Scene::Place Scene::small_mole() const {
  return {.line = (panel_end_ + options_.lines) / 2, .pixel = options_.pixels * 27 / 100};
}

}  // namespace unscatter::skin
