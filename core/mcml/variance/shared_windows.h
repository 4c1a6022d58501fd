// One table of weight windows for all runs whose optics are alike, as a spectrum's neighbours are.
//
// Importance need only be rough, so it is worked out for the optics rounded to a few binary digits.
// A run that is alone is rounded too, and so its result does not depend on who shares its table.
#pragma once

#include <map>
#include <mutex>

#include "core/mcml/variance/weight_windows.h"

namespace unscatter::mcml {

class SharedWindows {
 public:
  /// As `weight_windows`. The light falls by e about `falls` times on its way to the faintest
  /// detector, and the rounding is finer for more. Thread-safe.
  const WeightWindows& find(const Slab& slab, const Beam& beam, std::span<const Fibre> fibres,
                            const Efforts& efforts, double falls);

  /// What an entry takes beside its windows.
  static constexpr std::size_t kBytesPerLayer = (5 * sizeof(double)) + sizeof(DiffusionMesh::Rows);

 private:
  struct Entry {
    std::once_flag made;
    WeightWindows windows;
  };

  Entry& entry_for(std::vector<double> key);

  std::mutex mutex_;
  std::map<std::vector<double>, Entry> entries_;
};

}  // namespace unscatter::mcml
