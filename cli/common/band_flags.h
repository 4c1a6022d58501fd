// The flags that describe an instrument's bands. Whatever reads them throws InvalidInput.
#pragma once

#include "cli/common/command.h"
#include "core/imaging/measured_responses.h"

namespace unscatter::cli {

struct ResponseFlags {
  std::string file;
  std::string lamp;

  void add_to(std::vector<Flag>& flags);
  /// Without bands, if none are given.
  [[nodiscard]] MeasuredResponses read() const;
};

/// From MIN:MAX:STEP, a list with commas, or a file that holds a list.
std::vector<double> parse_wavelengths(const std::string& text);

}  // namespace unscatter::cli
