#include "figures/ordinates.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/ordinates/body.h"
#include "figures/chart.h"

namespace unscatter::figures {
namespace {

constexpr int kViewPixels = 320;
constexpr std::string_view kAxisNames = "xyz";

double along(ordinates::Point point, int axis) {
  return std::array{point.x, point.y, point.z}[axis];
}

/// A square picture of the whole mesh, looking along one axis.
class AxisView {
 public:
  AxisView(const ordinates::Mesh& mesh, int axis)
      : mesh_(&mesh), axes_{axis == 0 ? 1 : 0, axis == 2 ? 1 : 2, axis} {
    std::array<Interval, 3> box{};
    for (int i = 0; i < 3; ++i) {
      const auto place = [&](ordinates::Point node) { return along(node, axes_[i]); };
      const auto [least, most] = std::ranges::minmax(mesh.nodes, {}, place);
      box[i] = {.low = place(least), .high = place(most)};
      side_ = std::max(side_, 1.04 * (box[i].high - box[i].low));
    }
    for (int i = 0; i < 2; ++i) {
      lows_[i] = (box[i].low + box[i].high - side_) / 2;
    }
  }

  [[nodiscard]] Scale scale(int which, const std::string& unit) const {
    return {.label = fmt::format("{} ({})", kAxisNames[axes_[which]], unit),
            .range = {.low = lows_[which], .high = lows_[which] + side_}};
  }

  /// Meshers write 1e-15 for 0.
  [[nodiscard]] double without_dust(double place) const {
    return std::abs(place) < 1e-6 * side_ ? 0 : place;
  }

  [[nodiscard]] Image<float> cut(const std::vector<double>& at_nodes, double depth) const {
    Image<float> image = blank();
    for (const ordinates::Tetrahedron& element : mesh_->elements) {
      const Interval depths = extent(element, 2);
      if (!depths.contains(depth)) {
        continue;
      }
      for_pixels_around(element, depth, [&](int pixel, ordinates::Point point) {
        const std::array weights = ordinates::barycentric(*mesh_, element, point);
        if (std::ranges::all_of(weights, is_share)) {
          double value = 0;
          for (int corner = 0; corner < 4; ++corner) {
            value += weights[corner] * at_nodes[element[corner]];
          }
          image.pixels[pixel] = static_cast<float>(value);
        }
      });
    }
    return image;
  }

  /// From the axis's positive end if `side` is 1, and from its negative end if it is -1.
  [[nodiscard]] Image<float> surface(const ordinates::Result& result, double side) const {
    Image<float> image = blank();
    std::vector<double> nearest(image.pixels.size(), -HUGE_VAL);
    for (std::size_t face = 0; face < result.boundary.size(); ++face) {
      const ordinates::Triangle& triangle = result.boundary[face];
      const auto corner = [&](int i) { return mesh_->nodes[triangle[i % 3]]; };
      const double area = along(cross(corner(1) - corner(0), corner(2) - corner(0)), axes_[2]);
      for_pixels_around(triangle, 0, [&](int pixel, ordinates::Point point) {
        double depth = 0;
        for (int i = 0; i < 3; ++i) {
          const double weight =
              along(cross(corner(i + 1) - point, corner(i + 2) - point), axes_[2]) / area;
          depth += is_share(weight) ? side * weight * along(corner(i), axes_[2]) : -HUGE_VAL;
        }
        if (depth > nearest[pixel]) {
          nearest[pixel] = depth;
          image.pixels[pixel] = static_cast<float>(result.flux_per_cm2[face]);
        }
      });
    }
    return image;
  }

 private:
  static bool is_share(double weight) { return weight > -1e-9 && weight < 2; }

  static Image<float> blank() {
    return {kViewPixels, kViewPixels, std::vector<float>(kViewPixels * kViewPixels, NAN)};
  }

