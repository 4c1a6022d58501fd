#include "server/streams/stream_calibration.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "unscatter/samples.h"
#include "wire/fields.h"
#include "wire/skin_lines.h"

namespace unscatter::server {
namespace {

UncalibratedCamera camera_of(const LineFormat& format, const v1::StreamOpened& stream,
                             const References& references) {
  const v1::StreamSetup& setup = stream.setup();
  const std::vector<double> panel = check_without_white(format, references);
  UncalibratedCamera camera{
      .format = format,
      .saturation_level = setup.saturation_level(),
      .wavelengths_nm = {setup.wavelengths_nm().begin(), setup.wavelengths_nm().end()},
      .window = {stream.fitted_bands().begin(), stream.fitted_bands().end()},
      .dark = std::vector<float>(format.samples()),
      .panel_reflectance = std::reduce(panel.begin(), panel.end()) / format.bands};
  std::ranges::sort(camera.window, {}, [&](int band) { return camera.wavelengths_nm[band]; });
  for (std::size_t i = 0; references.dark && i < format.samples(); ++i) {
    camera.dark[i] = (*references.dark)(static_cast<int>(i % format.pixels),
                                        static_cast<int>(i / format.pixels));
  }
  return camera;
}

}  // namespace

StreamCalibration::StreamCalibration(const LineFormat& format, std::optional<FramePlan> frame,
                                     const v1::StreamOpened& stream, v1::References references)
    : format_(format),
      frame_(std::move(frame)),
      saturation_level_(stream.setup().saturation_level()),
      window_(stream.fitted_bands().begin(), stream.fitted_bands().end()),
      wavelengths_nm_(wire::list_of(stream.setup().wavelengths_nm())),
      references_(std::move(references)) {
  if (!references_.find_panel()) {
    if (!has_white()) {
      throw InvalidInput(
          "the references have no white; expected a white or find_panel, and optionally a dark");
    }
    return;
  }
  if (references_.has_exposure_ratio()) {
    throw InvalidInput(
        "find_panel is set with an exposure_ratio; expected none, since the panel "
        "is exposed as the lines are");
  }
  const References given = wire::from_wire(references_);
  finder_.emplace(camera_of(format, stream, given));
  if (has_white()) {
    std::ignore = calibration();
    finder_->assume(given.white);
  }
}

std::pair<Calibration, WhiteCheck> StreamCalibration::calibration() const {
  const References given = wire::from_wire(references_);
  return frame_ ? frame_->calibrate(given, saturation_level_, window_, wavelengths_nm_)
                : calibrate(format_, given, saturation_level_, window_, wavelengths_nm_);
}

std::optional<v1::FoundPanel> StreamCalibration::look_at(std::uint64_t index,
                                                         const LineView& line) {
  const std::optional<FoundPanel> found = finder_ ? finder_->add(index, line) : std::nullopt;
  if (!found) {
    return std::nullopt;
  }
  v1::FoundPanel panel;
  panel.set_first_line(found->first_line);
  panel.set_last_line(found->last_line);
  panel.set_first_pixel(found->white.first_pixel);
  panel.set_last_pixel(found->white.last_pixel);
  v1::set_floats(*panel.mutable_white(), format_.pixels, found->white.samples);
  *references_.mutable_white() = panel.white();
  return panel;
}

std::string StreamCalibration::obstacle() const {
  return finder_ ? finder_->obstacle() : "";
}

}  // namespace unscatter::server
