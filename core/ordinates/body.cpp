#include "core/ordinates/body.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace unscatter::ordinates {
namespace {

/// Each face's corners, anticlockwise from outside where the volume is positive.
constexpr std::array<std::array<int, 3>, 4> kFaces = {{{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}}};

/// A side is 4 x an element + one of its faces.
constexpr std::int32_t kNoSide = -1;

struct SortedFace {
  Triangle nodes;
  int turn;  ///< 1 if sorting kept the sense that kFaces gives, and else -1.
};

SortedFace sorted_face(const Mesh& mesh, std::int32_t side) {
  const Tetrahedron& element = mesh.elements[side / 4];
  const auto [a, b, c] = kFaces[side % 4];
  Triangle nodes{element[a], element[b], element[c]};
  const bool odd = ((nodes[0] > nodes[1]) != (nodes[0] > nodes[2])) != (nodes[1] > nodes[2]);
  std::ranges::sort(nodes);
  return {.nodes = nodes, .turn = odd ? -1 : 1};
}

/// For each side, the other side of its face.
std::vector<std::int32_t> match_sides(const Mesh& mesh) {
  std::vector<std::pair<Triangle, std::int32_t>> sides(4 * mesh.elements.size());
  for (std::int32_t side = 0; side < std::ssize(sides); ++side) {
    sides[side] = {sorted_face(mesh, side).nodes, side};
  }
  std::ranges::sort(sides);
  std::vector<std::int32_t> others(sides.size(), kNoSide);
  for (std::size_t i = 1; i < sides.size(); ++i) {
    if (sides[i].first != sides[i - 1].first) {
      continue;
    }
    if (others[sides[i - 1].second] != kNoSide) {
      throw InvalidInput(fmt::format(
          "a face is shared by three elements: {}, {} and {}; expected at most two",
          sides[i - 2].second / 4 + 1, sides[i - 1].second / 4 + 1, sides[i].second / 4 + 1));
    }
    others[sides[i].second] = sides[i - 1].second;
    others[sides[i - 1].second] = sides[i].second;
  }
  return others;
}

struct Piece {
  std::vector<std::int32_t> elements;
  double volume = 0;
};

/// Gives a sign to every element that faces join to `start`.
Piece orient_piece(const Mesh& mesh, const std::vector<std::int32_t>& others, std::int32_t start,
                   std::vector<int>& signs) {
  signs[start] = 1;
  Piece piece{.elements = {start}};
  for (std::size_t next = 0; next < piece.elements.size(); ++next) {
    const std::int32_t element = piece.elements[next];
    piece.volume += signs[element] * signed_volume(mesh, mesh.elements[element]);
    for (std::int32_t side = 4 * element; side < 4 * element + 4; ++side) {
      const std::int32_t other = others[side];
      if (other == kNoSide) {
        continue;
      }
      const int sign =
          -signs[element] * sorted_face(mesh, side).turn * sorted_face(mesh, other).turn;
      if (signs[other / 4] == -sign) {
        throw InvalidInput(fmt::format("the mesh is tangled between elements {} and {}",
                                       element + 1, other / 4 + 1));
      }
      if (std::exchange(signs[other / 4], sign) == 0) {
        piece.elements.push_back(other / 4);
      }
    }
  }
  for (const std::int32_t element : piece.elements) {
    signs[element] *= piece.volume < 0 ? -1 : 1;
  }
  piece.volume = std::abs(piece.volume);
  return piece;
}

struct Orientation {
  /// For each element, 1 or -1, so that every face points out of one element and into the other. An
  /// element's own volume cannot tell: a flat one has either sign.
  std::vector<int> signs;
  std::vector<std::int32_t> detached;  ///< The elements of all pieces but the largest.
};

Orientation orient(const Mesh& mesh, const std::vector<std::int32_t>& others) {
  Orientation all{.signs = std::vector<int>(mesh.elements.size())};
  Piece largest;
  for (std::int32_t start = 0; start < std::ssize(all.signs); ++start) {
    if (all.signs[start] == 0) {
      Piece piece = orient_piece(mesh, others, start, all.signs);
      if (piece.volume >= largest.volume) {
        std::swap(piece, largest);
      }
      all.detached.insert(all.detached.end(), piece.elements.begin(), piece.elements.end());
    }
  }
  return all;
}

/// The elements in Morton (Z-curve) order.
std::vector<std::uint32_t> order_in_space(const Mesh& mesh) {
  constexpr int kBits = 20;
  double span = 0;
  for (const Point node : mesh.nodes) {
    span = std::max(span, length(node - mesh.nodes[0]));
  }
  std::vector<std::uint64_t> keys;
  for (const Tetrahedron& element : mesh.elements) {
    Point centre = -1 * mesh.nodes[0];
    for (const std::uint32_t node : element) {
      centre = centre + 0.25 * mesh.nodes[node];
    }
    std::uint64_t& key = keys.emplace_back();
    for (int axis = 0; const double offset : {centre.x, centre.y, centre.z}) {
      const double share = span > 0 ? std::clamp(0.5 + offset / (2 * span), 0.0, 1.0) : 0;
      const auto place = static_cast<std::uint64_t>(std::ldexp(share, kBits));
      for (int bit = 0; bit < kBits; ++bit) {
        key |= ((place >> bit) & 1U) << (3 * bit + axis);
      }
      ++axis;
    }
  }
  std::vector<std::uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t element) { return keys[element]; });
  return order;
}

