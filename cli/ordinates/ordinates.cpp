#include "wire/ordinates.h"

#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/common/console.h"
#include "figures/ordinates.h"
#include "formats/meshes/mesh_file.h"
#include "formats/meshes/problem_file.h"
#include "formats/meshes/vtu.h"

namespace unscatter::cli {
namespace {

Json summary_of(const v1::SolveResponse& response, const ordinates::Mesh& mesh,
                const std::vector<std::string>& notes) {
  const v1::SolveSettings& used = response.used();
  Json regions = Json::array();
  for (int i = 0; i < used.regions_size(); ++i) {
    regions.push_back({{"label", static_cast<ordinates::Label>(used.regions(i).label())},
                       {"absorbed_fraction", response.absorbed_by_region(i)}});
  }
  return {{"escaped_fraction", response.escaped_fraction()},
          {"absorbed_fraction", response.absorbed_fraction()},
          {"regions", regions},
          {"source_power", response.source_power()},
          {"sweeps", response.sweeps()},
          {"residual", response.residual()},
          {"nodes", mesh.nodes.size()},
          {"elements", mesh.elements.size()},
          {"refractive_index", used.refractive_index()},
          {"directions", used.directions()},
          {"scattering_order", used.scattering_order()},
          {"tolerance", used.tolerance()},
          {"notes", notes},
          {"seconds", response.timing().server_seconds()},
          {"device", response.device().name()},
          {"version", response.version()}};
}

void print_solution(const v1::SolveResponse& response, const std::string& folder) {
  fmt::print("{:<24}{:.6g}\n", "source power", response.source_power());
  fmt::print("{:<24}{:.6g}\n", "escaped fraction", response.escaped_fraction());
  fmt::print("{:<24}{:.6g}\n", "absorbed fraction", response.absorbed_fraction());
  for (int i = 0; const v1::Region& region : response.used().regions()) {
    fmt::print("  in region {:<12}{:.6g}\n", static_cast<ordinates::Label>(region.label()),
               response.absorbed_by_region(i++));
  }
  fmt::print("{} sweeps of {} directions at n = {} took {:.3g} s on {}. The files are in {}\n",
             response.sweeps(), response.used().directions(), response.used().refractive_index(),
             response.timing().server_seconds(), response.device().name(), folder);
}

class Ordinates final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "MESH",
         .target = &mesh_,
         .help = "Tetrahedra from Gmsh, TetGen, NIRFAST or MMC; any one of the files",
         .required = true},
        {.names = "--problem",
         .target = &problem_,
         .help = "The mesh's unit, each region's optics, and the sources",
         .placeholder = "FILE.toml",
         .required = true},
        output_flag(output_),
        json_flag(json_)};
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    const formats::ProblemFile problem = formats::read_problem(problem_);
    const formats::MeshFile file = formats::read_mesh(mesh_);
    std::vector<std::string> notes = file.notes;
    say_notes(notes);
    const std::set labels(file.mesh.labels.begin(), file.mesh.labels.end());
    for (const ordinates::Region& region : problem.settings.regions) {
      if (!labels.contains(region.label)) {
        add_note(notes, fmt::format("no element has label {}", region.label));
      }
    }
    ordinates::Mesh in_cm = file.mesh;
    for (ordinates::Point& node : in_cm.nodes) {
      node = problem.cm_per_unit * node;
    }
    formats::ResultFolder folder(
        output_,
        {formats::text_file("result.json", "{\"escaped_fraction\""),
         formats::vtu_file("fluence.vtu"), formats::vtu_file("boundary.vtu"),
         formats::picture_file("light.png", "ordinates")},
        {problem_});
    v1::SolveRequest request = wire::to_wire(in_cm, problem.settings);
    if (!problem.gives_index) {
      request.mutable_settings()->clear_refractive_index();
    }

    const Connection connection = connect(connection_);
    catch_interrupts();
    const v1::SolveResponse response =
        connection.client.solve(request, with_progress_bar("sweeps"));
    for (const std::string& note : response.notes()) {
      add_note(notes, note);
    }
    const ordinates::Result result = wire::from_wire(response);
    Json summary = summary_of(response, file.mesh, notes);
    const auto write = [&](const char* key, const char* name, const std::string& contents) {
      folder.write(name, contents);
      summary[key] = (folder / name).string();
    };
    write("fluence", "fluence.vtu", formats::fluence_vtu(file.mesh, result));
    write("boundary", "boundary.vtu", formats::boundary_vtu(file.mesh, result));
    write("plot", "light.png",
          figures::light_png(file.mesh, result, formats::Path(mesh_).filename().string(),
                             problem.mesh_unit));
    folder.write("result.json", to_text(summary) + "\n");
    commit(folder);
    if (json_) {
      print_json(summary);
    } else {
      print_solution(response, output_);
    }
  }

 private:
  std::string mesh_;
  std::string problem_;
  std::string output_;
  bool json_ = false;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> ordinates_command() {
  return std::make_unique<Ordinates>();
}

}  // namespace unscatter::cli
