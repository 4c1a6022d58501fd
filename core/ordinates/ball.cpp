#include "core/ordinates/ball.h"

#include <algorithm>
#include <map>
#include <numbers>

namespace unscatter::ordinates {
namespace {

struct Surface {
  std::vector<Point> nodes;
  std::vector<Triangle> triangles;  ///< Each with its nodes rising.
};

/// An octahedron, with its faces divided and blown up to a unit sphere.
Surface unit_sphere(int divisions) {
  Surface surface;
  std::map<std::array<int, 3>, std::uint32_t> numbers;
  for (int octant = 0; octant < 8; ++octant) {
    const auto node = [&](int i, int j) {
      const auto sign = [&](int axis) { return (octant & (1 << axis)) != 0 ? -1 : 1; };
      const std::array place{sign(0) * i, sign(1) * j, sign(2) * (divisions - i - j)};
      const auto [found, is_new] = numbers.emplace(place, surface.nodes.size());
      if (is_new) {
        const auto spread = [&](int at) { return std::sin(std::numbers::pi / 2 * at / divisions); };
        surface.nodes.push_back(unit({spread(place[0]), spread(place[1]), spread(place[2])}));
      }
      return found->second;
    };
    for (int i = 0; i < divisions; ++i) {
      for (int j = 0; i + j < divisions; ++j) {
        surface.triangles.push_back({node(i, j), node(i + 1, j), node(i, j + 1)});
        if (i + j + 1 < divisions) {
          surface.triangles.push_back({node(i + 1, j), node(i, j + 1), node(i + 1, j + 1)});
        }
      }
    }
  }
  std::ranges::for_each(surface.triangles, std::ranges::sort);
  return surface;
}

}  // namespace

Mesh mesh_of(const Ball& ball) {
  constexpr double kCoreRadius = 0.1;
  const Surface surface = unit_sphere(ball.divisions);
  double volume = 0;
  for (const auto [a, b, c] : surface.triangles) {
    volume += std::abs(dot(surface.nodes[a], cross(surface.nodes[b], surface.nodes[c]))) / 6;
  }
  const double to_true_volume = std::cbrt(4 * std::numbers::pi / 3 / volume);

  Mesh mesh{.nodes = {{0, 0, 0}}};
  std::uint32_t inner = 0;
  for (int shell = 1; shell <= ball.core_shells + ball.outer_shells; ++shell) {
    const bool in_core = shell <= ball.core_shells;
    const double radius =
        in_core ? kCoreRadius * shell / ball.core_shells
                : kCoreRadius + (1 - kCoreRadius) * (shell - ball.core_shells) / ball.outer_shells;
    const auto outer = static_cast<std::uint32_t>(mesh.nodes.size());
    for (const Point node : surface.nodes) {
      mesh.nodes.push_back(to_true_volume * radius * node);
    }
    // Cutting each prism in the order of its nodes makes neighbours' diagonals agree.
    for (const auto [a, b, c] : surface.triangles) {
      mesh.elements.push_back({shell == 1 ? 0 : inner + a, outer + a, outer + b, outer + c});
      if (shell > 1) {
        mesh.elements.push_back({inner + a, inner + b, outer + b, outer + c});
        mesh.elements.push_back({inner + a, inner + b, inner + c, outer + c});
      }
    }
    mesh.labels.resize(mesh.elements.size(), in_core ? 1 : 2);
    inner = outer;
  }
  return mesh;
}

}  // namespace unscatter::ordinates
