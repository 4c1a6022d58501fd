#include "cli/invert/scan_outputs.h"

#include <algorithm>

#include <fmt/format.h>

#include "cli/common/map_bands.h"
#include "formats/cubes/ome_tiff.h"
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
                             .lines_per_frame = scan.frames > 1 ? scan.frame_lines() : 0,
                             .provenance = scan.provenance,
                             .description = "Skin maps by " + origin(opened)};
  header.band_names = map_names(opened);
  return header;
}

formats::EnviHeader dermal_header(const formats::Cube& scan, const v1::StreamOpened& opened) {
  return {.samples = scan.format.pixels,
          .lines = scan.lines,
          .bands = scan.format.bands,
          .lines_per_frame = scan.frames > 1 ? scan.frame_lines() : 0,
          .wavelengths_nm = scan.wavelengths_nm,
          .fwhm_nm = scan.fwhm_nm,
          .bad_bands = {opened.ignored_bands().begin(), opened.ignored_bands().end()},
          .provenance = scan.provenance,
          .description = "Dermal absorption in 1/cm by " + origin(opened)};
}

}  // namespace

void ScanOutputs::add_files(std::vector<formats::ResultFile>& files, const v1::Outputs& outputs,
                            bool with_ome_tiff) {
  formats::add_envi_files(files, "maps", "Skin maps by unscatter");
  formats::add_envi_files(files, "dermal_absorption", "Dermal absorption in 1/cm by unscatter",
                          outputs.dermal_absorption());
  files.push_back(formats::ome_tiff_file(kOmeTiff).only_if(with_ome_tiff));
}

ScanOutputs::ScanOutputs(formats::ResultFolder& folder, const formats::Cube& scan,
                         const v1::StreamOpened& opened)
    : format_{.pixels = scan.format.pixels, .bands = kFlagsBand + 1 + opened.other_maps_size()},
      rows_at_once_(std::max<int>(opened.map_rows(), 1)),
      maps_(folder, "maps", maps_header(scan, opened)) {
  if (opened.setup().outputs().dermal_absorption()) {
    dermal_.emplace(folder, "dermal_absorption", dermal_header(scan, opened));
  }
}

LineView ScanOutputs::add(const v1::SkinMaps& maps, const ScanMask& mask) {
  const std::size_t bytes = sizeof(float) * format_.pixels;
  const auto row_of = [&](const std::string& map, int band = 0) {
    return map.substr(((band * rows_at_once_) + (lines_ % rows_at_once_)) * bytes, bytes);
  };
  line_.clear();
  for (const MapBand& band : kMapBands) {
    std::ranges::copy(client::values(row_of((maps.*band.field)())), std::back_inserter(line_));
  }
  for (int pixel = 0;
       const std::uint32_t flags : client::values<std::uint32_t>(row_of(maps.flags()))) {
    const std::uint32_t masked =
        mask.excludes(lines_, pixel++) ? std::uint32_t{v1::PIXEL_FLAG_NOT_SKIN} : 0;
    line_.push_back(static_cast<float>(flags | masked));
  }
  for (const std::string& other : maps.others()) {
    std::ranges::copy(client::values(row_of(other)), std::back_inserter(line_));
  }
  maps_.append(std::as_bytes(std::span(line_)));
  if (dermal_) {
    std::string row;
    for (int band = 0; std::cmp_less(band, maps.dermal_absorption_per_cm().bands()); ++band) {
      row += row_of(maps.dermal_absorption_per_cm().data(), band);
    }
    dermal_->append(std::as_bytes(std::span(row)));
  }
  ++lines_;
  return {.format = format_, .data = line_.data()};
}

void ScanOutputs::write_ome_tiff(formats::ResultFolder& folder) const {
  formats::write_ome_tiff(folder.open(kOmeTiff), draft());
}

void ScanOutputs::finish(bool complete) {
  const auto finish_one = [&](formats::EnviWriter& writer) {
    complete ? writer.finish() : writer.finish_incomplete(lines_ - (lines_ % rows_at_once_));
  };
  finish_one(maps_);
  if (dermal_) {
    finish_one(*dermal_);
  }
}

}  // namespace unscatter::cli
