#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace unscatter {

/// Everything that an engine times: its kernels, and its copies to and from the device.
enum class Step : std::uint8_t {
  kUpload,
  kDownload,
  kFitSkin,
  kDermalAbsorption,
  kFittedSpectrum,
  kUnmix,
  kIndices,
  kFilterGather,
  kFilterProducts,
  kFilterUpdate,
  kFilterBasis,
  kFilterApply,
  kWalkPhotons,
  kScatter,
  kChangeBasis,
  kSweep,
  kKeepInflows,
  kKrylov,
  kTraceRays,
  kBackground,
  kDemosaic,
  kReduce,
  kMieTerms,
  kMieSums,
  kMatchDiagrams,
  kFindMinima,
  kProject,
  kBackProject,
  kDescend,
  kResolveEnds
};

struct StepInfo {
  const char* name;  ///< The label in the metrics, and the range's name in a profiler.
  bool is_kernel;
};

inline constexpr std::array kSteps = {
    StepInfo{.name = "upload", .is_kernel = false},
    StepInfo{.name = "download", .is_kernel = false},
    StepInfo{.name = "fit_skin", .is_kernel = true},
    StepInfo{.name = "dermal_absorption", .is_kernel = true},
    StepInfo{.name = "fitted_spectrum", .is_kernel = true},
    StepInfo{.name = "unmix", .is_kernel = true},
    StepInfo{.name = "indices", .is_kernel = true},
    StepInfo{.name = "filter_gather", .is_kernel = true},
    StepInfo{.name = "filter_products", .is_kernel = true},
    StepInfo{.name = "filter_update", .is_kernel = true},
    StepInfo{.name = "filter_basis", .is_kernel = true},
    StepInfo{.name = "filter_apply", .is_kernel = true},
    StepInfo{.name = "walk_photons", .is_kernel = true},
    StepInfo{.name = "scatter", .is_kernel = true},
    StepInfo{.name = "change_basis", .is_kernel = true},
    StepInfo{.name = "sweep", .is_kernel = true},
    StepInfo{.name = "keep_inflows", .is_kernel = true},
    StepInfo{.name = "krylov", .is_kernel = true},
    StepInfo{.name = "trace_rays", .is_kernel = true},
    StepInfo{.name = "background", .is_kernel = true},
    StepInfo{.name = "demosaic", .is_kernel = true},
    StepInfo{.name = "reduce_to_diagram", .is_kernel = true},
    StepInfo{.name = "mie_terms", .is_kernel = true},
    StepInfo{.name = "mie_sums", .is_kernel = true},
    StepInfo{.name = "match_diagrams", .is_kernel = true},
    StepInfo{.name = "find_minima", .is_kernel = true},
    StepInfo{.name = "project", .is_kernel = true},
    StepInfo{.name = "back_project", .is_kernel = true},
    StepInfo{.name = "descend", .is_kernel = true},
    StepInfo{.name = "resolve_ends", .is_kernel = true},
};

constexpr const StepInfo& info(Step step) {
  return kSteps[static_cast<std::size_t>(step)];
}

/// Is told how long each step took, on the thread that waits for the step's result.
class StepObserver {
 public:
  virtual ~StepObserver() = default;
  virtual void record(Step step, double seconds) = 0;
};

struct Unobserved final : StepObserver {
  void record(Step /*step*/, double /*seconds*/) override {}
};

}  // namespace unscatter
