#include "core/skin/scan_advice.h"

#include "core/skin/fit/flags.h"

namespace unscatter::skin {

void ScanAdvice::add(const FitResult& line, int pixels) {
  pixels_ += pixels;
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const auto has = [&](std::uint32_t flags) {
      return (line.flags()[pixel] & flags) != 0 ? 1 : 0;
    };
    const int is_skin = 1 - has(kNotFitted | kNotSkin);
    too_few_bands_ += has(kTooFewBands);
    saturated_ += has(kSaturatedBands);
    skin_ += is_skin;
    scattering_at_bound_ += is_skin * has(kScatteringAtBound);
    oxygen_at_bound_ += is_skin * has(kOxygenAtBound);
    doubtful_ += is_skin * has(kMostlyPrior | kAtAnEdge);
  }
}

std::optional<std::string> ScanAdvice::note() const {
  if (2 * too_few_bands_ > pixels_) {
    return 2 * saturated_ > pixels_
               ? "most pixels are saturated; check the saturation level"
               : "most pixels have too few usable bands; check that the references belong to this "
                 "scan, and that the panel covers the line";
  }
  if (is_mosaic_ && (10 * skin_ < pixels_ || 3 * oxygen_at_bound_ > 2 * skin_)) {
    return "the spectra are unlike skin's. Check that the frames are neither mirrored nor cropped "
           "off the grid of tiles, and that the responses are in the tile's order and include the "
           "camera's filter";
  }
  if (is_mosaic_ && 2 * doubtful_ > skin_) {
    return "most of the skin is flagged mostly_prior or at_an_edge, so single pixels say little, "
           "and the medians lean toward the priors. Pooling, more light or a closer view would "
           "help";
  }
  if (10 * skin_ < pixels_) {
    return "hardly any pixel looks like skin. If the scan shows skin, check the white, the "
           "interleave and the byte order. Reflectance runs from 0 to 1: raw counts need a white, "
           "and percentages a scale factor of 100";
  }
  if (2 * scattering_at_bound_ > skin_) {
    return "the scattering of most skin is on a bound, as when it gets other light than the white "
           "says. Check the white and the panel's reflectance; without priors, fit the gain";
  }
  return std::nullopt;
}

}  // namespace unscatter::skin
