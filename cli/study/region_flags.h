#pragma once

#include "cli/common/command.h"
#include "core/imaging/region.h"

namespace unscatter::cli {

/// The flags that give regions. Whatever reads them throws InvalidInput.
struct RegionFlags {
  std::vector<std::string> rectangles;
  std::vector<std::string> outlines;

  void add_to(std::vector<Flag>& flags);
  /// Tells the user what the files held besides.
  [[nodiscard]] std::vector<Region> read() const;
};

}  // namespace unscatter::cli
