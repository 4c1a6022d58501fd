#include "cli/mcml/mcml_report.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/base/version.h"
#include "figures/mcml.h"
#include "formats/mcml/mco.h"

namespace unscatter::cli {
namespace {

std::string picture_name(const std::string& output_name) {
  return output_name + ".png";
}

/// Long lists are too much for a table on the screen, so they are also saved.
bool has_further_results(const McmlFlags& flags) {
  return (!flags.totals_only || !flags.json) && (!flags.time_ps.empty() || !flags.map.empty());
}

std::string further_name(const std::string& output_name) {
  return output_name + ".json";
}

std::vector<formats::ResultFile> result_files(const McmlFlags& flags,
                                              std::span<const formats::MciRun> runs) {
  std::vector<formats::ResultFile> files;
  for (const formats::MciRun& run : runs) {
    if (!flags.totals_only) {
      files.push_back(formats::text_file(run.output_name, "####\n\n# unscatter "));
    }
    if (has_further_results(flags) || !flags.totals_only) {
      files.push_back(formats::text_file(further_name(run.output_name), "unfinished_fraction")
                          .only_if(has_further_results(flags)));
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

void put_details(Json& object, const mcml::Details& details) {
  for (const mcml::DetailInfo& info : mcml::kDetails) {
    if (const auto found = details.find(info.detail); found != details.end()) {
      Json values;
      Json errors;
      for (const mcml::Estimate& estimate : found->second) {
        values.push_back(estimate.value);
        errors.push_back(estimate.standard_error);
      }
      object[info.name] = info.is_list ? values : values[0];
      object[fmt::format("{}_se", info.name)] = info.is_list ? errors : errors[0];
    }
  }
}

/// The light and the phase functions, which the input file does not hold.
Json setting_of(const McmlFlags& flags) {
  return {{"beam", flags.beam},
          {"beam_radius_cm", flags.beam_radius_cm},
          {"beam_aperture", or_null(flags.beam_aperture)},
          {"incidence_deg", flags.incidence_deg},
          {"source_depth_cm", or_null(flags.source_depth_cm)},
          {"phases", flags.phases}};
}

/// Those of them that were given, but for the beam's shape.
std::string setting_text(const McmlFlags& flags) {
  std::string text;
  const Json usual = setting_of({.beam = flags.beam});
  for (const Json given = setting_of(flags); const auto& [name, value] : given.items()) {
    text += value == usual[name] ? "" : fmt::format(", {} {}", name, to_text(value));
  }
  return text;
}

/// What an .mco file has no section for. The diffuse reflectance's details are the run's own keys.
void put_further_results(Json& run, const mcml::Run& asked, const mcml::Result& result) {
  if (const std::optional<mcml::TimeBins>& time = asked.details.time) {
    for (std::uint64_t edge = 0; edge <= time->count; ++edge) {
      run["time_edges_ps"].push_back(time->start_ps + static_cast<double>(edge) * time->step_ps);
    }
  }
  if (!asked.details.spatial_frequencies_per_cm.empty()) {
    run["spatial_frequencies_per_cm"] = asked.details.spatial_frequencies_per_cm;
  }
  if (!result.details.empty()) {
    put_details(run, result.details[0]);
    put_details(run["transmitted"], result.details[1]);
    for (std::size_t fibre = 0; fibre < result.fibres.size(); ++fibre) {
      put_details(run["fibres"][fibre], result.details[2 + fibre]);
    }
  }
  if (!result.mean_cosines.empty()) {
    run["mean_cosines"] = result.mean_cosines;
  }
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (profile.is_map() && asked.profiles.has(profile.profile)) {
      run["dxy_cm"] = asked.grid.pixel_cm;
      const std::vector<double>& map = result.profiles.at(profile.profile);
      const auto width = static_cast<std::ptrdiff_t>(asked.grid.pixels_x);
      for (auto row = map.begin(); row != map.end(); row += width) {
        run[profile.name].push_back(std::vector(row, row + width));
      }
    }
  }
}

/// A line for each of one detector's details, but for the time bins.
void print_details(const std::string& detector, const Json& details, const Json& run) {
  const auto text = [&](const std::string& name, std::optional<std::size_t> place = {}) {
    const auto number = [&](const Json& each) {
      const Json& own = place ? each[*place] : each;
      return own.is_null() ? NAN : own.get<double>();
    };
    return fmt::format("{:.5g} ± {:.1e}", number(details[name]), number(details[name + "_se"]));
  };
  const auto line = [&](const std::string& what) {
    fmt::print("{:>13}  {}: {}\n", "", detector, what);
  };
  if (details.contains("mean_path_cm")) {
    for (std::size_t layer = 0; layer < details["mean_path_cm"].size(); ++layer) {
      line(fmt::format("mean path in layer {} {} cm", layer + 1, text("mean_path_cm", layer)));
    }
    line(fmt::format("mean greatest depth {} cm", text("mean_greatest_depth_cm")));
  }
  if (details.contains("mean_time_ps")) {
    line(fmt::format("mean time {} ps", text("mean_time_ps")));
  }
  for (std::size_t i = 0; i < details.value("spatial_frequency_amplitude", Json()).size(); ++i) {
    line(fmt::format(
        "at {:g} cycles/cm {}, phase {} rad", run["spatial_frequencies_per_cm"][i].get<double>(),
        text("spatial_frequency_amplitude", i), text("spatial_frequency_phase_rad", i)));
  }
}

}  // namespace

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
  put_further_results(run, input.run, result);
  run.update(setting_of(flags_));
  run.update({{"roulette_threshold", result.roulette_threshold},
              {"notes", result.notes},
              {"seed", seed},
              {"stream", input.run.stream},
              {"device", device},
              {"version", version()},
              {"output", nullptr},
              {"plot", nullptr}});

  if (!flags_.totals_only) {
    const std::string origin =
        fmt::format("unscatter {} on {}: {} beam, seed {}, stream {}{}.", version(), device,
                    flags_.beam, seed, input.run.stream, setting_text(flags_));
    folder_.write(input.output_name, formats::format_mco(input, result, origin));
    run["output"] = (folder_ / input.output_name).string();
    run["absorption_by_layer"] = result.profiles.at(mcml::Profile::kAbsorptionByLayer);
  }
  if (flags_.plot) {
    folder_.write(picture_name(input.output_name),
                  figures::mcml_png(input.output_name, input.run, result));
    run["plot"] = (folder_ / picture_name(input.output_name)).string();
  }
  if (has_further_results(flags_)) {
    folder_.write(further_name(input.output_name), to_text(run));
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
  const auto expect_file = [&](const std::string& name) {
    const formats::Path path = formats::Path(flags_.output) / name;
    if (!exists(path)) {
      throw InvalidInput(fmt::format(
          "{} was finished, but is not there; expected the output folder as it was left",
          path.string()));
    }
    return path.string();
  };
  for (std::size_t run = 0; run < inputs.size(); ++run) {
    runs_[run]["name"] = inputs[run].output_name;
    if (!flags_.totals_only) {
      runs_[run]["output"] = expect_file(inputs[run].output_name);
    }
    if (flags_.plot) {
      runs_[run]["plot"] = expect_file(picture_name(inputs[run].output_name));
    }
    if (has_further_results(flags_)) {
      expect_file(further_name(inputs[run].output_name));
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
      if (run["fibres"][i]["collected_fraction"] > 0) {
        print_details("fibre " + flags_.fibres[i], run["fibres"][i], run);
      }
    }
    print_details("reflected", run, run);
    if (run.contains("transmitted") && run["transmittance"] > 0) {
      print_details("transmitted", run["transmitted"], run);
    }
  }
  fmt::print("Seed {}. {:.3g} photons in {:.3g} s on {}.{}\n",
             runs_[0]["seed"].get<std::uint64_t>(), photons, seconds,
             runs_[0]["device"].get<std::string>(),
             flags_.totals_only && !flags_.plot && !has_further_results(flags_)
                 ? ""
                 : " The files are in " + flags_.output);
}

}  // namespace unscatter::cli
