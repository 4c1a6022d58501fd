#include "cli/droplet/optics_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/droplets/camera/pixel_map.h"
#include "figures/droplets.h"
#include "wire/droplets.h"
#include "wire/enums.h"
#include "wire/fields.h"

namespace unscatter::cli {

void CameraFlags::add_to(std::vector<Flag>& flags) {
  flags.push_back(
      {.names = "--packing",
       .target = &packing_name,
       .help = "How a pixel's two bytes hold its value; pike in an AVI, and uint16 in bare frames",
       .choices = {"uint16", "pike"}});
  flags.push_back({.names = "--rays",
                   .target = &ray_count,
                   .help = "To trace for each colour; 5e7 unless given",
                   .placeholder = "N"});
}

std::optional<droplets::Packing> CameraFlags::packing() const {
  return wire::given(!packing_name.empty(), packing_name == "pike" ? droplets::Packing::kPike
                                                                   : droplets::Packing::kUint16);
}

std::uint64_t CameraFlags::rays() const {
  return whole_number("--rays", ray_count.value_or(droplets::Tracing::kDefaultRays),
                      droplets::Tracing::kAllowedRays);
}

v1::Array picture_array(const std::vector<float>& values, const droplets::Sensor& sensor) {
  return v1::make_array<float>(values, {static_cast<std::uint64_t>(sensor.rows),
                                        static_cast<std::uint64_t>(sensor.columns)});
}

v1::TraceOpticsRequest optics_request(const droplets::Optics& optics,
                                      const droplets::SummedFrame& summed, std::uint64_t rays) {
  v1::TraceOpticsRequest request;
  *request.mutable_optics() = wire::to_wire(optics);
  request.set_rays(rays);
  if (!summed.values.empty()) {
    *request.mutable_summed()->mutable_values() = picture_array(summed.values, optics.sensor);
  }
  if (summed.channel) {
    request.mutable_summed()->set_channel(wire::to_enum(*summed.channel));
  }
  return request;
}

Json alignment_json(const v1::TraceOpticsResponse& response) {
  const droplets::Optics optics = wire::from_wire(response.used());
  const v1::Alignment& alignment = response.alignment();
  return {{"droplet_mm", optics.droplet_mm},
          {"sensor_centre_mm", optics.sensor.centre_mm},
          {"sensor_roll_deg", optics.sensor.roll_deg},
          {"edge_rms_px", response.has_alignment() ? alignment.edge_rms_px() : NAN},
          {"edge_share", response.has_alignment() ? alignment.edge_share() : NAN}};
}

std::string alignment_text(const v1::TraceOpticsResponse& response) {
  const droplets::Optics optics = wire::from_wire(response.used());
  return fmt::format(
      "The droplet is at ({:.3f}) mm, and the sensor at ({:.3f}) mm, rolled by {:.2f}°{}",
      fmt::join(optics.droplet_mm, ", "), fmt::join(optics.sensor.centre_mm, ", "),
      optics.sensor.roll_deg,
      response.has_alignment()
          ? fmt::format("; {:.0f}% of the outline has an edge, {:.2f} pixels from it",
                        100 * response.alignment().edge_share(), response.alignment().edge_rms_px())
          : ", as given");
}

std::string optics_picture(const std::string& title, const v1::TraceOpticsResponse& response,
                           const droplets::SummedFrame& summed) {
  const droplets::Optics optics = wire::from_wire(response.used());
  const auto image = [&](std::vector<float> pixels) {
    return figures::Image<float>{
        .width = optics.sensor.columns, .height = optics.sensor.rows, .pixels = std::move(pixels)};
  };
  std::vector<figures::OpticsRow> rows;
  for (int i = 0; const droplets::Colour& colour : optics.colours) {
    const v1::ColourMaps& maps = response.colours(i++);
    rows.push_back({.colour = colour,
                    .azimuth_deg = image(v1::elements<float>(maps.azimuth_deg())),
                    .irradiance = image(v1::elements<float>(maps.irradiance())),
                    .summed = image(summed.values_of(colour.channel, optics.sensor.mosaic())),
                    .outline = v1::rows<droplets::Spot<double>, double>(maps.outline())});
  }
  return figures::optics_png(title, alignment_text(response), rows);
}

}  // namespace unscatter::cli
