#include "cli/mcml/mcml_job.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "figures/mcml.h"
#include "formats/mcml/mco.h"

namespace unscatter::cli {
namespace {

// In the order of core's enums.
const std::vector<std::string> kBeams = {"pencil", "flat", "gaussian", "diffuse"};
const std::vector<std::string> kTargetResults = {"diffuse_reflectance", "transmittance",
                                                 "absorbed_fraction", "fibres"};

mcml::Fibre parse_fibre(const std::string& text) {
  constexpr std::string_view kBelow = ":below";
  const bool below = text.ends_with(kBelow);
  const std::string lengths = text.substr(0, text.size() - (below ? kBelow.size() : 0));
  const std::vector<double> numbers =
      parse_numbers("--fibre", lengths, ':', std::ranges::count(lengths, ':') == 2 ? 3 : 2,
                    "DISTANCE:RADIUS[:APERTURE][:below], such as 0.1:0.02:0.22");
  return {.distance_cm = numbers[0],
          .radius_cm = numbers[1],
          .numerical_aperture = numbers.size() == 3 ? std::optional(numbers[2]) : std::nullopt,
          .below = below};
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
              .numerical_aperture = flags.beam_aperture};
  std::ranges::transform(flags.fibres, std::back_inserter(run.fibres), parse_fibre);
  run.mcml_roulette = flags.roulette == "mcml";
  if (!flags.totals_only) {
    formats::want_mco_profiles(run);
  }
  if (flags.plot) {
    figures::want_figure_profiles(run);
  }
}

std::string picture_name(const std::string& output_name) {
  return output_name + ".png";
}

std::vector<formats::ResultFile> result_files(const McmlFlags& flags,
                                              std::span<const formats::MciRun> runs) {
  std::vector<formats::ResultFile> files;
  for (const formats::MciRun& run : runs) {
    if (!flags.totals_only) {
      files.push_back(formats::text_file(run.output_name, "####\n\n# unscatter "));
    }
    if (flags.plot || !flags.totals_only) {
      files.push_back(
          formats::picture_file(picture_name(run.output_name), "Monte Carlo").only_if(flags.plot));
    }
  }
  return files;
}

/// In eight letters, of which at least three are digits that count.
std::string fraction_text(double value) {
  return value > 0 && value < 1e-3 ? fmt::format("{:.2e}", value) : fmt::format("{:.6f}", value);
}

std::string with_error(const Json& run, const std::string& name) {
  const Json& error = run[name + "_se"];
  return fmt::format("{} ± {:<7.1e}", fraction_text(run[name]),
                     error.is_null() ? NAN : error.get<double>());
}

}  // namespace

