// Where the droplet and the sensor really are, from the shadow of the port.
#pragma once

#include <functional>
#include <string>

#include "core/droplets/camera/optics.h"

namespace unscatter::droplets {

/// A sum or a mean of frames, in which the fringes have washed out.
struct SummedFrame {
  std::vector<float> values;       ///< Row by row.
  std::optional<Channel> channel;  ///< Of every pixel, or none for a mosaic.

  /// A channel's value at every pixel, or nothing if the frame holds another channel.
  [[nodiscard]] std::vector<float> values_of(Channel wanted, Mosaic mosaic) const;
};

struct Alignment {
  Optics optics;
  double edge_rms_px;  ///< From the outline to the shadow's edge.
  double edge_share;   ///< The share of the outline along which that edge was found.
  std::vector<std::string> notes;
};

/// Moves the droplet and the sensor, and rolls the sensor, until the rays' outline lies on the
/// shadow's edge. `optics` must be checked. Throws InvalidInput if there is no such edge, and
/// Cancelled.
Alignment align(const Optics& optics, const SummedFrame& summed,
                const std::function<bool()>& cancelled);

}  // namespace unscatter::droplets
