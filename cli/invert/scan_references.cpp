#include "cli/invert/scan_references.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/common/console.h"
#include "core/base/text.h"
#include "core/imaging/white_check.h"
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
  if (theirs.gains.empty() != ours.gains.empty()) {
    throw InvalidInput(fmt::format(
        "only one of {} and the scan has \"data gain values\"; expected both in one unit", name));
  }
}

std::vector<float> mean_of(const formats::Path& path, const ScanInput& input,
                           std::vector<std::string>& notes) {
  const formats::Cube reference = formats::open_cube(
      path,
      {.saturation_level = input.reading.saturation_level, .as_counts = input.reading.as_counts});
  add_notes(notes, reference);
  check_matches(reference, input.scan);
  return formats::mean_line(reference);
}

/// Gives the white the scan's dark in place of its own. The server could no longer see where it is
/// clipped.
void swap_darks(std::vector<float>& white, const std::vector<float>& own_dark,
                const std::vector<float>& dark, const LineFormat& scan) {
  const float clipped = clipping_level(
      {.format = {.pixels = scan.pixels, .bands = scan.bands}, .data = white.data()});
  for (std::size_t i = 0; i < white.size(); ++i) {
    white[i] = white[i] >= clipped ? kInfinity : white[i] + (dark[i] - own_dark[i]);
  }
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
std::optional<double> exposure_ratio(const formats::Cube& scan, const formats::Cube& white,
                                     std::vector<std::string>& notes) {
  if (!scan.exposure || !white.exposure) {
    if (scan.exposure || white.exposure) {
      add_note(notes,
               "only one of the scan and the white states its exposure, so they are taken to be "
               "equal; if they are not, give --exposure-ratio");
    }
    return std::nullopt;
  }
  const formats::Exposure& ours = *scan.exposure;
  const formats::Exposure& theirs = *white.exposure;
  const bool have_units = ours.unit_s && theirs.unit_s;
  if (!have_units && ours.key != theirs.key) {
    throw InvalidInput(fmt::format(
        "the scan states its exposure as {}, and the white as {}; expected --exposure-ratio",
        quote(ours.key), quote(theirs.key)));
  }
  const double ratio = ours.value / theirs.value *
                       (have_units ? ours.unit_s.value_or(1) / theirs.unit_s.value_or(1) : 1);
  // Each file's own gains to radiance have already allowed for its exposure.
  if (std::abs(ratio - 1) < 1e-9 || scan.gains != white.gains) {
    return std::nullopt;
  }
  add_note(notes,
           fmt::format(
               "by {}, the scan was exposed {:g} times as long as the white, which is allowed for",
               quote(ours.key), ratio));
  return ratio;
}

}  // namespace

void add_notes(std::vector<std::string>& notes, const formats::Cube& file) {
  for (const std::string& note : file.notes) {
    add_note(notes, fmt::format("in {}, {}", file.path.string(), note));
  }
}

bool compares_counts(const formats::Cube& scan, const formats::ReferenceFiles& files,
                     const ScanFlags& flags) {
  const auto is_counts = [](const formats::Cube& file) {
    return file.holds_counts() ||
           (!file.is_reflectance &&
            std::ranges::any_of(formats::mean_line(file, 0, 0), [](float value) {
              return value > kLargestReflectance && value < kInfinity;
            }));
  };
  if (!files.white) {
    return flags.white == "auto" || !flags.white_lines.empty();
  }
  const formats::Cube white = formats::open_cube(*files.white);
  if (scan.is_reflectance != white.is_reflectance) {
    return is_counts(scan.is_reflectance ? white : scan);
  }
  return !scan.is_reflectance || (files.dark && is_counts(formats::open_cube(*files.dark)));
}

bool outshines(const formats::Cube& scan, const formats::Path& white) {
  const formats::Cube panel = formats::open_cube(white, {.as_counts = true});
  check_matches(panel, scan);
  const std::vector<float> ours = formats::mean_line(scan, 0, 0);
  const std::vector<float> theirs = formats::mean_line(panel, 0, 0);
  std::vector<std::string> told_later;
  const double most = 1.2 * exposure_ratio(scan, panel, told_later).value_or(1);
  std::size_t brighter = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    brighter += ours[i] > most * theirs[i] ? 1 : 0;
  }
  return 5 * brighter > ours.size();
}

