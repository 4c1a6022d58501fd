// A photon's life, from its launch to its score. An engine's loop is:
//
//   tracker.start_of(...), and tracker.launch(...);
//   do {
//     draws_per_review times: tracker.advance(...), and tracker.cross(...) if the layer has changed
//     tracker.review(...);
//     if the packet has no weight: tracker.score_packet(...), and tracker.follow_up(...)
//   } while (the packet has weight);
//
// So a photon's walk depends on its number alone, and not on the thread or lane that takes it.
#pragma once

#include "core/mcml/scorer.h"

namespace unscatter::mcml {

template <Features Needs, class Tally>
class Tracker {
 public:
  /// The first three must outlive it.
  UNSCATTER_INLINE Tracker(const Tables& tables, const RunParameters& run,
                           const Assignment& assignment, Tally tally)
      : run_(&run),
        tables_(&tables),
        random_(run.random),
        stack_{.media = tables.media + run.first_medium,
               .quantiles = tables.quantiles,
               .layers = static_cast<float>(run.layers)},
        residuals_(run.control.wanted() ? tables.residuals + run.control.first_piece : nullptr),
        roulette_(has_windows() ? Roulette{.threshold = 0, .boost = 1} : assignment.roulette),
        highest_threshold_(
            min(run.threshold_scale * assignment.roulette.threshold, +kHighestThreshold)),
        path_layers_(run.details.paths.layers()),
        scorer_(tables, run, assignment, tally) {}

  [[nodiscard]] UNSCATTER_INLINE FlightState<float> start_of(std::uint64_t number) const {
    Photon<float> photon = run_->source.launch(random_, number);
    // A photon that the surface turns back whole must still be scored.
    photon.weight = max(photon.weight, 1e-30F);
    return {.packet = {.photon = photon, .history = {.deepest_cm = run_->source.depth_cm}}};
  }

  [[nodiscard]] UNSCATTER_INLINE bool starts_alike() const { return run_->source.is_one_ray(); }

  /// Once the photon is at its start.
  UNSCATTER_INLINE void launch(std::uint64_t number, const Photon<float>& photon,
                               PhotonState& state, const Scratch& scratch) const {
    state = {.number = number};
    if (abs(photon.uz) < run_->source.least_free_cosine) {
      state.first_draw -= run_->max_draws;
    }
    UNSCATTER_ROLLED
    for (int layer = 0; layer < path_layers(); ++layer) {
      scratch.paths_cm[layer] = 0;
    }
  }

  [[nodiscard]] UNSCATTER_INLINE int draws_per_review() const { return run_->draws_per_review; }

  /// An engine counts each draw in PhotonState::draws before it makes it.
  [[nodiscard]] UNSCATTER_INLINE const RandomStream& random() const { return random_; }

  /// Takes one draw's steps in the lanes that have weight. Where the walk counts units,
  /// `each_collision(collision, mask)` is to pass each of those lanes on to `score_collision`.
  template <class Real, class EachCollision>
  UNSCATTER_INLINE void advance(FlightState<Real>& flight, PathsByDepth<Real>& paths,
                                Mask<Real> walking,
                                const std::array<Variates<Real>, kStepsPerDraw>& variates,
                                EachCollision each_collision) const {
    using Own = Watcher<Real, EachCollision>;
    Own watcher{*this, flight, paths, each_collision};
    Steps<Needs, Real, Own>{flight.packet.photon, stack_, roulette_, watcher}.take(walking,
                                                                                   variates);
  }

  UNSCATTER_INLINE void score_collision(PhotonState& state,
                                        const Collision<float>& collision) const {
    scorer_.score_collision(state, collision);
  }

  /// False if `cross` has nothing to do in this run.
  [[nodiscard]] UNSCATTER_INLINE bool watches_crossings() const {
    return path_layers() > 0 || scorer_.tallies_layers();
  }

