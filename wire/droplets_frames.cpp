#include "wire/droplets_frames.h"

#include <fmt/format.h>

#include "core/base/version.h"
#include "wire/device.h"
#include "wire/enums.h"
#include "wire/fields.h"

namespace unscatter::wire {

droplets::FrameSettings frame_settings_from(v1::FrameSetup& used, const droplets::Sensor& sensor) {
  droplets::FrameSettings settings{
      .packing = from_required_enum<droplets::Packing>("packing", used.packing()),
      .saturation_level = given(used.has_saturation_level(), used.saturation_level()),
      .background = given(used.has_background(), used.background())};
  settings.smoothing_deg = used.has_smoothing_deg() ? used.smoothing_deg() : settings.smoothing_deg;
  if (used.has_mask()) {
    settings.mask = picture_from("mask", used.mask(), sensor);
  }
  if (used.has_dark()) {
    settings.dark = picture_from("dark", used.dark(), sensor);
  }
  droplets::check(settings, sensor);
  used.clear_mask();
  used.clear_dark();
  used.set_smoothing_deg(settings.smoothing_deg);
  used.set_saturation_level(settings.saturation_level.value_or(full_scale(settings.packing)));
  used.set_rays(used.has_rays() ? used.rays() : droplets::Tracing::kDefaultRays);
  return settings;
}

std::optional<droplets::Theory> bare_theory(const v1::FrameSetup& setup,
                                            const droplets::Optics& optics) {
  if (setup.scatterers().empty() && !setup.has_radii()) {
    return std::nullopt;
  }
  if (setup.scatterers_size() != std::ssize(optics.colours)) {
    throw InvalidInput(fmt::format("there are {} scatterers; expected one for each of {} colours",
                                   setup.scatterers_size(), optics.colours.size()));
  }
  droplets::Theory theory{.radii = from_wire(setup.radii())};
  for (int i = 0; i < setup.scatterers_size(); ++i) {
    theory.colours.push_back({.wavelength_nm = optics.colours[i].wavelength_nm,
                              .scatterer = from_wire(setup.scatterers(i)),
                              .angles_deg = std::vector<double>(droplets::kDiagramAngles)});
  }
  droplets::check(theory);
  return theory;
}

v1::FramesOpened describe(const v1::FrameSetup& used, const droplets::FramePlan& plan,
                          const DeviceInfo& device) {
  v1::FramesOpened opened;
  *opened.mutable_setup() = used;
  std::vector<double> angles;
  for (const droplets::ColourPlan& colour : plan.colours) {
    angles.insert(angles.end(), colour.angles_deg.begin(), colour.angles_deg.end());
    opened.add_pixels(colour.pixels.size());
  }
  *opened.mutable_scattering_angles_deg() =
      v1::make_array<double>(angles, {plan.colours.size(), droplets::kDiagramAngles});
  opened.set_version(version());
  *opened.mutable_device() = to_wire(device);
  return opened;
}

}  // namespace unscatter::wire
