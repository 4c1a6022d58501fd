// The messages of a stream of a droplet's frames. Whatever reads one throws InvalidInput.
#pragma once

#include "core/device/device.h"
#include "core/droplets/frame_plan.h"
#include "wire/droplets.h"

namespace unscatter::wire {

/// Fills the defaults into `used`, and takes the pictures out of it.
droplets::FrameSettings frame_settings_from(v1::FrameSetup& used, const droplets::Sensor& sensor);

/// None if frames only become diagrams. It is checked before any ray is traced, and so its angles
/// are only counted.
std::optional<droplets::Theory> bare_theory(const v1::FrameSetup& setup,
                                            const droplets::Optics& optics);

v1::FramesOpened describe(const v1::FrameSetup& used, const droplets::FramePlan& plan,
                          const DeviceInfo& device);

}  // namespace unscatter::wire
