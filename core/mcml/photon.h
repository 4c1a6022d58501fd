// One step of a photon packet through plane layers, after Wang, Jacques and Zheng's MCML (1995).
#pragma once

#include <algorithm>
#include <numbers>

#include "core/mcml/random.h"
#include "core/optics/fresnel.h"
#include "core/optics/henyey_greenstein.h"

namespace unscatter::mcml {

/// A layer as a photon meets it.
template <class Real>
struct alignas(std::max<std::size_t>(16, alignof(Real))) Medium {
  Real thickness_cm;
  Real median_path_cm;  ///< The mean free path times ln 2.
  Real absorbed_share;  ///< Of the weight, at each collision.
  Real anisotropy;
  Real index_over_above;
  Real index_over_below;
  Real top_cm;
  Real fluence_share;  ///< What a collision adds to the fluence's tally, for each unit of weight.
};

/// `media[0]` lies above the layers, and `media[layers + 1]` below them.
struct Stack {
  const Medium<float>* media;
  float layers;
};

/// Russian roulette: a packet whose weight is below the threshold survives one time in `boost`, and
/// its weight is then multiplied by `boost`.
struct Roulette {
  float threshold;
  float boost;

  bool operator==(const Roulette&) const = default;
};

inline constexpr Roulette kMcmlRoulette{.threshold = 1e-4F, .boost = 10};

template <class Real>
struct Photon {
  Real weight;   ///< 0 once the walk has ended.
  Real escaped;  ///< The weight that it left the layers with.
  Real layer;    ///< Its place in Stack::media.
  Real deepest_layer;
  /// From the top of its own layer, so that a thick layer above costs no precision. Any depth past
  /// the layer's thickness stands for its bottom.
  Real depth_cm;
  Real uz;  ///< The direction's cosine, positive downward.

