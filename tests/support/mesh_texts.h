// The same two tetrahedra in several formats, and a problem for them.
#pragma once

namespace unscatter::test {

inline constexpr const char* kGmsh2 = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
1
3 7 "tumour #1"
$EndPhysicalNames
$Nodes
5
10 0 0 0
20 1 0 0
30 0 1 0
40 0 0 1
50 1 1 1.5
$EndNodes
$Elements
3
1 2 2 9 1 10 20 30
2 4 2 3 1 10 20 30 40
3 4 2 7 2 20 30 40 50
$EndElements
)";

inline constexpr const char* kGmsh4 = R"($MeshFormat
4.1 0 8
$EndMeshFormat
$Entities
0 0 1 2
1 0 0 0 1 1 0 1 9 0
1 0 0 0 1 1 1 1 3 1 1
2 0 0 0 1 1 1.5 1 7 0
$EndEntities
$Nodes
2 5 1 5
2 1 1 2
1
2
0 0 0 0.5 0.5
1 0 0 0.5 0.5
3 1 0 3
3
4
5
0 1 0
0 0 1
1 1 1.5
$EndNodes
$Elements
3 3 1 3
2 1 2 1
1 1 2 3
3 1 4 1
2 1 2 3 4
3 2 4 1
3 2 3 4 5
$EndElements
)";

inline constexpr const char* kTetgenNodes =
    "# nodes\n5 3 0 1\n0 0 0 0 1\n1 1 0 0 1\n2 0 1 0 1\n3 0 0 1 1\n4 1 1 1.5 1 # the tip\n";
inline constexpr const char* kTetgenElements = "2 4 1\n0 0 1 2 3 3\n1 1 2 3 4 7\n# tetgen -pA\n";

inline constexpr const char* kProblem = R"(mesh_unit = "mm"
refractive_index = 1.4
[[region]]
label = 3
mua_per_cm = 1
mus_per_cm = 100
g = 0.9
[[region]]
label = 7
mua_per_cm = 2
mus_per_cm = 0
source_per_cm3 = 2
[[point_source]]
position = [0.25, 0.25, 0.25]
power = 0.001
)";

}  // namespace unscatter::test
