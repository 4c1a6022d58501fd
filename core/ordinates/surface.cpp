#include "core/ordinates/surface.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/optics/fresnel.h"

namespace unscatter::ordinates {
namespace {

/// The outgoing direction that is nearest to the mirror image of a pair's incoming one.
std::uint16_t mirror_of(const Directions& directions, int pair, Point normal) {
  const double cosine = dot(directions.along[pair], normal);
  const Point incoming = (cosine > 0 ? -1 : 1) * directions.along[pair];
  const Point image = incoming + 2 * std::abs(cosine) * normal;
  std::uint16_t nearest = 0;
  double closeness = -2;
  for (int m = 0; m < directions.size(); ++m) {
    const double own = dot(directions.along[m], image);
    if (own > closeness && dot(directions.along[m], normal) > 1e-12) {
      closeness = own;
      nearest = m;
    }
  }
  return nearest;
}

/// A set has only a few cosines to a face along an axis, and Fresnel's reflectance jumps to 1
/// between two of them. So each direction takes the mean over a cap around it, and on each face
/// those near the jump are then adjusted until even light escapes exactly.
class Reflectances {
 public:
  Reflectances(const Directions& directions, double refractive_index)
      : directions_(&directions), by_cosine_(kSteps + 1) {
    // Of a direction's share of the sphere. With more, light that is trapped leaks out; with less,
    // the jump shows through.
    constexpr double kCap = 0.6;
    constexpr int kSamples = 400;
    constexpr double kGoldenAngle = 2.399963229728653;
    for (int step = 0; step <= kSteps; ++step) {
      const double centre = static_cast<double>(step) / kSteps;
      double flow = 0;
      for (int i = 0; i < kSamples; ++i) {
        const double near = 1 - 2 * kCap / directions.size() * (i + 0.5) / kSamples;
        const double cosine =
            std::abs(centre * near + std::sqrt((1 - centre * centre) * (1 - near * near)) *
                                         std::cos(kGoldenAngle * i));
        by_cosine_[step] += cosine * refract(cosine, refractive_index).reflectance;
        flow += cosine;
      }
      by_cosine_[step] /= flow;
    }
    constexpr int kCosines = 20'000;
    for (int i = 0; i < kCosines; ++i) {
      const double cosine = (i + 0.5) / kCosines;
      escaping_ += cosine * (1 - refract(cosine, refractive_index).reflectance) / (2 * kCosines);
    }
  }

  /// For each pair of directions.
  [[nodiscard]] std::vector<double> at(Point normal) const {
    std::vector<double> reflectances(directions_->pairs());
    double surplus = -escaping_;
    double room = 0;
    for (int pair = 0; pair < directions_->pairs(); ++pair) {
      const double cosine = std::abs(dot(directions_->along[pair], normal));
      const double own = reflectances[pair] = by_cosine_[std::lround(cosine * kSteps)];
      surplus += directions_->weights[pair] * cosine * (1 - own);
      room += directions_->weights[pair] * cosine * own * (1 - own);
    }
    const double change = room > 0 ? std::clamp(surplus / room, -1.0, 1.0) : 0;
    for (double& own : reflectances) {
      own += change * own * (1 - own);
    }
    return reflectances;
  }

 private:
  static constexpr int kSteps = 512;
  const Directions* directions_;
  std::vector<double> by_cosine_;
  double escaping_ = 0;  ///< The flow through the face, from a radiance of 1.
};

}  // namespace

std::vector<Reflection> reflections_of(const Setup& setup, const std::function<bool()>& cancelled) {
  constexpr std::size_t kTaskFaces = 256;
  if (!setup.reflects()) {
    return {};
  }
  const Reflectances reflectances(setup.directions, setup.settings.refractive_index);
  const std::vector<BoundaryFace>& faces = setup.body.boundary;
  std::vector<Reflection> reflections(setup.directions.pairs() * faces.size());
  const auto fill = [&](std::size_t task) {
    for (std::size_t face = task * kTaskFaces;
         face < std::min(faces.size(), (task + 1) * kTaskFaces); ++face) {
      for (int pair = 0; const double reflectance : reflectances.at(faces[face].normal)) {
        reflections[pair * faces.size() + face] = {
            .reflectance = static_cast<float>(reflectance),
            .mirror = mirror_of(setup.directions, pair, faces[face].normal)};
        ++pair;
      }
    }
  };
  for_each_in_parallel(static_cast<int>(faces.size() / kTaskFaces) + 1, fill, cancelled);
  return reflections;
}

}  // namespace unscatter::ordinates
