#include "formats/text/axis_unit.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/text.h"

namespace unscatter::formats {

std::optional<AxisUnit> unit_named(std::string_view spelled) {
  std::string name = lower_case(spelled);
  std::erase_if(name, [](char letter) {
    return std::string_view("()[]").find(letter) != std::string_view::npos;
  });
  if (is_any_of(name, {"wavenumber*", "cm-1", "cm^-1", "1/cm"})) {
    return AxisUnit{.is_wavenumber = true};
  }
  for (const auto& [named, nanometres] :
       {std::pair(is_any_of(name, {"nm", "nanomet*"}), 1.0),
        std::pair(is_any_of(name, {"um", "\u00b5m", "\u03bcm", "micro*"}), 1e3),
        std::pair(is_any_of(name, {"mm", "millimet*"}), 1e6),
        std::pair(is_any_of(name, {"cm", "centimet*"}), 1e7),
        std::pair(is_any_of(name, {"m", "meter*", "metre*"}), 1e9),
        std::pair(is_any_of(name, {"angstrom*", "\u00c5", "\u00e5"}), 0.1)}) {
    if (named) {
      return AxisUnit{.nanometres = nanometres};
    }
  }
  return std::nullopt;
}

}  // namespace unscatter::formats
