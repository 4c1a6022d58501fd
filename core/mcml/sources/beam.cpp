#include "core/mcml/sources/beam.h"

#include <cmath>

#include <fmt/format.h>

#include "core/numerics/degrees.h"
#include "core/numerics/quadrature.h"

namespace unscatter::mcml {
namespace {

bool is_collimated(const Beam& beam) {
  return beam.shape != BeamShape::kDiffuse && beam.shape != BeamShape::kIsotropic;
}

/// The layer that the beam's angles are measured in.
int origin_of(const Beam& beam, const Slab& slab) {
  return beam.depth_cm ? beam.start_in(slab).layer : -1;
}

double widest_sine(const Beam& beam, const Slab& slab) {
  const double index = slab.index_of(origin_of(beam, slab));
  return beam.numerical_aperture.value_or(index) / index;
}

/// The cosines that the beam comes with, less those that a medium of this index would turn back.
std::vector<Ray> rays_that_enter(const Beam& beam, const Slab& slab, double rarest_index) {
  if (is_collimated(beam)) {
    return {{.cosine = std::cos(beam.incidence_deg * kDegree), .weight = 1}};
  }
  static const Quadrature rule = gauss_legendre(64);
  // Diffuse light is uniform in the square of the sine. The rule runs over the rarest medium's own
  // cosine, in which the reflectance has no cusp.
  const double widest = widest_sine(beam, slab);
  const double critical = std::min(1.0, rarest_index / slab.index_of(origin_of(beam, slab)));
  const double least = std::sqrt(1 - std::pow(std::min(widest / critical, 1.0), 2));
  std::vector<Ray> rays;
  for (std::size_t i = 0; i < rule.nodes.size(); ++i) {
    const double rarest = std::lerp(least, 1.0, rule.nodes[i]);
    rays.push_back(beam.shape == BeamShape::kIsotropic
                       ? Ray{.cosine = 2 * rule.nodes[i] - 1, .weight = rule.weights[i]}
                       : Ray{.cosine = std::sqrt(1 - critical * critical * (1 - rarest * rarest)),
                             .weight = 2 * rarest * (1 - least) * rule.weights[i] *
                                       std::pow(critical / widest, 2)});
  }
  return rays;
}

double least_free_cosine(const Slab& slab, int start) {
  // Light is free if it can reach a layer that is not clear, or the outside, in either direction.
  double highest_sine = 0;
  for (const int onward : {-1, 1}) {
    double rarest = slab.index_of(start);
    for (int layer = start; layer >= 0 && layer < slab.size() && slab.layers[layer].clear();) {
      layer += onward;
      rarest = std::min(rarest, slab.index_of(layer));
    }
    highest_sine = std::max(highest_sine, rarest / slab.index_of(start));
  }
  return std::sqrt(1 - highest_sine * highest_sine);
}

void check_depth(const Beam& beam, const Slab& slab) {
  if (!beam.depth_cm) {
    if (beam.shape == BeamShape::kIsotropic) {
      throw InvalidInput("depth_cm is missing; expected one for an isotropic source");
    }
    return;
  }
  const double thickness = std::min(slab.thickness_cm(), kLengthCm.high);
  if (!Interval{.low = 0, .high = thickness * (1 + 1e-12)}.contains(*beam.depth_cm)) {
    throw InvalidInput(
        fmt::format("depth_cm is {}, which is outside the layers; expected 0 to {:g}",
                    *beam.depth_cm, thickness));
  }
  const Layer& layer = slab.layers[beam.start_in(slab).layer];
  if (layer.clear() && std::isinf(layer.thickness_cm)) {
    throw InvalidInput(fmt::format(
        "depth_cm is {}, which is in the clear half-space outside the layers; expected less",
        *beam.depth_cm));
  }
}

}  // namespace

double Beam::reach_cm() const {
  return radius_cm * (shape == BeamShape::kGaussian ? 4 : 1) / std::cos(incidence_deg * kDegree);
}

void check(const Beam& beam, const Slab& slab) {
  if (beam.shape == BeamShape::kPencil && beam.radius_cm != 0) {
    throw InvalidInput(
        fmt::format("radius_cm is {}; expected none for a pencil beam. A wide beam "
                    "is flat or Gaussian",
                    beam.radius_cm));
  }
  const bool is_wide = beam.shape == BeamShape::kFlat || beam.shape == BeamShape::kGaussian;
  check_within("radius_cm", beam.radius_cm, is_wide ? kWidthCm : kLengthCm);
  if (beam.numerical_aperture && beam.shape != BeamShape::kDiffuse) {
    throw InvalidInput("numerical_aperture is set; expected it only for diffuse light");
  }
  if (std::isnan(beam.incidence_deg) || beam.incidence_deg < 0 || beam.incidence_deg >= 90) {
    throw InvalidInput(fmt::format("incidence_deg is {}; expected at least 0 and less than 90",
                                   beam.incidence_deg));
  }
  if (beam.is_oblique() && !is_collimated(beam)) {
    throw InvalidInput(
        "incidence_deg is set; expected it only for a pencil, flat or Gaussian beam");
  }
  check_depth(beam, slab);
  check_aperture(beam.numerical_aperture, slab.index_of(origin_of(beam, slab)));
}

Source source_of(const Beam& beam, const Slab& slab) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const Place start = beam.start_in(slab);
  const double index_ratio = slab.index_of(origin_of(beam, slab)) / slab.index_of(start.layer);
  const double incidence = beam.incidence_deg * kDegree;
  const Refraction<double> entering = refract(std::cos(incidence), index_ratio);
  using enum Source::Directions;
  const auto spread = beam.shape == BeamShape::kDiffuse ? kDiffuse : kIsotropic;
  return {
      .central = {.weight = narrow(1 - entering.reflectance),
                  .layer = narrow(start.layer + 1),
                  .deepest_layer = narrow(start.layer + 1),
                  .depth_cm = narrow(start.depth_cm),
                  .uz = narrow(entering.cosine),
                  .ux = narrow(index_ratio * std::sin(incidence))},
      .depth_cm = narrow(beam.depth_cm.value_or(0)),
      .spot = {.radius_cm = narrow(beam.radius_cm),
               .gaussian = beam.shape == BeamShape::kGaussian,
               .stretch = narrow(1 / std::cos(incidence))},
      .directions = is_collimated(beam) ? kCollimated : spread,
      .cone = {.widest_sine = narrow(widest_sine(beam, slab)), .index_ratio = narrow(index_ratio)},
      .least_free_cosine = beam.depth_cm ? narrow(least_free_cosine(slab, start.layer)) : 0};
}

