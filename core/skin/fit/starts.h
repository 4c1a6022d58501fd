// Where a search starts: at the known skin whose spectrum is most like the measured one.
#pragma once

#include "core/numerics/estimator.h"

namespace unscatter::skin {

/// The most unknowns that differ between the known skins.
inline constexpr int kVaried = 5;

template <class Real>
struct KnownSkin {
  std::array<Real, kVaried> unknowns;
};

/// Skins that are spread over a fit's bounds, in shelves.
///
/// More scattering brightens the dermis, but also lengthens the paths through the melanin. Where
/// the two effects balance, the cost has a ridge, and a skin on one side has a look-alike on the
/// other, with about twice the blood and scattering. So where no prior settles the scattering, each
/// shelf covers a part of its range, and a search starts from each and stays within that part.
struct StartLibrary {
  static constexpr int kShelf = 4 * kTeamWidth;

  int shelves;
  int varied;
  std::array<int, kVaried> columns;
  const KnownSkin<float>* skins;
  const float* spectra;  ///< Without gain or offset, in merged bands.

  /// Where a skin's band is kept, so that a warp reads the same band of 32 skins together.
  UNSCATTER_INLINE static int position(int skin, int band) {
    return (((skin / kTeamWidth * kTeamWidth) + band) * kTeamWidth) + (skin % kTeamWidth);
  }
};

/// What a known skin is compared with. Rows past the last band have no weight.
template <class Real>
struct Likeness {
  const TeamVector<Real>* weights;
  const TeamVector<Real>* weighted;  ///< The weights times the spectrum, less its offset.
  Unknown gain;                      ///< Of its logarithm. Equal ends fix it.
};

template <class Real>
struct Nearest {
  KnownSkin<Real> skin;
  Real log_gain;
};

template <class Real, class Team>
UNSCATTER_INLINE Nearest<Real> nearest_on_shelf(Team team, const StartLibrary& library, int shelf,
                                                const Likeness<Real>& measured) {
  const Unknown& gain = measured.gain;
  Real least(kInfinity);
  Real nearest(static_cast<float>(shelf * StartLibrary::kShelf));
  Real nearest_gain(gain.low);
  share_out(team, StartLibrary::kShelf, [&](int i) {
    const int skin = (shelf * StartLibrary::kShelf) + i;
    const float* spectrum = library.spectra + StartLibrary::position(skin, 0);
    Real overlap(0);
    Real power(0);
    UNSCATTER_UNROLL
    for (int quad = 0; quad < kTeamWidth / kQuad; ++quad) {
      const auto weights = measured.weights->quad(quad);
      const auto weighted = measured.weighted->quad(quad);
      UNSCATTER_UNROLL
      for (int k = 0; k < kQuad; ++k) {
        const float known = spectrum[((kQuad * quad) + k) * kTeamWidth];
        overlap = overlap + weighted[k] * known;
        power = power + weights[k] * (known * known);
      }
    }
    const Real log_gain =
        clamp(log(max(overlap / power, Real(1e-30F))), Real(gain.low), Real(gain.high));
    const Real scale = exp(log_gain);
    const Real cost =
        scale * (scale * power - 2.0F * overlap) +
        gain.prior_precision * (log_gain - gain.prior_centre) * (log_gain - gain.prior_centre);
    nearest = select(cost < least, Real(static_cast<float>(skin)), nearest);
    nearest_gain = select(cost < least, log_gain, nearest_gain);
    least = select(cost < least, cost, least);
  });
  const Real winner = team.least(select(team.least(least) < least, Real(kInfinity), nearest));
  return {.skin = gather(library.skins, winner),
          .log_gain =
              team.least(select(Real(0) < abs(nearest - winner), Real(kInfinity), nearest_gain))};
}

}  // namespace unscatter::skin
