// A dermal absorption spectrum as a non-negative sum of chromophores, in windows of wavelength.
#pragma once

#include <functional>

#include "core/imaging/band.h"
#include "core/numerics/estimator.h"
#include "core/skin/model/model.h"

namespace unscatter::skin {

/// The first two are oxy- and deoxyhaemoglobin.
inline constexpr int kMaxComponents = 8;

/// What a user asked for, not yet checked. An empty list stands for the default.
struct UnmixSettings {
  std::vector<Interval> windows_nm;
  /// Besides the two haemoglobins: the names of absorbers among the model's parameters.
  std::vector<std::string> chromophores;
};

struct UnmixBand {
  int band;
  std::array<float, kMaxComponents> absorption;  ///< Of one unit of each component.
};

struct UnmixWindow {
  int first;  ///< Among the UnmixBands.
  int count;
  int components;
  std::array<Unknown, kMaxComponents> amounts;
  std::array<int, kMaxComponents> rows;  ///< Among the names.
};

struct UnmixTables {
  const UnmixWindow* windows;
  const UnmixBand* bands;
  int window_count;
};

struct UnmixPlan {
  std::vector<UnmixWindow> windows;
  std::vector<UnmixBand> bands;
  std::vector<std::string> names;  ///< Such as "oxyhaemoglobin_g_per_l_510_590".
};

/// A chromophore is left out of a window in which it stays under 2% of its peak, since it would
/// only soak up noise there. Throws InvalidInput.
UnmixPlan plan_unmixing(const UnmixSettings& settings, const Model& model,
                        std::span<const Band> bands);

template <class Real>
struct UnmixSample {
  Real absorption;                   ///< NaN leaves the band out.
  std::array<Real, 2> haemoglobins;  ///< What 1 g/L of each absorbs here.
};

/// How much of a team's memory `unmix` needs.
inline constexpr int kUnmixVectors = Estimator<float, Alone>::vectors_for(kMaxComponents);

/// Calls `take(row, amount)` for each component of one window. The amounts are NaN if no more bands
/// are usable than there are components. `sample(UnmixBand)` gives an UnmixSample.
///
/// The problem is linear, but the estimator keeps to the bounds, and by forming the residual anew
/// at each step it wins back what float loses on spectra that are nearly alike.
template <class Real, class Team, class Sample, class Take>
UNSCATTER_INLINE void unmix(Team team, const UnmixWindow& window, const UnmixBand* bands,
                            TeamVector<Real>* memory, Sample sample, Take take) {
  const int count = window.components;
  std::array<Real, 1> usable{};
  share_out(team, window.count, [&](int i) {
    usable[0] = usable[0] + indicator<Real>(is_finite(sample(bands[window.first + i]).absorption));
  });
  const Real freedom = team.total(usable)[0] - static_cast<float>(count);
  const Mask<Real> enough = Real(0) < freedom;

  const Estimator<Real, Team> estimator(team, memory, window.amounts.data(), count);
  share_out(team, count, [&](int i) { estimator.x()[i] = Real(0); });
  const Search<Real> search{.rows = window.count,
                            .freedom = freedom,
                            .least_variance = Real(1e-11F),
                            .tolerance = 1e-3F,
                            .max_evaluations = 24};
  const auto linearise = [&](int first) {
    share_out(team, std::min(window.count - first, int{kTeamWidth}), [&](int row) {
      const UnmixBand& band = bands[window.first + first + row];
      const UnmixSample<Real> here = sample(band);
      const Mask<Real> known = is_finite(here.absorption);
      Real residual = here.absorption;
      for (int i = 0; i < count; ++i) {
        const Real haemoglobin = i == 0 ? here.haemoglobins[0] : here.haemoglobins[1];
        const Real unit = i < 2 ? haemoglobin : Real(band.absorption[i]);
        estimator.jacobian()[i][row] = select(known, unit, Real(0));
        residual = residual - unit * estimator.trial()[i];
      }
      estimator.jacobian()[count][row] = select(known, residual, Real(0));
    });
  };
  [[maybe_unused]] const Minimum<Real> found =
      estimator.minimise(search, enough, linearise, [&](const Standing<Real>&) { return !enough; });
  share_out(team, count,
            [&](int i) { take(window.rows[i], select(enough, estimator.x()[i], Real(kNaN))); });
}

/// Each of the plan's amounts, for spectra of absorption that lie one after another. It runs on the
/// host, since a spectrum takes about as long as sending it to a device would. Throws Cancelled.
std::vector<std::vector<float>> unmix_spectra(const UnmixPlan& plan, std::span<const float> spectra,
                                              std::size_t bands,
                                              const std::function<bool()>& cancelled);

}  // namespace unscatter::skin
