#include "figures/colour_map.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace unscatter::figures {
namespace {

/// Lightness and hue run straight from end to end. Chroma is a parabola through three values, which
/// keeps the path inside sRGB.
struct OklabPath {
  std::array<double, 2> lightness;
  std::array<double, 2> hue_degrees;
  std::array<double, 3> chroma;
};

constexpr std::array<OklabPath, 5> kPaths = {{
    {.lightness = {0.96, 0.24}, .hue_degrees = {90, 35}, .chroma = {0.035, 0.115, 0.04}},
    {.lightness = {0.96, 0.28}, .hue_degrees = {55, 5}, .chroma = {0.015, 0.165, 0.09}},
    {.lightness = {0.27, 0.93}, .hue_degrees = {275, 462}, .chroma = {0.12, 0.15, 0.10}},
    {.lightness = {0.28, 0.92}, .hue_degrees = {305, 105}, .chroma = {0.10, 0.09, 0.16}},
    {.lightness = {0.08, 1}, .hue_degrees = {}, .chroma = {}},
}};

/// By the matrices of B. Ottosson's definition of Oklab (2020).
LinearRgb from_oklab(double lightness, double a, double b) {
  const double long_cones = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double medium = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double short_cones = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  const auto mix = [&](double l, double m, double s) {
    return static_cast<float>(l * long_cones + m * medium + s * short_cones);
  };
  return {.red = mix(4.0767416621, -3.3077115913, 0.2309699292),
          .green = mix(-1.2684380046, 2.6097574011, -0.3413193965),
          .blue = mix(-0.0041960863, -0.7034186147, 1.7076147010)};
}

std::uint8_t encode(float light) {
  const double clipped = light > 0 ? std::min(light, 1.0F) : 0;
  const double curved =
      clipped < 0.0031308 ? 12.92 * clipped : 1.055 * std::pow(clipped, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * curved));
}

}  // namespace

Srgb to_srgb(LinearRgb colour) {
  return {.red = encode(colour.red), .green = encode(colour.green), .blue = encode(colour.blue)};
}

Srgb colour_at(Palette palette, double position) {
  const OklabPath& path = kPaths[static_cast<std::size_t>(palette)];
  const double t = std::clamp(position, 0.0, 1.0);
  const double hue =
      std::lerp(path.hue_degrees[0], path.hue_degrees[1], t) * std::numbers::pi / 180;
  const double bulge = path.chroma[1] - (path.chroma[0] + path.chroma[2]) / 2;
  const double chroma = std::lerp(path.chroma[0], path.chroma[2], t) + 4 * t * (1 - t) * bulge;
  return to_srgb(from_oklab(std::lerp(path.lightness[0], path.lightness[1], t),
                            chroma * std::cos(hue), chroma * std::sin(hue)));
}

}  // namespace unscatter::figures
