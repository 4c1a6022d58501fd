// The headings of a movie that unscatter makes up, as the Pike's driver writes them.
#pragma once

#include <string>

#include "core/droplets/camera/mosaic.h"

namespace unscatter::formats {

inline constexpr const char* kSyntheticMovieMark = "Synthetic frames by unscatter.";

/// The start of an AVI, which has that mark.
std::string avi_heading(droplets::Mosaic size, std::uint32_t frames, double period_s);
std::string avi_frame_heading(droplets::Mosaic size);

}  // namespace unscatter::formats
