#pragma once

#include <cmath>
#include <optional>
#include <string_view>

namespace unscatter::formats {

/// A unit of a spectrum's axis.
struct AxisUnit {
  double nanometres = 1;
  bool is_wavenumber = false;

  [[nodiscard]] double to_nm(double value) const {
    const double exact = is_wavenumber ? 1e7 / value : value * nanometres;
    // Rounded, so that 0.45 micrometres lies inside a window that starts at 450 nm.
    return exact == value ? value : std::round(exact * 1e6) / 1e6;
  }
};

/// In any case, and with or without brackets around it.
std::optional<AxisUnit> unit_named(std::string_view spelled);

}  // namespace unscatter::formats
