#include "cli/scan_request.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/console.h"
#include "core/error.h"

namespace unscatter::cli {
namespace {

v1::SampleType wire_type(SampleType type) {
  if (type == SampleType::kFloat32) {
    return v1::SAMPLE_TYPE_FLOAT32;
  }
  return type == SampleType::kUint16 ? v1::SAMPLE_TYPE_UINT16 : v1::SAMPLE_TYPE_UINT8;
}

/// Where a file's samples saturate, on the scale of its lines.
float saturation_in(const formats::EnviReader& file, const ScanFlags& flags) {
  return file.scaled(
      flags.saturation_level.value_or(file.header().type.largest.value_or(kInfinity)));
}

void check_matches(const formats::EnviReader& reference, const formats::EnviReader& scan) {
  const formats::EnviHeader& theirs = reference.header();
  const formats::EnviHeader& ours = scan.header();
  const std::string name = reference.file().header_path.string();
  if (theirs.samples != ours.samples || theirs.bands != ours.bands) {
    throw InvalidInput(
        fmt::format("{} has {} pixels x {} bands; expected the scan's {} pixels x {} bands", name,
                    theirs.samples, theirs.bands, ours.samples, ours.bands));
  }
  // Headers round wavelengths differently, but not by a nanometre.
  const auto [their_band, our_band] =
      std::ranges::mismatch(theirs.wavelengths_nm, ours.wavelengths_nm,
                            [](double a, double b) { return std::abs(a - b) < 1; });
  if (their_band != theirs.wavelengths_nm.end() && our_band != ours.wavelengths_nm.end()) {
    throw InvalidInput(fmt::format("{} has a band at {:g} nm; expected the scan's {:g} nm", name,
                                   *their_band, *our_band));
  }
}

v1::Samples mean_reference(const std::string& path, const formats::EnviReader& scan,
                           const ScanFlags& flags) {
  formats::EnviReader reference = open_with_notes(path);
  check_matches(reference, scan);
  const std::vector<float> mean = reference.mean_line(saturation_in(reference, flags));
  v1::Samples samples;
  samples.set_pixels(reference.format().pixels);
  samples.set_bands(reference.format().bands);
  samples.set_sample_type(v1::SAMPLE_TYPE_FLOAT32);
  samples.set_layout(v1::LAYOUT_BIL);
  samples.set_data(mean.data(), mean.size() * sizeof(float));
  return samples;
}

}  // namespace

formats::EnviReader open_with_notes(const formats::Path& path) {
  formats::EnviReader reader(path);
  for (const std::string& note : reader.header().notes) {
    say(fmt::format("Note on {}: {}.", reader.file().header_path.string(), note));
  }
  return reader;
}

v1::StreamSetup make_setup(const formats::EnviReader& scan, const ScanFlags& flags) {
  const formats::EnviHeader& header = scan.header();
  if (header.wavelengths_nm.empty()) {
    throw InvalidInput(fmt::format(
        "{} gives no wavelengths; expected \"wavelength = {{...}}\" with {} values, and its units",
        scan.file().header_path.string(), header.bands));
  }

  v1::StreamSetup setup;
  setup.set_pixels(header.samples);
  setup.mutable_wavelengths_nm()->Assign(header.wavelengths_nm.begin(),
                                         header.wavelengths_nm.end());
  setup.set_sample_type(wire_type(scan.format().type));
  setup.set_layout(scan.format().layout == Layout::kBil ? v1::LAYOUT_BIL : v1::LAYOUT_BIP);
  setup.set_saturation_level(saturation_in(scan, flags));
  setup.mutable_bad_bands()->Assign(header.bad_bands.begin(), header.bad_bands.end());
  setup.set_solver(flags.model.wire_solver());
  *setup.mutable_model() = to_wire(flags.model.settings());
  flags.outputs.apply_to(*setup.mutable_outputs());
  setup.mutable_fwhm_nm()->Assign(header.fwhm_nm.begin(), header.fwhm_nm.end());
  return setup;
}

std::optional<v1::References> make_references(const formats::EnviReader& scan,
                                              const ScanFlags& flags) {
  if (flags.white.empty()) {
    if (scan.header().type.largest && scan.header().reflectance_scale.value_or(1) == 1) {
      throw InvalidInput(fmt::format(
          "{} holds raw counts ({}), and no white reference is given; expected --white WHITE.hdr, "
          "or float reflectance",
          scan.file().header_path.string(), scan.header().type.name));
    }
    if (!flags.dark.empty() || flags.panel_reflectance) {
      throw InvalidInput("--dark and --panel-reflectance belong to a white; expected --white too");
    }
    return std::nullopt;
  }
  v1::References references;
  *references.mutable_white() = mean_reference(flags.white, scan, flags);
  if (!flags.dark.empty()) {
    *references.mutable_dark() = mean_reference(flags.dark, scan, flags);
  } else if (scan.header().type.largest) {
    say("Note: there is no --dark. Unless the camera has subtracted it, the maps will be biased.");
  }
  references.add_panel_reflectance(flags.panel_reflectance.value_or(1));
  return references;
}

}  // namespace unscatter::cli
