#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/droplet/commands.h"
#include "cli/droplet/optics_report.h"
#include "cli/droplet/sensor_picture.h"
#include "formats/cubes/envi_writer.h"
#include "formats/droplets/optics_file.h"
#include "wire/droplets.h"

namespace unscatter::cli {
namespace {

v1::Direction direction_from(const std::string& text) {
  const char* expected = "AZIMUTH or AZIMUTH,ELEVATION in degrees";
  const bool has_elevation = text.find(',') != std::string::npos;
  const std::vector<double> angles =
      parse_numbers("--ray", text, ',', has_elevation ? 2 : 1, expected);
  v1::Direction direction;
  direction.set_azimuth_deg(angles.front());
  direction.set_elevation_deg(has_elevation ? angles.back() : 0);
  return direction;
}

void write_maps(formats::ResultFolder& folder, const v1::ColourMaps& maps,
                const droplets::Sensor& sensor, const droplets::Colour& colour) {
  formats::EnviWriter writer(
      folder, fmt::format("maps_{}", colour.name()),
      {.samples = sensor.columns,
       .lines = sensor.rows,
       .bands = 3,
       .band_names = {"azimuth_deg", "elevation_deg", "irradiance"},
       .description = fmt::format("What each pixel sees at {:g} nm", colour.wavelength_nm)});
  const std::size_t row_bytes = sizeof(float) * sensor.columns;
  for (int row = 0; row < sensor.rows; ++row) {
    std::string line;
    for (const v1::Array* band : {&maps.azimuth_deg(), &maps.elevation_deg(), &maps.irradiance()}) {
      line.append(band->data(), row * row_bytes, row_bytes);
    }
    writer.append(std::as_bytes(std::span(line)));
  }
  writer.finish();
}

Json colour_json(const droplets::Colour& colour, const v1::ColourMaps& maps,
                 const v1::TraceOpticsRequest& request) {
  const std::vector<float> irradiance = v1::elements<float>(maps.irradiance());
  const auto landings = v1::rows<std::array<double, 2>, double>(maps.landings_mm());
  Json probes = Json::array();
  for (const v1::Direction& probe : request.probes()) {
    const auto [y, z] = landings.at(probes.size());
    probes.push_back({{"azimuth_deg", probe.azimuth_deg()},
                      {"elevation_deg", probe.elevation_deg()},
                      {"y_mm", y},
                      {"z_mm", z}});
  }
  return {{"channel", colour.name()},
          {"wavelength_nm", colour.wavelength_nm},
          {"rays", maps.rays()},
          {"lit_pixels", std::ranges::count_if(irradiance, [](float value) { return value > 0; })},
          {"solid_angle_sr",
           maps.peak_solid_angle_sr() * std::accumulate(irradiance.begin(), irradiance.end(), 0.0)},
          {"probes", probes}};
}

void print_colour(const Json& colour) {
  fmt::print("{} at {:g} nm: {} pixels gather {:.5g} sr\n", colour["channel"].get<std::string>(),
             colour["wavelength_nm"].get<double>(), colour["lit_pixels"].get<int>(),
             colour["solid_angle_sr"].get<double>());
  for (const Json& probe : colour["probes"]) {
    const double y = probe["y_mm"];
    fmt::print("  the ray at azimuth {:g}° and elevation {:g}° {}\n",
               probe["azimuth_deg"].get<double>(), probe["elevation_deg"].get<double>(),
               std::isnan(y) ? "is stopped"
                             : fmt::format("lands at y = {:.6f} mm, z = {:.6f} mm", y,
                                           probe["z_mm"].get<double>()));
  }
}

class DropletOptics final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "OPTICS", .target = &optics_, .help = "A TOML file, or the preset's name"},
        {.names = "--summed",
         .target = &summed_,
         .help = "Fit the positions to the port's shadow in this: a movie, or a sum of frames as "
                 ".u16, .u32, .f32 or .png",
         .placeholder = "FILE"},
        {.names = "--channel",
         .target = &channel_,
         .help = "The one that all of its pixels have, if it is not a mosaic",
         .choices = {"red", "green", "blue"}},
        {.names = "--ray",
         .target = &probes_,
         .help = "Say where this ray lands; may be repeated",
         .placeholder = "AZIMUTH[,ELEVATION]"},
        {.names = "-o,--output",
         .target = &output_,
         .help = "A folder for the maps, the fitted optics and a picture",
         .placeholder = "DIR"},
        json_flag(json_)};
    camera_.add_to(flags);
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    const droplets::Optics given = formats::read_optics(optics_);
    const droplets::SummedFrame summed = read_summed(given.sensor);
    v1::TraceOpticsRequest request = optics_request(given, summed, camera_.rays());
    for (const std::string& probe : probes_) {
      *request.add_probes() = direction_from(probe);
    }
    std::optional<formats::ResultFolder> folder;
    if (!output_.empty()) {
      std::vector files = {formats::optics_file("optics.toml"),
                           formats::picture_file("optics.png", "droplets")};
      for (const std::string_view channel : {"red", "green", "blue"}) {
        formats::add_envi_files(
            files, fmt::format("maps_{}", channel), "{What each pixel sees at",
            std::ranges::count(given.colours, channel, &droplets::Colour::name) > 0);
      }
      folder.emplace(output_, files, std::vector<formats::Path>{optics_, summed_});
    }

    const Connection connection = connect(connection_);
    catch_interrupts();
    const v1::TraceOpticsResponse response =
        connection.client.trace_optics(request, with_progress_bar(""));
    say_notes(response.notes());
    const droplets::Optics optics = wire::from_wire(response.used());
    Json summary = alignment_json(response);
    for (int i = 0; const droplets::Colour& colour : optics.colours) {
      const v1::ColourMaps& maps = response.colours(i++);
      summary["colours"].push_back(colour_json(colour, maps, request));
      if (folder) {
        write_maps(*folder, maps, optics.sensor, colour);
      }
    }
    if (folder) {
      folder->write("optics.toml", formats::format_optics(optics));
      folder->write("optics.png",
                    optics_picture(formats::Path(optics_).filename().string(), response, summed));
      commit(*folder);
    }
    if (json_) {
      summary.update({{"notes", std::vector(response.notes().begin(), response.notes().end())},
                      {"kernel_seconds", response.timing().kernel_seconds()},
                      {"device", response.device().name()},
                      {"version", response.version()}});
      print_json(summary);
      return;
    }
    fmt::print("{}.\n", alignment_text(response));
    std::ranges::for_each(summary["colours"], print_colour);
  }

 private:
  [[nodiscard]] droplets::SummedFrame read_summed(const droplets::Sensor& sensor) const {
    if (summed_.empty()) {
      if (!channel_.empty()) {
        throw InvalidInput("--channel is given without --summed, which it describes");
      }
      return {};
    }
    droplets::SummedFrame summed{.values =
                                     read_picture(summed_, sensor.mosaic(), camera_.packing())};
    if (!channel_.empty()) {
      summed.channel = named<droplets::Channel>(droplets::kChannelNames, channel_);
    }
    return summed;
  }

  std::string optics_ = "pike";
  std::string summed_;
  std::string channel_;
  std::vector<std::string> probes_;
  std::string output_;
  bool json_ = false;
  CameraFlags camera_;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> droplet_optics_command() {
  return std::make_unique<DropletOptics>();
}

}  // namespace unscatter::cli