  /// After a draw that took the packet out of `layer`. It does no harm after another.
  UNSCATTER_INLINE void cross(float layer, History<float>& history, PhotonState& state,
                              const Scratch& scratch) const {
    scorer_.settle_layer(state, layer);
    if (path_layers() > 0) {
      scratch.paths_cm[static_cast<int>(layer) - 1] += history.path_cm;
      history.path_cm = 0;
    }
  }

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Window<Real> window_of(const Photon<Real>& photon) const {
    if (!has_windows()) {
      return {.lowest = Real(0), .highest = Real(kInfinity)};
    }
    const Window<Real> window = run_->windows.at<Needs.radial>(tables_->windows, stack_, photon);
    return {.lowest = min(window.lowest, Real(highest_threshold_)), .highest = window.highest};
  }

  [[nodiscard]] UNSCATTER_INLINE bool is_too_old(const PhotonState& state) const {
    return state.draws - state.first_draw >= run_->max_draws;
  }

  /// Brings the packet's weight into its window. It does nothing to a packet that has weight, lies
  /// within its window and is not too old.
  UNSCATTER_INLINE void review(Packet<float>& packet, PhotonState& state, const Scratch& scratch,
                               Window<float> window, float uniform) const {
    Photon<float>& photon = packet.photon;
    if (photon.weight > 0 && is_too_old(state)) {
      scorer_.score_unfinished(photon.weight, uniform);
      photon.weight = 0;
    } else if (photon.weight < window.lowest) {
      const float raised = 2 * window.lowest;
      photon.weight = uniform * raised < photon.weight ? raised : 0;
    } else if (photon.weight > window.highest) {
      split(packet, state, scratch, window.highest);
    }
  }

  /// Once a review has left the packet without weight. `uniform` is the review's, here and below.
  UNSCATTER_INLINE void score_packet(FlightState<float>& flight, const PathsByDepth<float>& paths,
                                     PhotonState& state, const Scratch& scratch,
                                     float uniform) const {
    const Photon<float>& photon = flight.packet.photon;
    if (photon.escaped == 0) {
      scorer_.settle_layer(state, photon.layer);
    } else if constexpr (Needs.reweighted) {
      scorer_.score_reweighted(paths, photon, uniform);
    } else {
      scorer_.score_escape(flight, state, scratch, uniform);
    }
  }

  /// Takes up the photon's next packet. If it has none, scores the photon, and the weight stays 0.
  UNSCATTER_INLINE void follow_up(FlightState<float>& flight, PhotonState& state,
                                  const Scratch& scratch, float uniform) const {
    if (state.banked > 0) {
      take_from_bank(flight.packet, state, scratch);
    } else {
      // The roulette has used the variate's leading digits.
      scorer_.score_photon(flight.totals, state, scratch,
                           256 * uniform - round_down(256 * uniform));
    }
  }

 private:
  using BankedFloats = std::array<float, Banked::kFloats>;

  template <class Real, class EachCollision>
  struct Watcher {
    const Tracker& tracker;
    FlightState<Real>& state;
    PathsByDepth<Real>& paths;
    EachCollision& each_collision;

    UNSCATTER_INLINE void operator()(const Flight<Real>& flight) const {
      if constexpr (Needs.paths) {
        History<Real>& history = state.packet.history;
        history.path_cm = history.path_cm + flight.length_cm;
        history.deepest_cm = max(history.deepest_cm, flight.to_z_cm);
      }
      if constexpr (Needs.time) {
        Real& optical_path_cm = state.packet.history.optical_path_cm;
        optical_path_cm = optical_path_cm + flight.refractive_index * flight.length_cm;
      }
      if constexpr (Needs.thin) {
        state.totals.absorbed = state.totals.absorbed + flight.absorbed;
      }
      if constexpr (Needs.fading) {
        state.totals.absorbed = state.totals.absorbed + flight.faded;
      }
      if constexpr (Needs.reweighted) {
        record(paths, tracker.run_->reweighting, flight);
      }
    }

