// Hands a photon's events to its run's detectors.
#pragma once

#include "core/mcml/photon_state.h"

namespace unscatter::mcml {

template <Features Needs, class Tally>
class Scorer {
 public:
  /// Absorption is counted in whole units, which the bins get too. Otherwise it is summed in
  /// Totals.
  static constexpr bool kCountsUnits = Needs.bins || Needs.plain || Needs.careful;

  UNSCATTER_INLINE Scorer(const Tables& tables, const RunParameters& run,
                          const Assignment& assignment, Tally tally)
      : run_(&run),
        fibres_(tables.fibres + run.first_fibre),
        numbers_(tables.numbers + run.first_number),
        assignment_(&assignment),
        tally_(tally),
        absorption_(run.absorption_bins),
        has_layers_(run.bins(Tallied::kByLayer).wanted()),
        has_fluence_(run.fluence_bins.wanted()) {}

  UNSCATTER_INLINE void score_collision(PhotonState& state,
                                        const Collision<float>& collision) const {
    const std::uint32_t units = to_units(collision.absorbed, collision.dither);
    state.absorbed += units;
    if constexpr (Needs.bins) {
      const float radius_cm = radius_at(collision);
      if (!Needs.any_bins || absorption_.wanted()) {
        tally_.add(absorption_.word(radius_cm, collision.z_cm), units);
      }
      if (Needs.any_bins && has_fluence_) {
        tally_.add(run_->fluence_bins.word(radius_cm, collision.z_cm),
                   to_units(collision.fluence, collision.dither));
      }
    }
  }

  [[nodiscard]] UNSCATTER_INLINE bool tallies_layers() const {
    return Needs.any_bins && has_layers_;
  }

  /// When a packet leaves `layer`, or ends in it.
  UNSCATTER_INLINE void settle_layer(PhotonState& state, float layer) const {
    if (tallies_layers()) {
      tally_.add(run_->bins(Tallied::kByLayer).start + static_cast<int>(layer) - 1,
                 state.absorbed - state.absorbed_elsewhere);
      state.absorbed_elsewhere = state.absorbed;
    }
  }

  UNSCATTER_INLINE void score_unfinished(float weight, float dither) const {
    tally_.add(kUnfinished, to_units(weight, dither));
  }

  UNSCATTER_INLINE void score_escape(FlightState<float>& flight, PhotonState& state,
                                     const Scratch& scratch, float dither) const {
    const Photon<float>& photon = flight.packet.photon;
    const bool below = photon.uz > 0;
    if (!below && photon.deepest_layer < run_->first_diffuse_layer) {
      return;
    }
    if (!run_->control.wanted()) {
      flight.totals.reflected += below ? 0 : photon.escaped;
      flight.totals.transmitted += below ? photon.escaped : 0;
    }
    if (run_->has_profiles) {
      add_to_profiles(photon, dither);
    }
    if (assignment_->is_pilot && !below) {
      add_to_octaves(photon.escaped, dither);
    }
    const int surface = below ? 1 : 0;
    add_history(surface, photon.escaped, flight, state, scratch, dither);
    if constexpr (Needs.radial) {
      if (const FrequencyDetector& detector = run_->details.frequencies; detector.sums.wanted()) {
        detector.add(tally_, arrival(surface, photon.escaped, state, dither),
                     numbers_ + 2 + run_->fibres, photon.x_cm, photon.y_cm, run_->oblique);
      }
      add_to_fibres(flight, state, scratch, dither);
    }
  }

  UNSCATTER_INLINE void score_reweighted(const PathsByDepth<float>& paths,
                                         const Photon<float>& photon, float dither) const {
    const Reweighter<Tally> reweighter{run_->reweighting, run_->reweighted.start, tally_, dither};
    if (run_->fibres > 0) {
      reweighter.add_probe(fibres_[0], paths.total, photon);
    } else {
      reweighter.add_reflectance(paths, photon.escaped);
    }
  }

  /// Once all of a photon's packets have ended.
  UNSCATTER_INLINE void score_photon(Totals<float> totals, const PhotonState& state,
                                     const Scratch& scratch, float dither) const {
    if constexpr (kCountsUnits) {
      totals.absorbed = static_cast<float>(state.absorbed) / kUnitsPerPhoton;
    }
    if (run_->has_profiles) {
      tally_.busiest().add(kBinnedAbsorbed,
                           kCountsUnits ? state.absorbed : to_units(totals.absorbed, dither));
    }
    add_to_totals(totals, state, dither);
    if (Needs.radial && state.has_fibre_sums != 0) {
      UNSCATTER_ROLLED
      for (int i = 0; i < run_->fibres; ++i) {
        Scores::add(tally_, kFirstFibre + (Scores::kWords * i), scratch.store[i], dither);
      }
    }
  }

