#include "wire/mcml.h"

#include <fmt/format.h>

#include "unscatter/array.h"
#include "wire/enums.h"
#include "wire/fields.h"

namespace unscatter::wire {
namespace {

mcml::Layer layer_from(const v1::Layer& layer) {
  if (!layer.has_thickness_cm()) {
    throw InvalidInput("thickness_cm is missing; expected a length, or infinity");
  }
  if (!layer.has_g() && layer.mus_per_cm() > 0) {
    throw InvalidInput("g is missing; expected -1 to 1 in a layer that scatters");
  }
  return {.refractive_index = layer.n(),
          .mua_per_cm = layer.mua_per_cm(),
          .mus_per_cm = layer.mus_per_cm(),
          .anisotropy = layer.g(),
          .thickness_cm = layer.thickness_cm()};
}

}  // namespace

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

  message.mutable_beam()->set_shape(to_enum(run.beam.shape));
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
  message.set_target_is_relative(run.target_is_relative);
  message.set_target_result(to_enum(run.target_result));
  message.set_roulette(run.mcml_roulette ? v1::ROULETTE_MCML : v1::ROULETTE_FAST);
  message.set_max_steps(run.max_steps);
  message.set_stream(run.stream);
  return message;
}

v1::Run with_defaults(v1::Run run, std::uint32_t place, std::uint64_t max_photons) {
  if (!run.has_n_above()) {
    run.set_n_above(1);
  }
  if (!run.has_n_below()) {
    run.set_n_below(1);
  }
  if (!run.has_photons() && run.has_target_standard_error()) {
    run.set_photons(std::min(mcml::kPhotonsForATarget, max_photons));
  }
  if (!run.has_max_steps()) {
    run.set_max_steps(mcml::Run().max_steps);
  }
  if (!run.has_stream()) {
    run.set_stream(place);
  }
  if (run.beam().shape() == v1::BEAM_SHAPE_UNSPECIFIED) {
    run.mutable_beam()->set_shape(v1::BEAM_SHAPE_PENCIL);
  }
  if (run.roulette() == v1::ROULETTE_UNSPECIFIED) {
    run.set_roulette(v1::ROULETTE_FAST);
  }
  if (run.target_result() == v1::TARGET_RESULT_UNSPECIFIED) {
    run.set_target_result(v1::TARGET_RESULT_DIFFUSE_REFLECTANCE);
  }
  return run;
}

mcml::Run from_wire(const v1::Run& run) {
  if (!v1::Roulette_IsValid(run.roulette())) {
    refuse_enum("roulette", run.roulette(), *v1::Roulette_descriptor());
  }
  mcml::Run ours{
      .index_above = run.n_above(),
      .index_below = run.n_below(),
      .beam = {.shape = from_enum<mcml::BeamShape>("beam.shape", run.beam().shape()),
               .radius_cm = run.beam().radius_cm(),
               .numerical_aperture =
                   given(run.beam().has_numerical_aperture(), run.beam().numerical_aperture())},
      .grid = {.dz_cm = run.grid().dz_cm(),
               .dr_cm = run.grid().dr_cm(),
               .depths = run.grid().nz(),
               .rings = run.grid().nr(),
               .angles = run.grid().na()},
      .photons = run.photons(),
      .target_standard_error = given(run.has_target_standard_error(), run.target_standard_error()),
      .target_is_relative = run.target_is_relative(),
      .target_result = from_enum<mcml::TargetResult>("target_result", run.target_result()),
      .mcml_roulette = run.roulette() == v1::ROULETTE_MCML,
      .max_steps = run.max_steps(),
      .stream = run.stream()};
  for (const v1::Layer& layer : run.layers()) {
    ours.layers.push_back(in_context(fmt::format("layer {}", ours.layers.size() + 1),
                                     [&] { return layer_from(layer); }));
  }
  for (const v1::Fibre& fibre : run.fibres()) {
    ours.fibres.push_back(
        {.distance_cm = fibre.distance_cm(),
         .radius_cm = fibre.radius_cm(),
         .numerical_aperture = given(fibre.has_numerical_aperture(), fibre.numerical_aperture()),
         .below = fibre.below()});
  }
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (v1::switch_named(run.profiles(), profile.name)) {
      ours.profiles.add(profile.profile);
    }
  }
  return ours;
}

void fill(v1::RunResult& message, const mcml::Run& run, const mcml::Result& result) {
  message.set_photons(result.photons);
  message.set_specular_reflectance(result.specular_reflectance);
  message.set_diffuse_reflectance(result.diffuse_reflectance.value);
  message.set_diffuse_reflectance_se(result.diffuse_reflectance.standard_error);
  message.set_absorbed_fraction(result.absorbed_fraction.value);
  message.set_absorbed_fraction_se(result.absorbed_fraction.standard_error);
  message.set_transmittance(result.transmittance.value);
  message.set_transmittance_se(result.transmittance.standard_error);
  message.set_unfinished_fraction(result.unfinished_fraction);
  message.set_roulette_threshold(result.roulette_threshold);
  assign(message.mutable_notes(), result.notes);
  for (const mcml::Estimate& collected : result.fibres) {
    v1::FibreResult& fibre = *message.add_fibres();
    fibre.set_collected_fraction(collected.value);
    fibre.set_collected_fraction_se(collected.standard_error);
  }
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (run.profiles.has(profile.profile)) {
      v1::mutable_array_named(*message.mutable_profiles(), profile.name) =
          v1::make_array<double>(result.profiles.at(profile.profile), mcml::shape_of(run, profile));
    }
  }
}

mcml::Result from_wire(const v1::RunResult& result) {
  mcml::Result ours{
      .photons = result.photons(),
      .specular_reflectance = result.specular_reflectance(),
      .diffuse_reflectance = {result.diffuse_reflectance(), result.diffuse_reflectance_se()},
      .absorbed_fraction = {result.absorbed_fraction(), result.absorbed_fraction_se()},
      .transmittance = {result.transmittance(), result.transmittance_se()},
      .unfinished_fraction = result.unfinished_fraction(),
      .roulette_threshold = result.roulette_threshold(),
      .notes = {result.notes().begin(), result.notes().end()}};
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

}  // namespace unscatter::wire
