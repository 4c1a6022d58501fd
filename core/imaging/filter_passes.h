// The passes that take one line through a NoiseFilter, in their order.
#pragma once

#include "core/device/pass_queue.h"
#include "core/imaging/noise_filter.h"

namespace unscatter {

struct FilterWork {
  NoiseFilter filter;
  CalibratedLine line;
  FilteredLine filtered;
};

/// The work without a line.
FilterWork allocate_filter(Workspace& workspace, const LineFormat& camera,
                           const std::vector<FilterBand>& band_list);

/// The line before must have passed through the filter by the time these run.
void add_filter_passes(PassQueue& queue, const FilterWork& work);

/// An item is a pixel.
struct GatherSpectra : FilterWork {
  static constexpr const char* kName = "filter_gather";
  static constexpr int kTeam = kWarp;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    filter.gather(team, line, static_cast<int>(item));
  }
};

/// Multiplies a slice of the spectra by its transpose, into `products`. A matrix product is fast
/// only in tiles that suit the hardware, so each device has its own code for it.
struct MultiplySpectra : FilterWork {
  static constexpr const char* kName = "filter_products";
  static constexpr int kTeam = 256;
};

/// An item is a band.
struct UpdateMoments : FilterWork {
  static constexpr const char* kName = "filter_update";
  static constexpr int kTeam = 192;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    filter.update(team, static_cast<int>(item));
  }
};

/// One item, with a warp for each component.
struct UpdateBasis : FilterWork {
  static constexpr const char* kName = "filter_basis";
  static constexpr int kTeam = kWarp * NoiseFilter::kComponents;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t /*item*/, Team team) const {
    UNSCATTER_ROLLED
    for (int earlier = 0; earlier + 1 < NoiseFilter::kComponents; ++earlier) {
      team.by_warp(NoiseFilter::kComponents, [&](int component, auto warp) {
        if (earlier < component) {
          filter.orthogonalise(warp, component, earlier);
        }
      });
    }
    team.by_warp(NoiseFilter::kComponents,
                 [&](int component, auto warp) { filter.adopt(warp, component); });
  }
};

/// An item is a pixel.
struct ApplyFilter : FilterWork {
  static constexpr const char* kName = "filter_apply";
  static constexpr int kTeam = kWarp;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    filter.apply(team, line, static_cast<int>(item), filtered);
  }
};

using FilterPasses =
    PassList<GatherSpectra, MultiplySpectra, UpdateMoments, UpdateBasis, ApplyFilter>;

}  // namespace unscatter
