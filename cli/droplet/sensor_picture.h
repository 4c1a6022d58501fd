// A value for each of a sensor's pixels: a summed frame, a dark frame or a mask.
#pragma once

#include <functional>

#include "formats/droplets/movie.h"

namespace unscatter::cli {

/// The mean of a movie's whole frames, or of some hundreds spread over it. `go_on` is told how many
/// have been passed, and may throw. Throws InvalidInput if there is none.
std::vector<float> mean_frame(formats::Movie& movie, droplets::Packing packing,
                              const std::function<void(std::uint64_t)>& go_on);

/// A PNG's grey at eight bits, one bare frame of .u32 or .f32, or a movie's mean frame. Throws
/// InvalidInput that names the file.
std::vector<float> read_picture(const formats::Path& path, droplets::Mosaic size,
                                std::optional<droplets::Packing> packing);

/// The count at which the sensor clipped the movie's first frames, if they show one below full
/// scale.
std::optional<double> clipping_in(formats::Movie movie, droplets::Packing packing);

}  // namespace unscatter::cli
