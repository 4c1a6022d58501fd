#include "core/skin/phantom/direct_spectra.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/parallel.h"
#include "core/numerics/chebyshev.h"

namespace unscatter::skin {

/// Polynomial interpolation in the logarithm of a number, on Chebyshev's nodes.
template <int Count>
class LogNodes {  // NOLINT(misc-use-internal-linkage): GCC warns of it in a public class.
 public:
  LogNodes() = default;
  explicit LogNodes(Interval range) {
    // The margin keeps the nodes apart where the range is a single value.
    const double low = std::log(range.low) - 1e-3;
    const double high = std::log(range.high);
    std::ranges::transform(chebyshev::nodes(Count), logarithms_.begin(),
                           [&](double node) { return std::lerp(low, high, (node + 1) / 2); });
    scales_.fill(1);
    for (int i = 0; i < Count; ++i) {
      scales_[i] = 1 / shares(node(i))[i];
    }
  }

  [[nodiscard]] double node(int index) const { return std::exp(logarithms_[index]); }

  /// The share of each node's value in the value at `x`.
  [[nodiscard]] std::array<double, Count> shares(double x) const {
    const double at = std::log(x);
    std::array<double, Count> result = scales_;
    double before = 1;
    double after = 1;
    for (int i = 0; i < Count; ++i) {
      result[i] *= before;
      result[Count - 1 - i] *= after;
      before *= at - logarithms_[i];
      after *= at - logarithms_[Count - 1 - i];
    }
    return result;
  }

 private:
  std::array<double, Count> logarithms_{};
  std::array<double, Count> scales_{};
};

/// The logarithm of one band's reflectance, over melanin, scattering and what blood absorbs.
class DirectSpectra::Grid {
 public:
  Grid() = default;
  Grid(const Anatomy& anatomy, Band band, const Skin<Interval>& skins)
      : melanin_(skins.melanin_per_cm), scattering_(skins.reduced_scattering_per_cm) {
    const BandResponse response(band, {.low = 380, .high = 1000});
    oxygenated_ = response.mean(anatomy.absorbers.oxygenated);
    deoxygenated_ = response.mean(anatomy.absorbers.deoxygenated);
    const auto [least, most] =
        std::minmax({blood_absorption(anatomy, skins.oxygen_saturation.low),
                     blood_absorption(anatomy, skins.oxygen_saturation.high)});
    blood_ =
        LogNodes<kBloods>({least * skins.blood_fraction.low, most * skins.blood_fraction.high});

    const double nm = response.centre_nm();
    const EigenmodeSolver solver = anatomy.solver(nm, 8);
    for (int j = 0; j < kScatterings; ++j) {
      std::array<EigenmodeSolver::Reflection, kBloods> below;
      for (int k = 0; k < kBloods; ++k) {
        below[k] = solver.stack(anatomy.below_epidermis(nm, blood_.node(k), scattering_.node(j)));
      }
      for (int i = 0; i < kMelanins; ++i) {
        const Slab epidermis = anatomy.epidermis(nm, melanin_.node(i), scattering_.node(j));
        std::ranges::transform(solver.reflectances(epidermis, below), logarithms_[i][j].begin(),
                               [](double reflectance) { return std::log(reflectance); });
      }
    }
  }

  [[nodiscard]] double reflectance(const Anatomy& anatomy, const Skin<double>& skin) const {
    const auto by_melanin = melanin_.shares(skin.melanin_per_cm);
    const auto by_scattering = scattering_.shares(skin.reduced_scattering_per_cm);
    const auto by_blood =
        blood_.shares(skin.blood_fraction * blood_absorption(anatomy, skin.oxygen_saturation));
    std::array<double, kBloods> sums{};
    for (int i = 0; i < kMelanins; ++i) {
      for (int j = 0; j < kScatterings; ++j) {
        for (int k = 0; k < kBloods; ++k) {
          sums[k] += by_melanin[i] * by_scattering[j] * logarithms_[i][j][k];
        }
      }
    }
    return std::exp(std::inner_product(sums.begin(), sums.end(), by_blood.begin(), 0.0));
  }

 private:
  static constexpr int kMelanins = 5;
  static constexpr int kScatterings = 4;
  static constexpr int kBloods = 7;

  [[nodiscard]] double blood_absorption(const Anatomy& anatomy, double saturation) const {
    return anatomy.blood_absorption(std::lerp(deoxygenated_, oxygenated_, saturation));
  }

  double oxygenated_ = 0;
  double deoxygenated_ = 0;
  LogNodes<kMelanins> melanin_;
  LogNodes<kScatterings> scattering_;
  LogNodes<kBloods> blood_;
  std::array<std::array<std::array<double, kBloods>, kScatterings>, kMelanins> logarithms_{};
};

DirectSpectra::DirectSpectra(const Anatomy& anatomy, std::span<const Band> bands,
                             const Skin<Interval>& skins)
    : anatomy_(anatomy), grids_(bands.size()) {
  for_each_in_parallel(std::ssize(bands),
                       [&](int band) { grids_[band] = Grid(anatomy, bands[band], skins); });
}

DirectSpectra::~DirectSpectra() = default;

double DirectSpectra::reflectance(int band, const Skin<double>& skin) const {
  return grids_[band].reflectance(anatomy_, skin);
}

}  // namespace unscatter::skin
