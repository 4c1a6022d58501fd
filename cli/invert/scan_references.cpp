#include "cli/invert/scan_references.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/common/console.h"
#include "core/base/text.h"
#include "core/optics/tabulated.h"
#include "formats/spectra/spectra_file.h"
#include "unscatter/samples.h"

namespace unscatter::cli {
namespace {

void check_matches(const formats::Cube& theirs, const formats::Cube& ours) {
  const std::string name = theirs.path.string();
  if (theirs.format.pixels != ours.format.pixels || theirs.format.bands != ours.format.bands) {
    throw InvalidInput(fmt::format(
        "{} has {} pixels x {} bands; expected the scan's {} pixels x {} bands", name,
        theirs.format.pixels, theirs.format.bands, ours.format.pixels, ours.format.bands));
  }
  // Headers round wavelengths differently, but not by a nanometre.
  const auto [their_band, our_band] =
      std::ranges::mismatch(theirs.wavelengths_nm, ours.wavelengths_nm,
                            [](double a, double b) { return std::abs(a - b) < 1; });
  if (their_band != theirs.wavelengths_nm.end() && our_band != ours.wavelengths_nm.end()) {
    throw InvalidInput(fmt::format("{} has a band at {:g} nm; expected the scan's {:g} nm", name,
                                   *their_band, *our_band));
  }
  if (theirs.has_gains != ours.has_gains) {
    throw InvalidInput(fmt::format(
        "only one of {} and the scan has \"data gain values\"; expected both in one unit", name));
  }
}

std::vector<float> mean_of(const formats::Path& path, const formats::Cube& scan,
                           const ScanFlags& flags) {
  const formats::Cube reference =
      formats::open_cube(path, {.saturation_level = flags.saturation_level});
  say_notes(reference);
  check_matches(reference, scan);
  return formats::mean_line(reference);
}

std::vector<float> white_in_lines(const formats::Cube& scan, const ScanFlags& flags) {
  const std::vector<double> ends =
      parse_numbers("--white-lines", flags.white_lines, ':', 2, "FIRST:LAST");
  const double last_present = scan.lines_present() - 1;
  const auto first =
      whole_number("the first of --white-lines", ends[0], {.low = 0, .high = last_present});
  const auto last =
      whole_number("the last of --white-lines", ends[1], {.low = ends[0], .high = last_present});
  return formats::mean_line(scan, static_cast<int>(first), static_cast<int>(last));
}

/// The panel's reflectance in each band, from a file such as its certificate's.
std::vector<double> panel_curve(const formats::Path& path, const formats::Cube& scan,
                                Interval window_nm) {
  struct Row {
    double wavelength_nm;
    double value;
  };
  const formats::SpectraFile file = formats::read_spectra(path);
  if (file.spectra.size() != 1) {
    throw InvalidInput(fmt::format("{} has {} spectra; expected the panel's alone", path.string(),
                                   file.spectra.size()));
  }
  // No panel reflects under 1.5%, or over 150%.
  const double scale = file.typical_value > 1.5 ? 0.01 : 1;
  std::vector<Row> rows;
  for (std::size_t i = 0; i < file.wavelengths_nm.size(); ++i) {
    if (const double value = file.spectra[0].values[i]; std::isfinite(value)) {
      rows.push_back({.wavelength_nm = file.wavelengths_nm[i], .value = scale * value});
    }
  }
  std::vector<double> curve;
  for (const double nm : scan.wavelengths_nm) {
    const double known =
        rows.size() < 2 ? kNaN
                        : std::clamp(nm, rows.front().wavelength_nm, rows.back().wavelength_nm);
    if (known != nm && (window_nm.contains(nm) || std::isnan(known))) {
      throw InvalidInput(fmt::format(
          "{} does not reach {:g} nm; expected a curve over the fit's window of {:g} to {:g} nm",
          path.string(), nm, window_nm.low, window_nm.high));
    }
    curve.push_back(interpolate(rows, &Row::value, known));
  }
  return curve;
}

std::vector<double> panel_reflectance(const std::string& flag, const formats::Cube& scan,
                                      Interval window_nm) {
  if (const std::optional<double> number = parse_number(flag.empty() ? "1" : flag)) {
    return {*number};
  }
  return in_context("--panel-reflectance is no number",
                    [&] { return panel_curve(flag, scan, window_nm); });
}

/// The scan's exposure over the white's, where both headers state one and they differ.
std::optional<double> exposure_ratio(const formats::Cube& scan, const formats::Path& white) {
  const double ours = scan.exposure.value_or(0);
  const double theirs = formats::open_cube(white).exposure.value_or(0);
  if (ours > 0 && theirs > 0 && ours != theirs) {
    say(fmt::format(
        "Note: \"tint\" is {:g} for the scan and {:g} for the white, which is allowed for.", ours,
        theirs));
    return ours / theirs;
  }
  return std::nullopt;
}

}  // namespace

void say_notes(const formats::Cube& file) {
  for (const std::string& note : file.notes) {
    say(fmt::format("Note on {}: {}.", file.path.string(), note));
  }
}

formats::ReferenceFiles choose_references(const formats::Cube& scan, const ScanFlags& flags) {
  if (!flags.white.empty() && !flags.white_lines.empty()) {
    throw InvalidInput("both --white and --white-lines are given; expected one of them");
  }
  const bool has_white = !flags.white.empty() || !flags.white_lines.empty();
  const bool is_reflectance = flags.white == "none" || scan.is_reflectance;
  const bool looks = !is_reflectance && (!has_white || flags.dark.empty());
  // A float file in a capture folder is usually the reflectance that was made with its references.
  const formats::ReferenceFiles beside =
      looks ? formats::references_beside(scan.path, scan.holds_counts())
            : formats::ReferenceFiles{};
  const auto choose = [](const std::string& flag, const std::optional<formats::Path>& found,
                         const char* kind) -> std::optional<formats::Path> {
    if (flag.empty() && found) {
      say(fmt::format("The {} reference is {}.", kind, found->string()));
      return found;
    }
    return flag.empty() || flag == "none" ? std::nullopt : std::optional<formats::Path>(flag);
  };
  formats::ReferenceFiles files{
      .white = choose(flags.white == "auto" || !flags.white_lines.empty() ? "none" : flags.white,
                      beside.white, "white")};
  files.dark = choose(flags.dark, beside.dark, "dark");
  if (!has_white && files.dark) {
    files.dark_of_white = choose("", beside.dark_of_white, "white's own dark");
  }
  return files;
}

std::optional<v1::References> make_references(const formats::Cube& scan,
                                              const formats::ReferenceFiles& files,
                                              const ScanFlags& flags, Interval window_nm) {
  v1::References references;
  references.set_find_panel(flags.white == "auto");
  if (!files.white && !references.find_panel() && flags.white_lines.empty()) {
    if (scan.holds_counts()) {
      throw InvalidInput(fmt::format(
          "{} holds raw counts ({}), and no white reference is given or lies beside it; expected "
          "--white WHITE.hdr, --white auto for a panel in the scan, or float reflectance",
          scan.path.string(), scan.stored_type));
    }
    if (files.dark || !flags.panel_reflectance.empty()) {
      throw InvalidInput("a dark and --panel-reflectance belong to a white; expected --white too");
    }
    return std::nullopt;
  }
  const std::vector<double> panel = panel_reflectance(flags.panel_reflectance, scan, window_nm);
  references.mutable_panel_reflectance()->Assign(panel.begin(), panel.end());
  std::vector<float> dark;
  if (files.dark) {
    dark = mean_of(*files.dark, scan, flags);
    v1::set_floats(*references.mutable_dark(), scan.format.pixels, dark);
  } else if (scan.stores_integers && flags.dark.empty()) {
    say("Note: there is no --dark. Unless the camera has subtracted it, the maps will be biased.");
  }
  if (!flags.white_lines.empty()) {
    v1::set_floats(*references.mutable_white(), scan.format.pixels, white_in_lines(scan, flags));
  } else if (files.white) {
    std::vector<float> white = mean_of(*files.white, scan, flags);
    if (files.dark_of_white) {
      const std::vector<float> own_dark = mean_of(*files.dark_of_white, scan, flags);
      for (std::size_t i = 0; i < white.size(); ++i) {
        white[i] += dark[i] - own_dark[i];
      }
    }
    v1::set_floats(*references.mutable_white(), scan.format.pixels, white);
    if (const std::optional<double> ratio = exposure_ratio(scan, *files.white)) {
      references.set_exposure_ratio(*ratio);
    }
  }
  return references;
}

}  // namespace unscatter::cli
