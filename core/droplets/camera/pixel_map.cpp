#include "core/droplets/camera/pixel_map.h"

#include <algorithm>

#include "core/droplets/camera/fan.h"
#include "core/numerics/degrees.h"

namespace unscatter::droplets {
namespace {

constexpr int kOperationsForAFace = 70;
constexpr double kStepsInACell = 1U << TraceRays::kCellBits;

}  // namespace

std::uint64_t Tracing::device_bytes(const Optics& optics) {
  return sizeof(RayTally) * optics.sensor.pixels() * optics.colours.size();
}

Tracing::Tracing(const Optics& optics, std::uint64_t rays, std::unique_ptr<Workspace> workspace)
    : workspace_(std::move(workspace)), queue_(*workspace_) {
  const auto wanted = static_cast<double>(rays);
  check_within("rays", wanted, kAllowedRays);
  for (const Colour& colour : optics.colours) {
    const Fan fan = fan_of(train_of<double>(optics, colour.wavelength_nm));
    const double width = fan.azimuth.high - fan.azimuth.low;
    const double height = fan.rise.high - fan.rise.low;
    // Cells are about square, unless the fan is a slit.
    const double shape = std::clamp(width / height, 0.1, 10.0);
    const double runs_in_a_row = std::ceil(std::sqrt(wanted * shape) / TraceRays::kRun);
    const double columns = runs_in_a_row * TraceRays::kRun;
    const double rows = std::ceil(wanted / columns);

    const TraceRays pass{.train = train_of<float>(optics, colour.wavelength_nm),
                         .first_azimuth = static_cast<float>(fan.azimuth.low),
                         .azimuth_step = static_cast<float>(width / columns / kStepsInACell),
                         .first_rise = static_cast<float>(fan.rise.low),
                         .rise_step = static_cast<float>(height / rows / kStepsInACell),
                         .runs_in_a_row = static_cast<std::uint32_t>(runs_in_a_row),
                         .tallies = workspace_->allocate<RayTally>(optics.sensor.pixels())};
    workspace_->clear(pass.tallies, optics.sensor.pixels());
    lattices_.push_back({.pass = pass, .runs = static_cast<std::int64_t>(runs_in_a_row * rows)});
    queue_.add(pass, lattices_.back().runs, 0,
               TraceRays::kRun * kOperationsForAFace * (pass.train.count + 1));
  }
}

std::vector<PixelMap> Tracing::maps() const {
  std::vector<PixelMap> maps(lattices_.size());
  std::ranges::transform(lattices_, maps.begin(),
                         [&](const Lattice& each) { return map_of(each); });
  return maps;
}

PixelMap Tracing::map_of(const Lattice& lattice) const {
  const TraceRays& pass = lattice.pass;
  const std::vector<RayTally> tallies =
      workspace_->read(pass.tallies, pass.train.screen.columns * pass.train.screen.rows);
  const auto peak = static_cast<double>(std::ranges::max(tallies, {}, &RayTally::rays).rays);
  if (peak == 0) {
    throw InvalidInput("no ray reaches the sensor: all that pass the optics land beside it");
  }
  PixelMap map{.azimuth_deg = std::vector(tallies.size(), kNaN),
               .elevation_deg = std::vector(tallies.size(), kNaN),
               .irradiance = std::vector(tallies.size(), 0.0F),
               .peak_solid_angle_sr =
                   peak * kStepsInACell * pass.azimuth_step * kStepsInACell * pass.rise_step,
               .rays = static_cast<std::uint64_t>(lattice.runs * TraceRays::kRun)};
  for (std::size_t pixel = 0; pixel < tallies.size(); ++pixel) {
    const RayTally& tally = tallies[pixel];
    if (const auto rays = static_cast<double>(tally.rays); rays > 0) {
      const double azimuth =
          pass.first_azimuth + pass.azimuth_step * (static_cast<double>(tally.azimuths) / rays);
      const double rise =
          pass.first_rise + pass.rise_step * (static_cast<double>(tally.rises) / rays);
      map.azimuth_deg[pixel] = static_cast<float>(azimuth / kDegree);
      map.elevation_deg[pixel] = static_cast<float>(std::asin(rise) / kDegree);
      map.irradiance[pixel] = static_cast<float>(rays / peak);
    }
  }
  return map;
}

}  // namespace unscatter::droplets
