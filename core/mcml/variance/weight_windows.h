// Russian roulette and splitting by importance, after Wagner, Peplow and Mosher's FW-CADIS (2014).
//
// A packet should weigh in inverse proportion to its chance of being detected. Then as many packets
// are near a distant fibre as near the source, and few are spent where no detector looks. The
// chances come from diffusion theory. Where that is wrong the walk is slower, and never biased.
#pragma once

#include "core/mcml/detectors/fibre.h"
#include "core/mcml/variance/diffusion_mesh.h"
#include "core/mcml/variance/window.h"

namespace unscatter::mcml {

/// The steps that may be spent on each result, over those that the reflectance needs. With 0 the
/// windows ignore it.
struct Efforts {
  /// Counts only for a source at depth. Light from the surface needs no splitting to come back.
  double reflectance;
  double transmittance;
  double fibres;
  /// The windows also end the packets that matter little to the reflectance. Otherwise a round's
  /// own threshold does.
  bool thin_out;
};

struct WeightWindows {
  WindowGrid grid;
  std::vector<Window<float>> windows;
  std::vector<DiffusionMesh::Rows> layers;
  /// How often a packet may have to be split on its way to a detector.
  int generations = 0;
  double longest_way;     ///< The mean steps from the source to the farthest detector.
  double absorbed_share;  ///< Of a collision, on average.
  /// Not so for fibres near the beam where little light comes back at all. Packets would be split
  /// at the source, which takes away none of their noise.
  bool helps_fibres;
  float threshold_at_source;
  std::vector<float> thresholds_at_detectors;  ///< The top, the bottom, and then each fibre.
};

/// `fibres` are those that light can reach.
WeightWindows weight_windows(const Slab& slab, const Beam& beam, std::span<const Fibre> fibres,
                             const Efforts& efforts);

}  // namespace unscatter::mcml