  [[nodiscard]] Interval extent(std::span<const std::uint32_t> nodes, int which) const {
    const auto place = [&](std::uint32_t node) { return along(mesh_->nodes[node], axes_[which]); };
    const auto [least, most] = std::ranges::minmax(nodes, {}, place);
    return {.low = place(least), .high = place(most)};
  }

  template <class Visit>
  void for_pixels_around(std::span<const std::uint32_t> nodes, double depth, Visit visit) const {
    const auto steps = [&](int which) {
      const Interval span = extent(nodes, which);
      return std::pair(static_cast<int>((span.low - lows_[which]) / side_ * kViewPixels),
                       static_cast<int>((span.high - lows_[which]) / side_ * kViewPixels));
    };
    const auto [left, right] = steps(0);
    const auto [bottom, top] = steps(1);
    for (int row = bottom; row <= top; ++row) {
      for (int column = left; column <= right; ++column) {
        std::array<double, 3> place{};
        place[axes_[0]] = lows_[0] + (column + 0.5) * side_ / kViewPixels;
        place[axes_[1]] = lows_[1] + (row + 0.5) * side_ / kViewPixels;
        place[axes_[2]] = depth;
        visit((kViewPixels - 1 - row) * kViewPixels + column, {place[0], place[1], place[2]});
      }
    }
  }

  const ordinates::Mesh* mesh_;
  std::array<int, 3> axes_;  ///< Across, up, and along the view.
  std::array<double, 2> lows_{};
  double side_ = 0;
};

}  // namespace

std::string light_png(const ordinates::Mesh& mesh, const ordinates::Result& result,
                      const std::string& title, const std::string& unit) {
  constexpr double kTop = 76;
  constexpr double kPanel = 410;
  constexpr double kPitch = kPanel + 90;
  Canvas canvas(static_cast<int>(3 * kPitch) + 16, static_cast<int>(kTop + 2 * kPanel) + 12);
  canvas.heading(title,
                 fmt::format("Of a source of {:.4g}, {:.4g}% escapes and {:.4g}% is absorbed.",
                             result.source_power, 100 * result.escaped_fraction,
                             100 * result.absorbed_fraction));

  const auto peak_of = [](const std::vector<double>& values) {
    return std::ranges::max_element(values) - values.begin();
  };
  const ordinates::Point peak = mesh.nodes[peak_of(result.fluence_per_cm2)];
  const ordinates::Triangle brightest = result.boundary[peak_of(result.flux_per_cm2)];
  const ordinates::Point outward = cross(mesh.nodes[brightest[1]] - mesh.nodes[brightest[0]],
                                         mesh.nodes[brightest[2]] - mesh.nodes[brightest[0]]);
  for (int axis = 0; axis < 3; ++axis) {
    const AxisView view(mesh, axis);
    const auto draw = [&](int row, const std::string& name, Image<float> image,
                          const std::vector<double>& all, Palette palette) {
      const Interval range = range_of(all, true);
      // Coarse elements undershoot where little light comes.
      std::ranges::replace_if(
          image.pixels, [&](float value) { return value < range.low; },
          static_cast<float>(range.low));
      Chart(canvas,
            {.left = 8 + axis * kPitch,
             .top = kTop + row * kPanel,
             .width = kPanel,
             .height = kPanel},
            name, view.scale(0, unit), view.scale(1, unit))
          .map(image, palette, {.label = "1/cm²", .range = range, .logarithmic = true});
    };
    const double depth = along(peak, axis);
    draw(0, fmt::format("Fluence at {} = {:.4g}", kAxisNames[axis], view.without_dust(depth)),
         view.cut(result.fluence_per_cm2, depth), result.fluence_per_cm2, Palette::kFlame);
    const double side = along(outward, axis) < 0 ? -1 : 1;
    draw(1, fmt::format("Outgoing flux on the {}{} side", side < 0 ? "−" : "+", kAxisNames[axis]),
         view.surface(result, side), result.flux_per_cm2, Palette::kSea);
  }
  return canvas.png("ordinates");
}

}  // namespace unscatter::figures
