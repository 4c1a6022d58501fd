#include "cli/scan/scan_references.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/scan/pixel_references.h"
#include "core/base/text.h"
#include "core/imaging/white_check.h"
#include "core/optics/tabulated.h"
#include "formats/spectra/spectra_file.h"
#include "unscatter/samples.h"
#include "wire/skin_lines.h"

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

constexpr const char* kByPixelNote =
    "the white has the scan's shape and its lines differ, as a frame camera's do, so each pixel "
    "has its own white";

formats::Cube open_as_the_scan(const formats::Path& path, const ScanInput& input) {
  return open_reference(
      input.scan, path,
      {.saturation_level = input.reading.saturation_level, .as_counts = input.reading.as_counts});
}

/// Of each of the stream's references, as float32 in BIL.
LineFormat reference_format(const ScanInput& input) {
  return {.pixels = input.scan.format.pixels * (input.frame ? input.frame->rows : 1),
          .bands = input.scan.format.bands};
}

std::vector<float> for_each_row(const std::vector<float>& line, const ScanInput& input) {
  const int pixels = input.scan.format.pixels;
  std::vector<float> rows;
  for (auto band = line.begin(); band != line.end(); band += pixels) {
    for (int row = 0; row < reference_format(input).pixels / pixels; ++row) {
      rows.insert(rows.end(), band, band + pixels);
    }
  }
  return rows;
}

std::vector<float> mean_of(const formats::Path& path, const ScanInput& input,
                           std::vector<std::string>& notes) {
  const formats::Cube reference = open_as_the_scan(path, input);
  add_notes(notes, reference);
  check_matches(reference, input.scan);
  const bool has_the_rows = input.frame && reference.frame_lines() == input.frame->rows;
  if (input.frame && input.frame->mosaic) {
    if (!has_the_rows) {
      throw InvalidInput(fmt::format("{} has {} lines; expected the mosaic's {}", path.string(),
                                     reference.frame_lines(), input.frame->rows));
    }
    return formats::mean_frame(reference);
  }
  const bool is_white = path == input.reference_files.white;
  if (has_the_rows && (!is_white || lines_differ(reference))) {
    if (is_white) {
      notes.emplace_back(kByPixelNote);
    }
    return formats::mean_frame(reference);
  }
  if (input.frame && is_white && !has_the_rows && lines_differ(reference)) {
    throw InvalidInput(
        fmt::format("{} has {} lines, which differ as a frame camera's do; expected the frames' {}",
                    path.string(), reference.frame_lines(), input.frame->rows));
  }
  return for_each_row(formats::mean_line(reference), input);
}

/// Gives the white the scan's dark in place of its own. The server could no longer see where it is
/// clipped.
void swap_darks(std::vector<float>& white, const std::vector<float>& own_dark,
                const std::vector<float>& dark, const LineFormat& format) {
  const float clipped = clipping_level({.format = format, .data = white.data()});
  for (std::size_t i = 0; i < white.size(); ++i) {
    white[i] = white[i] >= clipped ? kInfinity : white[i] + (dark[i] - own_dark[i]);
  }
}

std::vector<float> white_in_lines(const formats::Cube& scan, const ScanFlags& flags) {
  if (!flags.camera.mosaic.empty()) {
    throw InvalidInput("--white-lines is given for a mosaic; expected --white or --white-region");
  }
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
      notes.emplace_back(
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
  notes.emplace_back(fmt::format(
      "by {}, the scan was exposed {:g} times as long as the white, which is allowed for",
      quote(ours.key), ratio));
  return ratio;
}

}  // namespace

void add_notes(std::vector<std::string>& notes, const formats::Cube& file) {
  for (const std::string& note : file.notes) {
    notes.emplace_back(fmt::format("in {}, {}", file.path.string(), note));
  }
}

formats::Cube open_reference(const formats::Cube& scan, const formats::Path& path,
                             formats::CubeOptions options) {
  options.bands = scan.format.bands;
  options.axes = scan.axes;
  return formats::open_cube(path, options);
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
    return flags.has_white_in_scan();
  }
  const formats::Cube white = open_reference(scan, *files.white);
  if (scan.is_reflectance != white.is_reflectance) {
    return is_counts(scan.is_reflectance ? white : scan);
  }
  return !scan.is_reflectance || (files.dark && is_counts(open_reference(scan, *files.dark)));
}

