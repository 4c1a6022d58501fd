#include "cli/scan/imager_flags.h"

namespace unscatter::cli {

void ImagerFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(
      flags.end(),
      {{.names = "--wavelengths",
        .target = &wavelengths,
        .help = "The bands' wavelengths in nm (default: the file's, or those of the responses)",
        .placeholder = "MIN:MAX:STEP|FILE"},
       {.names = "--fwhm-nm",
        .target = &fwhm_nm,
        .help = "The width of the camera's bands (default: the header's, or their spacing)",
        .placeholder = "NM"},
       {.names = "--axes",
        .target = &axes,
        .help = "An array's axes, such as \"frame line pixel band\" (default: in that order, with "
                "the bands' axis known by its length)",
        .placeholder = "NAMES"},
       {.names = "--mosaic",
        .target = &mosaic,
        .help = "The scan is raw frames under tiles of filters, such as 4x4; or with each filter's "
                "band, such as 2x2:0,1,1,2",
        .placeholder = "WxH[:BANDS]"},
       {.names = "--video",
        .target = &video,
        .help = "The scan is a folder with a file for each frame"},
       {.names = "--pool",
        .target = &pool_radius,
        .help = "Average each spectrum with like ones up to this many pixels away, at most 3",
        .placeholder = "RADIUS"},
       {.names = "--pool-frames",
        .target = &pool_frames,
        .help = "Likewise over about this many frames, where the scene is still",
        .placeholder = "N"}});
  responses.add_to(flags);
}

FrameSettings ImagerFlags::frame() const {
  check_within("--pool", pool_radius, {.low = 0, .high = PoolPixels::kLargestRadius});
  check_within("--pool-frames", pool_frames, {.low = 1, .high = 1000});
  FrameSettings settings{.pool_radius = pool_radius, .pool_frames = pool_frames};
  if (mosaic.empty()) {
    return settings;
  }
  const auto numbers = [](const std::string& text, char separator, std::size_t count) {
    std::vector<int> whole;
    for (const double number :
         parse_numbers("--mosaic", text, separator, count, "WxH, such as 4x4 or 2x2:0,1,1,2")) {
      whole.push_back(
          static_cast<int>(whole_number("a number in --mosaic", number, {.low = 0, .high = 255})));
    }
    return whole;
  };
  const std::size_t colon = mosaic.find(':');
  const std::vector<int> size = numbers(mosaic.substr(0, colon), 'x', 2);
  settings.mosaic = {.width = size[0],
                     .height = size[1],
                     .bands = colon == std::string::npos
                                  ? std::vector<int>()
                                  : numbers(mosaic.substr(colon + 1), ',', 0)};
  return settings;
}

}  // namespace unscatter::cli
