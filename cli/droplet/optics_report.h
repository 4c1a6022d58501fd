// What both `optics` and `movie` make of an objective's maps.
#pragma once

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "core/droplets/camera/alignment.h"
#include "formats/text/files.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::cli {

/// The flags that say how frames are stored and how finely rays are traced.
struct CameraFlags {
  std::string packing_name;
  std::optional<double> ray_count;

  void add_to(std::vector<Flag>& flags);

  [[nodiscard]] std::optional<droplets::Packing> packing() const;
  /// Throws InvalidInput.
  [[nodiscard]] std::uint64_t rays() const;
};

v1::Array picture_array(const std::vector<float>& values, const droplets::Sensor& sensor);

/// `summed` may have no values.
v1::TraceOpticsRequest optics_request(const droplets::Optics& optics,
                                      const droplets::SummedFrame& summed, std::uint64_t rays);

/// The fitted positions, and how well they fit.
Json alignment_json(const v1::TraceOpticsResponse& response);
std::string alignment_text(const v1::TraceOpticsResponse& response);

std::string optics_picture(const std::string& title, const v1::TraceOpticsResponse& response,
                           const droplets::SummedFrame& summed);

}  // namespace unscatter::cli
