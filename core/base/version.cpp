#include "core/base/version.h"

namespace unscatter {

std::string version() {
  return UNSCATTER_VERSION;
}

}  // namespace unscatter
