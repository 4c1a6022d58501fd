// What a photon's steps add to its run's tallies.
#pragma once

#include "core/mcml/run_parameters.h"

namespace unscatter::mcml {

/// What is kept about a photon besides its flight.
struct PhotonState {
  std::uint64_t number;
  std::uint32_t draws;
  std::uint32_t absorbed;            ///< In units.
  std::uint32_t absorbed_elsewhere;  ///< Before it entered the layer that it is in.
};

UNSCATTER_INLINE float radius_of(float x, float y) {
  return sqrt(x * x + y * y);
}

/// `Tally` is the engine's way of adding: `tally.add(word, units)`.
template <TrackedState Tracked, class Tally>
struct Scorer {
  const RunParameters& parameters;
  const Detector* fibres;  ///< The run's own.
  bool is_pilot;
  Tally tally;

  UNSCATTER_INLINE void score_collision(PhotonState& state,
                                        const Collision<float>& collision) const {
    const std::uint32_t units = to_units(collision.absorbed, collision.dither);
    state.absorbed += units;
    if constexpr (bins_collisions(Tracked)) {
      const float ring = ring_of(collision);
      const float depth = collision.z_cm * parameters.depths_per_cm;
      if (parameters.absorption.wanted()) {
        tally.add(parameters.absorption.word(ring, depth), units);
      }
      if (parameters.fluence.wanted()) {
        tally.add(parameters.fluence.word(ring, depth),
                  to_units(collision.fluence, collision.dither));
      }
    }
  }

  /// After each draw's steps, which began in `layer_before`.
  UNSCATTER_INLINE void score_crossing(PhotonState& state, float layer_before, float layer) const {
    if (bins_collisions(Tracked) && parameters.by_layer.wanted() && layer != layer_before) {
      settle_layer(state, layer_before);
    }
  }

  /// True once the photon is to be scored and replaced: its walk has ended, or never will.
  [[nodiscard]] UNSCATTER_INLINE bool is_over(const PhotonState& state, float weight) const {
    return weight == 0 || state.draws >= parameters.max_draws;
  }

  UNSCATTER_INLINE void score_end(PhotonState& state, const Photon<float>& photon,
                                  float dither) const {
    add_with_square(kAbsorbed, state.absorbed, dither);
    if (photon.escaped > 0) {
      if (photon.uz > 0 || photon.deepest_layer >= parameters.first_diffuse_layer) {
        score_escape(photon, dither);
      }
      return;
    }
    if (bins_collisions(Tracked) && parameters.by_layer.wanted()) {
      settle_layer(state, photon.layer);
    }
    if (photon.weight > 0) {
      tally.add(kUnfinished, to_units(photon.weight, dither));
    }
  }

  /// For TrackedState::kPaths, beside `score_end`.
  UNSCATTER_INLINE void score_paths(const Paths<float>& paths, const Photon<float>& photon,
                                    float dither) const {
    if (photon.escaped == 0) {
      return;
    }
    if (parameters.fibres > 0) {
      score_probe(paths.total, photon, dither);
      return;
    }
    const Reweighting& media = parameters.reweighting;
    std::uint32_t word = parameters.reweighted.start;
    UNSCATTER_UNROLL
    for (int depth = 0; depth < kPathDepths; ++depth) {
      const float above = paths.above[depth];
      const auto below = transmissions(max(paths.total - above, 0.0F));
      for (const float absorption_depth : media.rows) {
        const float extra = absorption_depth / media.depths[depth] - media.walked_absorption;
        add_row(word, photon.escaped * exp(-extra * above), below, dither);
        word += kPathAbsorptions;
      }
    }
  }

 private:
  /// The Beer-Lambert factor over a path for each absorption, less the walk's own absorption.
  [[nodiscard]] UNSCATTER_INLINE std::array<float, kPathAbsorptions> transmissions(
      float path) const {
    std::array<float, kPathAbsorptions> left;
    UNSCATTER_UNROLL
    for (int i = 0; i < kPathAbsorptions; ++i) {
      left[i] =
          exp((parameters.reweighting.walked_absorption - parameters.reweighting.absorptions[i]) *
              path);
    }
    return left;
  }

  UNSCATTER_INLINE void add_row(std::uint32_t word, float weight,
                                const std::array<float, kPathAbsorptions>& left,
                                float dither) const {
    UNSCATTER_UNROLL
    for (int i = 0; i < kPathAbsorptions; ++i) {
      tally.add(word + i, to_units(weight * left[i], dither));
    }
  }

  /// The walk began on the axis and is symmetric about it, so it can be moved to a random place on
  /// the source's face, at each scale in turn.
  UNSCATTER_INLINE void score_probe(float path, const Photon<float>& photon, float uniform) const {
    if (abs(photon.uz) < fibres[0].least_cosine) {
      return;
    }
    const float offset = parameters.reweighting.source_radius_cm * sqrt(uniform);
    const auto left = transmissions(path);
    for (int row = 0; row < kPathRows; ++row) {
      const float unit = parameters.reweighting.rows[row];
      const float share =
          fibres[0].coverage(radius_of(offset + unit * photon.x_cm, unit * photon.y_cm));
      if (share > 0) {
        add_row(parameters.reweighted.start + (row * kPathAbsorptions), share * photon.escaped,
                left, uniform);
      }
    }
  }

  template <class Place>
  [[nodiscard]] UNSCATTER_INLINE float ring_of(const Place& place) const {
    return Tracked == TrackedState::kSpace
               ? radius_of(place.x_cm, place.y_cm) * parameters.rings_per_cm
               : 0;
  }

  UNSCATTER_INLINE void settle_layer(PhotonState& state, float layer) const {
    tally.add(parameters.by_layer.start + static_cast<int>(layer) - 1,
              state.absorbed - state.absorbed_elsewhere);
    state.absorbed_elsewhere = state.absorbed;
  }

  UNSCATTER_INLINE void add_with_square(std::uint32_t word, std::uint32_t units,
                                        float dither) const {
    // Roulette can let one packet absorb many times its weight, though hardly ever fifteen.
    const float weight = min(static_cast<float>(units) / kUnitsPerPhoton, 15.0F);
    const bool small = units < kSmallScore;
    tally.add(word, units);
    tally.add(word + (small ? 2 : 1), small ? units * units : to_units(weight * weight, dither));
  }

  UNSCATTER_INLINE void score_escape(const Photon<float>& photon, float dither) const {
    const bool below = photon.uz > 0;
    const float cosine = min(abs(photon.uz), 1.0F);
    add_with_square(below ? kTransmitted : kReflected, to_units(photon.escaped, dither), dither);

    if (const Histogram& bins = below ? parameters.transmittance : parameters.reflectance;
        bins.wanted()) {
      tally.add(bins.word(ring_of(photon), std::acos(cosine) * parameters.angles_per_radian),
                to_units(photon.escaped, dither));
    }
    if (is_pilot && !below) {
      int octave = 0;
      float scaled = photon.escaped;
      for (; scaled < 0.5F && octave < kOctaves - 1; ++octave) {
        scaled *= 2;
      }
      tally.add(kFirstOctave + octave, to_units(scaled * scaled, dither));
    }
    for (int i = 0; Tracked == TrackedState::kSpace && i < parameters.fibres; ++i) {
      if (fibres[i].below == below && cosine >= fibres[i].least_cosine) {
        const float share = fibres[i].coverage(radius_of(photon.x_cm, photon.y_cm));
        if (share > 0) {
          add_with_square(kFirstFibre + (kEstimateWords * i),
                          to_units(share * photon.escaped, dither), dither);
        }
      }
    }
  }
};

}  // namespace unscatter::mcml