bool outshines(const formats::Cube& scan, const formats::Path& white) {
  const formats::Cube panel = open_reference(scan, white, {.as_counts = true});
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
  const formats::Cube panel = open_reference(scan, white, {.as_stored = true});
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
  const auto whites = std::ranges::count(
      std::array{flags.white.empty(), flags.white_lines.empty(), flags.white_region.empty()},
      false);
  if (whites > 1) {
    throw InvalidInput(
        "more than one of --white, --white-lines and --white-region is given; expected one of "
        "them");
  }
  const bool has_white = whites > 0;
  const bool looks = flags.white != "none" && (!has_white || flags.dark.empty());
  // A float file in a capture folder is usually the reflectance that was made with its references.
  const formats::ReferenceFiles beside =
      looks ? formats::references_beside(scan.path, scan.holds_counts())
            : formats::ReferenceFiles{};
  if (!has_white && !beside.white && scan.is_reflectance &&
      formats::has_a_white_beside(scan.path)) {
    notes.emplace_back(
        "the scan's header calls it reflectance, so the white reference of another name "
        "beside it is not used; if the scan holds counts, give --white");
  }
  const auto choose = [&](const std::string& flag, const std::optional<formats::Path>& found,
                          const char* kind) -> std::optional<formats::Path> {
    if (flag.empty() && found) {
      notes.emplace_back(fmt::format("the {} reference is {}", kind, found->string()));
      return found;
    }
    return flag.empty() || flag == "none" ? std::nullopt : std::optional<formats::Path>(flag);
  };
  formats::ReferenceFiles files{
      .white = choose(flags.has_white_in_scan() ? "none" : flags.white, beside.white, "white")};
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
  if (references.find_panel() && input.frame) {
    throw InvalidInput("--white auto is for a push-broom scan; expected --white-region for frames");
  }
  if (!files.white && !flags.has_white_in_scan()) {
    if (scan.holds_counts() && !scan.gains.empty()) {
      notes.emplace_back(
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
  const LineFormat format = reference_format(input);
  const std::vector<float> dark =
      files.dark ? mean_of(*files.dark, input, notes) : std::vector<float>(format.samples());
  if (files.dark || flags.dark == "none") {
    v1::set_floats(*references.mutable_dark(), format.pixels, dark);
  }
  const auto set_white = [&](const std::vector<float>& white) {
    v1::set_floats(*references.mutable_white(), format.pixels, white);
  };
  if (!flags.white_lines.empty()) {
    set_white(for_each_row(white_in_lines(scan, flags), input));
  } else if (!flags.white_region.empty()) {
    set_white(white_in_region(scan, flags.white_region, flags.camera.frame().mosaic,
                              {.format = format, .data = dark.data()}));
  } else if (files.white) {
    std::vector<float> white = mean_of(*files.white, input, notes);
    if (files.dark_of_white) {
      swap_darks(white, mean_of(*files.dark_of_white, input, notes), dark, format);
    }
    set_white(white);
    if (const std::optional<double> ratio =
            flags.exposure_ratio
                ? flags.exposure_ratio
                : exposure_ratio(scan, open_reference(scan, *files.white), notes)) {
      references.set_exposure_ratio(*ratio);
    }
  }
  return references;
}

void calibrate_by_pixel(ScanInput& input, Interval window_nm) {
  const formats::ReferenceFiles& files = input.reference_files;
  if (!input.references || !files.white) {
    return;
  }
  const formats::Cube white = open_as_the_scan(*files.white, input);
  if (5 * std::abs(white.lines - input.scan.lines) > input.scan.lines || !lines_differ(white)) {
    return;
  }
  if (white.lines != input.scan.lines || files.dark_of_white) {
    input.notes.emplace_back(
        "the white's lines differ, but are averaged. That is wrong for a frame camera, whose "
        "white must have the scan's lines and the scan's dark");
    return;
  }
  input.notes.emplace_back(kByPixelNote);
  const std::vector<double>& wavelengths = input.scan.wavelengths_nm;
  std::vector<int> window;
  for (int band = 0; band < std::ssize(wavelengths); ++band) {
    if (window_nm.contains(wavelengths[band])) {
      window.push_back(band);
    }
  }
  float level = input.scan.saturation_level;
  if (!window.empty()) {
    const WhiteCheck check =
        check_white(wire::from_wire(*input.references), level, window, wavelengths);
    level = check.saturation_level;
    for (const std::string& note : check.notes) {
      input.notes.emplace_back(note);
    }
  }
  input.scan = divided_by(
      input.scan, white,
      files.dark ? std::optional(open_as_the_scan(*files.dark, input)) : std::nullopt, level);
  input.references->clear_dark();
  v1::set_floats(*input.references->mutable_white(), input.scan.format.pixels,
                 std::vector<float>(input.scan.format.samples(), 1));
}

}  // namespace unscatter::cli
