#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

namespace unscatter::formats {

struct AcquisitionTime {
  std::chrono::sys_time<std::chrono::milliseconds> instant;  ///< As if in UTC, if it has no zone.
  bool has_zone = false;

  /// In ISO 8601.
  [[nodiscard]] std::string text() const;
};

/// From a cube's provenance: ENVI's `acquisition time`, or Specim's and HySpex's date and start
/// time. Otherwise from a name such as TIVITA's, 2024_03_01_14_05_09_SpecCube.
std::optional<AcquisitionTime> acquisition_time(
    const std::map<std::string, std::string>& provenance, const std::string& name);

}  // namespace unscatter::formats