std::vector<Ray> rays_of(const Beam& beam, const Slab& slab) {
  std::vector<Ray> rays = rays_that_enter(beam, slab, slab.index_of(beam.start_in(slab).layer));
  if (!beam.depth_cm) {
    for (Ray& ray : rays) {
      const Refraction<double> met = refract(ray.cosine, slab.index_above / slab.index_of(0));
      ray = {.cosine = met.cosine, .weight = ray.weight * (1 - met.reflectance)};
    }
  }
  return rays;
}

int specular_layers_of(const Beam& beam, const Slab& slab, int most) {
  const auto clear = std::ranges::find_if_not(slab.layers, &Layer::clear) - slab.layers.begin();
  return beam.depth_cm ? 0 : std::min(most, static_cast<int>(clear));
}

double specular_reflectance(const Beam& beam, const Slab& slab, int clear_layers) {
  if (beam.depth_cm) {
    return 0;
  }
  double rarest_index = slab.index_above;
  for (int layer = 0; layer <= clear_layers; ++layer) {
    rarest_index = std::min(rarest_index, slab.index_of(layer));
  }
  double passing = 0;
  for (Ray ray : rays_that_enter(beam, slab, rarest_index)) {
    // Without absorption, R / (1 - R) adds over interfaces.
    double odds = 0;
    for (int layer = 0; layer <= clear_layers; ++layer) {
      const Refraction<double> met =
          refract(ray.cosine, slab.index_of(layer - 1) / slab.index_of(layer));
      odds += met.reflectance / (1 - met.reflectance);
      ray.cosine = met.cosine;
    }
    passing += ray.weight / (1 + odds);
  }
  return std::max(0.0, 1 - passing);
}

}  // namespace unscatter::mcml
