#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/common/table_flags.h"
#include "cli/droplet/commands.h"
#include "cli/droplet/radius_report.h"
#include "cli/droplet/theory_flags.h"
#include "core/droplets/track.h"
#include "formats/droplets/diagram_file.h"
#include "wire/droplets.h"

namespace unscatter::cli {
namespace {

class DropletFit final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {{.names = "DIAGRAMS",
                                .target = &paths_,
                                .help = "For one colour or two, a table each: scattering angles in "
                                        "degrees, and then a column for each diagram",
                                .required = true},
                               {.names = "--wavelength-nm",
                                .target = &wavelengths_,
                                .help = "The laser's, once for each colour",
                                .placeholder = "W",
                                .required = true}};
    theory_.add_to(flags, true);
    flags.push_back({.names = "--period-ms",
                     .target = &period_ms_,
                     .help = "The time from one diagram to the next",
                     .placeholder = "T"});
    flags.push_back({.names = "-o,--output",
                     .target = &output_,
                     .help = "A folder for radii.csv and radii.png",
                     .placeholder = "DIR"});
    flags.push_back({.names = "--angle-column",
                     .target = &angle_column_,
                     .help = "The column of angles, by its heading or its number from 1",
                     .placeholder = "COLUMN"});
    cells_.add_to(flags);
    flags.push_back(json_flag(json_));
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    const v1::FitDiagramsRequest settings = read();
    RadiusReport report(
        {.colours = files_.size(), .period_s = period_s_of(period_ms_), .has_names = true});
    std::optional<formats::ResultFolder> folder;
    if (!output_.empty()) {
      folder.emplace(output_,
                     std::vector{RadiusReport::csv_file(/*has_names=*/true),
                                 formats::picture_file("radii.png", "droplets")},
                     std::vector<formats::Path>(paths_.begin(), paths_.end()));
    }

    std::string csv = report.csv_heading();
    Json list = Json::array();
    for (const droplets::Sizing& sizing : fit(settings)) {
      const std::string& name = files_.front().names[report.count()];
      Json& object = list.emplace_back(Json{{"index", report.count()}, {"name", name}});
      object.update(RadiusReport::json_of(sizing));
      csv += report.add(sizing, name);
    }
    say_notes(report.notes());
    if (folder) {
      folder->write("radii.png", report.png(formats::Path(paths_.front()).filename().string(),
                                            fmt::format("{} diagrams at {} nm", report.count(),
                                                        fmt::join(wavelengths_, " and "))));
      folder->write("radii.csv", csv);
      commit(*folder);
    }
    if (json_) {
      print_json(list);
    } else if (folder) {
      fmt::print("{} diagrams were fitted. The files are in {}\n", report.count(), output_);
    } else {
      fmt::print("{}", csv);
    }
  }

 private:
  /// Returns a request that lacks only the intensities.
  v1::FitDiagramsRequest read() {
    if (paths_.size() > droplets::kMaxColours) {
      throw InvalidInput(
          fmt::format("there are {} files; expected one, or two for two colours", paths_.size()));
    }
    const std::vector<double> wavelengths =
        for_each_colour("--wavelength-nm", wavelengths_, paths_);
    const std::vector<v1::Scatterer> scatterers = theory_.scatterers(paths_);
    v1::FitDiagramsRequest request;
    *request.mutable_radii() = theory_.radii();
    request.set_solutions(true);
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      const formats::DiagramFile& file = files_.emplace_back(formats::read_diagrams(
          paths_[i], {.cells = cells_.hints(), .angle_column = angle_column_}));
      say_notes(file.notes);
      v1::Diagrams& colour = *request.add_colours();
      colour.set_wavelength_nm(wavelengths[i]);
      *colour.mutable_scatterer() = scatterers[i];
      colour.mutable_scattering_angles_deg()->Assign(file.angles_deg.begin(),
                                                     file.angles_deg.end());
      colour.mutable_sensor_weights()->Assign(file.sensor_weights.begin(),
                                              file.sensor_weights.end());
    }
    if (files_.front().names.size() != files_.back().names.size()) {
      throw InvalidInput(fmt::format(
          "{} has {} diagrams, and {} has {}; expected as many of each colour", paths_.front(),
          files_.front().names.size(), paths_.back(), files_.back().names.size()));
    }
    if (files_.front().names != files_.back().names &&
        std::multiset(files_.front().names.begin(), files_.front().names.end()) ==
            std::multiset(files_.back().names.begin(), files_.back().names.end())) {
      throw InvalidInput(
          "the two files have the same diagrams in another order; expected one order, since they "
          "are paired by place");
    }
    return request;
  }

  /// In as many calls as keep each small. A track runs through them all, and so is made here.
  [[nodiscard]] std::vector<droplets::Sizing> fit(v1::FitDiagramsRequest request) const {
    constexpr std::size_t kValuesInACall = 6'000'000;
    const Connection connection = connect(connection_);
    catch_interrupts();
    const std::size_t count = files_.front().names.size();
    const std::size_t each =
        std::min<std::size_t>(kValuesInACall / std::max(files_.front().angles_deg.size(),
                                                        files_.back().angles_deg.size()),
                              20'000);
    std::vector<droplets::Sizing> sizings;
    for (std::size_t first = 0; first < count; first += each) {
      const std::size_t some = std::min(each, count - first);
      for (int i = 0; const formats::DiagramFile& file : files_) {
        const std::size_t angles = file.angles_deg.size();
        *request.mutable_colours(i++)->mutable_intensities() = v1::make_array(
            std::span(file.intensities).subspan(first * angles, some * angles), {some, angles});
      }
      const v1::FitDiagramsResponse response =
          connection.client.fit_diagrams(request, with_progress_bar("diagrams"));
      for (const v1::Sizing& sizing : response.sizings()) {
        sizings.push_back(wire::from_wire(sizing));
      }
    }
    return theory_.track ? droplets::tracked(std::move(sizings), interrupted) : sizings;
  }

  std::vector<std::string> paths_;
  std::vector<std::string> wavelengths_;
  std::string angle_column_;
  CellFlags cells_;
  TheoryFlags theory_;
  std::optional<double> period_ms_;
  std::string output_;
  bool json_ = false;
  ConnectionFlags connection_;
  std::vector<formats::DiagramFile> files_;
};

}  // namespace

std::unique_ptr<Command> droplet_fit_command() {
  return std::make_unique<DropletFit>();
}

}  // namespace unscatter::cli
