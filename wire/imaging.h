// A camera's responses and frames, from and to core's types, which check them.
#pragma once

#include "core/imaging/frames/frame.h"
#include "core/imaging/measured_responses.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::wire {

MeasuredResponses from_wire(const v1::BandResponses& responses);
v1::BandResponses to_wire(const MeasuredResponses& responses);

FrameSettings from_wire(const v1::CameraFrame& frame);
v1::CameraFrame to_wire(const FrameSettings& frame);

}  // namespace unscatter::wire
