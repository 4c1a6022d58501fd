#include "wire/skin_lines.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/version.h"
#include "unscatter/samples.h"
#include "wire/device.h"
#include "wire/enums.h"
#include "wire/fields.h"
#include "wire/imaging.h"
#include "wire/skin.h"

namespace unscatter::wire {
namespace {

int narrow(std::string_view name, std::uint32_t value) {
  constexpr int kLargest = std::numeric_limits<int>::max();
  if (value > std::uint32_t{kLargest}) {
    throw InvalidInput(fmt::format("{} is {}; expected at most {}", name, value, kLargest));
  }
  return static_cast<int>(value);
}

LineView view(const std::string& name, const v1::Samples& samples) {
  const LineFormat format{
      .pixels = narrow(name + ".pixels", samples.pixels()),
      .bands = narrow(name + ".bands", samples.bands()),
      .type = from_required_enum<SampleType>(name + ".sample_type", samples.sample_type()),
      .layout = from_required_enum<Layout>(name + ".layout", samples.layout())};
  check_size(name + ".data", samples.data().size(), format);
  return {.format = format, .data = samples.data().data()};
}

bool masks_skin(const v1::Outputs& outputs) {
  return !outputs.has_skin_mask() || outputs.skin_mask();
}

}  // namespace

std::vector<skin::Map> other_maps(const skin::LinePlan& plan) {
  const auto has_field = [&](int row) {
    return row < skin::ResultLayout::value_row(skin::kMainMaps) ||
           (row >= plan.layout.sd_row(0) && row < plan.layout.sd_row(skin::kMainMaps));
  };
  std::vector<skin::Map> others;
  std::ranges::copy_if(plan.maps, std::back_inserter(others),
                       [&](const skin::Map& map) { return !has_field(map.row); });
  return others;
}

skin::LineSettings from_wire(const v1::StreamSetup& setup) {
  skin::LineSettings settings{
      .pixels = narrow("pixels", setup.pixels()),
      .wavelengths_nm = list_of(setup.wavelengths_nm()),
      .fwhm_nm = list_of(setup.fwhm_nm()),
      .responses = from_wire(setup.responses()),
      .frame = given(setup.has_frame(), from_wire(setup.frame())),
      .type = from_required_enum<SampleType>("sample_type", setup.sample_type()),
      .layout = from_required_enum<Layout>("layout", setup.layout()),
      .noise_filter = setup.noise_filter(),
      .solver = from_enum<skin::Solver>("solver", setup.solver()),
      .model = from_wire(setup.model()),
      .outputs = {
          .dermal_absorption = setup.outputs().dermal_absorption(),
          .indices = setup.outputs().indices(),
          .mask = masks_skin(setup.outputs()) ? skin::SkinMask::kOfScene : skin::SkinMask::kNone,
          .unmixing = given(setup.outputs().has_unmixing(), from_wire(setup.outputs().unmixing())),
          .parameters = {setup.outputs().parameters().begin(),
                         setup.outputs().parameters().end()}}};
  if (settings.solver == skin::Solver::kMonteCarlo) {
    throw InvalidInput(
        "solver is SOLVER_MONTE_CARLO; expected SOLVER_TRANSPORT, which gives the same without "
        "noise");
  }
  if (setup.has_frame() && !setup.frame().has_mosaic() && setup.layout() == v1::LAYOUT_BIL) {
    throw InvalidInput(
        "layout is LAYOUT_BIL; expected LAYOUT_BIP or LAYOUT_BSQ for a cube's frames");
  }
  if (setup.has_saturation_level()) {
    settings.saturation_level = setup.saturation_level();
  }
  for (const std::uint32_t band : setup.bad_bands()) {
    settings.bad_bands.push_back(narrow("one of bad_bands", band));
  }
  return settings;
}

References from_wire(const v1::References& references) {
  References result{
      .white = references.has_white() ? view("white", references.white()) : LineView{},
      .panel_reflectance = list_of(references.panel_reflectance()),
      .exposure_ratio = references.has_exposure_ratio() ? references.exposure_ratio() : 1};
  if (references.has_dark()) {
    result.dark = view("dark", references.dark());
  }
  return result;
}

void check_size(std::string_view name, std::size_t bytes, const LineFormat& format) {
  if (bytes != format.bytes()) {
    throw InvalidInput(
        fmt::format("{} has {} bytes; expected {}: {} pixels x {} bands x {} bytes a sample", name,
                    bytes, format.bytes(), format.pixels, format.bands, format.sample_bytes()));
  }
}

v1::StreamOpened describe(const v1::StreamSetup& setup, const skin::LinePlan& plan,
                          const DeviceInfo& device) {
  v1::StreamOpened opened;
  opened.set_version(version());
  *opened.mutable_device() = to_wire(device);

  v1::StreamSetup& used = *opened.mutable_setup();
  used = setup;
  used.set_saturation_level(plan.saturation_level);
  used.mutable_outputs()->set_skin_mask(masks_skin(setup.outputs()));
  used.set_solver(to_enum(plan.solver));
  *used.mutable_model() = to_wire(plan.model.spelled_out(plan.solver));
  if (!setup.outputs().has_standard_deviations()) {
    used.mutable_outputs()->set_standard_deviations(true);
  }

  opened.mutable_fitted_bands()->Assign(plan.camera_bands.begin(),
                                        plan.camera_bands.begin() + plan.fit.bands());
  std::ranges::sort(*opened.mutable_fitted_bands());
  assign(opened.mutable_ignored_bands(), plan.ignored_bands);
  for (const skin::Map& map : other_maps(plan)) {
    opened.add_other_maps(map.name);
  }
  assign(opened.mutable_notes(), plan.notes);
  opened.set_map_columns(plan.frame ? plan.frame->columns() : plan.format.pixels);
  opened.set_map_rows(plan.frame ? plan.frame->rows() : 1);
  return opened;
}

void fill(v1::SkinMaps& maps, const skin::FitResult& result, const LineFormat& format,
          const v1::Outputs& outputs, std::span<const skin::Map> others) {
  const std::size_t row = sizeof(float) * format.pixels;
  const auto copy = [](std::string* to, const void* from, std::size_t bytes) {
    to->assign(static_cast<const char*>(from), bytes);
  };
  copy(maps.mutable_melanin_per_cm(), result.value(0), row);
  copy(maps.mutable_blood_fraction(), result.value(1), row);
  copy(maps.mutable_oxygen_saturation(), result.value(2), row);
  copy(maps.mutable_reduced_scattering_per_cm(), result.value(3), row);
  copy(maps.mutable_residual_rms(), result.residual_rms(), row);
  copy(maps.mutable_flags(), result.flags(), row);
  if (outputs.standard_deviations()) {
    copy(maps.mutable_melanin_per_cm_sd(), result.sd(0), row);
    copy(maps.mutable_blood_fraction_sd(), result.sd(1), row);
    copy(maps.mutable_oxygen_saturation_sd(), result.sd(2), row);
    copy(maps.mutable_reduced_scattering_per_cm_sd(), result.sd(3), row);
  }
  maps.clear_others();
  for (const skin::Map& map : others) {
    copy(maps.add_others(), result.row(map.row), row);
  }
  if (outputs.dermal_absorption()) {
    v1::set_floats(*maps.mutable_dermal_absorption_per_cm(), format.pixels,
                   {result.dermal_absorption(0), format.samples()});
  }
}

}  // namespace unscatter::wire
