#pragma once

#include "unscatter/v1/skin.pb.h"

namespace unscatter::v1 {

/// Copies a map of chromophores and an optional probe into a model, from any types with the
/// members of those messages. The command line and the server both send these.
template <class Chromophores, class OptionalProbe>
void set_absorbers_and_probe(SkinModel& model, const Chromophores& chromophores,
                             const OptionalProbe& probe) {
  for (const auto& [name, given] : chromophores) {
    Chromophore& each = (*model.mutable_chromophores())[name];
    each.mutable_wavelengths_nm()->Assign(given.wavelengths_nm.begin(), given.wavelengths_nm.end());
    each.mutable_absorption_per_cm()->Assign(given.absorption_per_cm.begin(),
                                             given.absorption_per_cm.end());
    each.set_in_epidermis(given.in_epidermis);
  }
  if (probe) {
    Probe& fibres = *model.mutable_probe();
    fibres.set_distance_cm(probe->distance_cm);
    fibres.set_source_radius_cm(probe->source_radius_cm);
    fibres.set_detector_radius_cm(probe->detector_radius_cm);
    fibres.set_n_above(probe->index_above);
    if (const auto aperture = probe->numerical_aperture) {
      fibres.set_numerical_aperture(*aperture);
    }
  }
}

}  // namespace unscatter::v1
