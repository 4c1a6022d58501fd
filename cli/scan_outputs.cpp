#include "cli/scan_outputs.h"

#include <algorithm>

#include <fmt/format.h>

#include "cli/map_bands.h"
#include "unscatter/line_stream.h"

namespace unscatter::cli {
namespace {

std::string origin(const v1::StreamOpened& opened) {
  const v1::StreamSetup& setup = opened.setup();
  return fmt::format("unscatter {}, {} solver, {} skin, fitted from {:g} to {:g} nm",
                     opened.version(),
                     setup.solver() == v1::SOLVER_DIFFUSION ? "diffusion" : "transport",
                     setup.model().preset() == v1::SKIN_PRESET_CLASSIC ? "classic" : "standard",
                     setup.model().window_min_nm(), setup.model().window_max_nm());
}

formats::EnviHeader maps_header(const formats::EnviHeader& scan, const v1::StreamOpened& opened) {
  formats::EnviHeader header{.samples = scan.samples,
                             .lines = scan.lines,
                             .bands = kFlagsBand + 1,
                             .description = "Skin maps by " + origin(opened)};
  for (const MapBand& band : kMapBands) {
    header.band_names.emplace_back(band.name);
  }
  header.band_names.emplace_back("flags");
  return header;
}

formats::EnviHeader dermal_header(const formats::EnviHeader& scan, const v1::StreamOpened& opened) {
  return {.samples = scan.samples,
          .lines = scan.lines,
          .bands = scan.bands,
          .wavelengths_nm = scan.wavelengths_nm,
          .fwhm_nm = scan.fwhm_nm,
          .bad_bands = {opened.ignored_bands().begin(), opened.ignored_bands().end()},
          .description = "Dermal absorption in 1/cm by " + origin(opened)};
}

}  // namespace

ScanOutputs::ScanOutputs(const formats::Path& folder, const formats::EnviHeader& scan,
                         const v1::StreamOpened& opened)
    : maps_path_(folder / "maps.hdr"),
      dermal_path_(folder / "dermal_absorption.hdr"),
      format_{.pixels = scan.samples, .bands = kFlagsBand + 1},
      maps_(maps_path_, maps_header(scan, opened)) {
  if (opened.setup().outputs().dermal_absorption()) {
    dermal_.emplace(dermal_path_, dermal_header(scan, opened));
  }
}

LineView ScanOutputs::add(const v1::SkinMaps& maps) {
  line_.clear();
  for (const MapBand& band : kMapBands) {
    std::ranges::copy(client::values((maps.*band.field)()), std::back_inserter(line_));
  }
  for (const std::uint32_t flags : client::values<std::uint32_t>(maps.flags())) {
    line_.push_back(static_cast<float>(flags));
  }
  maps_.append(std::as_bytes(std::span(line_)));
  if (dermal_) {
    dermal_->append(std::as_bytes(std::span(maps.dermal_absorption_per_cm().data())));
  }
  ++lines_;
  return {.format = format_, .data = line_.data()};
}

void ScanOutputs::commit() {
  maps_.commit(lines_);
  if (dermal_) {
    dermal_->commit(lines_);
  }
}

}  // namespace unscatter::cli
