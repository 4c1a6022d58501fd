#pragma once

#include <algorithm>

#include "core/ordinates/ball.h"
#include "core/ordinates/body.h"
#include "tests/support/skins.h"

namespace unscatter::test {

/// One medium throughout a ball, of which the core shines.
inline ordinates::Settings glowing_core(double mua_per_cm, double mus_per_cm, double anisotropy,
                                        double refractive_index = 1) {
  return {.regions = {{1, mua_per_cm, mus_per_cm, anisotropy, 1},
                      {2, mua_per_cm, mus_per_cm, anisotropy}},
          .refractive_index = refractive_index,
          .directions = 86};
}

inline constexpr ordinates::Ball kSmallBall{.divisions = 3, .core_shells = 1, .outer_shells = 3};

inline constexpr ordinates::Ball kLayeredBall{.divisions = 3, .core_shells = 1, .outer_shells = 6};

/// The layered ball with the same core and surface, but the nodes between them moved at random
/// until sweeps meet cycles.
inline ordinates::Mesh tangled_ball() {
  const ordinates::Mesh ball = mesh_of(kLayeredBall);
  ordinates::Mesh mesh = ball;
  Draw draw(1);
  for (int move = 0; move < 20'000; ++move) {
    const auto node = static_cast<std::uint32_t>(draw.below(std::ssize(ball.nodes)));
    if (length(ball.nodes[node]) < 0.2 || length(ball.nodes[node]) > 1) {
      continue;
    }
    const ordinates::Point old = mesh.nodes[node];
    mesh.nodes[node] =
        old + ordinates::Point{draw.normal(0.04), draw.normal(0.04), draw.normal(0.04)};
    if (std::ranges::any_of(mesh.elements, [&](const ordinates::Tetrahedron& element) {
          return std::ranges::count(element, node) > 0 &&
                 signed_volume(mesh, element) / signed_volume(ball, element) < 0.01;
        })) {
      mesh.nodes[node] = old;
    }
  }
  return mesh;
}

}  // namespace unscatter::test
