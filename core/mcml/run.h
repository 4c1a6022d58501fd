// A Monte Carlo run as a user asks for it, and its results. Lengths are in cm.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/mcml/detectors/details.h"
#include "core/mcml/detectors/fibre.h"
#include "core/mcml/detectors/profiles.h"
#include "core/mcml/detectors/reweighting.h"
#include "core/mcml/sources/beam.h"

namespace unscatter::mcml {

/// The most that the 64-bit tallies hold without overflow.
inline constexpr std::uint64_t kMaxPhotons = 1'000'000'000'000;
inline constexpr int kMaxLayers = 10'000;
inline constexpr int kMaxFibres = 256;
inline constexpr int kMaxRuns = 20'000;
inline constexpr std::uint64_t kMaxSteps = 1'000'000'000;
inline constexpr Interval kTargetError{.low = 1e-9, .high = 1};
/// The most photons for a run that names a target and no number.
inline constexpr std::uint64_t kPhotonsForATarget = 10'000'000'000;

/// The result whose standard error can stop a run.
enum class TargetResult : std::uint8_t { kDiffuseReflectance, kTransmittance, kAbsorbed, kFibres };

struct Run {
  std::vector<Layer> layers;
  double index_above = 1;
  double index_below = 1;
  Beam beam;
  Grid grid;
  ProfileSet profiles;
  std::vector<Fibre> fibres;
  WantedDetails details;

  std::uint64_t photons = 0;  ///< With a target, the upper limit.
  std::optional<double> target_standard_error;
  bool target_is_relative = false;  ///< To the result.
  TargetResult target_result = TargetResult::kDiffuseReflectance;
  bool mcml_roulette = false;            ///< And nothing else that reduces the variance.
  std::uint64_t max_steps = 10'000'000;  ///< After these a packet is given up as unfinished.
  /// Runs with the same seed and stream get the same random numbers.
  std::uint32_t stream = 0;
  /// For a run of one semi-infinite layer and no profiles.
  std::optional<Reweighting> reweighting;

  [[nodiscard]] bool aims_at(TargetResult result) const {
    return target_standard_error && target_result == result;
  }
};

/// These throw InvalidInput that names the field. Layers and fibres are counted from 1.
void check(const Run& run);
void check_run_count(std::uint64_t runs);

/// Light that enters a clear half-space has been transmitted, so that is the medium below.
bool ends_in_clear_half_space(const Run& run);

/// Views into the run.
Slab slab_of(const Run& run);
Profiles profiles_of(const Run& run);

/// What a checked run's profiles and details count toward kMaxProfileValues.
std::uint64_t profile_values(const Run& run);

/// Its photons, or if it has a target, the order of those that a plain walk needs.
double expected_photons(const Run& run);

/// Of its first round, if it has a pilot or a target.
std::uint64_t pilot_photons(const Run& run);

/// All as shares of the incident light.
struct Result {
  std::uint64_t photons = 0;
  double specular_reflectance = 0;
  Estimate diffuse_reflectance;
  Estimate absorbed_fraction;
  Estimate transmittance;
  double unfinished_fraction = 0;
  double roulette_threshold = 0;     ///< Near the source.
  std::vector<double> mean_cosines;  ///< Of each layer, if any names a phase function.
  std::vector<Estimate> fibres;
  /// None unless wanted. Then of the diffuse reflectance, the transmittance, and each fibre.
  std::vector<Details> details;
  std::map<Profile, std::vector<double>> profiles;  ///< Each in the order of `shape_of`.
  std::vector<double> reweighted;
  std::vector<std::string> notes;  ///< What the user should know before trusting it.
};

}  // namespace unscatter::mcml
