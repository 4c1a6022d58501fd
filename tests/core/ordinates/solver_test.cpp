#include "core/ordinates/solver.h"

#include <numbers>

#include "core/ordinates/passes.h"
#include "formats/meshes/mesh_file.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/meshes.h"
#include "tests/support/plain_workspace.h"
#include "tests/support/skins.h"

namespace unscatter::ordinates {
namespace {

using test::glowing_core;
using test::kSmallBall;

Result solve_in(std::unique_ptr<Workspace> workspace, const Mesh& mesh, const Settings& settings,
                Slice slice = {0.008, 0.008}, int basis_size = 128) {
  const Setup setup(mesh, settings);
  Solver solver(setup, std::move(workspace), basis_size, [] { return false; });
  test::run_to_the_end(solver, slice);
  EXPECT_NEAR(solver.result().escaped_fraction + solver.result().absorbed_fraction, 1, 1e-5);
  return solver.result();
}

void expect_alike(const Result& a, const Result& b, double share) {
  EXPECT_NEAR(a.escaped_fraction, b.escaped_fraction, share);
  EXPECT_THAT(a.fluence_per_cm2,
              testing::Pointwise(testing::DoubleNear(share * std::ranges::max(b.fluence_per_cm2)),
                                 b.fluence_per_cm2));
}

class Ordinates : public test::EngineTest {
 protected:
  [[nodiscard]] Result solve(const Mesh& mesh, const Settings& settings) const {
    return solve_in(engine_->open_workspace(Priority::kBatch), mesh, settings);
  }
};

TEST_P(Ordinates, AnAbsorbingSphereLetsOutWhatTheClosedFormSays) {
  const Mesh ball = mesh_of({.divisions = 8, .core_shells = 1, .outer_shells = 7});
  Settings settings = glowing_core(1, 0, 0);
  settings.regions[1].source_per_cm3 = 1;
  settings.directions = 302;
  const Result matched = solve(ball, settings);
  EXPECT_NEAR(matched.escaped_fraction / (3.0 / 8 * (1 + 3 * std::exp(-2))), 1, 1e-3);
  EXPECT_NEAR(matched.fluence_per_cm2[0] / (1 - std::exp(-1)), 1, 3e-3);
  EXPECT_EQ(matched.sweeps, 1);
  // Each face's own flux is that of the whole surface, but for the facets.
  EXPECT_THAT(matched.flux_per_cm2, testing::Each(testing::DoubleNear(0.527252 / 3, 0.005)));

  settings.refractive_index = 1.37;
  EXPECT_NEAR(solve(ball, settings).escaped_fraction / 0.307015, 1, 0.025);
}

TEST_P(Ordinates, ScatteringSpheresLetOutWhatMonteCarloSays) {
  struct Case {
    Settings settings;
    double escaping;
    double error;  ///< As a share. This mesh has a sixth of the elements that the benchmark's has.
    int sweeps;    ///< Several times more without a forward peak: elements are optically thick.
  };
  const Mesh ball = mesh_of({.divisions = 4, .core_shells = 1, .outer_shells = 12});
  for (const Case& each : {Case{glowing_core(0.25, 50, 0.9), 0.4894, 0.005, 50},
                           Case{glowing_core(0.25, 50, 0.9, 1.37), 0.4187, 0.005, 50},
                           Case{glowing_core(0.25, 50, 0), 0.02583, 0.03, 300},
                           Case{glowing_core(0.25, 50, 0, 1.37), 0.02353, 0.03, 300},
                           Case{glowing_core(6, 50, 0.9), 6.515e-5, 0.09, 50},
                           Case{glowing_core(6, 50, 0.9, 1.37), 4.684e-5, 0.09, 50}}) {
    const Result result = solve(ball, each.settings);
    EXPECT_NEAR(result.escaped_fraction / each.escaping, 1, each.error) << each.escaping;
    EXPECT_LE(result.sweeps, each.sweeps) << each.escaping;
  }
}

TEST_P(Ordinates, APointSourceInAnAbsorberFollowsBeersLaw) {
  Settings settings = glowing_core(1, 0, 0);
  settings.regions[0].source_per_cm3 = 0;
  settings.point_sources = {{.position_cm = {0, 0, 0}, .power = 3}};
  const Mesh ball = mesh_of({.divisions = 8, .core_shells = 2, .outer_shells = 6});
  const Result centred = solve(ball, settings);
  EXPECT_NEAR(centred.source_power, 3, 1e-12);
  // The rays meet a faceted surface, whose radius is within half a percent of 1.
  EXPECT_NEAR(centred.escaped_fraction / std::exp(-1), 1, 5e-3);

  settings.point_sources[0].position_cm = {0.3, 0, -0.4};
  double mean = 0;
  for (int step = 0; step < 1000; ++step) {
    const double cosine = (step + 0.5) / 500 - 1;
    mean += std::exp(0.5 * cosine - std::sqrt(0.75 + 0.25 * cosine * cosine)) / 1000;
  }
  EXPECT_NEAR(solve(ball, settings).escaped_fraction / mean, 1, 5e-3);
}

TEST_P(Ordinates, EverySetAndOrderConservesEnergy) {
  const Mesh ball = mesh_of({.divisions = 2, .core_shells = 1, .outer_shells = 2});
  for (const int directions : {74, 86, 146, 230, 266, 302, 434}) {
    Settings settings = glowing_core(0, 10, directions == 86 ? -0.5 : 0.8, 1.5);
    settings.directions = directions;
    settings.scattering_order = std::min(9, Directions(directions).degree / 2);
    EXPECT_NEAR(solve(ball, settings).escaped_fraction, 1, 1e-5) << directions;
  }
}

TEST_P(Ordinates, AllWaysToTheSolutionAgreeOnAMeshWithCycles) {
  const Mesh mesh = test::tangled_ball();
  Settings settings = glowing_core(0.5, 20, 0.8, 1.37);
  settings.tolerance = 1e-9;
  const Result gmres = solve(mesh, settings);
  expect_alike(gmres, solve_in(std::make_unique<test::PlainWorkspace>(Passes()), mesh, settings),
               1e-10);
  expect_alike(
      gmres, solve_in(engine_->open_workspace(Priority::kBatch), mesh, settings, {1, 1}, 5), 1e-7);
  EXPECT_NEAR(
      gmres.escaped_fraction / solve(mesh_of(test::kLayeredBall), settings).escaped_fraction, 1,
      0.01);

  settings.method = Method::kSourceIteration;
  const Result iterated = solve(mesh, settings);
  expect_alike(gmres, iterated, 1e-7);
  EXPECT_GT(iterated.sweeps, 3 * gmres.sweeps);
}

TEST_P(Ordinates, SlicesChangeNoBitAndTheOrderOfCornersOnlyRounding) {
  Mesh mesh = mesh_of(kSmallBall);
  const Settings settings = glowing_core(0.5, 20, 0.8, 1.37);
  const Result plain = solve(mesh, settings);
  EXPECT_EQ(solve_in(engine_->open_workspace(Priority::kBatch), mesh, settings, {3e-6, 1e-6})
                .fluence_per_cm2,
            plain.fluence_per_cm2);

  test::Draw draw(1);
  for (Tetrahedron& element : mesh.elements) {
    std::swap(element[draw.below(4)], element[draw.below(4)]);
  }
  const Result shuffled = solve(mesh, settings);
  expect_alike(shuffled, plain, 1e-10);
  for (const auto [a, b, c] : shuffled.boundary) {
    EXPECT_GT(dot(mesh.nodes[a], cross(mesh.nodes[b], mesh.nodes[c])), 0);
  }
}

TEST_P(Ordinates, NotConvergingIsAnError) {
  Settings settings = glowing_core(0.25, 50, 0);
  settings.max_sweeps = 7;
  EXPECT_THAT([&] { return solve(mesh_of(kSmallBall), settings); },
              test::refuses<NotConverged>("after 7 sweeps"));
}

Mesh in_cm(const test::Path& path) {
  Mesh mesh = formats::read_mesh(path).mesh;
  for (Point& node : mesh.nodes) {
    node = 0.1 * node;
  }
  return mesh;
}

TEST_P(Ordinates, TheMouseHeadKeepsItsBalance) {
  const test::Path path = test::reference_file("data/mesh/Mouse_head_mesh.node");
  SKIP_WITHOUT(path);
  Settings settings{.refractive_index = 1.37, .directions = 86};
  for (ordinates::Label label = 0; label < 4; ++label) {
    settings.regions.push_back({label, 0.2, 100, 0.9, label == 3 ? 1.0 : 0});
  }
  const Result result = solve(in_cm(path), settings);
  EXPECT_EQ(result.boundary.size(), 3516);
  EXPECT_GT(std::ranges::min(result.fluence_per_cm2), 0);
}

TEST_P(Ordinates, AnInvertedSliverPassesLightOn) {
  const test::Path path = test::reference_file("data/mesh/node_dmmc_sphshells.dat");
  SKIP_WITHOUT(path);
  const Mesh mesh = in_cm(path);
  Settings settings{.directions = 86};
  for (ordinates::Label label = 1; label <= 4; ++label) {
    settings.regions.push_back({label, 30, 0, 0, 30});
  }
  // Deep in an absorber that shines, the fluence is the source over the absorption.
  const Result result = solve(mesh, settings);
  for (const std::uint32_t node : mesh.elements.at(19268 - 1)) {
    EXPECT_NEAR(result.fluence_per_cm2[node], 1, 0.01);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Ordinates, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::ordinates
