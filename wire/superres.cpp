#include "wire/superres.h"

#include <fmt/format.h>

#include "core/base/error.h"
#include "wire/enums.h"
#include "wire/fields.h"

namespace unscatter::wire {

superres::Shape shape_from(const Extents& extents) {
  if (extents.size() != 5) {
    throw InvalidInput(fmt::format(
        "the frames' shape has {} axes; expected 5: frames, channels, z, y and x", extents.size()));
  }
  const auto at = [&](int axis) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(extents[axis], INT64_MAX));
  };
  return {.frames = at(0), .channels = at(1), .voxels = {at(4), at(3), at(2)}};
}

Extents to_wire(const superres::Shape& shape) {
  const std::array extents{shape.frames, shape.channels, shape.voxels[2], shape.voxels[1],
                           shape.voxels[0]};
  return {extents.begin(), extents.end()};
}

superres::Settings settings_from(v1::ResolveSettings& used, const superres::Shape& shape) {
  constexpr std::int64_t kUsualWindow = 4;
  superres::Settings ours{
      .in_three_dimensions = used.three_dimensions(),
      .prior = from_enum<superres::Prior>("prior", used.prior()),
      .blur = from_enum<superres::Blur>("blur", used.blur()),
      .window = used.slides() ? std::min(kUsualWindow, shape.frames) : shape.frames,
      .slides = used.slides(),
      .noise_sd = given(used.has_noise_sd(), used.noise_sd()),
      .prior_weight = given(used.has_prior_weight(), used.prior_weight())};
  ours.scale = used.has_scale() ? clamped(used.scale()) : ours.scale;
  ours.iterations = used.has_iterations() ? clamped(used.iterations()) : ours.iterations;
  ours.window = used.has_window() ? used.window() : ours.window;
  if (ours.blur == superres::Blur::kGaussian) {
    ours.fwhm_voxels = used.has_fwhm_voxels() ? used.fwhm_voxels() : ours.fwhm_voxels;
    used.set_fwhm_voxels(ours.fwhm_voxels);
  } else if (used.has_fwhm_voxels()) {
    throw InvalidInput("fwhm_voxels is given, and the blur is a box; expected a Gaussian one");
  }
  for (const v1::Shift& shift : used.shifts()) {
    ours.shifts.push_back({shift.x_voxels(), shift.y_voxels(), shift.z_voxels()});
  }
  superres::check(shape, ours);
  used.set_scale(ours.scale);
  used.set_prior(to_enum(ours.prior));
  used.set_blur(to_enum(ours.blur));
  used.set_iterations(ours.iterations);
  used.set_window(ours.window);
  return ours;
}

v1::Shift to_wire(const superres::Shift& shift) {
  v1::Shift message;
  message.set_x_voxels(shift[0]);
  message.set_y_voxels(shift[1]);
  message.set_z_voxels(shift[2]);
  return message;
}

void fill(v1::ResolveReport& report, const superres::SeriesEstimates& estimates) {
  for (const superres::Shift& shift : estimates.shifts()) {
    *report.add_shifts() = to_wire(shift);
  }
  for (const superres::ChannelFindings& findings : estimates.channels()) {
    v1::ChannelWeights& channel = *report.add_channels();
    channel.set_noise_sd(findings.noise_sd);
    channel.set_prior_weight(findings.prior_weight);
    if (findings.edge_slope) {
      channel.set_edge_slope(*findings.edge_slope);
    }
  }
  for (const std::int64_t frame : estimates.redundant_frames()) {
    report.add_redundant_frames(frame);
  }
  for (const std::string& note : estimates.notes()) {
    report.add_notes(note);
  }
}

}  // namespace unscatter::wire
