// The line stream's messages, from and to core's types. Whatever reads one throws InvalidInput.
#pragma once

#include <string_view>

#include "core/device/device.h"
#include "core/skin/line_plan.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::wire {

skin::LineSettings from_wire(const v1::StreamSetup& setup);

/// The result views `references`. Without a white there, its own has no pixels.
References from_wire(const v1::References& references);

/// Checks that one line of this format has so many bytes. `name` is its field.
void check_size(std::string_view name, std::size_t bytes, const LineFormat& format);

/// Those of a plan's maps that have no field of their own in SkinMaps.
std::vector<skin::Map> other_maps(const skin::LinePlan& plan);

/// The answer to `setup`, which led to `plan`.
v1::StreamOpened describe(const v1::StreamSetup& setup, const skin::LinePlan& plan,
                          const DeviceInfo& device);

/// Fills the fields that `outputs` asks for. A message that is used again keeps its buffers.
void fill(v1::SkinMaps& maps, const skin::FitResult& result, const LineFormat& format,
          const v1::Outputs& outputs, std::span<const skin::Map> others);

}  // namespace unscatter::wire
