// A mesh with its elements joined face to face. Face f of an element is the one opposite corner f.
#pragma once

#include "core/ordinates/problem.h"

namespace unscatter::ordinates {

/// What a sweep reads of one element. It fills one line of a GPU's cache.
struct alignas(128) Cell {
  /// Each face's outward normal times its area. Its other element has exactly the opposite.
  std::array<Point, 4> areas;
  double attenuation;  ///< The diagonal of its equations has twice this, and the rest once.
  /// The cell across each face, or the complement of a place in Body::boundary.
  std::array<std::int32_t, 4> across;
  std::uint32_t corner_map;

  /// Which corner of what lies across `face` is at this cell's `corner`.
  [[nodiscard]] UNSCATTER_INLINE unsigned corner_across(int face, int corner) const {
    return (corner_map >> (8 * face + 2 * corner)) & 3U;
  }
};

struct BoundaryFace {
  Point normal;
  double area;
  std::array<std::uint32_t, 3> corners;  ///< Each as 4 x its cell + its corner.
};

struct Body {
  /// The mesh must be checked. Throws InvalidInput for a face with three elements, and for an
  /// element that is turned inside out, unless it is flat.
  explicit Body(const Mesh& mesh);

  /// Neighbours in space are mostly neighbours here. Their attenuation is not yet set.
  std::vector<Cell> cells;
  std::vector<std::uint32_t> elements;  ///< Each cell's place in the mesh.
  std::vector<double> volumes;          ///< Of the cells; none is 0.
  std::vector<BoundaryFace> boundary;
  /// The cells that no chain of faces joins to the piece with the most volume.
  std::vector<std::uint32_t> detached;
};

/// Says that some cells are detached, and how to join them.
std::string describe_detached(const Body& body);

/// Positive if the first three nodes go anticlockwise as the fourth sees them.
double signed_volume(const Mesh& mesh, const Tetrahedron& element);

/// The weights of the corners that give `point`. All are positive inside the element.
std::array<double, 4> barycentric(const Mesh& mesh, const Tetrahedron& element, Point point);

}  // namespace unscatter::ordinates
