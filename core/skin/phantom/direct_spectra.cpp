#include "core/skin/phantom/direct_spectra.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/numerics/chebyshev.h"
#include "core/parallel.h"
#include "core/skin/solvers/adding_doubling.h"
#include "core/skin/model/model.h"

namespace unscatter::skin {
namespace {

/// Polynomial interpolation in the logarithm of a number, on Chebyshev's nodes.
template <int Count>
class LogNodes {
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

/// Each of the three numbers is monotonic in each parameter, so its extremes lie at corners.
Similarity<Interval> similarities(const BandOptics& optics, const Skin<Interval>& skins) {
  constexpr Interval kEmpty{.low = HUGE_VAL, .high = 0};
  Similarity<Interval> all{kEmpty, kEmpty, kEmpty};
  for (unsigned corner = 0; corner < 1U << unsigned{kParameters}; ++corner) {
    const auto end = [&](Interval range, unsigned bit) {
      return (corner & bit) != 0 ? range.high : range.low;
    };
    const Skin<double> skin{end(skins.melanin_per_cm, 1), end(skins.blood_fraction, 2),
                            end(skins.oxygen_saturation, 4),
                            end(skins.reduced_scattering_per_cm, 8)};
    const Similarity<double> one = similarity_of(optics, layers_of(optics, skin));
    for (const auto& [range, value] : {std::pair(&all.absorption_depth, one.absorption_depth),
                                       std::pair(&all.scattering_depth, one.scattering_depth),
                                       std::pair(&all.darkness, one.darkness)}) {
      *range = {.low = std::min(range->low, value), .high = std::max(range->high, value)};
    }
  }
  return all;
}

}  // namespace

class DirectSpectra::Band {
 public:
  Band() = default;
  Band(const Model& model, double wavelength_nm, const Skin<Interval>& skins)
      : optics_(model.optics_at(wavelength_nm)) {
    const Similarity<Interval> range = similarities(optics_, skins);
    absorption_ = LogNodes<kAbsorptions>(range.absorption_depth);
    scattering_ = LogNodes<kScatterings>(range.scattering_depth);
    darkness_ = LogNodes<kDarknesses>(range.darkness);

    const AddingDoubling solver(model[Quantity::kRefractiveIndex].value, optics_.anisotropy);
    std::array<AddingDoubling::Matrix, kDarknesses> dermises;
    for (int k = 0; k < kDarknesses; ++k) {
      dermises[k] = solver.half_space(darkness_.node(k));
    }
    for (int i = 0; i < kAbsorptions; ++i) {
      for (int j = 0; j < kScatterings; ++j) {
        const auto epidermis = solver.slab(absorption_.node(i), scattering_.node(j));
        for (int k = 0; k < kDarknesses; ++k) {
          logarithms_[i][j][k] =
              std::log(solver.seen_from_air(solver.cover(epidermis, dermises[k])));
        }
      }
    }
  }

  [[nodiscard]] double reflectance(const Skin<double>& skin) const {
    const Similarity<double> at = similarity_of(optics_, layers_of(optics_, skin));
    const auto by_absorption = absorption_.shares(at.absorption_depth);
    const auto by_scattering = scattering_.shares(at.scattering_depth);
    const auto by_darkness = darkness_.shares(at.darkness);
    std::array<double, kDarknesses> sums{};
    for (int i = 0; i < kAbsorptions; ++i) {
      for (int j = 0; j < kScatterings; ++j) {
        for (int k = 0; k < kDarknesses; ++k) {
          sums[k] += by_absorption[i] * by_scattering[j] * logarithms_[i][j][k];
        }
      }
    }
    return std::exp(std::inner_product(sums.begin(), sums.end(), by_darkness.begin(), 0.0));
  }

 private:
  static constexpr int kAbsorptions = 6;
  static constexpr int kScatterings = 4;
  static constexpr int kDarknesses = 6;

  BandOptics optics_{};
  LogNodes<kAbsorptions> absorption_;
  LogNodes<kScatterings> scattering_;
  LogNodes<kDarknesses> darkness_;
  std::array<std::array<std::array<double, kDarknesses>, kScatterings>, kAbsorptions> logarithms_{};
};

DirectSpectra::DirectSpectra(std::span<const double> wavelengths_nm, const Skin<Interval>& skins)
    : bands_(wavelengths_nm.size()) {
  const Model model;
  for_each_in_parallel(std::ssize(bands_),
                       [&](int band) { bands_[band] = Band(model, wavelengths_nm[band], skins); });
}

DirectSpectra::~DirectSpectra() = default;

double DirectSpectra::reflectance(int band, const Skin<double>& skin) const {
  return bands_[band].reflectance(skin);
}

}  // namespace unscatter::skin
