#include "wire/imaging.h"

#include "wire/fields.h"

namespace unscatter::wire {
namespace {

Curve curve_from(const v1::SpectralCurve& curve) {
  return {.wavelengths_nm = list_of(curve.wavelengths_nm()), .values = list_of(curve.values())};
}

void fill_curve(v1::SpectralCurve& message, const Curve& curve) {
  assign(message.mutable_wavelengths_nm(), curve.wavelengths_nm);
  assign(message.mutable_values(), curve.values);
}

}  // namespace

MeasuredResponses from_wire(const v1::BandResponses& responses) {
  MeasuredResponses ours{.lamp = curve_from(responses.lamp())};
  std::ranges::transform(responses.bands(), std::back_inserter(ours.bands), curve_from);
  return ours;
}

v1::BandResponses to_wire(const MeasuredResponses& responses) {
  v1::BandResponses message;
  for (const Curve& band : responses.bands) {
    fill_curve(*message.add_bands(), band);
  }
  if (!responses.lamp.values.empty()) {
    fill_curve(*message.mutable_lamp(), responses.lamp);
  }
  return message;
}

FrameSettings from_wire(const v1::CameraFrame& frame) {
  FrameSettings::Mosaic mosaic{.width = clamped(frame.mosaic().width()),
                               .height = clamped(frame.mosaic().height())};
  std::ranges::transform(frame.mosaic().bands(), std::back_inserter(mosaic.bands), clamped);
  return {.rows = clamped(frame.rows()),
          .mosaic = given(frame.has_mosaic(), mosaic),
          .pool_radius = clamped(frame.pool_radius()),
          .pool_frames = std::max(clamped(frame.pool_frames()), 1)};
}

v1::CameraFrame to_wire(const FrameSettings& frame) {
  v1::CameraFrame message;
  message.set_rows(frame.rows);
  if (frame.mosaic) {
    message.mutable_mosaic()->set_width(frame.mosaic->width);
    message.mutable_mosaic()->set_height(frame.mosaic->height);
    assign(message.mutable_mosaic()->mutable_bands(), frame.mosaic->bands);
  }
  message.set_pool_radius(frame.pool_radius);
  message.set_pool_frames(frame.pool_frames);
  return message;
}

}  // namespace unscatter::wire
