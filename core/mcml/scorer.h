// What a photon's steps add to its run's tallies.
#pragma once

#include "core/mcml/course.h"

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
    if constexpr (Level != Detail::kEnds) {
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
    if (Level != Detail::kEnds && course.by_layer.wanted() && layer != layer_before) {
      settle_layer(ledger, layer_before);
    }
  }

  /// True once the photon is to be scored and replaced: its walk has ended, or never will.
  [[nodiscard]] UNSCATTER_INLINE bool is_over(const Ledger& ledger, float weight) const {
    return weight == 0 || ledger.draws >= course.max_draws;
  }

  UNSCATTER_INLINE void score_end(Ledger& ledger, const Photon<float>& photon, float dither) const {
    // Roulette can let one packet absorb many times its weight, though hardly ever fifteen.
    const float absorbed = min(static_cast<float>(ledger.absorbed) / kUnitsPerPhoton, 15.0F);
    tally.add(kAbsorbed, ledger.absorbed);
    tally.add(kAbsorbed + 1, to_units(absorbed * absorbed, dither));

    if (photon.escaped > 0) {
      if (photon.uz > 0 || photon.deepest_layer >= course.first_turbid_layer) {
        score_escape(photon, dither);
      }
      return;
    }
    if (Level != Detail::kEnds && course.by_layer.wanted()) {
      settle_layer(ledger, photon.layer);
    }
    if (photon.weight > 0) {
      tally.add(kUnfinished, to_units(photon.weight, dither));
    }
  }

 private:
  template <class Place>
  [[nodiscard]] UNSCATTER_INLINE float ring_of(const Place& place) const {
    return Level == Detail::kSpace ? radius_of(place.x_cm, place.y_cm) * course.rings_per_cm : 0;
  }

  UNSCATTER_INLINE void settle_layer(Ledger& ledger, float layer) const {
    tally.add(course.by_layer.start + static_cast<int>(layer) - 1,
              ledger.absorbed - ledger.absorbed_elsewhere);
    ledger.absorbed_elsewhere = ledger.absorbed;
  }

  UNSCATTER_INLINE void add_with_square(std::uint32_t word, float weight, float dither) const {
    tally.add(word, to_units(weight, dither));
    tally.add(word + 1, to_units(weight * weight, dither));
  }

  UNSCATTER_INLINE void score_escape(const Photon<float>& photon, float dither) const {
    const bool below = photon.uz > 0;
    const float cosine = min(abs(photon.uz), 1.0F);
    add_with_square(below ? kTransmitted : kReflected, photon.escaped, dither);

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
          add_with_square(kFirstFibre + (2 * i), share * photon.escaped, dither);
        }
      }
    }
  }
};

}  // namespace unscatter::mcml
