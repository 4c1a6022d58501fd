#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "cli/common/table_flags.h"
#include "core/base/text.h"
#include "core/ordinates/body.h"
#include "formats/arrays/stored_array.h"
#include "formats/cubes/capture_folder.h"
#include "formats/cubes/envi_reader.h"
#include "formats/droplets/movie.h"
#include "formats/droplets/optics_file.h"
#include "formats/kinds/file_kind.h"
#include "formats/mcml/mci.h"
#include "formats/meshes/mesh_file.h"
#include "formats/meshes/problem_file.h"
#include "formats/nifti/nifti.h"
#include "formats/spectra/model_file.h"
#include "formats/spectra/spectra_file.h"

namespace unscatter::cli {
namespace {

Json describe_envi(const formats::Path& path) {
  const formats::EnviFile file = formats::EnviFile::open(path);
  const formats::ReferenceFiles references =
      formats::references_beside(file.header_path, /*any_name=*/false);
  const formats::EnviHeader& header = file.header;
  std::vector<std::string> notes = header.notes;
  if (file.data_path) {
    file.check_data();
  } else {
    notes.emplace_back("there is no data file beside the header");
  }
  return {{"format", "envi"},
          {"header", file.header_path.string()},
          {"data", or_null(file.data_path)},
          {"pixels", header.samples},
          {"lines", header.lines},
          {"lines_per_frame", header.lines_per_frame > 0 ? Json(header.lines_per_frame) : Json()},
          {"bands", header.bands},
          {"data_type", header.type.name},
          {"interleave", formats::name_of(header.interleave)},
          {"byte_order", header.big_endian ? "big" : "little"},
          {"header_offset", header.header_offset},
          {"wavelengths_nm", header.wavelengths_nm},
          {"fwhm_nm", header.fwhm_nm},
          {"band_names", header.band_names},
          {"bad_bands", header.bad_bands},
          {"data_ignore_value", or_null(header.ignore_value)},
          {"reflectance_scale_factor", or_null(header.reflectance_scale)},
          {"data_gain_values", header.gains},
          {"data_offset_values", header.offsets},
          {"white", or_null(references.white)},
          {"dark", or_null(references.dark)},
          {"description", header.description},
          {"notes", notes}};
}

Json describe_arrays(const formats::Path& path) {
  Json arrays = Json::array();
  for (formats::StoredArray& array :
       in_context(path.string(), [&] { return formats::arrays_in(path); })) {
    if (array.is_reversed) {
      std::ranges::reverse(array.shape);
    }
    arrays.push_back(
        {{"name", array.name}, {"shape", array.shape}, {"data_type", array.type.name()}});
  }
  return {{"format", "arrays"}, {"arrays", arrays}, {"wavelengths_nm", Json::array()}};
}

Json describe_model(const formats::Path& path) {
  const skin::Model model(formats::read_model(path));
  Json parameters;
  for (const skin::Quantity quantity : model.quantities(skin::Solver::kDiffusion)) {
    const skin::Parameter& each = model[quantity];
    parameters[each.name] =
        each.fitted()
            ? Json{{"start", each.value}, {"min", each.bounds.low}, {"max", each.bounds.high}}
            : Json(each.value);
    if (each.prior) {
      parameters[each.name].update({{"prior_centre", each.prior->centre},
                                    {"prior_sd", each.prior->sd},
                                    {"logarithmic", each.logarithmic}});
    }
  }
  return {{"format", "model"},
          {"skin", skin::kPresetNames[static_cast<std::size_t>(model.preset())]},
          {"priors", skin::kPriorsNames[static_cast<std::size_t>(model.priors())]},
          {"window_nm", {model.window_nm().low, model.window_nm().high}},
          {"noise_sd", model.noise_sd()},
          {"wavelengths_nm", Json::array()},
          {"parameters", parameters}};
}

Json describe_mci(const formats::Path& path) {
  const formats::MciFile file = formats::read_mci(path);
  Json runs = Json::array();
  for (const auto& [name, run] : file.runs) {
    Json layers = Json::array();
    for (const mcml::Layer& layer : run.layers) {
      layers.push_back({{"n", layer.refractive_index},
                        {"mua_per_cm", layer.mua_per_cm},
                        {"mus_per_cm", layer.mus_per_cm},
                        {"g", layer.anisotropy},
                        {"thickness_cm", layer.thickness_cm}});
    }
    runs.push_back({{"name", name},
                    {"photons", run.photons},
                    {"dz_cm", run.grid.dz_cm},
                    {"dr_cm", run.grid.dr_cm},
                    {"nz", run.grid.depths},
                    {"nr", run.grid.rings},
                    {"na", run.grid.angles},
                    {"n_above", run.index_above},
                    {"n_below", run.index_below},
                    {"layers", layers}});
  }
  return {
      {"format", "mci"}, {"runs", runs}, {"wavelengths_nm", Json::array()}, {"notes", file.notes}};
}

Json describe_spectra(const formats::Path& path, const formats::SpectraHints& hints) {
  const formats::SpectraFile file = formats::read_spectra(path, hints);
  Json names = Json::array();
  for (const formats::NamedSpectrum& spectrum : file.spectra) {
    names.push_back(spectrum.name);
  }
  return {{"format", "spectra"},
          {"layout", formats::kSpectraLayouts[static_cast<std::size_t>(file.layout)]},
          {"delimiter", file.delimiter},
          {"decimal_mark", file.decimal_commas ? "comma" : "point"},
          {"spectra", file.spectra.size()},
          {"names", std::move(names)},
          {"wavelengths_nm", file.wavelengths_nm},
          {"unit", formats::kSpectraUnits[static_cast<std::size_t>(file.spectra[0].unit)]},
          {"typical_value", file.typical_value},
          {"roles", file.roles},
          {"left_out", file.left_out},
          {"notes", file.notes}};
}

Json describe_mesh(const formats::Path& path) {
  formats::MeshFile file = formats::read_mesh(path);
  const ordinates::Body body = in_context(path.string(), [&] {
    ordinates::check(file.mesh);
    return ordinates::Body(file.mesh);
  });
  if (!body.detached.empty()) {
    file.notes.push_back(ordinates::describe_detached(body));
  }
  std::map<ordinates::Label, int> counts;
  for (const ordinates::Label label : file.mesh.labels) {
    ++counts[label];
  }
  Json by_label = Json::object();
  for (const auto& [label, count] : counts) {
    by_label.get_ref<Json::object_t&>().emplace_back(std::to_string(label), count);
  }
  double area = 0;
  for (const ordinates::BoundaryFace& face : body.boundary) {
    area += face.area;
  }
  return {{"format", file.format},
          {"nodes", file.mesh.nodes.size()},
          {"elements", file.mesh.elements.size()},
          {"elements_by_label", by_label},
          {"boundary_faces", body.boundary.size()},
          {"volume", std::reduce(body.volumes.begin(), body.volumes.end())},
          {"area", area},
          {"wavelengths_nm", Json::array()},
          {"notes", file.notes}};
}

Json describe_problem(const formats::Path& path) {
  const formats::ProblemFile file = formats::read_problem(path);
  Json labels = Json::array();
  for (const ordinates::Region& region : file.settings.regions) {
    labels.push_back(region.label);
  }
  return {{"format", "problem"},
          {"mesh_unit", file.mesh_unit},
          {"refractive_index", file.settings.refractive_index},
          {"directions", file.settings.directions},
          {"labels", labels},
          {"point_sources", file.settings.point_sources.size()},
          {"wavelengths_nm", Json::array()}};
}

Json describe_optics(const formats::Path& path) {
  const droplets::Optics optics = formats::read_optics(path);
  Json wavelengths = Json::array();
  for (const droplets::Colour& colour : optics.colours) {
    wavelengths.push_back(colour.wavelength_nm);
  }
  return {{"format", "optics"},
          {"surfaces", optics.surfaces.size()},
          {"columns", optics.sensor.columns},
          {"rows", optics.sensor.rows},
          {"droplet_mm", optics.droplet_mm},
          {"sensor_centre_mm", optics.sensor.centre_mm},
          {"wavelengths_nm", wavelengths}};
}

Json describe_nifti(const formats::Path& path) {
  const formats::NiftiHeader header = formats::NiftiReader(path).header();
  const auto [x, y, z, volumes] = header.size();
  return {{"format", "nifti"},
          {"voxels", {x, y, z}},
          {"volumes", volumes},
          {"type", header.type_name()},
          {"voxel_size", header.voxel_size()},
          {"affine", header.affine()},
          {"wavelengths_nm", Json::array()}};
}

Json describe_movie(const formats::Path& path) {
  formats::Movie movie = formats::Movie::open(path, std::nullopt);
  std::uint64_t frames = 0;
  std::uint64_t damaged = 0;
  for (; const auto frame = movie.next(); ++frames) {
    damaged += frame->empty() ? 1 : 0;
  }
  return {{"format", "movie"},
          {"columns", movie.size().columns},
          {"rows", movie.size().rows},
          {"frames", frames},
          {"damaged_frames", damaged},
          {"period_s", or_null(movie.period_s())},
          {"wavelengths_nm", Json::array()},
          {"notes", movie.notes()}};
}

Json describe(const formats::Path& path, const formats::SpectraHints& hints) {
  using enum formats::FileKind;
  switch (const formats::FileKind kind = formats::kind_of(path)) {
    case kTable:
    case kSpectralLibrary:
      return describe_spectra(path, hints);
    case kCube:
      return describe_envi(path);
    case kArrays:
      return describe_arrays(path);
    case kNifti:
    case kNiftiPair:
      return describe_nifti(path);
    case kMesh:
      return describe_mesh(path);
    case kMovie:
      return describe_movie(path);
    case kMci:
      return describe_mci(path);
    case kModel:
      return describe_model(path);
    case kProblem:
      return describe_problem(path);
    case kOptics:
      return describe_optics(path);
    default:
      formats::open_input(path);
      formats::refuse_kind(path, kind, "an input of one of the commands");
  }
}

/// On one line. JSON's escapes keep a file's text from steering the terminal.
std::string brief(const Json& value) {
  constexpr std::size_t kLongestList = 10;
  if (value.is_array() && value.size() > kLongestList) {
    return fmt::format("{} values, from {} to {}", value.size(), to_text(value.front()),
                       to_text(value.back()));
  }
  const std::string text = to_text(value);
  return value.is_string() ? text.substr(1, text.size() - 2) : text;
}

void print_rows(const Json& object) {
  for (const auto& [key, value] : object.items()) {
    if (key == "roles" || key == "left_out") {
      for (std::string_view label = key; const Json& line : value) {
        fmt::print("{:<30}{}\n", std::exchange(label, ""), line.get<std::string>());
      }
    } else if (key != "notes" && key != "parameters" && key != "runs" && key != "layers" &&
               !value.empty() && value != Json("")) {
      fmt::print("{:<30}{}\n", key, brief(value));
    }
  }
}

class Info final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "FILE",
         .target = &file_,
         .help = "An ENVI header, its data or its capture folder, spectra, a model, problem or "
                 "optics file (.toml), an MCML input (.mci), a mesh, a NIfTI image, or a "
                 "droplet's movie (.avi)",
         .required = true},
        json_flag(json_)};
    table_.add_to(flags);
    return flags;
  }

  void run() override {
    const Json description = describe(formats::scan_at(file_), table_.hints());
    if (json_) {
      print_json(description);
      return;
    }
    print_rows(description);
    print_rows(description.value("parameters", Json::object()));
    for (const Json& run : description.value("runs", Json::array())) {
      fmt::print("\n");
      print_rows(run);
      for (const Json& layer : run["layers"]) {
        print_rows({{"layer", layer}});
      }
    }
    for (const Json& note : description.value("notes", Json::array())) {
      fmt::print("Note: {}.\n", note.get<std::string>());
    }
  }

 private:
  std::string file_;
  SpectraFlags table_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command() {
  return std::make_unique<Info>();
}

}  // namespace unscatter::cli
