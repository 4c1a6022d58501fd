// Steady light in a body of tetrahedra, as a user asks for it, and the result.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/base/check.h"
#include "core/ordinates/point.h"

namespace unscatter::ordinates {

inline constexpr std::size_t kMaxElements = 3'000'000;
inline constexpr std::size_t kMaxNodes = 3'000'000;
inline constexpr std::size_t kMaxPointSources = 256;
inline constexpr int kMaxScatteringOrder = 9;

using Tetrahedron = std::array<std::uint32_t, 4>;
using Triangle = std::array<std::uint32_t, 3>;

/// Names a region. The API carries its 32 bits without a sign, so 2^32 - 10 and -10 are one label.
using Label = std::int32_t;

/// Throws InvalidInput.
Label label_from(double number);

struct Mesh {
  std::vector<Point> nodes;           ///< In cm, in a Problem.
  std::vector<Tetrahedron> elements;  ///< Places in `nodes`, in any order.
  std::vector<Label> labels;          ///< One for each element.
};

struct Region {
  Label label = 0;
  double mua_per_cm = 0;
  double mus_per_cm = 0;
  double anisotropy = 0;
  double source_per_cm3 = 0;
};

struct PointSource {
  Point position_cm;
  double power = 1;
};

enum class Method : std::uint8_t { kGmres, kSourceIteration };

/// All of a problem but its mesh.
struct Settings {
  std::vector<Region> regions;
  std::vector<PointSource> point_sources;
  double refractive_index = 1;  ///< Of the whole body, over that around it.
  std::int64_t directions = 146;
  /// The highest degree of the phase function that is kept.
  std::int64_t scattering_order = 3;
  Method method = Method::kGmres;
  double tolerance = 1e-6;
  std::int64_t max_sweeps = 2000;
};

/// These throw InvalidInput that names the cause. Elements and nodes are counted from 1.
void check(const Mesh& mesh);
void check(const Settings& settings);

/// For each element, its place among the regions.
std::vector<int> regions_of(const Mesh& mesh, const Settings& settings);

/// Powers are in the sources' own unit, and fractions are of their sum.
struct Result {
  double source_power = 0;
  double escaped_fraction = 0;
  double absorbed_fraction = 0;
  std::vector<double> absorbed_by_region;
  std::vector<double> fluence_per_cm2;  ///< At each node; 0 at one that no element has.
  std::vector<Triangle> boundary;       ///< Anticlockwise from outside.
  std::vector<double> flux_per_cm2;     ///< What leaves through each face of `boundary`.
  int sweeps = 0;
  double residual = 0;
  std::vector<std::string> notes;  ///< What the user should know before trusting it.
};

class NotConverged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace unscatter::ordinates
