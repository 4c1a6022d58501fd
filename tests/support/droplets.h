#pragma once

#include <cstring>

#include "core/droplets/camera/optics.h"
#include "tests/support/files.h"

namespace unscatter::test {

/// The preset, with each 4 x 4 pixels as one.
inline droplets::Optics binned_optics() {
  droplets::Optics optics = droplets::preset("pike");
  optics.sensor.columns /= 4;
  optics.sensor.rows /= 4;
  optics.sensor.pixel_mm *= 4;
  return optics;
}

template <class Value>
std::vector<Value> binary_values(const Path& path) {
  const std::string bytes = contents(path);
  std::vector<Value> values(bytes.size() / sizeof(Value));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace unscatter::test
