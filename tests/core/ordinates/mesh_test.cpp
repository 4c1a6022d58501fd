#include <numbers>
#include <numeric>

#include "core/ordinates/ball.h"
#include "core/ordinates/schedule.h"
#include "core/ordinates/setup.h"
#include "tests/support/files.h"
#include "tests/support/meshes.h"

namespace unscatter::ordinates {
namespace {

using test::refuses;

TEST(Lebedev, EachSetIntegratesItsHarmonicsAndNoMore) {
  for (const auto& [count, degree] : std::vector<std::pair<int, int>>{
           {74, 13}, {86, 15}, {146, 19}, {230, 25}, {266, 27}, {302, 29}, {434, 35}}) {
    const Directions set(count);
    ASSERT_EQ(set.size(), count);
    EXPECT_EQ(set.degree, degree);
    EXPECT_EQ(std::ranges::min(set.weights) < 0, count == 74 || count == 230 || count == 266);
    std::vector<double> means((degree + 2) * (degree + 2));
    for (int m = 0; m < count; ++m) {
      EXPECT_EQ(set.along[m], -1 * set.along[(m + set.pairs()) % count]);
      for (int k = 0; const double value : harmonics(set.along[m], degree + 1)) {
        means[k++] += set.weights[m] * value;
      }
    }
    means[0] -= 1;
    const auto beyond = means.begin() + (degree + 1) * (degree + 1);
    EXPECT_THAT(std::vector(means.begin(), beyond), testing::Each(testing::DoubleNear(0, 1e-13)));
    EXPECT_GT(std::inner_product(beyond, means.end(), beyond, 0.0), 1e-3) << count;
  }
}

TEST(Harmonics, ObeyTheAdditionTheorem) {
  const Point a = unit({1, -2, 0.5});
  const Point b = unit({0.3, 1, -4});
  const std::vector<double> at_a = harmonics(a, kMaxScatteringOrder);
  const std::vector<double> at_b = harmonics(b, kMaxScatteringOrder);
  for (int l = 0; l <= kMaxScatteringOrder; ++l) {
    EXPECT_NEAR(std::inner_product(at_a.begin() + l * l, at_a.begin() + (l + 1) * (l + 1),
                                   at_b.begin() + l * l, 0.0),
                (2 * l + 1) * std::legendre(l, dot(a, b)), 1e-12);
  }
}

TEST(Body, ABallIsClosedAndHasItsTrueVolume) {
  const Body body(mesh_of({.divisions = 3, .core_shells = 2, .outer_shells = 2}));
  EXPECT_EQ(body.boundary.size(), 72);
  EXPECT_NEAR(std::reduce(body.volumes.begin(), body.volumes.end()), 4 * std::numbers::pi / 3,
              1e-12);
  for (const Cell& cell : body.cells) {
    EXPECT_LT(length(cell.areas[0] + cell.areas[1] + cell.areas[2] + cell.areas[3]), 1e-15);
  }
}

TEST(Schedule, EveryInflowComesFromAnEarlierLevelOrIsLagged) {
  const Body body(test::tangled_ball());
  const Directions directions(74);
  const Schedule schedule(body, directions, [] { return false; });
  const std::size_t cells = body.cells.size();
  std::size_t lagged = 0;
  for (int m = 0; m < directions.size(); ++m) {
    std::vector<int> levels(cells, -1);
    for (int level = 0; level < std::ssize(schedule.widths); ++level) {
      for (auto place = schedule.starts[level * 74 + m];
           place < schedule.starts[(level + 1) * 74 + m]; ++place) {
        levels[schedule.tasks[m * cells + place] / 16] = level;
      }
    }
    ASSERT_GE(std::ranges::min(levels), 0);
    for (std::size_t side = 0; side < 4 * cells; ++side) {
      const Cell& cell = body.cells[side / 4];
      const int face = static_cast<int>(side % 4);
      if (std::ranges::binary_search(schedule.lags, lag_key(m, side / 4, face))) {
        ++lagged;
      } else if (cell.across[face] >= 0 && dot(directions.along[m], cell.areas[face]) < 0) {
        EXPECT_LT(levels[cell.across[face]], levels[side / 4]);
      }
    }
  }
  EXPECT_GT(lagged, 10);
  EXPECT_EQ(lagged, schedule.lags.size());
  EXPECT_THROW(Schedule(body, directions, [] { return true; }), Cancelled);
}

/// An element with nodes of its own, inside the ball.
void add_crumb(Mesh& mesh, double edge, std::uint32_t label) {
  const auto first = static_cast<std::uint32_t>(mesh.nodes.size());
  mesh.nodes.insert(mesh.nodes.end(), {{0, 0, 0}, {edge, 0, 0}, {0, edge, 0}, {0, 0, edge}});
  mesh.elements.push_back({first, first + 1, first + 2, first + 3});
  mesh.labels.push_back(label);
}

TEST(MeshProblem, HarmlessFaultsGetANote) {
  Mesh mesh = mesh_of(test::kSmallBall);
  Settings settings = test::glowing_core(1, 1, 0);
  settings.regions[0].source_per_cm3 = 0;
  settings.point_sources = {{.position_cm = mesh.nodes.back(), .power = 2}};
  const ordinates::Setup plain(mesh, settings);
  EXPECT_THAT(plain.notes, testing::IsEmpty());

  settings.point_sources[0].position_cm = 1.01 * mesh.nodes.back();
  add_crumb(mesh, 0.1, 2);
  const ordinates::Setup noted(mesh, settings);
  EXPECT_THAT(noted.notes, testing::ElementsAre(testing::HasSubstr("was moved onto it"),
                                                testing::HasSubstr("in pieces")));
  EXPECT_NEAR(noted.source_power, 2, 1e-12);
  const auto brightest = std::ranges::max_element(noted.emission) - noted.emission.begin();
  EXPECT_EQ(noted.nodes(brightest / 4)[brightest % 4], plain.mesh.nodes.size() - 1);
}

TEST(MeshProblem, BadInputIsRefusedByName) {
  const auto with = [](const std::function<void(Mesh&, Settings&)>& change) {
    return [=] {
      Mesh mesh = mesh_of({.divisions = 1, .core_shells = 1, .outer_shells = 1});
      Settings settings = test::glowing_core(1, 1, 0);
      change(mesh, settings);
      return ordinates::Setup(mesh, settings).source_power;
    };
  };
  EXPECT_NEAR(with([](auto&, auto&) {})(), 4e-3 * std::numbers::pi / 3, 1e-15);
  EXPECT_THAT(with([](Mesh& mesh, auto&) { mesh.elements[4][1] = 13; }),
              refuses("element 5", "13", "out of range"));
  EXPECT_THAT(with([](Mesh& mesh, auto&) { mesh.elements[4][1] = mesh.elements[4][0]; }),
              refuses("element 5", "twice"));
  EXPECT_THAT(with([](Mesh& mesh, auto&) { mesh.nodes[2].y = NAN; }), refuses("node 3"));
  EXPECT_THAT(with([](Mesh& mesh, auto&) { mesh.nodes[0].x = 0.5; }), refuses("is inverted"));
  EXPECT_THAT(with([](Mesh& mesh, auto&) { mesh.labels[9] = 7; }),
              refuses("region 7 has no properties"));
  EXPECT_THAT(with([](Mesh& mesh, auto&) {
                mesh.elements.push_back(mesh.elements[0]);
                mesh.labels.push_back(1);
              }),
              refuses("shared by three", " and 33"));
  EXPECT_THAT(with([](auto&, Settings& all) { all.regions[0].source_per_cm3 = 0; }),
              refuses("no source"));
  EXPECT_THAT(with([](auto&, Settings& all) { all.regions[0].label = 2; }),
              refuses("label 2", "twice"));
  EXPECT_THAT(with([](auto&, Settings& all) { all.point_sources = {{{1, 1, 1}}}; }),
              refuses("point source 1", "outside the mesh"));
  EXPECT_THAT(with([](Mesh& mesh, auto&) { add_crumb(mesh, 1, 2); }),
              refuses("in pieces", "element 33 and 0 others"));
  EXPECT_THAT(with([](Mesh& mesh, auto&) { add_crumb(mesh, 0.1, 1); }), refuses("in pieces"));
  EXPECT_THAT(with([](auto&, Settings& all) { all.directions = 100; }),
              refuses("directions is 100", "146"));
  EXPECT_THAT(with([](auto&, Settings& all) { all.scattering_order = 8; }),
              refuses("scattering_order"));
}

}  // namespace
}  // namespace unscatter::ordinates
