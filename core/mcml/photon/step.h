// The steps of a photon packet through plane layers, after Wang, Jacques and Zheng's MCML (1995).
#pragma once

#include <numbers>

#include "core/mcml/phase/henyey_greenstein.h"
#include "core/mcml/photon/features.h"
#include "core/mcml/photon/photon.h"
#include "core/mcml/photon/random.h"
#include "core/optics/fresnel.h"

namespace unscatter::mcml {

template <class Real>
struct Flight {
  Real from_z_cm;
  Real to_z_cm;
  Real length_cm;  ///< 0 in a lane that did not fly.
  Real refractive_index;
  Real absorbed;  ///< What collisions take on average over such a length.
  Real faded;     ///< What the flight itself took.
};

template <class Real>
struct Collision {
  Real x_cm;
  Real y_cm;
  Real z_cm;      ///< From the surface.
  Real absorbed;  ///< 0 in a lane that did not collide.
  Real fluence;
  Real dither;  ///< A variate that the rest does not depend on.
};

/// A packet on a face of its layer, before it is reflected or refracted.
template <class Real>
struct Incidence {
  Real weight;  ///< 0 in a lane that is on no face.
  Real face;    ///< From 0 at the top: two for each layer.
  Real cosine;
  Real onward_cosine;  ///< 0 if it is totally reflected.
};

/// Deflects the lanes in `mask` by the polar angle of this haversine, at an azimuth of
/// `azimuth_turns` turns.
template <bool Radial, class Real>
UNSCATTER_INLINE void deflect(Photon<Real>& photon, Mask<Real> mask, Real haversine,
                              Real azimuth_turns) {
  const Real azimuth = (2 * std::numbers::pi_v<float>)*azimuth_turns;
  const Real versine = 2.0F * haversine;
  const Real cosine = 1.0F - versine;
  const Real sine_squared = versine + versine * cosine;
  const Real uz = photon.uz;
  if constexpr (Radial) {
    // A vertical ray has no plane of its own to measure the azimuth from, so it is given one.
    const Real ux = photon.ux + 1e-9F;
    const Real uy = photon.uy;
    // Taken from ux and uy, this keeps its precision near the vertical, and draws the direction's
    // length back toward 1 at each step.
    const Real level_squared = ux * ux + uy * uy;
    const Real scale = sine_squared * inverse_sqrt(sine_squared * level_squared + 1e-36F);
    const Real within = scale * cos(azimuth);
    const Real across = scale * sin(azimuth);
    const Real kept = cosine + within * uz;
    photon.ux = select(mask, ux * kept - uy * across, photon.ux);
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

/// The steps of one draw, all in one layer. `Watcher` is told of each `Flight`, of each `Collision`
/// with its mask, and of each `Incidence`.
template <Features Needs, class Real, class Watcher>
struct Steps {
  Photon<Real>& photon;
  const Stack& stack;
  Roulette roulette;
  Watcher& watcher;
  Medium<Real> medium = gather(stack.media, photon.layer);

  /// Takes two steps, and then handles the boundary if one of them met it. Among a warp's photons
  /// nearly every step meets some boundary, so that code is run half as often this way. The flight
  /// beyond is drawn afresh, since free paths have no memory.
  ///
  /// `walking` are the lanes with weight. A photon whose walk has ended keeps the place and
  /// direction that it escaped with.
  UNSCATTER_INLINE void take(Mask<Real> walking,
                             const std::array<Variates<Real>, kStepsPerDraw>& variates) {
    photon.depth_cm = min(photon.depth_cm, medium.thickness_cm);
    Mask<Real> collided = step(walking, variates[0]);
    if (any(collided)) {
      collided = step(collided, variates[1]);
    }
    if (const Mask<Real> stopped = walking && !collided; any(stopped)) {
      // Whichever step was stopped, the last one's bend is still unused.
      meet_boundary(stopped, variates.back().polar);
    }
  }

 private:
  /// Moves the lanes in `mask` to their next collision, and returns them. Those that would leave
  /// the layer first stay where they are.
  UNSCATTER_INLINE Mask<Real> step(Mask<Real> mask, const Variates<Real>& variates) {
    // A fast logarithm may err to the wrong side of zero.
    const Real free_flight = abs(log2(variates.flight)) * medium.median_path_cm;
    const Real aim = photon.depth_cm + free_flight * photon.uz;
    const Mask<Real> collides = mask && is_up_to(aim, medium.thickness_cm);
    if (any(collides)) {
      fly(collides, aim, free_flight);
      collide(collides, variates);
    }
    return collides;
  }

  UNSCATTER_INLINE void fly(Mask<Real> mask, Real to_depth_cm, Real length_cm) {
    const Real from_depth_cm = photon.depth_cm;
    photon.depth_cm = select(mask, to_depth_cm, from_depth_cm);
    length_cm = select(mask, length_cm, Real(0));
    const Real weight = photon.weight;
    if constexpr (Needs.fading) {
      photon.weight = weight * exp(-medium.fading_per_cm * length_cm);
    }
    watcher(Flight<Real>{.from_z_cm = medium.top_cm + from_depth_cm,
                         .to_z_cm = medium.top_cm + photon.depth_cm,
                         .length_cm = length_cm,
                         .refractive_index = medium.refractive_index,
                         .absorbed = weight * length_cm * medium.absorption_per_cm,
                         .faded = weight - photon.weight});
    if constexpr (Needs.radial) {
      photon.x_cm = photon.x_cm + length_cm * photon.ux;
      photon.y_cm = photon.y_cm + length_cm * photon.uy;
    }
  }

  UNSCATTER_INLINE void collide(Mask<Real> mask, const Variates<Real>& variates) {
    const Real absorbed = select(mask, photon.weight * medium.absorbed_share, Real(0));
    watcher(Collision<Real>{.x_cm = photon.x_cm,
                            .y_cm = photon.y_cm,
                            .z_cm = medium.top_cm + photon.depth_cm,
                            .absorbed = absorbed,
                            .fluence = photon.weight * medium.fluence_share,
                            .dither = variates.azimuth_turns},
            mask);
    if constexpr (Needs.careful) {
      // A nearly white layer takes less than float resolves. With a jitter of one unit in the last
      // place, the subtraction rounds stochastically, and is unbiased.
      const Real last_place = photon.weight - (photon.weight - 0x1.02p-24F * photon.weight);
      const Real jitter = select(mask && medium.absorbed_share < Real(0.01F), last_place, Real(0));
      photon.weight = photon.weight - (absorbed + jitter * (variates.azimuth_turns - 0.5F));
    } else {
      photon.weight = photon.weight - absorbed;
    }
    const Real polar =
        Needs.plain ? russian_roulette(photon, mask, roulette, variates.polar) : variates.polar;
    deflect<Needs.radial>(photon, mask, haversine_for(polar), variates.azimuth_turns);
  }

  [[nodiscard]] UNSCATTER_INLINE Real haversine_for(Real uniform) const {
    if constexpr (Needs.tabulated) {
      if (const Mask<Real> tabulated = Real(-1) < medium.first_quantile; any(tabulated)) {
        const Real haversine =
            sample_haversine(stack.quantiles, max(medium.first_quantile, Real(0)), uniform);
        return any(!tabulated)
                   ? select(tabulated, haversine, sample_haversine(medium.anisotropy, uniform))
                   : haversine;
      }
    }
    return sample_haversine(medium.anisotropy, uniform);
  }

  /// Moves the lanes in `mask` to the face ahead of them, and reflects or refracts them.
  UNSCATTER_INLINE void meet_boundary(Mask<Real> mask, Real uniform) {
    const Mask<Real> down = Real(0) < photon.uz;
    const Real face_depth_cm = select(down, medium.thickness_cm, Real(0));
    fly(mask, face_depth_cm, (face_depth_cm - photon.depth_cm) / photon.uz);

    const Real onward = select(down, Real(1), Real(-1));
    const Real index_ratio = select(down, medium.index_over_below, medium.index_over_above);
    const Refraction<Real> refraction = refract(abs(photon.uz), index_ratio);
    watcher(
        Incidence<Real>{.weight = select(mask, photon.weight, Real(0)),
                        .face = select(mask, 2.0F * photon.layer + (0.5F * onward - 1.5F), Real(0)),
                        .cosine = abs(photon.uz),
                        .onward_cosine = refraction.cosine});

    const Mask<Real> passes = mask && refraction.reflectance < uniform;
    photon.uz = select(passes, onward * refraction.cosine, select(mask, -photon.uz, photon.uz));
    if constexpr (Needs.radial) {
      photon.ux = select(passes, index_ratio * photon.ux, photon.ux);
      photon.uy = select(passes, index_ratio * photon.uy, photon.uy);
    }
    photon.layer = select(passes, photon.layer + onward, photon.layer);
    photon.deepest_layer = max(photon.deepest_layer, photon.layer);
    photon.depth_cm = select(passes, select(down, Real(0), Real(kInfinity)), photon.depth_cm);

    const Mask<Real> leaves = (photon.layer < Real(1) || Real(stack.layers) < photon.layer) && mask;
    photon.escaped = select(leaves, photon.weight, photon.escaped);
    photon.weight = select(leaves, Real(0), photon.weight);
  }
};

}  // namespace unscatter::mcml
