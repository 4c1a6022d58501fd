#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "core/base/text.h"
#include "core/imaging/line.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// A float field of v1::SkinMaps.
struct MapBand {
  const char* name;
  const std::string& (v1::SkinMaps::*field)() const;
};

/// In the order of maps.img, where `flags` and any other maps follow. The first four are the
/// members of skin::Skin.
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
inline constexpr int kFlagBits = 24;

/// The names of all bands of maps.img.
inline std::vector<std::string> map_names(const v1::StreamOpened& opened) {
  std::vector<std::string> names(kMapBands.size());
  std::ranges::transform(kMapBands, names.begin(), &MapBand::name);
  names.emplace_back("flags");
  names.insert(names.end(), opened.other_maps().begin(), opened.other_maps().end());
  return names;
}

/// These read a line of maps.img.
inline std::uint32_t flags_at(const LineView& maps, int pixel) {
  return static_cast<std::uint32_t>(maps(pixel, kFlagsBand));
}
inline bool is_fitted_skin(const LineView& maps, int pixel) {
  return !std::isnan(maps(pixel, 0)) && (flags_at(maps, pixel) & v1::PIXEL_FLAG_NOT_SKIN) == 0;
}
inline bool is_doubtful(const LineView& maps, int pixel) {
  constexpr std::uint32_t kDoubts = v1::PIXEL_FLAG_MOSTLY_PRIOR | v1::PIXEL_FLAG_AT_AN_EDGE;
  return (flags_at(maps, pixel) & kDoubts) != 0;
}

/// The names of the bits that are set, such as "too_few_bands".
inline std::vector<std::string> flag_names(std::uint32_t flags) {
  std::vector<std::string> names;
  for (; flags != 0; flags &= flags - 1) {
    const int bit = std::countr_zero(flags);
    const auto flag = static_cast<v1::PixelFlag>(1U << static_cast<unsigned>(bit));
    names.push_back(
        v1::PixelFlag_IsValid(flag)
            ? lower_case(v1::PixelFlag_Name(flag)).substr(std::string_view("pixel_flag_").size())
            : "bit_" + std::to_string(bit));
  }
  return names;
}

}  // namespace unscatter::cli
