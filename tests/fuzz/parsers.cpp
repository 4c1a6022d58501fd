#include "tests/fuzz/parsers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <source_location>
#include <sstream>
#include <stdexcept>

#include "core/base/check.h"
#include "core/ordinates/body.h"
#include "formats/cameras/response_file.h"
#include "formats/cubes/acquisition_time.h"
#include "formats/cubes/envi_header.h"
#include "formats/droplets/diagram_file.h"
#include "formats/droplets/movie.h"
#include "formats/droplets/optics_file.h"
#include "formats/droplets/synthetic_movie.h"
#include "formats/mcml/checkpoint.h"
#include "formats/mcml/mci.h"
#include "formats/mcml/phase_text.h"
#include "formats/meshes/mesh_file.h"
#include "formats/meshes/problem_file.h"
#include "formats/nifti/nifti.h"
#include "formats/regions/geojson.h"
#include "formats/spectra/model_file.h"
#include "formats/spectra/spectra_file.h"
#include "formats/text/encoding.h"
#include "formats/text/settings_file.h"
#include "server/http/address.h"
#include "server/security/tokens.h"
#include "tests/support/mesh_texts.h"

namespace unscatter::test {
namespace {

void require(bool promise, std::source_location where = std::source_location::current()) {
  if (!promise) {
    throw std::logic_error("the promise at line " + std::to_string(where.line()) + " is broken");
  }
}

void check_envi(std::string_view bytes) {
  const formats::EnviHeader header = formats::parse_envi_header(formats::decode_text(bytes));
  require(header.line_bytes() > 0 && header.data_bytes() >= 0);
  for (const auto* list :
       {&header.wavelengths_nm, &header.fwhm_nm, &header.gains, &header.offsets}) {
    require(list->empty() || std::ssize(*list) == header.bands);
    require(std::ranges::all_of(*list, [](double value) { return std::isfinite(value); }));
  }
  const formats::EnviHeader again = formats::parse_envi_header(formats::format_envi_header(header));
  require(again.data_bytes() == header.data_bytes() && again.bad_bands == header.bad_bands);
  // Once a list in an unknown unit has been left out, the bands' names may stand in for it.
  require(header.wavelengths_nm.empty() || again.wavelengths_nm == header.wavelengths_nm);
}

void check_spectra(std::string_view bytes) {
  const formats::SpectraFile file = formats::parse_spectra(formats::decode_text(bytes));
  require(!file.spectra.empty());
  require(std::ranges::adjacent_find(file.wavelengths_nm, std::greater_equal()) ==
          file.wavelengths_nm.end());
  for (const formats::NamedSpectrum& spectrum : file.spectra) {
    require(spectrum.values.size() == file.wavelengths_nm.size());
  }
}

void check_mci(std::string_view bytes) {
  for (const auto& [name, run] : formats::parse_mci(formats::decode_text(bytes)).runs) {
    require(name.find('/') == std::string::npos && !run.layers.empty() && run.photons > 0);
  }
}

/// Damage that its checksum would reveal is easy, so the checksum is made to fit.
void check_checkpoint(std::string_view bytes) {
  const formats::Checkpoint checkpoint =
      formats::parse_checkpoint(formats::with_checksum(std::string(bytes)));
  require(formats::format_checkpoint(checkpoint).size() == bytes.size() + sizeof(std::uint64_t));
}

std::string checkpoint_without_checksum() {
  const std::string bytes = formats::format_checkpoint(
      {.round = {{.end = 9, .roulette = {0.5F, 2}}}, .tallies = std::vector<std::uint64_t>(9)});
  return bytes.substr(0, bytes.size() - sizeof(std::uint64_t));
}

void check_mesh(const formats::MeshFile& file) {
  require(file.mesh.labels.size() == file.mesh.elements.size());
  ordinates::check(file.mesh);
  require(std::ranges::min(ordinates::Body(file.mesh).volumes) > 0);
}

void check_gmsh(std::string_view bytes) {
  check_mesh(formats::parse_gmsh({"a.msh", formats::decode_text(bytes)}));
}

/// A bar parts the two files. NIRFAST's and MMC's are read by the same few calls.
void check_tetgen(std::string_view bytes) {
  const std::string text = formats::decode_text(bytes);
  const std::size_t bar = text.find('|');
  check_mesh(
      formats::parse_tetgen({"a.node", text.substr(0, bar)}, {"a.ele", text.substr(bar + 1)}));
}

void check_problem(std::string_view bytes) {
  require(!formats::parse_problem(formats::decode_text(bytes)).settings.regions.empty());
}

void check_optics(std::string_view bytes) {
  const std::string text =
      formats::format_optics(formats::parse_optics(formats::decode_text(bytes)));
  require(formats::format_optics(formats::parse_optics(text)) == text);
}

void check_diagrams(std::string_view bytes) {
  const formats::DiagramFile file = formats::parse_diagrams(formats::decode_text(bytes));
  require(file.intensities.size() == file.names.size() * file.angles_deg.size());
}

constexpr droplets::Mosaic kFourByFour{4, 4};

void check_movie(std::string_view bytes) {
  formats::Movie movie(std::make_unique<std::istringstream>(std::string(bytes)), kFourByFour);
  for (std::size_t count = 0; const auto frame = movie.next(); ++count) {
    require((frame->empty() || frame->size() == 32) && count <= bytes.size() / 8);
  }
}

std::string small_movie() {
  const std::string frame = formats::avi_frame_heading(kFourByFour) + std::string(35, 'x');
  return formats::avi_heading(kFourByFour, 3, 0.04) + frame + std::string("JUNK\2\0\0\0ab", 10) +
         frame + frame;
}

void check_nifti(std::string_view bytes) {
  const formats::NiftiHeader header(bytes);
  if (std::ranges::max(header.size()) < 100'000) {
    const formats::NiftiHeader again(header.split({2, 2, 1}, 1, 1, "").bytes());
    require(again.size()[0] == 2 * header.size()[0] && again.type_name() == "float32");
  }
}

/// Of 8 x 8 x 4 int16 voxels.
std::string nifti_header() {
  std::string bytes(352, 0);
  const auto put = [&](std::size_t at, auto values) {
    std::memcpy(&bytes[at], values.data(), sizeof values);
  };
  put(0, std::array{348});
  put(40, std::array<std::int16_t, 4>{3, 8, 8, 4});
  put(70, std::array<std::int16_t, 2>{4, 16});
  put(76, std::array<float, 4>{1, 2, 2, 3});
  put(252, std::array<std::int16_t, 2>{1, 1});
  return bytes.replace(344, 3, "n+1");
}

void check_model(std::string_view bytes) {
  // A chromophore's file may be named by its whole path, and the fuzzer must open none.
  if (bytes.find_first_of("/\\") == std::string_view::npos) {
    const skin::Model model(formats::parse_model(formats::decode_text(bytes), "no such folder"));
    require(model.window_nm().low <= model.window_nm().high);
  }
}

void check_settings(std::string_view bytes) {
  const std::array<std::string_view, 3> known = {"listen", "max_jobs", "insecure"};
  require(formats::parse_settings(formats::decode_text(bytes), known).size() <= known.size());
}

void check_tokens(std::string_view bytes) {
  const server::Tokens tokens(bytes);
  require(tokens.size() <= bytes.size() / 16 && !tokens.find(server::Tokens::digest("")));
  if (!tokens.fault().empty()) {
    throw InvalidInput(tokens.fault());
  }
}

void check_responses(std::string_view bytes) {
  const MeasuredResponses responses = formats::parse_responses(formats::decode_text(bytes));
  const BandResponse band = responses.of_band(0, responses.wavelengths_nm()[0], skin::kModelledNm);
  require(std::isfinite(band.spread_nm()));
}

void check_phase(std::string_view bytes) {
  const mcml::MeasuredPhase phase = formats::parse_phase_table(formats::decode_text(bytes));
  const mcml::PhaseTable table = mcml::tabulate(phase.density(1));
  require(std::abs(table.moments[1]) <= 1.0001);
  for (const auto& [intercept, slope] : table.pieces) {
    require(std::isfinite(intercept) && std::isfinite(slope));
  }
}

void check_geojson(std::string_view bytes) {
  const std::vector<Region> regions = formats::parse_geojson(formats::decode_text(bytes)).regions;
  require(formats::parse_geojson(formats::format_geojson(regions)).regions.size() ==
          regions.size());
  for (const Region& region : regions) {
    int pixels = 0;
    for (const PixelRun& run : region.cover({.pixels = 12, .lines = 10}).runs) {
      require(run.line >= 0 && run.line < 10 && run.first >= 0 && run.end <= 12);
      pixels += run.end - run.first;
    }
    require(pixels <= 120);
  }
}

void check_time(std::string_view bytes) {
  const auto time = formats::acquisition_time({{"acquisition time", std::string(bytes)}}, "");
  if (!time) {
    throw InvalidInput("it has none");
  }
  require(time->text().size() >= 19);
}

void check_range(std::string_view bytes) {
  require(parse_numbers("a flag", bytes, ':', 3, "MIN:MAX:STEP").size() == 3);
}

void check_address(std::string_view bytes) {
  const server::Address address = server::Address::parse(std::string(bytes));
  require(server::Address::parse(address.text()).port == address.port && address.port < 65536);
}

}  // namespace

const std::vector<Parser>& parsers() {
  const std::string layout =
      "ENVI\nsamples = 3\nlines = 2\nbands = 2\ndata type = 12\ninterleave = bil\n";
  static const std::vector<Parser> all = {
      {"geojson",
       {R"([{"type":"Feature","properties":{"name":"a"},"geometry":{"type":"MultiPolygon","coordinates":[[[[1,1],[9.5,2],[4,88]]]]}}])"},
       check_geojson},
      {"time", {"2024-03-01T00:05:09.25+01:30"}, check_time},
      {"envi",
       {layout + "wavelength = {400, 500}\nbbl = {1, 0}\nfwhm = {3}\ndescription = {a {b}\n",
        layout + "band names = {Band 1 (0.4 um), Band 2 (0.5 um)}\ndata gain values = {2,5; 3,5}\n",
        layout + "wavelength units = wavenumber\nwavelength = 9000,\n 9100 ; two\nfwhm = {4, 4}\n"},
       check_envi},
      {"spectra",
       {"nm,a,\"b, c\"\n450,0.1,0.2\n500,0.3,0.4\n550,0.3,\n",
        "id;450;500;550\nx;0,1;0,2;0,3\ny;1;2;3\n",
        "Dark: yes\r\n>>>>>Begin<<<<<\r\n450\t12\r\n500\t13\r\n550\t14\r\n",
        "name,wavelength_nm,reflectance\na,450,.1\na,500,.2\na,550,.2\nb,450,.3\nb,500,.4\nb,550,."
        "4\n"},
       check_spectra},
      {"mci",
       {"1.0\n1 # runs\nout.mco A\n1000\n0.01 0.01\n10 10 1\n2\n1\n1.4 1 100 0.9 0.1\n1.3 2 50 0 "
        "1E8\n1\n"},
       check_mci},
      {"checkpoint", {checkpoint_without_checksum()}, check_checkpoint},
      {"gmsh", {kGmsh2, kGmsh4}, check_gmsh},
      {"tetgen", {std::string(kTetgenNodes) + "|" + kTetgenElements}, check_tetgen},
      {"problem", {kProblem}, check_problem},
      {"optics",
       {formats::format_optics(droplets::preset("pike")), "preset = 'pike'\n[sensor]\nrows = 99\n"},
       check_optics},
      {"diagrams",
       {"angle,sensor_weight,a\n80,1,2\n81,1,2\n82,1,\n83,1,2\n84,1,2\n85,1,2\n86,1,2\n87,1,2\n88,"
        "1,2\n"},
       check_diagrams},
      {"movie", {small_movie()}, check_movie},
      {"nifti", {nifti_header()}, check_nifti},
      {"model",
       {"skin = \"standard\"\nwindow_nm = [450, 800]\nnoise_sd = 0.002\n[parameters]\n"
        "gain = { min = 0.5, max = 2 }\nwater_fraction = 0.7\n"},
       check_model},
      {"settings",
       {"listen = \"127.0.0.1:1\" # here\nmax_jobs = 1_0\ninsecure = true\n"},
       check_settings},
      {"tokens",
       {"# lab\r\n0123456789abcdef operator until=2030-01-31\nfedcba9876543210 # camera"},
       check_tokens},
      {"responses",
       {"nm,filter,a,b\n500,1,0,1\n510,0.5,1,0.2\n520,1,0,0\n",
        "<sensor_calibration><filter_info><calibration_info><sample_points_nm values='500 "
        "510'/></calibration_info><filter_zones><filter_zone><bands><band><response>1, "
        "2</response></band></bands></filter_zone></filter_zones></filter_info></"
        "sensor_calibration>"},
       check_responses},
      {"phase",
       {"angle,p\n0,120.5\n10,40\n90,0.5\n180,0.25\n", "180;0,5\r\n90;0\r\n0;2\r\n"},
       check_phase},
      {"range", {"400:800:2.5"}, check_range},
      {"address", {"127.0.0.1:50051", "[::1]:0"}, check_address}};
  return all;
}

bool takes(const Parser& parser, std::string_view bytes) {
  try {
    parser.parse(bytes);
    return true;
  } catch (const InvalidInput& error) {
    // gRPC drops a status of 8 kB, and nobody reads one of 2.
    require(std::strlen(error.what()) < 2000);
    return false;
  }
}

}  // namespace unscatter::test