 private:
  template <class Place>
  [[nodiscard]] static UNSCATTER_INLINE float radius_at(const Place& place) {
    return Needs.radial ? radius_of(place.x_cm, place.y_cm) : 0;
  }

  [[nodiscard]] UNSCATTER_INLINE Arrival arrival(int detector, float weight,
                                                 const PhotonState& state, float dither) const {
    return {.detector = detector,
            .group = static_cast<int>(state.number % kGroups),
            .units = weight * numbers_[detector] * kUnitsPerPhoton,
            .dither = dither};
  }

  UNSCATTER_INLINE void add_to_totals(const Totals<float>& totals, const PhotonState& state,
                                      float dither) const {
    const Control& control = run_->control;
    PerTotal scores{control.reflected + totals.reflected, control.transmitted + totals.transmitted,
                    totals.absorbed};
    const float gap = control.balance - scores[0] - scores[1] - scores[2];
    UNSCATTER_UNROLL
    for (int i = 0; i < kTotals; ++i) {
      scores[i] += assignment_->gap_shares[i] * gap;
      Scores::add(tally_.busiest(), kReflected + (i * Scores::kSignedWords), scores[i], dither);
    }
    if (assignment_->is_pilot && control.wanted()) [[unlikely]] {
      GapMoments::add(tally_, kGapMoments, state.number, gap, scores, dither);
    }
  }

  UNSCATTER_INLINE void add_to_profiles(const Photon<float>& photon, float dither) const {
    const bool below = photon.uz > 0;
    const std::uint32_t units = to_units(photon.escaped, dither);
    tally_.busiest().add(below ? kBinnedTransmitted : kBinnedReflected, units);
    if (const Histogram& bins = run_->bins(below ? Tallied::kTransmittance : Tallied::kReflectance);
        bins.wanted()) {
      const float angle = std::acos(min(abs(photon.uz), 1.0F));
      tally_.add(bins.word(radius_at(photon) * run_->rings_per_cm, angle * run_->angles_per_radian),
                 units);
    }
    if (const Histogram& map =
            run_->bins(below ? Tallied::kTransmittanceMap : Tallied::kReflectanceMap);
        Needs.radial && map.wanted()) {
      add_to_map(tally_, map, photon.x_cm * run_->pixels_per_cm, photon.y_cm * run_->pixels_per_cm,
                 units);
    }
  }

  UNSCATTER_INLINE void add_to_octaves(float weight, float dither) const {
    int octave = 0;
    for (; weight < 0.5F && octave < kOctaves - 1; ++octave) {
      weight *= 2;
    }
    tally_.add(kFirstOctave + octave, to_units(weight * weight, dither));
  }

  UNSCATTER_INLINE void add_history(int detector, float weight, const FlightState<float>& flight,
                                    const PhotonState& state, const Scratch& scratch,
                                    float dither) const {
    if constexpr (Needs.paths || Needs.time) {
      const History<float>& history = flight.packet.history;
      const Arrival arrived = arrival(detector, weight, state, dither);
      if (const PathDetector& paths = run_->details.paths; Needs.paths && paths.sums.wanted()) {
        paths.add(tally_, arrived, history.deepest_cm, scratch.paths_cm);
      }
      if (const TimeDetector& time = run_->details.time; Needs.time && time.sums.wanted()) {
        time.add(tally_, arrived, history.optical_path_cm);
      }
    }
  }

  UNSCATTER_INLINE void add_to_fibres(const FlightState<float>& flight, PhotonState& state,
                                      const Scratch& scratch, float dither) const {
    const Photon<float>& photon = flight.packet.photon;
    UNSCATTER_ROLLED
    for (int i = 0; i < run_->fibres; ++i) {
      const float taken = photon.escaped * fibres_[i].share_of(photon, run_->oblique);
      if (taken == 0) {
        continue;
      }
      add_history(2 + i, taken, flight, state, scratch, dither);
      if (state.banked == 0 && state.has_fibre_sums == 0) {
        Scores::add(tally_, kFirstFibre + (Scores::kWords * i), taken, dither);
        continue;
      }
      UNSCATTER_ROLLED
      for (int other = 0; state.has_fibre_sums == 0 && other < run_->fibres; ++other) {
        scratch.store[other] = 0;
      }
      state.has_fibre_sums = 1;
      scratch.store[i] += taken;
    }
  }

  const RunParameters* run_;
  const FibreFace* fibres_;
  const float* numbers_;
  const Assignment* assignment_;
  Tally tally_;
  // Copies of what each collision reads, which a GPU then keeps in registers.
  VolumeBins absorption_;
  bool has_layers_;
  bool has_fluence_;
};

}  // namespace unscatter::mcml
