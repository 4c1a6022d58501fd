// Core's super-resolution to and from the wire.
#pragma once

#include "core/superres/series_estimates.h"
#include "core/superres/settings.h"
#include "unscatter/v1/superres.pb.h"

namespace unscatter::wire {

using Extents = google::protobuf::RepeatedField<std::uint64_t>;

/// Throws InvalidInput unless there are five.
superres::Shape shape_from(const Extents& extents);
Extents to_wire(const superres::Shape& shape);

/// Fills the defaults into `used`. Throws InvalidInput, and so the result and `shape` are checked.
superres::Settings settings_from(v1::ResolveSettings& used, const superres::Shape& shape);

v1::Shift to_wire(const superres::Shift& shift);

void fill(v1::ResolveReport& report, const superres::SeriesEstimates& estimates);

}  // namespace unscatter::wire
