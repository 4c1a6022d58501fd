// Where the light went, in bins: MCML's profiles, the fluence, and maps of the surfaces.
#pragma once

#include <array>
#include <bitset>
#include <string_view>
#include <vector>

#include "core/mcml/detectors/histogram.h"
#include "core/mcml/photon/layers.h"

namespace unscatter::mcml {

/// The numbers in all profiles of one batch: 96 MB, which one message carries.
inline constexpr std::uint64_t kMaxProfileValues = 12'000'000;
static_assert(kMaxProfileValues < 1U << 24U, "for VolumeBins");

/// The bins of the profiles. Angles span 0 to 90 degrees.
struct Grid {
  double dz_cm = 0;
  double dr_cm = 0;
  std::uint64_t depths = 0;
  std::uint64_t rings = 0;
  std::uint64_t angles = 0;
  double pixel_cm = 0;
  std::uint64_t pixels_x = 0;
  std::uint64_t pixels_y = 0;
};

enum class Tallied : std::uint8_t {
  kByLayer,
  kAbsorption,
  kFluence,
  kReflectance,
  kTransmittance,
  kReflectanceMap,
  kTransmittanceMap
};
inline constexpr int kTalliedKinds = 7;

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
  kReflectanceXy,
  kTransmittanceXy,
};

struct ProfileInfo {
  Profile profile;
  std::string_view name;  ///< On the wire and in JSON.
  Tallied tallied;
  bool by_ring;    ///< By radius, or in a map by y.
  bool by_column;  ///< By layer, depth, angle or x.

  [[nodiscard]] bool is_map() const { return tallied >= Tallied::kReflectanceMap; }
  [[nodiscard]] bool is_by_depth() const {
    return tallied == Tallied::kAbsorption || tallied == Tallied::kFluence;
  }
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
    {Profile::kReflectanceXy, "reflectance_xy_per_cm2", Tallied::kReflectanceMap, true, true},
    {Profile::kTransmittanceXy, "transmittance_xy_per_cm2", Tallied::kTransmittanceMap, true, true},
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
  [[nodiscard]] bool empty() const { return bits_.none(); }

 private:
  std::bitset<kProfiles.size()> bits_;
};

/// The area of one of the grid's rings, counted from 0.
double ring_area_cm2(const Grid& grid, std::uint64_t ring);

/// A view of a run's profiles. All but `check` are for checked ones.
struct Profiles {
  const ProfileSet& wanted;
  const Grid& grid;
  Slab slab;

  /// Throws InvalidInput that names the field.
  void check() const;

  /// The extent of each of a profile's axes, the radius or y first.
  [[nodiscard]] std::vector<std::uint64_t> shape_of(const ProfileInfo& profile) const;

  /// The numbers in all of them.
  [[nodiscard]] std::uint64_t values() const;

  /// The bins that serve all profiles of one quantity. A single bin is left to the run's totals.
  [[nodiscard]] Histogram histogram_for(Tallied tallied) const;

  /// A layer with few collisions gets null collisions for its fluence, unless it is so thick that
  /// crossing it would take all the time.
  [[nodiscard]] bool takes_null_collisions(const Layer& layer) const;

  /// In MCML's units. `scale` is the share of the incident light that a photon's units stand for.
  [[nodiscard]] std::vector<double> read(const ProfileInfo& profile, const Histogram& bins,
                                         std::span<const std::uint64_t> tallies,
                                         double scale) const;
};

}  // namespace unscatter::mcml