    UNSCATTER_INLINE void operator()(const Collision<Real>& collision, Mask<Real> mask) const {
      if constexpr (Scorer<Needs, Tally>::kCountsUnits) {
        each_collision(collision, mask);
      } else if constexpr (!Needs.thin) {
        state.totals.absorbed = state.totals.absorbed + collision.absorbed;
      }
    }

    UNSCATTER_INLINE void operator()(const Incidence<Real>& incidence) const {
      if (tracker.residuals_ != nullptr) {
        add_residuals(tracker.residuals_, incidence, state.totals.reflected,
                      state.totals.transmitted);
      }
    }
  };

  [[nodiscard]] UNSCATTER_INLINE bool has_windows() const {
    return !Needs.plain || run_->windows.rings > 0;
  }

  [[nodiscard]] UNSCATTER_INLINE int path_layers() const { return Needs.paths ? path_layers_ : 0; }

  [[nodiscard]] UNSCATTER_INLINE Strided bank_entry(const Scratch& scratch, int place) const {
    return scratch.store + (run_->fibres + (place * (Banked::kFloats + path_layers())));
  }

  /// Where the windows misjudge the light, this keeps a photon's descendants within bounds. Once
  /// they have walked longer than is usual, their packets are so many times heavier, and fewer.
  [[nodiscard]] UNSCATTER_INLINE float coarseness(const PhotonState& state) const {
    constexpr float kDoublingsPerFamily = 4;
    const float overdue = static_cast<float>(state.draws) / run_->usual_family_draws - 1;
    return overdue > 0 ? std::exp2(kDoublingsPerFamily * overdue) : 1;
  }

  UNSCATTER_INLINE void split(Packet<float>& packet, PhotonState& state, const Scratch& scratch,
                              float highest) const {
    constexpr float kMostCopies = 32;
    highest *= coarseness(state);
    if (state.banked == run_->bank_size || packet.photon.weight <= highest) {
      return;
    }
    const float copies = round_down(min(2 * packet.photon.weight / highest, kMostCopies));
    packet.photon.weight /= copies;
    const auto floats =
        std::bit_cast<BankedFloats>(Banked{.packet = packet,
                                           .age = state.draws - state.first_draw,
                                           .copies = static_cast<std::uint32_t>(copies) - 1});
    const Strided entry = bank_entry(scratch, state.banked++);
    UNSCATTER_UNROLL
    for (int i = 0; i < Banked::kFloats; ++i) {
      entry[i] = floats[i];
    }
    UNSCATTER_ROLLED
    for (int layer = 0; layer < path_layers(); ++layer) {
      entry[Banked::kFloats + layer] = scratch.paths_cm[layer];
    }
  }

  UNSCATTER_INLINE void take_from_bank(Packet<float>& packet, PhotonState& state,
                                       const Scratch& scratch) const {
    const Strided entry = bank_entry(scratch, state.banked - 1);
    BankedFloats floats;
    UNSCATTER_UNROLL
    for (int i = 0; i < Banked::kFloats; ++i) {
      floats[i] = entry[i];
    }
    UNSCATTER_ROLLED
    for (int layer = 0; layer < path_layers(); ++layer) {
      scratch.paths_cm[layer] = entry[Banked::kFloats + layer];
    }
    const auto banked = std::bit_cast<Banked>(floats);
    const float joined = round_down(min(coarseness(state), static_cast<float>(banked.copies)));
    const std::uint32_t left = banked.copies - static_cast<std::uint32_t>(joined);
    packet = banked.packet;
    packet.photon.weight *= joined;
    state.first_draw = state.draws - banked.age;
    entry[Banked::kFloats - 1] = std::bit_cast<float>(left);
    state.banked -= left == 0 ? 1 : 0;
  }

  const RunParameters* run_;
  const Tables* tables_;
  RandomStream random_;
  Stack stack_;
  const ResidualPiece<float>* residuals_;
  Roulette roulette_;
  float highest_threshold_;
  int path_layers_;
  Scorer<Needs, Tally> scorer_;
};

}  // namespace unscatter::mcml