  // A walk that is not radial leaves these alone.
  Real x_cm;
  Real y_cm;
  Real ux;
  Real uy;
};

template <class Real>
struct Flight {
  Real from_z_cm;
  Real to_z_cm;
  Real length_cm;  ///< 0 in a lane that did not fly.
};

template <class Real>
struct Collision {
  Real x_cm;
  Real y_cm;
  Real z_cm;  ///< From the surface.
  Real absorbed;
  Real fluence;
  Real dither;  ///< A variate that the rest does not depend on.
};

/// Deflects the lanes in `mask` by the polar angle of this haversine, at an azimuth of
/// `azimuth_turns` turns.
template <bool Radial, class Real>
UNSCATTER_INLINE void deflect(Photon<Real>& photon, Mask<Real> mask, Real haversine,
                              Real azimuth_turns) {
  const Real azimuth = (2 * std::numbers::pi_v<float>)*azimuth_turns - std::numbers::pi_v<float>;
  const Real cosine = 1.0F - 2.0F * haversine;
  const Real sine_squared = 4.0F * (haversine - haversine * haversine);
  const Real uz = photon.uz;
  if constexpr (Radial) {
    // A vertical ray has no plane of its own to measure the azimuth from, so it is given one.
    constexpr float kTilt = 1e-15F;
    const Real uy = photon.uy;
    const Real ux = select(abs(photon.ux) < Real(kTilt), Real(kTilt), photon.ux);
    // Taken from ux and uy, this keeps its precision near the vertical, and draws the direction's
    // length back toward 1 at each step.
    const Real level_squared = ux * ux + uy * uy;
    const Real scale = sqrt(sine_squared / level_squared);
    const Real within = scale * cos(azimuth);
    const Real across = scale * sin(azimuth);
    const Real kept = cosine + within * uz;
    photon.ux = select(mask, ux * kept - uy * across, ux);
    photon.uy = select(mask, uy * kept + ux * across, uy);
    photon.uz = select(mask, uz * cosine - within * level_squared, uz);
  } else {
    const Real sines = sqrt(sine_squared * abs(1.0F - uz * uz));
    photon.uz = select(mask, uz * cosine - sines * cos(azimuth), uz);
  }
}

/// Acts on the lanes in `mask`. Returns a variate that is uniform again for survivors.
template <class Real>
UNSCATTER_INLINE Real russian_roulette(Photon<Real>& photon, Mask<Real> mask, Roulette roulette,
                                       Real uniform) {
  const Real boost =
      select(mask && photon.weight < Real(roulette.threshold), Real(roulette.boost), Real(1));
  const Real stretched = boost * uniform;
  photon.weight = select(stretched < Real(1), boost * photon.weight, Real(0));
  return stretched;
}

/// Reflects or refracts the lanes in `mask`, which are on a boundary of their layer.
template <bool Radial, class Real>
UNSCATTER_INLINE void meet_boundary(Photon<Real>& photon, Mask<Real> mask, const Stack& stack,
                                    const Medium<Real>& medium, Real uniform) {
  const Mask<Real> down = Real(0) < photon.uz;
  const Real onward = select(down, Real(1), Real(-1));
  const Real index_ratio = select(down, medium.index_over_below, medium.index_over_above);
  const Refraction<Real> refraction = refract(abs(photon.uz), index_ratio);
  const Mask<Real> passes = mask && refraction.reflectance < uniform;

  photon.uz = select(passes, onward * refraction.cosine, select(mask, -photon.uz, photon.uz));
  if constexpr (Radial) {
    photon.ux = select(passes, index_ratio * photon.ux, photon.ux);
    photon.uy = select(passes, index_ratio * photon.uy, photon.uy);
  }
  photon.layer = select(passes, photon.layer + onward, photon.layer);
  photon.deepest_layer = max(photon.deepest_layer, photon.layer);
  photon.depth_cm = select(passes, select(down, Real(0), Real(kInfinity)), photon.depth_cm);

  const Mask<Real> leaves =
      Real(stack.layers) < abs(2.0F * photon.layer - (stack.layers + 1)) && mask;
  photon.escaped = select(leaves, photon.weight, photon.escaped);
  photon.weight = select(leaves, Real(0), photon.weight);
}

/// Moves the lanes in `mask` to their next collision, where they are absorbed and scattered, or to
/// a boundary, where they stop. Returns the lanes that were stopped.
template <bool Radial, class Real, class Score, class Watch>
UNSCATTER_INLINE Mask<Real> step(Photon<Real>& photon, Mask<Real> mask, const Medium<Real>& medium,
                                 Roulette roulette, const Variates<Real>& variates, Score score,
                                 Watch watch) {
  // A fast logarithm may err to the wrong side of zero.
  const Real free_flight =
      select(mask, abs(log2(variates.flight)) * medium.median_path_cm, Real(0));
  const Real start = photon.depth_cm;
  const Real aim = start + free_flight * photon.uz;
  photon.depth_cm = clamp(aim, Real(0), medium.thickness_cm);
  const Mask<Real> stopped = Real(0) < abs(aim - photon.depth_cm);
  const Mask<Real> collides = mask && !stopped;

  if constexpr (Radial) {
    const Real flight = select(stopped, (photon.depth_cm - start) / photon.uz, free_flight);
    watch(Flight<Real>{.from_z_cm = medium.top_cm + start,
                       .to_z_cm = medium.top_cm + photon.depth_cm,
                       .length_cm = flight});
    photon.x_cm = photon.x_cm + flight * photon.ux;
    photon.y_cm = photon.y_cm + flight * photon.uy;
  }

  if (any(collides)) {
    const Real absorbed = select(collides, photon.weight * medium.absorbed_share, Real(0));
    score(Collision<Real>{.x_cm = photon.x_cm,
                          .y_cm = photon.y_cm,
                          .z_cm = medium.top_cm + photon.depth_cm,
                          .absorbed = absorbed,
                          .fluence = photon.weight * medium.fluence_share,
                          .dither = variates.azimuth_turns},
          collides);

    // A nearly white layer takes less than float resolves. With a jitter of one unit in the last
    // place, the subtraction rounds stochastically, and is unbiased.
    const Real jitter =
        select(collides, 0x1p-24F * saturate(1.0F - 1e2F * medium.absorbed_share), Real(0));
    photon.weight = saturate(photon.weight - (absorbed + jitter * (variates.azimuth_turns - 0.5F)));

    const Real polar = russian_roulette(photon, collides, roulette, variates.polar);
    deflect<Radial>(photon, collides, sample_haversine(medium.anisotropy, polar),
                    variates.azimuth_turns);
  }
  return stopped;
}

/// Takes the steps of one draw, all in one layer, and then handles the boundary if one of them
/// met it. Among a warp's photons nearly every step meets some boundary, so that code is run half
/// as often this way. The flight beyond is drawn afresh, since free paths have no memory.
///
/// `walking` are the lanes with weight. `score(collision, mask)` is called for those that collide,
/// and in a radial walk `watch(flight)` for all.
/// A photon whose walk has ended keeps the place and direction that it escaped with.
template <bool Radial, class Real, class Score, class Watch>
UNSCATTER_INLINE void advance(Photon<Real>& photon, Mask<Real> walking, const Stack& stack,
                              Roulette roulette,
                              const std::array<Variates<Real>, kStepsPerDraw>& variates,
                              Score score, Watch watch) {
  const Medium<Real> medium = gather(stack.media, photon.layer);
  photon.depth_cm = min(photon.depth_cm, medium.thickness_cm);
  Mask<Real> stopped = step<Radial>(photon, walking, medium, roulette, variates[0], score, watch);
  if (const Mask<Real> flying = !stopped && Real(0) < photon.weight; any(flying)) {
    stopped = step<Radial>(photon, flying, medium, roulette, variates[1], score, watch) || stopped;
  }
  if (any(stopped)) {
    // Whichever step was stopped, the last one's bend is still unused.
    meet_boundary<Radial>(photon, stopped, stack, medium, variates.back().polar);
  }
}

}  // namespace unscatter::mcml
