// A Monte Carlo run as a user asks for it, and its results. Lengths are in cm.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/check.h"
#include "core/mcml/paths.h"

namespace unscatter::mcml {

/// The most that the 64-bit tallies hold without overflow.
inline constexpr std::uint64_t kMaxPhotons = 1'000'000'000'000;
inline constexpr int kMaxLayers = 10'000;
inline constexpr int kMaxFibres = 256;
/// The numbers in all profiles of one batch: 96 MB, which one message carries.
inline constexpr std::uint64_t kMaxProfileValues = 12'000'000;
inline constexpr int kMaxRuns = 20'000;
inline constexpr std::uint64_t kMaxSteps = 1'000'000'000;
inline constexpr Interval kWidthCm{.low = 1e-12, .high = 1e12};
/// The most photons for a run that names a target and no number.
inline constexpr std::uint64_t kPhotonsForATarget = 10'000'000'000;

struct Layer {
  double refractive_index;
  double mua_per_cm;
  double mus_per_cm;
  double anisotropy;
  double thickness_cm;  ///< The last layer's may be infinite.

  [[nodiscard]] bool clear() const { return mua_per_cm + mus_per_cm == 0; }
};

/// The bins of the profiles. Angles span 0 to 90 degrees.
struct Grid {
  double dz_cm = 0;
  double dr_cm = 0;
  std::uint64_t depths = 0;
  std::uint64_t rings = 0;
  std::uint64_t angles = 0;
};

enum class BeamShape : std::uint8_t { kPencil, kFlat, kGaussian, kDiffuse };

struct Beam {
  BeamShape shape = BeamShape::kPencil;
  double radius_cm = 0;
  std::optional<double> numerical_aperture;  ///< Narrows diffuse light, as a fibre does.
};

struct Fibre {
  double distance_cm;
  double radius_cm;
  std::optional<double> numerical_aperture;  ///< Without it, all angles count.
  bool below = false;
};

enum class Tallied : std::uint8_t { kByLayer, kAbsorption, kFluence, kReflectance, kTransmittance };

enum class Profile : std::uint8_t {
  kAbsorptionByLayer,
  kAbsorptionZ,
  kAbsorptionRz,
  kFluenceZ,
  kFluenceRz,
  kReflectanceR,
  kReflectanceAngle,
  kReflectanceRAngle,
  kTransmittanceR,
  kTransmittanceAngle,
  kTransmittanceRAngle,
};

struct ProfileInfo {
  Profile profile;
  std::string_view name;  ///< On the wire and in JSON.
  Tallied tallied;
  bool by_ring;
  bool by_column;  ///< By layer, depth or angle.
};

inline constexpr auto kProfiles = std::to_array<ProfileInfo>({
    {Profile::kAbsorptionByLayer, "absorption_by_layer", Tallied::kByLayer, false, true},
    {Profile::kAbsorptionZ, "absorption_z_per_cm", Tallied::kAbsorption, false, true},
    {Profile::kAbsorptionRz, "absorption_rz_per_cm3", Tallied::kAbsorption, true, true},
    {Profile::kFluenceZ, "fluence_z", Tallied::kFluence, false, true},
    {Profile::kFluenceRz, "fluence_rz_per_cm2", Tallied::kFluence, true, true},
    {Profile::kReflectanceR, "reflectance_r_per_cm2", Tallied::kReflectance, true, false},
    {Profile::kReflectanceAngle, "reflectance_a_per_sr", Tallied::kReflectance, false, true},
    {Profile::kReflectanceRAngle, "reflectance_ra_per_cm2_sr", Tallied::kReflectance, true, true},
    {Profile::kTransmittanceR, "transmittance_r_per_cm2", Tallied::kTransmittance, true, false},
    {Profile::kTransmittanceAngle, "transmittance_a_per_sr", Tallied::kTransmittance, false, true},
    {Profile::kTransmittanceRAngle, "transmittance_ra_per_cm2_sr", Tallied::kTransmittance, true,
     true},
});

class ProfileSet {
 public:
  ProfileSet(std::initializer_list<Profile> profiles = {}) {
    for (const Profile profile : profiles) {
      add(profile);
    }
  }

  void add(Profile profile) { bits_.set(static_cast<std::size_t>(profile)); }
  [[nodiscard]] bool has(Profile profile) const { return bits_[static_cast<std::size_t>(profile)]; }

 private:
  std::bitset<kProfiles.size()> bits_;
};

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

  std::uint64_t photons = 0;  ///< With a target, the upper limit.
  std::optional<double> target_standard_error;
  bool target_is_relative = false;  ///< To the result.
  TargetResult target_result = TargetResult::kDiffuseReflectance;
  bool mcml_roulette = false;
  std::uint64_t max_steps = 10'000'000;  ///< After these a photon is given up as unfinished.
  /// Runs with the same seed and stream get the same random numbers.
  std::uint32_t stream = 0;
  /// For a run of one semi-infinite layer and no profiles.
  std::optional<Reweighting> reweighting;
};

/// These throw InvalidInput that names the field. Layers and fibres are counted from 1.
void check_index(std::string_view name, double refractive_index);
void check(const Layer& layer, bool is_last);
void check(const Run& run);
void check_run_count(std::uint64_t runs);

/// Light that enters a clear half-space has been transmitted, so that is the medium below.
bool ends_in_clear_half_space(const Run& run);
double index_below(const Run& run);

/// A layer with few collisions gets null collisions for its fluence, unless it is so thick that
/// crossing it would take all the time.
bool takes_null_collisions(const Run& run, const Layer& layer);

/// The extent of each of a profile's axes, the radius first.
std::vector<std::uint64_t> shape_of(const Run& run, const ProfileInfo& profile);

/// The numbers in all of a checked run's profiles.
std::uint64_t profile_values(const Run& run);

struct Estimate {
  double value = 0;
  double standard_error = 0;  ///< NaN after a single photon.
  /// The photons of equal score that would be as sure: the square of the sum over the sum of
  /// squares.
  double packets = 0;
};

/// All as shares of the incident light.
struct Result {
  std::uint64_t photons = 0;
  double specular_reflectance = 0;
  Estimate diffuse_reflectance;
  Estimate absorbed_fraction;
  Estimate transmittance;
  double unfinished_fraction = 0;
  double roulette_threshold = 0;
  std::vector<Estimate> fibres;
  std::map<Profile, std::vector<double>> profiles;  ///< Each in the order of `shape_of`.
  std::vector<double> reweighted;
  std::vector<std::string> notes;  ///< What the user should know before trusting it.
};

}  // namespace unscatter::mcml
