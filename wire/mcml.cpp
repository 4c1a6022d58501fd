#include "wire/mcml.h"

#include "unscatter/array.h"
#include "wire/fields.h"

namespace unscatter::cli {

v1::Run to_wire(const mcml::Run& run) {
  v1::Run message;
  for (const mcml::Layer& layer : run.layers) {
    v1::Layer& each = *message.add_layers();
    each.set_n(layer.refractive_index);
    each.set_mua_per_cm(layer.mua_per_cm);
    each.set_mus_per_cm(layer.mus_per_cm);
    each.set_g(layer.anisotropy);
    each.set_thickness_cm(layer.thickness_cm);
  }
  message.set_n_above(run.index_above);
  message.set_n_below(run.index_below);

  // The wire's enums follow core's order, after their unspecified value.
  message.mutable_beam()->set_shape(wire::to_enum<v1::BeamShape>(run.beam.shape));
  message.mutable_beam()->set_radius_cm(run.beam.radius_cm);
  if (run.beam.numerical_aperture) {
    message.mutable_beam()->set_numerical_aperture(*run.beam.numerical_aperture);
  }
  for (const mcml::Fibre& fibre : run.fibres) {
    v1::Fibre& each = *message.add_fibres();
    each.set_distance_cm(fibre.distance_cm);
    each.set_radius_cm(fibre.radius_cm);
    each.set_below(fibre.below);
    if (fibre.numerical_aperture) {
      each.set_numerical_aperture(*fibre.numerical_aperture);
    }
  }

  v1::Grid& grid = *message.mutable_grid();
  grid.set_dz_cm(run.grid.dz_cm);
  grid.set_dr_cm(run.grid.dr_cm);
  grid.set_nz(run.grid.depths);
  grid.set_nr(run.grid.rings);
  grid.set_na(run.grid.angles);
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (run.profiles.has(profile.profile)) {
      v1::turn_on(*message.mutable_profiles(), profile.name);
    }
  }

  message.set_photons(run.photons);
  if (run.target_standard_error) {
    message.set_target_standard_error(*run.target_standard_error);
  }
  message.set_target_result(wire::to_enum<v1::TargetResult>(run.target_result));
  message.set_roulette(run.mcml_roulette ? v1::ROULETTE_MCML : v1::ROULETTE_FAST);
  message.set_max_steps(run.max_steps);
  message.set_stream(run.stream);
  return message;
}

mcml::Result from_wire(const v1::RunResult& result) {
  mcml::Result ours{
      .photons = result.photons(),
      .specular_reflectance = result.specular_reflectance(),
      .diffuse_reflectance = {result.diffuse_reflectance(), result.diffuse_reflectance_se()},
      .absorbed_fraction = {result.absorbed_fraction(), result.absorbed_fraction_se()},
      .transmittance = {result.transmittance(), result.transmittance_se()},
      .unfinished_fraction = result.unfinished_fraction(),
      .roulette_threshold = result.roulette_threshold()};
  for (const v1::FibreResult& fibre : result.fibres()) {
    ours.fibres.push_back({fibre.collected_fraction(), fibre.collected_fraction_se()});
  }
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (const v1::Array& array = v1::array_named(result.profiles(), profile.name);
        !array.data().empty()) {
      ours.profiles[profile.profile] = v1::elements<double>(array);
    }
  }
  return ours;
}

}  // namespace unscatter::cli
