// Flat faces, which meet a set of directions at only a few angles.
#include <complex>

#include <gmock/gmock.h>

#include "core/ordinates/solver.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"

namespace unscatter::ordinates {
namespace {

/// A cube of 1 cm in 4 x 4 x 4 voxels of six tetrahedra, turned about two axes.
Mesh voxel_cube(double first_turn, double second_turn) {
  Mesh mesh;
  for (int node = 0; node < 125; ++node) {
    const auto place = [&](int stride) { return 0.25 * (node / stride % 5) - 0.5; };
    const std::complex<double> xy = std::complex(place(1), place(5)) * std::polar(1.0, first_turn);
    const std::complex<double> yz =
        std::complex(xy.imag(), place(25)) * std::polar(1.0, second_turn);
    mesh.nodes.push_back({xy.real(), yz.real(), yz.imag()});
  }
  for (std::uint32_t voxel = 0; voxel < 64; ++voxel) {
    const std::uint32_t corner = voxel % 4 + voxel / 4 % 4 * 5 + voxel / 16 * 25;
    std::array<std::uint32_t, 3> steps = {1, 5, 25};
    do {
      mesh.elements.push_back(
          {corner, corner + steps[0], corner + steps[0] + steps[1], corner + 31});
    } while (std::ranges::next_permutation(steps).found);
  }
  mesh.labels.resize(mesh.elements.size());
  return mesh;
}

class FlatFaces : public test::EngineTest {
 protected:
  [[nodiscard]] Result solve(const Mesh& mesh, const Settings& settings) const {
    const ordinates::Setup setup(mesh, settings);
    Solver solver(setup, engine_->open_workspace(Priority::kBatch), 128, [] { return false; });
    test::run_to_the_end(solver);
    return solver.result();
  }
};

// The truths are from bench/cube_references.py, and are sure to 0.2%.
TEST_P(FlatFaces, AGlowingCubeLetsOutWhatMonteCarloSaysHoweverItIsTurned) {
  for (const auto& [index, scattering, clear] : {std::tuple(1.3, 0.4246, 0.5596),
                                                 {1.33, 0.4156, 0.5421},
                                                 {1.37, 0.4012, 0.5161},
                                                 {1.4, 0.3921, 0.4942},
                                                 {1.45, 0.3753, 0.4556},
                                                 {1.5, 0.3596, 0.4208}}) {
    for (const auto& [first, second] :
         {std::pair(0.0, 0.0), {0.002, 0.001}, {std::numbers::pi / 4, 0}, {0.3, 0.8}}) {
      const auto escaping = [&, mesh = voxel_cube(first, second), n = index](double mus_per_cm) {
        return solve(mesh, {.regions = {{0, 1, mus_per_cm, 0.9, 1}}, .refractive_index = n})
            .escaped_fraction;
      };
      const std::array errors = {escaping(100) / scattering - 1, escaping(0) / clear - 1};
      std::cout << index << ", turned " << first << ": " << 100 * errors[0] << "% and "
                << 100 * errors[1] << "%\n";
      EXPECT_THAT(errors,
                  testing::ElementsAre(testing::DoubleNear(0, 0.01), testing::DoubleNear(0, 0.03)))
          << index << ' ' << first;
    }
  }
}

TEST_P(FlatFaces, ACoarseMeshIsRefusedAndASoundSolveHasNoNote) {
  Settings settings{.regions = {{0, 5, 100, 0.9}}, .point_sources = {{}}, .refractive_index = 1.37};
  for (const double mua_per_cm : {2, 5, 10, 30}) {
    settings.regions[0].mua_per_cm = mua_per_cm;
    EXPECT_THAT([&] { std::ignore = solve(voxel_cube(0, 0), settings); },
                test::refuses("too coarse", "Refine"));
  }
  settings.regions = {{0, 0.01, 10, 0.9}};
  EXPECT_THAT(solve(voxel_cube(0, 0), settings).notes,
              testing::Each(testing::Not(testing::HasSubstr("Refine"))));
}

INSTANTIATE_TEST_SUITE_P(Engines, FlatFaces, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter::ordinates
