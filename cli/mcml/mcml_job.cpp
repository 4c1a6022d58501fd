#include "cli/mcml/mcml_job.h"

#include <algorithm>

#include <fmt/format.h>

#include "cli/common/console.h"
#include "core/base/check.h"
#include "core/base/text.h"
#include "core/mcml/batch.h"
#include "figures/mcml.h"
#include "formats/mcml/mco.h"
#include "formats/mcml/phase_text.h"

namespace unscatter::cli {
namespace {

// In the order of core's enums.
const std::vector<std::string> kBeams = {"pencil", "flat", "gaussian", "diffuse", "isotropic"};
const std::vector<std::string> kTargetResults = {"diffuse_reflectance", "transmittance",
                                                 "absorbed_fraction", "fibres"};

mcml::Fibre parse_fibre(std::string_view text) {
  constexpr std::string_view kExpected =
      "DISTANCE:RADIUS[:APERTURE][:below][@AZIMUTH], such as 0.1:0.02:0.22";
  double azimuth_deg = 0;
  if (const std::size_t at = text.find('@'); at != std::string_view::npos) {
    azimuth_deg = parse_numbers("--fibre", text.substr(at + 1), ':', 1, kExpected)[0];
    text = text.substr(0, at);
  }
  constexpr std::string_view kBelow = ":below";
  const bool below = text.ends_with(kBelow);
  text.remove_suffix(below ? kBelow.size() : 0);
  const std::vector<double> numbers =
      parse_numbers("--fibre", text, ':', std::ranges::count(text, ':') == 2 ? 3 : 2, kExpected);
  return {.distance_cm = numbers[0],
          .radius_cm = numbers[1],
          .numerical_aperture = numbers.size() == 3 ? std::optional(numbers[2]) : std::nullopt,
          .below = below,
          .azimuth_deg = azimuth_deg};
}

mcml::TimeBins parse_time_bins(const std::string& text) {
  const std::vector<double> numbers =
      parse_numbers("--time-ps", text, ':', 3, "MIN:MAX:STEP, such as 0:1000:10");
  check_within("the step of --time-ps", numbers[2], mcml::TimeBins::kStepPs);
  check_within("MAX of --time-ps", numbers[1], {.low = numbers[0], .high = HUGE_VAL});
  // The last bin ends at MAX, or as little past it as it can.
  const double count = std::ceil((numbers[1] - numbers[0]) / numbers[2] - 1e-9);
  return {.start_ps = numbers[0],
          .step_ps = numbers[2],
          .count = whole_number("the number of bins of --time-ps", count,
                                {.low = 1, .high = mcml::TimeBins::kMost})};
}

void want_maps(const std::string& text, mcml::Run& run) {
  const std::vector<double> numbers =
      parse_numbers("--map", text, ':', 3, "NX:NY:PIXEL_CM, such as 200:200:0.005");
  constexpr Interval kPixels{.low = 1, .high = mcml::kMaxProfileValues};
  run.grid.pixels_x = whole_number("NX of --map", numbers[0], kPixels);
  run.grid.pixels_y = whole_number("NY of --map", numbers[1], kPixels);
  check_within("PIXEL_CM of --map", numbers[2], mcml::kWidthCm);
  run.grid.pixel_cm = numbers[2];
  run.profiles.add(mcml::Profile::kReflectanceXy);
  run.profiles.add(mcml::Profile::kTransmittanceXy);
}

/// By layer, counted from 1. That of 0 is for all others that scatter.
using Phases = std::map<std::size_t, mcml::PhaseFunction>;

Phases parse_phases(const std::vector<std::string>& texts) {
  Phases phases;
  for (std::string_view text : texts) {
    std::size_t layer = 0;
    if (const std::size_t sign = text.find('='); sign < text.find(':')) {
      const double number =
          parse_numbers("the layer of --phase", text.substr(0, sign), ':', 1, "a number")[0];
      layer = whole_number("the layer of --phase", number, {.low = 1, .high = mcml::kMaxLayers});
      text.remove_prefix(sign + 1);
    }
    if (!phases
             .emplace(layer, in_context("--phase", [&] { return formats::parse_phase(text, {}); }))
             .second) {
      throw InvalidInput("--phase is given twice for the same layers; expected LAYER= before each");
    }
  }
  return phases;
}

void apply(const Phases& phases, mcml::Run& run) {
  for (const auto& [number, phase] : phases) {
    if (number > run.layers.size()) {
      throw InvalidInput(
          fmt::format("--phase is for layer {}; expected 1 to {}", number, run.layers.size()));
    }
    for (std::size_t place = 1; mcml::Layer & layer : run.layers) {
      if (place++ == number || (number == 0 && layer.mus_per_cm > 0)) {
        layer.phase = phase;
      }
    }
  }
}

void apply(const McmlFlags& flags, mcml::Run& run) {
  if (flags.photons) {
    run.photons = whole_number("--photons", *flags.photons, {.low = 1, .high = mcml::kMaxPhotons});
  } else if (flags.standard_error || flags.relative_error) {
    run.photons = mcml::kPhotonsForATarget;
  }
  if (flags.max_steps) {
    run.max_steps =
        whole_number("--max-steps", *flags.max_steps, {.low = 1, .high = mcml::kMaxSteps});
  }
  run.target_standard_error = flags.relative_error ? flags.relative_error : flags.standard_error;
  run.target_is_relative = flags.relative_error.has_value();
  run.target_result = named<mcml::TargetResult>(kTargetResults, flags.standard_error_of);
  run.beam = {.shape = named<mcml::BeamShape>(kBeams, flags.beam),
              .radius_cm = flags.beam_radius_cm,
              .numerical_aperture = flags.beam_aperture,
              .incidence_deg = flags.incidence_deg,
              .depth_cm = flags.source_depth_cm};
  run.details.paths = flags.paths;
  if (!flags.time_ps.empty()) {
    run.details.time = parse_time_bins(flags.time_ps);
  }
  if (!flags.spatial_frequencies_per_cm.empty()) {
    run.details.spatial_frequencies_per_cm =
        parse_numbers("--spatial-frequencies-per-cm", flags.spatial_frequencies_per_cm, ',', 0,
                      "a list, such as 0,0.5,1,2");
  }
  if (!flags.map.empty()) {
    want_maps(flags.map, run);
  }
  std::ranges::transform(flags.fibres, std::back_inserter(run.fibres), parse_fibre);
  run.mcml_roulette = flags.roulette == "mcml";
  if (!flags.totals_only) {
    formats::want_mco_profiles(run);
  }
  if (flags.plot) {
    figures::want_figure_profiles(run);
  }
}

}  // namespace

std::vector<Flag> McmlFlags::flags() {
  return {
      {.names = "INPUT",
       .target = &input,
       .help = "An input file of MCML 1.x (.mci)",
       .required = true},
      {.names = "-o,--output",
       .target = &output,
       .help = "The folder to write to",
       .placeholder = "DIR"},
      {.names = "--photons",
       .target = &photons,
       .help = "Photons for every run, in place of the file's; with --standard-error, the most",
       .placeholder = "N"},
      {.names = "--seed",
       .target = &seed,
       .help = "Gives the same results again; drawn unless given",
       .placeholder = "N"},
      {.names = "--standard-error",
       .target = &standard_error,
       .help = "Walk photons until the standard error is at most this",
       .placeholder = "E"},
      {.names = "--relative-error",
       .target = &relative_error,
       .help = "The same, as a share of the result, such as 0.01",
       .placeholder = "E"},
      {.names = "--standard-error-of",
       .target = &standard_error_of,
       .help = "Which result's",
       .choices = kTargetResults},
      {.names = "--beam", .target = &beam, .help = "The light", .choices = kBeams},
      {.names = "--beam-radius-cm",
       .target = &beam_radius_cm,
       .help = "Its radius; a Gaussian's at 1/e^2 of the peak",
       .placeholder = "R"},
      {.names = "--beam-aperture",
       .target = &beam_aperture,
       .help = "Narrows diffuse light to this numerical aperture",
       .placeholder = "NA"},
      {.names = "--incidence-deg",
       .target = &incidence_deg,
       .help = "Tilts a collimated beam from the normal, toward +x",
       .placeholder = "D"},
      {.names = "--source-depth-cm",
       .target = &source_depth_cm,
       .help = "The light starts inside the layers, at this depth",
       .placeholder = "Z"},
      {.names = "--phase",
       .target = &phases,
       .help = "For one layer or all: two-term:G1:G2:SHARE, modified:G:SHARE, gegenbauer:G:ALPHA, "
               "mie:DIAMETER_UM:WAVELENGTH_NM:N[:K] or table:FILE; may be repeated",
       .placeholder = "[LAYER=]FUNCTION"},
      {.names = "--fibre",
       .target = &fibres,
       .help = "A detector, with lengths in cm; may be repeated",
       .placeholder = "DISTANCE:RADIUS[:NA][:below][@AZIMUTH]"},
      {.names = "--paths",
       .target = &paths,
       .help = "Also the mean path in each layer, and the sampling depth"},
      {.names = "--time-ps",
       .target = &time_ps,
       .help = "Also the time of flight, in these bins",
       .placeholder = "MIN:MAX:STEP"},
      {.names = "--spatial-frequencies-per-cm",
       .target = &spatial_frequencies_per_cm,
       .help = "Also the amplitude and phase at these frequencies, in cycles/cm",
       .placeholder = "LIST"},
      {.names = "--map",
       .target = &map,
       .help = "Also x-y maps of both surfaces, centred on the beam",
       .placeholder = "NX:NY:PIXEL_CM"},
      {.names = "--roulette",
       .target = &roulette,
       .help = "fast reduces the noise for the time; mcml is the plain walk",
       .choices = {"fast", "mcml"}},
      {.names = "--max-steps",
       .target = &max_steps,
       .help = "Give a photon up as unfinished after this many steps; 1e7 unless given",
       .placeholder = "N"},
      {.names = "--totals-only",
       .target = &totals_only,
       .help = "Write no .mco files, which gives the totals many times sooner"},
      {.names = "--plot",
       .target = &plot,
       .help = "Draw R(r), the fluence and the other outputs of each run"},
      json_flag(json)};
}

std::vector<formats::MciRun> plan_runs(const McmlFlags& flags, formats::MciFile file) {
  if (flags.standard_error && flags.relative_error) {
    throw InvalidInput(
        "both --standard-error and --relative-error are given; expected one of them");
  }
  if (const std::optional<double> target =
          flags.relative_error ? flags.relative_error : flags.standard_error) {
    check_within(flags.relative_error ? "--relative-error" : "--standard-error", *target,
                 mcml::kTargetError);
  }
  if (flags.beam == "isotropic" && !flags.source_depth_cm) {
    throw InvalidInput("the source is isotropic; expected --source-depth-cm too");
  }
  if (flags.standard_error_of != kTargetResults[0] && !flags.standard_error &&
      !flags.relative_error) {
    file.notes.emplace_back(
        "--standard-error-of has no effect without --standard-error or --relative-error");
  }
  say_notes(file.notes);
  const Phases phases = parse_phases(flags.phases);
  for (formats::MciRun& each : file.runs) {
    apply(flags, each.run);
    in_context(fmt::format("{}: run {}", flags.input, each.run.stream + 1), [&] {
      apply(phases, each.run);
      mcml::check(each.run);
    });
  }
  return std::move(file.runs);
}

std::span<const formats::MciRun> first_batch(std::span<const formats::MciRun> runs,
                                             std::uint64_t max_photons) {
  // Well within any server's limit on a request's size.
  constexpr std::size_t kMostLayers = 20'000;
  // So many different phase functions are taken, or as many long tables as the request can hold.
  constexpr std::size_t kPhaseLayers = (kMostLayers / mcml::kMaxPhaseTables) + 1;
  constexpr std::size_t kNumbersOfALayer = 100;
  std::uint64_t values = 0;
  std::uint64_t photons = 0;
  std::size_t layers = 0;
  std::size_t count = 0;
  for (; count < std::min<std::size_t>(runs.size(), mcml::kMaxRuns); ++count) {
    const mcml::Run& run = runs[count].run;
    values += mcml::profile_values(run);
    photons += run.photons;
    layers += run.layers.size() + run.fibres.size();
    for (const mcml::Layer& layer : run.layers) {
      layers +=
          layer.phase ? kPhaseLayers + (identity_of(*layer.phase).size() / kNumbersOfALayer) : 0;
    }
    if (values > mcml::kMaxProfileValues || photons > max_photons || layers > kMostLayers) {
      break;
    }
  }
  return runs.first(std::max<std::size_t>(count, 1));
}

std::vector<mcml::Run> runs_of(std::span<const formats::MciRun> named) {
  std::vector<mcml::Run> runs(named.size());
  std::ranges::transform(named, runs.begin(), &formats::MciRun::run);
  return runs;
}

}  // namespace unscatter::cli
