#include "tests/support/files.h"

#include <numeric>

#include "core/ordinates/body.h"
#include "formats/kinds/file_kind.h"
#include "formats/meshes/mesh_file.h"
#include "formats/meshes/problem_file.h"
#include "tests/support/mesh_texts.h"

namespace unscatter::formats {
namespace {

using test::refuses;
using test::replaced;
using testing::ElementsAre;

void expect_the_two_tetrahedra(const MeshFile& file) {
  using ordinates::Point;
  using ordinates::Tetrahedron;
  EXPECT_THAT(file.mesh.nodes, ElementsAre(Point{0, 0, 0}, Point{1, 0, 0}, Point{0, 1, 0},
                                           Point{0, 0, 1}, Point{1, 1, 1.5}));
  EXPECT_THAT(file.mesh.elements, ElementsAre(Tetrahedron{0, 1, 2, 3}, Tetrahedron{1, 2, 3, 4}));
  EXPECT_THAT(file.mesh.labels, ElementsAre(3, 7));
}

TEST(MeshFiles, EveryFormatGivesTheSameMeshByAnyOfItsNames) {
  const test::Scratch folder;
  const std::map<std::string, std::string> files = {
      {"old.msh", test::kGmsh2},
      {"new.MSH", test::kGmsh4},
      {"unnamed", test::kGmsh4},
      {"wrapped.msh",
       replaced(replaced(test::kGmsh4, "3\n4\n5\n0 1 0\n0 0 1", "3 4\n5 0 1\n0 0 0 1"),
                "3 1 4 1\n2 1", "3 1 4 1 2\n1")},
      {"parametric.msh",
       "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$ParametricNodes\n5\n1 0 0 0 0 1\n2 1 0 0 1 4 0.5\n"
       "3 0 1 0 2 4 0.5 0.5\n4 0 0 1 3 1\n5 1 1 1.5 3 1\n$EndParametricNodes\n"
       "$Elements\n2\n1 4 1 3 1 2 3 4\n2 4 1 7 2 3 4 5\n$EndElements\n"},
      {"partitioned.msh",
       replaced(replaced(test::kGmsh4, "3 2 4 1", "3 9 4 1"), "$Nodes",
                "$PartitionedEntities\n2\n1\n12 1\n0 0 0 1\n9 3 2 2 1 2 0 0 0 1 1 1.5 1 7 0\n"
                "$EndPartitionedEntities\n$Nodes")},
      {"t.1.node", test::kTetgenNodes},
      {"t.1.ele", test::kTetgenElements},
      {"node_m.dat", "1\t5\r\n1 0 0 0\r\n2 1 0 0\r\n3 0 1 0\r\n4 0 0 1\r\n5 1 1 1.5e+00\r\n"},
      {"elem_m.dat", "\xEF\xBB\xBF 1 2\n1 1 2 3 4 3\n2 2 3 4 5 7"},
      {"n.node", "1 0 0 0\n1 1 0 0\n1 0 1 0\n1 0 0 1\n1 1 1 1.5\n\n"},
      {"N.ELEM", "1 2 3 4\n2.0e0 3 4 5\n"},
      // 3 wins the first element by number, and 7 the second on a tie.
      {"n.region", "3\n3\n3\n7\n7\n"}};
  for (const auto& [name, text] : files) {
    write_file(folder / name, text);
  }
  for (const auto& [name, text] : files) {
    SCOPED_TRACE(name);
    expect_the_two_tetrahedra(read_mesh(folder / name));
  }
  expect_the_two_tetrahedra(read_mesh(folder / "t.1"));
  EXPECT_EQ(kind_of(folder / "t.1"), FileKind::kMesh);

  write_file(folder / "n.ele", "");
  EXPECT_THAT([&] { read_mesh(folder / "n.node"); }, refuses("both n.ele and n.elem"));
  EXPECT_THAT([&] { read_mesh(folder / "absent.node"); }, refuses("absent.node"));
}

TEST(MeshFiles, FaultsAreNamedWithTheirLine) {
  const auto gmsh = [](const std::string& old, const std::string& with) {
    return [=] { parse_gmsh({"a.msh", replaced(test::kGmsh2, old, with)}); };
  };
  EXPECT_THAT(gmsh("30 40 50", "30 40 51"),
              refuses("a.msh: line 20", "node number 51 is out of range"));
  EXPECT_THAT(gmsh("2.2 0", "2.2 1"), refuses("binary", "little-endian"));
  EXPECT_THAT(gmsh("2.2 0", "4 0"), refuses("version 4;"));
  EXPECT_THAT(gmsh("3 4 2 7", "3 5 2 7"), refuses("type 5"));
  EXPECT_THAT(gmsh("1.5", "1,5"), refuses("line 14", "not a number"));
  EXPECT_THAT(gmsh("50 1 1", "40 1 1"), refuses("node 40 is given twice"));
  EXPECT_THAT(gmsh("$Elements\n3", "$Elements\n2"), refuses("longer than its count"));
  EXPECT_THAT(gmsh("20 30 40 50", "10 20 30 40"), refuses("several physical groups"));
  EXPECT_THAT(gmsh("$EndElements\n", ""), refuses("the file ends"));
  EXPECT_THAT([] { parse_gmsh({"a", replaced(test::kGmsh4, "1 7 0", "2 7 8 0")}); },
              refuses("several physical groups"));
  EXPECT_THAT([] { parse_tetgen({"a.node", "1e12 3 0 0\n"}, {}); },
              refuses("the count of nodes", "3000000"));
  EXPECT_THAT([] { parse_nirfast({"a.node", "1 0 0 0\n"}, {"a.elem", "0 1 1 1\n"}, {}); },
              refuses("a.elem: line 1", "node number 0 is out of range"));
}

TEST(MeshFiles, PublishedMeshesHaveTheirPublishedVolumes) {
  const test::Path folder = test::reference_file("data/mesh");
  SKIP_WITHOUT(folder);
  for (const auto& [name, volume] : {std::pair("Mouse_head_mesh.elem", 2224.2742),
                                     std::pair("elem_dmmc_sphshells.dat", 216'000.0)}) {
    const ordinates::Body body(read_mesh(folder / name).mesh);
    EXPECT_NEAR(std::reduce(body.volumes.begin(), body.volumes.end()), volume, 1e-4);
  }
}

TEST(ProblemFile, IsReadInCm) {
  const ordinates::Settings settings = parse_problem(test::kProblem).settings;
  EXPECT_EQ(settings.refractive_index, 1.4);
  EXPECT_EQ(settings.directions, 146);
  EXPECT_EQ(settings.regions.at(1).source_per_cm3, 2);
  EXPECT_DOUBLE_EQ(settings.point_sources.at(0).position_cm.z, 0.025);

  const auto with = [](const std::string& old, const std::string& now) {
    return [=] { parse_problem(replaced(test::kProblem, old, now)); };
  };
  EXPECT_THAT(with("mesh_unit = \"mm\"", ""), refuses("mesh_unit is missing"));
  EXPECT_THAT(with("\"mm\"", "\"m\""), refuses("line 1", "mesh_unit"));
  EXPECT_THAT(with("mua_per_cm", "mua_per_mm"), refuses("line 5", "mua_per_cm"));
  EXPECT_THAT(with("mus_per_cm", "musp_per_cm"), refuses("line 6", "over 1 - g"));
  EXPECT_THAT(with("power", "tolerance"), refuses("line 15", "above the first table"));
  EXPECT_THAT(with("g = 0.9", ""), refuses("g is missing"));
  EXPECT_THAT(with("label = 3", "label = 3.5"), refuses("line 4", "label"));
  EXPECT_THAT(with("[[point_source]]", "[point_source]"), refuses("[[point_source]]"));
}

}  // namespace
}  // namespace unscatter::formats
