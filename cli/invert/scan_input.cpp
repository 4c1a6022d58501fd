#include "cli/invert/scan_input.h"

#include <thread>

#include <fmt/format.h>

#include "cli/common/console.h"
#include "cli/invert/scan_references.h"
#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/imaging/white_check.h"
#include "wire/enums.h"
#include "wire/fields.h"
#include "wire/skin.h"

namespace unscatter::cli {
namespace {

/// A camera that has only just started may not have written its files yet, or not all of a header.
formats::Cube wait_for_scan(const ScanFlags& flags, const formats::CubeOptions& reading) {
  using namespace std::chrono_literals;
  check_within("--follow-timeout-s", flags.follow_timeout_s, {.low = 0.1, .high = 86'400});
  for (const Stopwatch waited;; std::this_thread::sleep_for(50ms)) {
    const bool last_try = waited.seconds() > flags.follow_timeout_s;
    try {
      formats::Cube file = formats::open_cube(formats::scan_at(flags.scan), reading);
      if (const int present = file.lines_present(); present > 0) {
        // A count that the data has reached may be one that the camera keeps up to date.
        file.lines = file.lines > present ? file.lines : 0;
        return file;
      }
      throw InvalidInput(
          fmt::format("no line came to {} in {:g} s", flags.scan, flags.follow_timeout_s));
    } catch (const InvalidInput&) {
      if (last_try) {
        throw;
      }
    }
  }
}

/// Some cameras write the wavelengths only into a reference's header.
void borrow_wavelengths(formats::Cube& scan, const formats::ReferenceFiles& references,
                        std::vector<std::string>& notes) {
  for (const std::optional<formats::Path>& path : {references.white, references.dark}) {
    if (path && scan.wavelengths_nm.empty()) {
      const formats::Cube theirs = formats::open_cube(*path);
      if (std::ssize(theirs.wavelengths_nm) == scan.format.bands) {
        add_note(notes, fmt::format("the scan gives no wavelengths; those of {} are used",
                                    path->string()));
        scan.wavelengths_nm = theirs.wavelengths_nm;
        scan.fwhm_nm = theirs.fwhm_nm;
      }
    }
  }
  if (scan.wavelengths_nm.empty()) {
    throw InvalidInput(fmt::format(
        "{} gives no wavelengths; expected \"wavelength = {{...}}\" with {} values, and its units",
        scan.path.string(), scan.format.bands));
  }
}

formats::Cube reopened(const formats::Cube& scan, const formats::CubeOptions& reading) {
  formats::Cube again = formats::open_cube(scan.path, reading);
  again.lines = scan.lines;
  return again;
}

/// Settles the scan's unit and its saturation level.
void read_as_the_references_need(ScanInput& input, const ScanFlags& flags) {
  formats::CubeOptions& reading = input.reading;
  const std::optional<formats::Path> white = input.reference_files.white;
  reading.as_counts = compares_counts(input.scan, input.reference_files, flags);
  if (reading.as_counts && input.scan.is_reflectance) {
    formats::Cube counts = reopened(input.scan, reading);
    if (white && flags.white.empty() && outshines(counts, *white)) {
      reading.as_counts = false;
      input.reference_files = {};
      add_note(input.notes,
               "the scan is brighter than that white, so it is taken as the reflectance that its "
               "header calls it, without references");
      return;
    }
    input.scan = std::move(counts);
    add_note(input.notes,
             "the scan's header scales it to reflectance, which is left out, since it is compared "
             "with a white in counts; if it is reflectance, give --white none");
  }
  if (const float level = white ? stored_clipping_level(input.scan, *white) : kInfinity;
      level < reading.saturation_level.value_or(kInfinity)) {
    reading.saturation_level = level;
    input.scan = reopened(input.scan, reading);
    add_note(input.notes, clipping_note(level));
  }
}

skin::ModelSettings model_of(const ScanFlags& flags) {
  skin::ModelSettings model = flags.model.settings();
  if (flags.gain) {
    flags.model.check_not_set("gain");
    // Bounds from --free or the model file stay.
    if (auto& gain = model.parameters["gain"]; !std::holds_alternative<skin::Fitted>(gain)) {
      gain = skin::Fitted{};
    }
  }
  return model;
}

}  // namespace

void ScanFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(
      flags.end(),
      {{.names = "SCAN",
        .target = &scan,
        .help = "An ENVI header, its data, or a camera's capture folder",
        .required = true},
       {.names = "--white",
        .target = &white,
        .help = "The white reference; auto finds a panel in the scan, and none takes the scan as "
                "reflectance (default: WHITEREF_ beside the scan, or none)",
        .placeholder = "WHITE.hdr|auto|none"},
       {.names = "--white-lines",
        .target = &white_lines,
        .help = "Take the mean of these lines of the scan, counted from 0, as the white",
        .placeholder = "FIRST:LAST"},
       {.names = "--dark",
        .target = &dark,
        .help = "The dark reference (default: DARKREF_ beside the scan, or none)",
        .placeholder = "DARK.hdr|none"},
       {.names = "--panel-reflectance",
        .target = &panel_reflectance,
        .help = "The white panel's own reflectance, or a file with its curve (default: 1)",
        .placeholder = "FRACTION|FILE"},
       {.names = "--exposure-ratio",
        .target = &exposure_ratio,
        .help = "The scan's exposure time over the white's (default: from their headers, or 1)",
        .placeholder = "R"},
       {.names = "--saturation-level",
        .target = &saturation_level,
        .help = "The count at which the sensor saturates, unless the white is clipped lower "
                "(default: the data type's largest)",
        .placeholder = "COUNT"},
       {.names = "--fwhm-nm",
        .target = &fwhm_nm,
        .help = "The width of the camera's bands (default: the header's, or their spacing)",
        .placeholder = "NM"},
       {.names = "--gain",
        .target = &gain,
        .help = "Map each pixel's gain; without priors, this also makes it fitted"},
       {.names = "--map",
        .target = &maps,
        .help = "Also map a number that the default priors fit; may be repeated",
        .placeholder = "NAME|all"},
       {.names = "--mask",
        .target = &mask,
        .help = "A PNG or ENVI picture that is not 0 on skin, in place of the fit's own judgement; "
                "none takes every pixel for skin",
        .placeholder = "FILE|none"},
       {.names = "--denoise",
        .target = &denoise,
        .help = "Remove noise first, by a minimum-noise-fraction filter"},
       {.names = "--follow", .target = &follow, .help = "Read a scan that is still being written"},
       {.names = "--follow-timeout-s",
        .target = &follow_timeout_s,
        .help = "A followed scan has ended when no line comes for this long",
        .placeholder = "S"}});
  model.add_to(flags, {"transport", "diffusion"});
  model.add_fit_flags(flags);
  outputs.add_to(flags);
}

ScanInput::ScanInput(const ScanFlags& flags)
    : reading{.saturation_level = flags.saturation_level, .growing = flags.follow},
      scan(flags.follow ? wait_for_scan(flags, reading)
                        : formats::open_cube(formats::scan_at(flags.scan), reading)),
      white_lines(flags.white_lines),
      mask(flags.mask, scan) {
  if (flags.saturation_level) {
    check_within("--saturation-level", *flags.saturation_level, {.low = 1e-30, .high = 1e30});
  }
  scan.reader();  // Missing data is told before anything about the references.
  add_notes(notes, scan);
  reference_files = choose_references(scan, flags, notes);
  read_as_the_references_need(*this, flags);
  borrow_wavelengths(scan, reference_files, notes);
  if (flags.fwhm_nm) {
    scan.fwhm_nm.assign(scan.format.bands, *flags.fwhm_nm);
  }
  const skin::ModelSettings model = model_of(flags);

  setup.set_pixels(scan.format.pixels);
  wire::assign(setup.mutable_wavelengths_nm(), scan.wavelengths_nm);
  wire::assign(setup.mutable_fwhm_nm(), scan.fwhm_nm);
  setup.set_sample_type(wire::to_enum(scan.format.type));
  setup.set_layout(wire::to_enum(scan.format.layout));
  setup.set_saturation_level(scan.saturation_level);
  wire::assign(setup.mutable_bad_bands(), scan.bad_bands);
  setup.set_noise_filter(flags.denoise);
  setup.set_solver(flags.model.wire_solver());
  *setup.mutable_model() = wire::to_wire(model);
  flags.outputs.apply_to(*setup.mutable_outputs());
  wire::assign(setup.mutable_outputs()->mutable_parameters(), flags.maps);
  setup.mutable_outputs()->set_skin_mask(flags.mask.empty());

  references = make_references(*this, flags, skin::Model(model).window_nm(), notes);
}

}  // namespace unscatter::cli
