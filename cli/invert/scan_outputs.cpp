#include "cli/invert/scan_outputs.h"

#include <algorithm>

#include <fmt/format.h>

#include "cli/common/map_bands.h"
#include "unscatter/line_stream.h"
#include "wire/enums.h"

namespace unscatter::cli {
namespace {

std::string origin(const v1::StreamOpened& opened) {
  const v1::StreamSetup& setup = opened.setup();
  return fmt::format(
      "unscatter {}, {} solver, {} skin, {}, fitted from {:g} to {:g} nm", opened.version(),
      setup.solver() == v1::SOLVER_DIFFUSION ? "diffusion" : "transport",
      skin::kPresetNames.at(
          static_cast<int>(wire::from_enum<skin::Preset>("preset", setup.model().preset()))),
      setup.model().priors() == v1::PRIORS_NONE ? "plain fit" : "default priors",
      setup.model().window_min_nm(), setup.model().window_max_nm());
}

formats::EnviHeader maps_header(const formats::Cube& scan, const v1::StreamOpened& opened) {
  formats::EnviHeader header{.samples = scan.format.pixels,
                             .lines = scan.lines,
                             .bands = kFlagsBand + 1 + opened.other_maps_size(),
                             .provenance = scan.provenance,
                             .description = "Skin maps by " + origin(opened)};
  header.band_names = map_names(opened);
  return header;
}

formats::EnviHeader dermal_header(const formats::Cube& scan, const v1::StreamOpened& opened) {
  return {.samples = scan.format.pixels,
          .lines = scan.lines,
          .bands = scan.format.bands,
          .wavelengths_nm = scan.wavelengths_nm,
          .fwhm_nm = scan.fwhm_nm,
          .bad_bands = {opened.ignored_bands().begin(), opened.ignored_bands().end()},
          .provenance = scan.provenance,
          .description = "Dermal absorption in 1/cm by " + origin(opened)};
}

}  // namespace

void ScanOutputs::add_files(std::vector<formats::ResultFile>& files, const v1::Outputs& outputs) {
  formats::add_envi_files(files, "maps", "Skin maps by unscatter");
  formats::add_envi_files(files, "dermal_absorption", "Dermal absorption in 1/cm by unscatter",
                          outputs.dermal_absorption());
}

ScanOutputs::ScanOutputs(formats::ResultFolder& folder, const formats::Cube& scan,
                         const v1::StreamOpened& opened)
    : format_{.pixels = scan.format.pixels, .bands = kFlagsBand + 1 + opened.other_maps_size()},
      maps_(folder, "maps", maps_header(scan, opened)) {
  if (opened.setup().outputs().dermal_absorption()) {
    dermal_.emplace(folder, "dermal_absorption", dermal_header(scan, opened));
  }
}

LineView ScanOutputs::add(const v1::SkinMaps& maps, const ScanMask& mask) {
  line_.clear();
  for (const MapBand& band : kMapBands) {
    std::ranges::copy(client::values((maps.*band.field)()), std::back_inserter(line_));
  }
  for (int pixel = 0; const std::uint32_t flags : client::values<std::uint32_t>(maps.flags())) {
    const std::uint32_t masked =
        mask.excludes(lines_, pixel++) ? std::uint32_t{v1::PIXEL_FLAG_NOT_SKIN} : 0;
    line_.push_back(static_cast<float>(flags | masked));
  }
  for (const std::string& other : maps.others()) {
    std::ranges::copy(client::values(other), std::back_inserter(line_));
  }
  maps_.append(std::as_bytes(std::span(line_)));
  if (dermal_) {
    dermal_->append(std::as_bytes(std::span(maps.dermal_absorption_per_cm().data())));
  }
  ++lines_;
  return {.format = format_, .data = line_.data()};
}

void ScanOutputs::finish(bool complete) {
  const auto finish_one = [&](formats::EnviWriter& writer) {
    complete ? writer.finish() : writer.finish_incomplete(lines_);
  };
  finish_one(maps_);
  if (dermal_) {
    finish_one(*dermal_);
  }
}

}  // namespace unscatter::cli
