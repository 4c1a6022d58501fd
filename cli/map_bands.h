#pragma once

#include <array>
#include <string>

#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// A float field of v1::SkinMaps.
struct MapBand {
  const char* name;
  const std::string& (v1::SkinMaps::*field)() const;
};

/// In the order of maps.img, where `flags` follows. The first four are the members of skin::Skin.
inline constexpr std::array kMapBands = {
    MapBand{"melanin_per_cm", &v1::SkinMaps::melanin_per_cm},
    MapBand{"blood_fraction", &v1::SkinMaps::blood_fraction},
    MapBand{"oxygen_saturation", &v1::SkinMaps::oxygen_saturation},
    MapBand{"reduced_scattering_per_cm", &v1::SkinMaps::reduced_scattering_per_cm},
    MapBand{"melanin_per_cm_sd", &v1::SkinMaps::melanin_per_cm_sd},
    MapBand{"blood_fraction_sd", &v1::SkinMaps::blood_fraction_sd},
    MapBand{"oxygen_saturation_sd", &v1::SkinMaps::oxygen_saturation_sd},
    MapBand{"reduced_scattering_per_cm_sd", &v1::SkinMaps::reduced_scattering_per_cm_sd},
    MapBand{"residual_rms", &v1::SkinMaps::residual_rms},
};

inline constexpr int kOxygenBand = 2;
inline constexpr int kResidualBand = 8;
inline constexpr int kFlagsBand = 9;

/// The bands that the picture and the summary show.
inline constexpr std::array kShownBands = {0, 1, kOxygenBand, 3, kResidualBand};

}  // namespace unscatter::cli