std::vector<Flag> McmlFlags::flags() {
  return {{.names = "INPUT",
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
          {.names = "--fibre",
           .target = &fibres,
           .help = "A detector, with lengths in cm; may be repeated",
           .placeholder = "DISTANCE:RADIUS[:NA][:below]"},
          {.names = "--roulette",
           .target = &roulette,
           .help = "fast ends packets as early as the run's results allow",
           .choices = {"fast", "mcml"}},
          {.names = "--max-steps",
           .target = &max_steps,
           .help = "Give a photon up as unfinished after this many steps; 1e7 unless given",
           .placeholder = "N"},
          {.names = "--totals-only",
           .target = &totals_only,
           .help = "Write no .mco files, which is about twice as fast"},
          {.names = "--plot", .target = &plot, .help = "Draw R(r) and the fluence of each run"},
          json_flag(json)};
}

std::vector<formats::MciRun> plan_runs(const McmlFlags& flags, formats::MciFile file) {
  if (flags.standard_error && flags.relative_error) {
    throw InvalidInput(
        "both --standard-error and --relative-error are given; expected one of them");
  }
  say_notes(file.notes);
  for (formats::MciRun& each : file.runs) {
    apply(flags, each.run);
    in_context(fmt::format("{}: run {}", flags.input, each.run.stream + 1),
               [&] { mcml::check(each.run); });
  }
  return std::move(file.runs);
}

std::span<const formats::MciRun> first_batch(std::span<const formats::MciRun> runs,
                                             std::uint64_t max_photons) {
  // Well within any server's limit on a request's size.
  constexpr std::size_t kMostLayers = 100'000;
  std::uint64_t values = 0;
  std::uint64_t photons = 0;
  std::size_t layers = 0;
  std::size_t count = 0;
  for (; count < std::min<std::size_t>(runs.size(), mcml::kMaxRuns); ++count) {
    const mcml::Run& run = runs[count].run;
    values += mcml::profile_values(run);
    photons += run.photons;
    layers += run.layers.size() + run.fibres.size();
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

McmlReport::McmlReport(const McmlFlags& flags, std::span<const formats::MciRun> runs)
    : flags_(flags), folder_(flags.output, result_files(flags, runs), {flags.input}) {}

void McmlReport::add(const formats::MciRun& input, const mcml::Result& result, std::uint64_t seed,
                     const std::string& device) {
  Json run = {{"name", input.output_name},
              {"photons", result.photons},
              {"specular_reflectance", result.specular_reflectance}};
  const auto put = [](Json& object, const std::string& name, const mcml::Estimate& estimate) {
    object[name] = estimate.value;
    object[name + "_se"] = estimate.standard_error;
  };
  put(run, "diffuse_reflectance", result.diffuse_reflectance);
  put(run, "absorbed_fraction", result.absorbed_fraction);
  put(run, "transmittance", result.transmittance);
  run["unfinished_fraction"] = result.unfinished_fraction;
  run["fibres"] = Json::array();
  for (const mcml::Estimate& collected : result.fibres) {
    put(run["fibres"].emplace_back(), "collected_fraction", collected);
  }
  run.update({{"roulette_threshold", result.roulette_threshold},
              {"notes", result.notes},
              {"seed", seed},
              {"stream", input.run.stream},
              {"device", device},
              {"version", version()},
              {"output", nullptr},
              {"plot", nullptr}});

  if (!flags_.totals_only) {
    const std::string origin = fmt::format("unscatter {} on {}: {} beam, seed {}, stream {}.",
                                           version(), device, flags_.beam, seed, input.run.stream);
    folder_.write(input.output_name, formats::format_mco(input, result, origin));
    run["output"] = (folder_ / input.output_name).string();
    run["absorption_by_layer"] = result.profiles.at(mcml::Profile::kAbsorptionByLayer);
  }
  if (flags_.plot) {
    folder_.write(picture_name(input.output_name),
                  figures::mcml_png(input.output_name, input.run, result));
    run["plot"] = (folder_ / picture_name(input.output_name)).string();
  }
  commit(folder_);
  for (const std::string& note : result.notes) {
    say(fmt::format("Note: in {}, {}.", quote(input.output_name), note));
  }
  runs_.push_back(std::move(run));
}

std::string McmlReport::saved() const {
  return to_text(runs_);
}

void McmlReport::restore(std::string_view saved, std::span<const formats::MciRun> inputs) {
  runs_ = Json::parse(saved, nullptr, false);
  if (!runs_.is_array() || runs_.size() != inputs.size()) {
    throw InvalidInput("the finished runs' results are damaged");
  }
  const auto expect_file = [&](Json& place, const std::string& name) {
    const formats::Path path = formats::Path(flags_.output) / name;
    if (!exists(path)) {
      throw InvalidInput(fmt::format(
          "{} was finished, but is not there; expected the output folder as it was left",
          path.string()));
    }
    place = path.string();
  };
  for (std::size_t run = 0; run < inputs.size(); ++run) {
    runs_[run]["name"] = inputs[run].output_name;
    if (!flags_.totals_only) {
      expect_file(runs_[run]["output"], inputs[run].output_name);
    }
    if (flags_.plot) {
      expect_file(runs_[run]["plot"], picture_name(inputs[run].output_name));
    }
  }
}

void McmlReport::finish(double seconds) const {
  if (flags_.json) {
    print_json(runs_);
    return;
  }
  constexpr const char* kRow = "{:>13}  {:<9} {:<19} {:<19} {:<19} {}\n";
  fmt::print(kRow, "photons", "specular", "diffuse", "absorbed", "transmitted", "run");
  double photons = 0;
  for (const Json& run : runs_) {
    photons += run["photons"].get<double>();
    fmt::print(kRow, run["photons"].get<std::uint64_t>(),
               fraction_text(run["specular_reflectance"]), with_error(run, "diffuse_reflectance"),
               with_error(run, "absorbed_fraction"), with_error(run, "transmittance"),
               run["name"].get<std::string>());
    for (std::size_t i = 0; i < run["fibres"].size(); ++i) {
      fmt::print("{:>13}  fibre {} collects {:.5e} ± {:.1e}\n", "", flags_.fibres[i],
                 run["fibres"][i]["collected_fraction"].get<double>(),
                 run["fibres"][i]["collected_fraction_se"].get<double>());
    }
  }
  fmt::print("Seed {}. {:.3g} photons in {:.3g} s on {}.{}\n",
             runs_[0]["seed"].get<std::uint64_t>(), photons, seconds,
             runs_[0]["device"].get<std::string>(),
             flags_.totals_only && !flags_.plot ? "" : " The files are in " + flags_.output);
}

}  // namespace unscatter::cli
