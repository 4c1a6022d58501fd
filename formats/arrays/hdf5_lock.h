#pragma once

#include <mutex>

namespace unscatter::formats {

/// Held for each use of HDF5, also through matio, since not every build of it is thread-safe.
inline std::recursive_mutex& hdf5_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace unscatter::formats
