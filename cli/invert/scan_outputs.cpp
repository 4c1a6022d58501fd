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
          .description = "Dermal absorption in 1/cm by " + origin(opened)};
}

}  // namespace

ScanOutputs::ScanOutputs(const formats::Path& folder, const formats::Cube& scan,
                         const v1::StreamOpened& opened)
    : maps_path_(folder / "maps.hdr"),
      dermal_path_(folder / "dermal_absorption.hdr"),
      format_{.pixels = scan.format.pixels, .bands = kFlagsBand + 1 + opened.other_maps_size()},
      maps_(maps_path_, maps_header(scan, opened)) {
  if (opened.setup().outputs().dermal_absorption()) {
    dermal_.emplace(dermal_path_, dermal_header(scan, opened));
  }
}

void ScanOutputs::check_spares(const formats::Path& folder, const formats::Cube& input) {
  for (const char* name :
       {"maps.hdr", "maps.img", "dermal_absorption.hdr", "dermal_absorption.img"}) {
    for (const formats::Path& file : input.files) {
      formats::check_spares(folder / name, file);
    }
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

void ScanOutputs::commit(bool complete) {
  const auto commit_one = [&](formats::EnviWriter& writer) {
    complete ? writer.commit() : writer.commit_incomplete(lines_);
  };
  commit_one(maps_);
  if (dermal_) {
    commit_one(*dermal_);
  } else {
    // An earlier run's would belie these maps.
    std::filesystem::remove(dermal_path_);
    std::filesystem::remove(formats::Path(dermal_path_).replace_extension(".img"));
  }
}

}  // namespace unscatter::cli
