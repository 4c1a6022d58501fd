#include "core/superres/settings.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/check.h"

namespace unscatter::superres {
namespace {

constexpr double kMaxWindowValues = 1 << 28;
constexpr double kMaxResolvedAtOnce = 1 << 27;

void check_count(std::string_view what, std::int64_t count, Interval allowed) {
  whole_number(what, static_cast<double>(count), allowed);
}

void check_size(const Shape& shape, const Settings& settings) {
  constexpr Triple<const char*> kNames = {"the size along x", "the size along y",
                                          "the size along z"};
  if (settings.in_three_dimensions && shape.voxels[2] == 1) {
    throw InvalidInput("the frames are single slices; three dimensions need at least 4");
  }
  check_count("the number of channels", shape.channels, {.low = 1, .high = 4096});
  double at_once = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_resolved = axis < settings.axes();
    check_count(kNames[axis], shape.voxels[axis], {.low = is_resolved ? 4.0 : 1.0, .high = 16'384});
    at_once *= is_resolved ? static_cast<double>(shape.voxels[axis] * settings.scale) : 1;
  }
  if (at_once > kMaxResolvedAtOnce) {
    throw InvalidInput(fmt::format("a resolved {} would have {:.0f} voxels; the limit is {:.0f}",
                                   settings.in_three_dimensions ? "volume" : "slice", at_once,
                                   kMaxResolvedAtOnce));
  }
  const double values =
      static_cast<double>(settings.window) * static_cast<double>(shape.frame_values());
  if (values > kMaxWindowValues) {
    throw InvalidInput(fmt::format("a window of {} frames has {:.0f} values; the limit is {:.0f}",
                                   settings.window, values, kMaxWindowValues));
  }
}

void check_shifts(const Shape& shape, const Settings& settings) {
  if (!settings.shifts.empty() && std::ssize(settings.shifts) != shape.frames) {
    throw InvalidInput(fmt::format("there are {} shifts; expected one for each of {} frames",
                                   settings.shifts.size(), shape.frames));
  }
  for (const Shift& shift : settings.shifts) {
    for (int axis = 0; axis < 3; ++axis) {
      const double most = axis < settings.axes() ? static_cast<double>(shape.voxels[axis]) / 2 : 0;
      check_within(axis < settings.axes() ? "a shift, in voxels," : "in-plane, a shift along z",
                   shift[axis], {.low = 0 - most, .high = most});
    }
  }
}

}  // namespace

Shape Settings::resolved(const Shape& shape) const {
  Shape result{.frames = slides ? shape.frames : shape.frames / window,
               .channels = shape.channels,
               .voxels = shape.voxels};
  for (int axis = 0; axis < axes(); ++axis) {
    result.voxels[axis] *= scale;
  }
  return result;
}

std::int64_t Settings::first_frame(std::int64_t result, const Shape& shape) const {
  return slides ? std::clamp<std::int64_t>(result - (window - 1) / 2, 0, shape.frames - window)
                : result * window;
}

void check(const Shape& shape, const Settings& settings) {
  if (shape.frames == 1) {
    throw InvalidInput(
        "there is only one frame; expected at least two, shifted against each other: as files, or "
        "along a series' axis of time");
  }
  check_count("the number of frames", shape.frames, {.low = 2, .high = 100'000});
  check_count("the window, in frames,", settings.window,
              {.low = 2, .high = std::min(static_cast<double>(shape.frames), 64.0)});
  if (!settings.slides && shape.frames % settings.window != 0) {
    throw InvalidInput(fmt::format(
        "{} frames do not fill windows of {}; expected a multiple, or a window that slides",
        shape.frames, settings.window));
  }
  check_count("scale", settings.scale, {.low = 2, .high = 4});
  check_count("iterations", settings.iterations, {.low = 1, .high = 1000});
  check_within("fwhm_voxels", settings.fwhm_voxels, {.low = 0.6, .high = 2.5});
  check_within("noise_sd", settings.noise_sd.value_or(0), {.low = 0, .high = 1e38});
  check_within("prior_weight", settings.prior_weight.value_or(0), {.low = 0, .high = 1e6});
  check_size(shape, settings);
  check_shifts(shape, settings);
}

}  // namespace unscatter::superres
