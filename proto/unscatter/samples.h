#pragma once

#include <span>

#include "unscatter/v1/lines.pb.h"

namespace unscatter::v1 {

/// Makes `samples` a BIL line of these floats. A message that is used again keeps its buffer.
inline void set_floats(Samples& samples, int pixels, std::span<const float> values) {
  samples.set_pixels(pixels);
  samples.set_bands(static_cast<std::uint32_t>(values.size() / pixels));
  samples.set_sample_type(SAMPLE_TYPE_FLOAT32);
  samples.set_layout(LAYOUT_BIL);
  samples.mutable_data()->assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace unscatter::v1
