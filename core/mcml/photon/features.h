// What a run's parts need of the walk. Each engine compiles the walk for the sets in kWalks, so a
// run pays for no state and no branch that it has no use for.
#pragma once

#include <algorithm>
#include <array>

namespace unscatter::mcml {

struct Features {
  bool radial = false;      ///< The position and direction across the layers.
  bool bins = false;        ///< Absorption by depth, at each collision.
  bool any_bins = false;    ///< Or the fluence, or absorption by layer.
  bool paths = false;       ///< The path in each layer, and the greatest depth.
  bool time = false;        ///< The optical path.
  bool tabulated = false;   ///< Phase functions from tables.
  bool plain = false;       ///< Russian roulette at each collision, in place of weight windows.
  bool careful = false;     ///< Exact sums for layers that hardly absorb.
  bool reweighted = false;  ///< The path above each of several depths.

  // These change only the noise, so a walk that lacks them may stand in. flights.h explains them.
  bool thin = false;    ///< The absorbed fraction is scored along the flights.
  bool fading = false;  ///< Some layers absorb along the flights.

  [[nodiscard]] constexpr bool covers(const Features& other) const {
    const auto lacks = [&](bool Features::* feature) {
      return other.*feature && !(this->*feature);
    };
    return reweighted == other.reweighted && (other.thin || !thin) && (other.fading || !fading) &&
           std::ranges::none_of(std::array{&Features::radial, &Features::bins, &Features::any_bins,
                                           &Features::paths, &Features::time, &Features::tabulated,
                                           &Features::plain, &Features::careful},
                                lacks);
  }
};

/// The best first.
inline constexpr auto kWalks = std::to_array<Features>({
    {.fading = true},
    {.thin = true},
    {},
    {.tabulated = true},
    {.time = true},
    {.paths = true},
    {.paths = true, .time = true},
    {.radial = true, .fading = true},
    {.radial = true, .thin = true},
    {.radial = true},
    {.bins = true, .any_bins = true},
    {.plain = true},
    {.plain = true, .careful = true},
    {.radial = true, .tabulated = true},
    {.radial = true, .paths = true, .time = true},
    {.radial = true, .bins = true},
    {.radial = true, .bins = true, .any_bins = true},
    {.radial = true, .bins = true, .any_bins = true, .tabulated = true},
    {.radial = true, .bins = true, .any_bins = true, .plain = true},
    {.radial = true, .bins = true, .any_bins = true, .plain = true, .careful = true},
    {.radial = true,
     .bins = true,
     .any_bins = true,
     .paths = true,
     .time = true,
     .tabulated = true,
     .plain = true,
     .careful = true},
    {.radial = true, .tabulated = true, .plain = true, .careful = true, .reweighted = true},
});

/// Its place in kWalks.
constexpr int walk_for(const Features& needed) {
  return static_cast<int>(
      std::ranges::find_if(kWalks, [&](const Features& walk) { return walk.covers(needed); }) -
      kWalks.begin());
}

}  // namespace unscatter::mcml