/// From the sorted nodes, so that both sides of a face round alike.
Point area_of(const Mesh& mesh, std::int32_t side, int sign) {
  const auto [nodes, turn] = sorted_face(mesh, side);
  const Point origin = mesh.nodes[nodes[0]];
  const Point area =
      0.5 * sign * turn * cross(mesh.nodes[nodes[1]] - origin, mesh.nodes[nodes[2]] - origin);
  if (length(area) < 1e-30) {
    throw InvalidInput(fmt::format(
        "element {} has a face without area; expected no three nodes in a line", side / 4 + 1));
  }
  return area;
}

/// Meshers leave flat elements, whose sign is only rounding. They pass light on like a face.
double volume_of(const Mesh& mesh, std::uint32_t element, int sign, const Cell& cell) {
  const double volume = sign * signed_volume(mesh, mesh.elements[element]);
  const double plump = std::pow(length(std::ranges::max(cell.areas, {}, length)), 1.5);
  if (volume < -1e-5 * plump) {
    throw InvalidInput(fmt::format(
        "element {} is inverted: it overlaps its neighbours by {:.3g} cm3", element + 1, -volume));
  }
  return std::max(volume, 1e-14 * plump);
}

}  // namespace

double signed_volume(const Mesh& mesh, const Tetrahedron& element) {
  const auto edge = [&](int corner) {
    return mesh.nodes[element[corner]] - mesh.nodes[element[0]];
  };
  return dot(cross(edge(1), edge(2)), edge(3)) / 6;
}

std::array<double, 4> barycentric(const Mesh& mesh, const Tetrahedron& element, Point point) {
  const double volume = signed_volume(mesh, element);
  std::array<double, 4> weights{};
  for (int face = 0; face < 4; ++face) {
    const auto arm = [&](int i) { return mesh.nodes[element[kFaces[face][i]]] - point; };
    weights[face] = dot(cross(arm(0), arm(1)), arm(2)) / (6 * volume);
  }
  return weights;
}

Body::Body(const Mesh& mesh) : cells(mesh.elements.size()), elements(order_in_space(mesh)) {
  const std::vector<std::int32_t> others = match_sides(mesh);
  const auto [signs, detached_elements] = orient(mesh, others);
  std::vector<std::int32_t> cell_of(elements.size());
  for (std::int32_t cell = 0; const std::uint32_t element : elements) {
    cell_of[element] = cell++;
  }
  for (const std::int32_t element : detached_elements) {
    detached.push_back(cell_of[element]);
  }

  for (const std::uint32_t element : elements) {
    Cell& cell = cells[cell_of[element]];
    for (int face = 0; face < 4; ++face) {
      const auto side = static_cast<std::int32_t>(4 * element + face);
      cell.areas[face] = area_of(mesh, side, signs[element]);
      const auto map = [&](int corner, std::ptrdiff_t across) {
        cell.corner_map |= static_cast<std::uint32_t>(across) << (8 * face + 2 * corner);
      };
      if (others[side] != kNoSide) {
        cell.across[face] = cell_of[others[side] / 4];
        const Tetrahedron& other = mesh.elements[others[side] / 4];
        for (const int corner : kFaces[face]) {
          map(corner, std::ranges::find(other, mesh.elements[element][corner]) - other.begin());
        }
        continue;
      }
      cell.across[face] = ~static_cast<std::int32_t>(boundary.size());
      BoundaryFace& open = boundary.emplace_back(
          BoundaryFace{.normal = unit(cell.areas[face]), .area = length(cell.areas[face])});
      for (int i = 0; i < 3; ++i) {
        const int corner = kFaces[face][signs[element] > 0 ? i : 2 - i];
        open.corners[i] = 4 * cell_of[element] + corner;
        map(corner, i);
      }
    }
    volumes.push_back(volume_of(mesh, element, signs[element], cell));
  }
  if (boundary.empty()) {
    throw InvalidInput("the mesh has no surface, so its elements must lie on one another");
  }
}

std::string describe_detached(const Body& body) {
  return fmt::format(
      "the mesh is in pieces, and no light passes between them: element {} and {} others are not "
      "joined by faces to the largest piece. Regions must share their nodes, as Gmsh's "
      "BooleanFragments makes them do",
      body.elements[body.detached.front()] + 1, body.detached.size() - 1);
}

}  // namespace unscatter::ordinates
