// What a photon's steps add to its run's tallies.
#pragma once

#include "core/mcml/run_parameters.h"

namespace unscatter::mcml {

/// What is kept about a photon besides its flight.
struct Ledger {
  std::uint64_t number;
  std::uint32_t draws;
  std::uint32_t absorbed;            ///< In units.
  std::uint32_t absorbed_elsewhere;  ///< Before it entered the layer that it is in.
};

UNSCATTER_INLINE float radius_of(float x, float y) {
  return sqrt(x * x + y * y);
}

/// `Tally` is the engine's way of adding: `tally.add(word, units)`.
template <Detail Level, class Tally>
struct Scorer {
  const Course& course;
  const Collector* fibres;  ///< The run's own.
  bool is_pilot;
  Tally tally;

  UNSCATTER_INLINE void score_collision(Ledger& ledger, const Collision<float>& collision) const {
    const std::uint32_t units = to_units(collision.absorbed, collision.dither);
    ledger.absorbed += units;
    if constexpr (bins_collisions(Level)) {
      const float ring = ring_of(collision);
      const float depth = collision.z_cm * course.depths_per_cm;
      if (course.absorption.wanted()) {
        tally.add(course.absorption.word(ring, depth), units);
      }
      if (course.fluence.wanted()) {
        tally.add(course.fluence.word(ring, depth), to_units(collision.fluence, collision.dither));
      }
    }
  }

  /// After each draw's steps, which began in `layer_before`.
  UNSCATTER_INLINE void score_crossing(Ledger& ledger, float layer_before, float layer) const {
    if (bins_collisions(Level) && course.by_layer.wanted() && layer != layer_before) {
      settle_layer(ledger, layer_before);
    }
  }

  /// True once the photon is to be scored and replaced: its walk has ended, or never will.
  [[nodiscard]] UNSCATTER_INLINE bool is_over(const Ledger& ledger, float weight) const {
    return weight == 0 || ledger.draws >= course.max_draws;
  }

  UNSCATTER_INLINE void score_end(Ledger& ledger, const Photon<float>& photon, float dither) const {
    add_with_square(kAbsorbed, ledger.absorbed, dither);
    if (photon.escaped > 0) {
      if (photon.uz > 0 || photon.deepest_layer >= course.first_turbid_layer) {
        score_escape(photon, dither);
      }
      return;
    }
    if (bins_collisions(Level) && course.by_layer.wanted()) {
      settle_layer(ledger, photon.layer);
    }
    if (photon.weight > 0) {
      tally.add(kUnfinished, to_units(photon.weight, dither));
    }
  }

  /// For Detail::kPaths, beside `score_end`.
  UNSCATTER_INLINE void score_paths(const Paths<float>& paths, const Photon<float>& photon,
                                    float dither) const {
    if (photon.escaped == 0) {
      return;
    }
    if (course.fibres > 0) {
      score_probe(paths.total, photon, dither);
      return;
    }
    const Reweighting& media = course.reweighting;
    std::uint32_t word = course.reweighted.start;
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
  /// What each of the half-space's absorptions leaves after a path, beyond the walk's own.
  [[nodiscard]] UNSCATTER_INLINE std::array<float, kPathAbsorptions> transmissions(
      float path) const {
    std::array<float, kPathAbsorptions> left;
    UNSCATTER_UNROLL
    for (int i = 0; i < kPathAbsorptions; ++i) {
      left[i] =
          exp((course.reweighting.walked_absorption - course.reweighting.absorptions[i]) * path);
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
    const float offset = course.reweighting.source_radius_cm * sqrt(uniform);
    const auto left = transmissions(path);
    for (int row = 0; row < kPathRows; ++row) {
      const float unit = course.reweighting.rows[row];
      const float share =
          fibres[0].coverage(radius_of(offset + unit * photon.x_cm, unit * photon.y_cm));
      if (share > 0) {
        add_row(course.reweighted.start + (row * kPathAbsorptions), share * photon.escaped, left,
                uniform);
      }
    }
  }

  template <class Place>
  [[nodiscard]] UNSCATTER_INLINE float ring_of(const Place& place) const {
    return Level == Detail::kSpace ? radius_of(place.x_cm, place.y_cm) * course.rings_per_cm : 0;
  }

  UNSCATTER_INLINE void settle_layer(Ledger& ledger, float layer) const {
    tally.add(course.by_layer.start + static_cast<int>(layer) - 1,
              ledger.absorbed - ledger.absorbed_elsewhere);
    ledger.absorbed_elsewhere = ledger.absorbed;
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

    if (const Section& bins = below ? course.transmittance : course.reflectance; bins.wanted()) {
      tally.add(bins.word(ring_of(photon), std::acos(cosine) * course.angles_per_radian),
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
    for (int i = 0; Level == Detail::kSpace && i < course.fibres; ++i) {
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