float stored_clipping_level(const formats::Cube& scan, const formats::Path& white) {
  const formats::Cube panel = formats::open_cube(white, {.as_stored = true});
  if (!panel.stores_integers || panel.stored_type != scan.stored_type) {
    return kInfinity;
  }
  const LineFormat format{.pixels = panel.format.pixels, .bands = panel.format.bands};
  std::vector<float> lowest(format.samples(), kInfinity);
  std::vector<float> highest(format.samples(), -kInfinity);
  const formats::Cube::Reader read = panel.reader();
  for (int line = 0; line < panel.lines; ++line) {
    const LineView samples = read(line);
    for (int band = 0, i = 0; band < format.bands; ++band) {
      for (int pixel = 0; pixel < format.pixels; ++pixel, ++i) {
        lowest[i] = std::min(lowest[i], samples(pixel, band));
        highest[i] = std::max(highest[i], samples(pixel, band));
      }
    }
  }
  const float level = clipping_level({.format = format, .data = lowest.data()},
                                     {.format = format, .data = highest.data()});
  return level < panel.saturation_level ? level : kInfinity;
}

formats::ReferenceFiles choose_references(const formats::Cube& scan, const ScanFlags& flags,
                                          std::vector<std::string>& notes) {
  if (!flags.white.empty() && !flags.white_lines.empty()) {
    throw InvalidInput("both --white and --white-lines are given; expected one of them");
  }
  const bool has_white = !flags.white.empty() || !flags.white_lines.empty();
  const bool looks = flags.white != "none" && (!has_white || flags.dark.empty());
  // A float file in a capture folder is usually the reflectance that was made with its references.
  const formats::ReferenceFiles beside =
      looks ? formats::references_beside(scan.path, scan.holds_counts())
            : formats::ReferenceFiles{};
  if (!has_white && !beside.white && scan.is_reflectance &&
      formats::has_a_white_beside(scan.path)) {
    add_note(notes,
             "the scan's header calls it reflectance, so the white reference of another name "
             "beside it is not used; if the scan holds counts, give --white");
  }
  const auto choose = [&](const std::string& flag, const std::optional<formats::Path>& found,
                          const char* kind) -> std::optional<formats::Path> {
    if (flag.empty() && found) {
      add_note(notes, fmt::format("the {} reference is {}", kind, found->string()));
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

std::optional<v1::References> make_references(const ScanInput& input, const ScanFlags& flags,
                                              Interval window_nm, std::vector<std::string>& notes) {
  const formats::Cube& scan = input.scan;
  const formats::ReferenceFiles& files = input.reference_files;
  if (flags.exposure_ratio && !files.white) {
    throw InvalidInput(
        "--exposure-ratio belongs to a white in a file of its own; expected --white WHITE.hdr");
  }
  v1::References references;
  references.set_find_panel(flags.white == "auto");
  if (!files.white && !references.find_panel() && flags.white_lines.empty()) {
    if (scan.holds_counts() && !scan.gains.empty()) {
      add_note(notes,
               "the header's gains are taken to give reflectance; if they give a radiance, it "
               "needs --white");
    } else if (scan.holds_counts()) {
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
    dark = mean_of(*files.dark, input, notes);
    v1::set_floats(*references.mutable_dark(), scan.format.pixels, dark);
  } else if (flags.dark == "none") {
    v1::set_floats(*references.mutable_dark(), scan.format.pixels,
                   std::vector<float>(scan.format.samples()));
  }
  if (!flags.white_lines.empty()) {
    v1::set_floats(*references.mutable_white(), scan.format.pixels, white_in_lines(scan, flags));
  } else if (files.white) {
    std::vector<float> white = mean_of(*files.white, input, notes);
    if (files.dark_of_white) {
      swap_darks(white, mean_of(*files.dark_of_white, input, notes), dark, scan.format);
    }
    v1::set_floats(*references.mutable_white(), scan.format.pixels, white);
    if (const std::optional<double> ratio =
            flags.exposure_ratio ? flags.exposure_ratio
                                 : exposure_ratio(scan, formats::open_cube(*files.white), notes)) {
      references.set_exposure_ratio(*ratio);
    }
  }
  return references;
}

}  // namespace unscatter::cli
