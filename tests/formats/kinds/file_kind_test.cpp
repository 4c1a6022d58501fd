#include "formats/kinds/file_kind.h"

#include "formats/cubes/cube.h"
#include "formats/droplets/diagram_file.h"
#include "formats/droplets/movie.h"
#include "formats/droplets/optics_file.h"
#include "formats/mcml/mci.h"
#include "formats/meshes/mesh_file.h"
#include "formats/meshes/problem_file.h"
#include "formats/spectra/model_file.h"
#include "formats/spectra/spectra_file.h"
#include "tests/support/files.h"
#include "tests/support/mesh_texts.h"

namespace unscatter::formats {
namespace {

TEST(FileKind, NoReaderTakesAnothersFile) {
  using enum FileKind;
  const std::string numbers = "\n450,0.1\n500,0.2\n550,0.3\n";
  struct File {
    const char* name;
    std::string bytes;
    FileKind kind;
    const char* called;
  };
  const std::vector<File> files = {
      {"scan.hdr", "ENVI" + numbers, kCube, "is an ENVI cube"},
      {"header.txt", "ENVI" + numbers, kCube, "is an ENVI cube"},
      {"scan.raw", "\x01\x02\x03" + numbers, kCube, "is an ENVI cube"},
      {"body.txt", test::kGmsh2, kMesh, "is a mesh"},
      {"body.dat", "# vtk DataFile" + numbers, kOtherMesh, "Gmsh's .msh"},
      {"runs.mci", numbers, kMci, "is an MCML input"},
      {"runs.mco", numbers, kMco, "is an output of MCML"},
      {"light.toml", test::kProblem, kProblem, "is a problem file"},
      {"sheet.csv", "PK\x03\x04" + numbers, kWorkbook, "Save the sheet as CSV"},
      {"arm.csv.gz", "\x1F\x8B\x08" + numbers, kArchive, "Unpack it"},
      {"arm.spc", "\x01\x4B\x03\x10\x02" + numbers, kBinary, "is a binary file"}};
  const std::vector<std::pair<std::vector<FileKind>, void (*)(const Path&)>> readers = {
      {{}, [](const Path& path) { read_spectra(path); }},
      {{}, [](const Path& path) { read_diagrams(path); }},
      {{}, [](const Path& path) { read_model(path); }},
      {{}, [](const Path& path) { read_optics(path); }},
      {{kProblem}, [](const Path& path) { read_problem(path); }},
      {{kMesh}, [](const Path& path) { read_mesh(path); }},
      {{kMci}, [](const Path& path) { read_mci(path); }},
      {{kCube, kBinary}, [](const Path& path) { open_cube(path); }},
      {{kBinary}, [](const Path& path) { Movie::open(path, {}); }}};
  const test::Scratch folder;
  for (const File& file : files) {
    SCOPED_TRACE(file.name);
    write_file(folder / file.name, file.bytes);
    EXPECT_EQ(kind_of(folder / file.name), file.kind);
    for (const auto& reader : readers) {
      if (std::ranges::count(reader.first, file.kind) == 0) {
        EXPECT_THAT([&] { reader.second(folder / file.name); },
                    test::refuses(file.called, "; expected a"));
      }
    }
  }
  write_file(folder / "scan.csv", numbers);
  EXPECT_EQ(read_spectra(folder / "scan.csv").spectra.size(), 1);
}

}  // namespace
}  // namespace unscatter::formats
