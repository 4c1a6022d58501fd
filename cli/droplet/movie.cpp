#include <deque>
#include <mutex>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/common/pump.h"
#include "cli/droplet/commands.h"
#include "cli/droplet/movie_outputs.h"
#include "cli/droplet/optics_report.h"
#include "cli/droplet/sensor_picture.h"
#include "cli/droplet/theory_flags.h"
#include "core/base/stopwatch.h"
#include "core/droplets/frame_plan.h"
#include "formats/droplets/optics_file.h"
#include "wire/droplets.h"
#include "wire/enums.h"

namespace unscatter::cli {
namespace {

/// Reads on one thread while the server computes and another writes. True if it came to the end.
bool play(formats::Movie& movie, client::FrameStream& stream, MovieOutputs& outputs) {
  ProgressBar bar("frames");
  std::mutex mutex;
  std::deque<std::uint64_t> under_way;  // Damaged frames are not sent, so these may have gaps.
  std::uint64_t read = 0;
  bool has_ended = false;
  pump(
      stream,
      [&](int /*sent*/, const std::stop_token& /*stop*/) {
        while (const auto frame = movie.next()) {
          const std::uint64_t index = read++;
          if (!frame->empty()) {
            const std::scoped_lock lock(mutex);
            under_way.push_back(index);
            return *frame;
          }
        }
        has_ended = true;
        return std::span<const std::byte>();
      },
      [&](const v1::FrameResult& result, double /*round_trip_seconds*/) {
        std::unique_lock lock(mutex);
        const std::uint64_t index = under_way.front();
        under_way.pop_front();
        lock.unlock();
        outputs.add(index, result.sized());
        bar.show(index + 1, movie.foreseen_frames());
        return true;
      });
  if (has_ended) {
    outputs.add_damaged_until(read);
  }
  return has_ended;
}

class DropletMovie final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "MOVIE",
         .target = &path_,
         .help = "The Pike's AVI, or bare frames as .u16, .raw or .bin",
         .required = true},
        {.names = "--optics",
         .target = &optics_path_,
         .help = "A TOML file, or the preset's name",
         .placeholder = "FILE"},
        {.names = "--no-align",
         .target = &as_given_,
         .help = "Take the positions as given, rather than from the port's shadow in the movie"},
        {.names = "--colour",
         .target = &colour_,
         .help = "Use only this one of the optics' colours",
         .choices = {"red", "green", "blue"}}};
    theory_.add_to(flags, false);
    flags.insert(
        flags.end(),
        {{.names = "--mask",
          .target = &mask_,
          .help = "A picture that is black where pixels are to be left out",
          .placeholder = "FILE"},
         {.names = "--dark",
          .target = &dark_,
          .help = "Frames without a droplet, whose stray light is taken off",
          .placeholder = "FILE"},
         {.names = "--background",
          .target = &background_,
          .help = "In counts; unless given, each frame's is measured in the shadow",
          .placeholder = "LEVEL"},
         {.names = "--saturation-level",
          .target = &saturation_level_,
          .help = "In counts; unless given, where the first frames are clipped, or the full scale",
          .placeholder = "LEVEL"},
         {.names = "--smoothing-deg",
          .target = &smoothing_deg_,
          .help = "Half the base of the triangle that smooths a diagram",
          .placeholder = "A"},
         {.names = "--period-ms",
          .target = &period_ms_,
          .help = "The time from one frame to the next, if not the AVI's own",
          .placeholder = "T"},
         output_flag(output_),
         json_flag(json_)});
    camera_.add_to(flags);
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    const droplets::Optics optics = read_optics();
    formats::Movie movie = formats::Movie::open(path_, optics.sensor.mosaic());
    const droplets::Packing packing = camera_.packing().value_or(movie.packing());
    if (!saturation_level_) {
      saturation_level_ = clipping_in(formats::Movie::open(path_, movie.size()), packing);
      if (saturation_level_) {
        notes_.push_back(
            fmt::format("the frames are clipped at {:g}, which is taken as the saturation level",
                        *saturation_level_));
      }
    }
    v1::FrameSetup setup = setup_of(optics, packing);
    const std::optional<double> period_s = period_ms_ ? period_s_of(period_ms_) : movie.period_s();
    formats::ResultFolder folder(output_, result_files(), {optics_path_, mask_, dark_});
    folder.place_for_a_part();

    const Connection connection = connect(connection_);
    catch_interrupts();
    if (!as_given_) {
      *setup.mutable_optics() = align(connection.client, optics, packing);
    }
    client::FrameStream stream = connection.client.open_frames(setup);
    MovieOutputs outputs(folder, stream.opened(), period_s, theory_.track);
    const Stopwatch stopwatch;
    Json summary;
    try {
      if (!play(movie, stream, outputs)) {
        throw std::runtime_error("interrupted");
      }
      if (!outputs.has_whole_frames()) {
        throw InvalidInput(path_ + ": " + movie.why_empty());
      }
      summary = write_reports(folder, outputs, movie, stream.opened(), stopwatch.seconds());
    } catch (const std::exception&) {
      if (outputs.has_whole_frames()) {
        try {
          write_reports(folder, outputs, movie, stream.opened(), std::nullopt);
        } catch (const std::exception& error) {
          say(fmt::format("The picture or the summary is missing: {}.", error.what()));
        }
        outputs.finish(/*is_complete=*/false);
        folder.commit_as_a_part();
        say(fmt::format("The first {} frames are kept in {}.", outputs.frames(),
                        folder.place_for_a_part().string()));
      }
      throw;
    }
    outputs.finish(/*is_complete=*/true);
    if (movie.truncation().empty()) {
      commit(folder);
    } else {
      folder.commit_as_a_part();
      output_ = folder.place_for_a_part().string();
    }
    if (json_) {
      print_json(summary);
    } else {
      fmt::print("{} frames became {} at {:.0f} a second on {}. The files are in {}\n",
                 outputs.frames(),
                 theory_.is_given() ? "radii" : "diagrams, but without --radius-nm no radii,",
                 summary["frames_per_s"].get<double>(), stream.opened().device().name(), output_);
    }
  }

 private:
  [[nodiscard]] std::string title() const { return formats::Path(path_).filename().string(); }

  [[nodiscard]] droplets::Optics read_optics() const {
    droplets::Optics optics = formats::read_optics(optics_path_);
    std::erase_if(optics.colours, [&](const droplets::Colour& each) {
      return !colour_.empty() && each.name() != colour_;
    });
    if (optics.colours.empty()) {
      throw InvalidInput(fmt::format("--colour is {}, which the optics do not have", colour_));
    }
    return optics;
  }

  /// What needs no rays is checked here, since the alignment reads the whole movie first.
  [[nodiscard]] v1::FrameSetup setup_of(const droplets::Optics& optics,
                                        droplets::Packing packing) const {
    droplets::FrameSettings settings{
        .packing = packing, .smoothing_deg = smoothing_deg_, .background = background_};
    v1::FrameSetup setup;
    *setup.mutable_optics() = wire::to_wire(optics);
    setup.set_packing(wire::to_enum(packing));
    setup.set_rays(camera_.rays());
    setup.set_smoothing_deg(smoothing_deg_);
    setup.set_solutions(true);
    if (background_) {
      setup.set_background(*background_);
    }
    if (saturation_level_) {
      setup.set_saturation_level(whole_number("--saturation-level", *saturation_level_,
                                              {.low = 1, .high = 1.0 * full_scale(packing)}));
    }
    if (!mask_.empty()) {
      *setup.mutable_mask() =
          picture_array(read_picture(mask_, optics.sensor.mosaic(), {}), optics.sensor);
    }
    if (!dark_.empty()) {
      settings.dark = read_picture(dark_, optics.sensor.mosaic(), camera_.packing());
      *setup.mutable_dark() = picture_array(settings.dark, optics.sensor);
    }
    droplets::check(settings, optics.sensor);
    if (theory_.is_given()) {
      add_theory(optics, setup);
    }
    return setup;
  }

  void add_theory(const droplets::Optics& optics, v1::FrameSetup& setup) const {
    *setup.mutable_radii() = theory_.radii();
    std::vector<std::string> names;
    for (const droplets::Colour& colour : optics.colours) {
      names.push_back(fmt::format("{} at {:g} nm", colour.name(), colour.wavelength_nm));
      droplets::check(wire::from_wire(setup.radii()), colour.wavelength_nm,
                      droplets::kDiagramAngles);
    }
    for (const v1::Scatterer& scatterer : theory_.scatterers(names)) {
      *setup.add_scatterers() = scatterer;
    }
  }

  v1::Optics align(const client::Client& client, const droplets::Optics& optics,
                   droplets::Packing packing) {
    formats::Movie movie = formats::Movie::open(path_, optics.sensor.mosaic());
    const droplets::SummedFrame summed{.values = in_context(path_, [&] {
                                         ProgressBar bar("frames summed");
                                         return mean_frame(
                                             movie, packing, [&](std::uint64_t frames) {
                                               bar.show(frames, movie.foreseen_frames());
                                               if (interrupted()) {
                                                 throw Cancelled();
                                               }
                                             });
                                       })};
    // These rays are only for the picture.
    const v1::TraceOpticsResponse response = client.trace_optics(
        optics_request(optics, summed, std::min<std::uint64_t>(camera_.rays(), 2'000'000)),
        with_progress_bar(""));
    say(alignment_text(response) + ".");
    notes_.insert(notes_.end(), response.notes().begin(), response.notes().end());
    alignment_ = alignment_json(response);
    optics_files_ = {{"optics.toml", formats::format_optics(wire::from_wire(response.used()))},
                     {"optics.png", optics_picture(title(), response, summed)}};
    return response.used();
  }

  [[nodiscard]] std::vector<formats::ResultFile> result_files() const {
    std::vector files = {formats::text_file("result.json", "\"frames_per_s\":")};
    MovieOutputs::add_files(files, theory_.is_given());
    files.insert(files.end(),
                 {formats::optics_file("optics.toml").only_if(!as_given_),
                  formats::picture_file("optics.png", "droplets").only_if(!as_given_)});
    return files;
  }

  /// Returns the summary. A run that did not come to the movie's end has no `seconds`.
  Json write_reports(formats::ResultFolder& folder, MovieOutputs& outputs,
                     const formats::Movie& movie, const v1::FramesOpened& opened,
                     std::optional<double> seconds) {
    outputs.add_the_rest(title(), seconds.has_value());
    for (const auto& [name, contents] : optics_files_) {
      folder.write(name, contents);
    }
    if (seconds) {
      std::ranges::copy(movie.notes(), std::back_inserter(notes_));
    }
    std::ranges::copy(outputs.report().notes(), std::back_inserter(notes_));
    say_notes(notes_);
    Json summary = {{"frames", outputs.frames()},
                    {"complete", seconds.has_value()},
                    {"truncated", seconds && !movie.truncation().empty()},
                    {"flagged", outputs.report().flag_counts()},
                    {"alignment", alignment_},
                    {"notes", notes_},
                    {"frames_per_s", static_cast<double>(outputs.frames()) / seconds.value_or(NAN)},
                    {"device", opened.device().name()},
                    {"version", opened.version()}};
    folder.write("result.json", to_text(summary) + "\n");
    return summary;
  }

  std::string path_;
  std::string optics_path_ = "pike";
  bool as_given_ = false;
  std::string colour_;
  TheoryFlags theory_;
  std::string mask_;
  std::string dark_;
  std::optional<double> background_;
  std::optional<double> saturation_level_;
  double smoothing_deg_ = droplets::FrameSettings{}.smoothing_deg;
  std::optional<double> period_ms_;
  std::string output_;
  bool json_ = false;
  CameraFlags camera_;
  ConnectionFlags connection_;

  Json alignment_;
  std::map<std::string, std::string> optics_files_;
  std::vector<std::string> notes_;
};

}  // namespace

std::unique_ptr<Command> droplet_movie_command() {
  return std::make_unique<DropletMovie>();
}

}  // namespace unscatter::cli
