#include "core/mcml/variance/weight_windows.h"

#include <numeric>

namespace unscatter::mcml {
namespace {

using Field = DiffusionMesh::Field;

/// The threshold of a packet that is as likely to be detected as one from the source.
constexpr double kSourceThreshold = 0.25;
/// The same for the reflectance, whose control variates let it be higher.
constexpr double kThinningThreshold = 0.35;
/// A window's top over its threshold.
constexpr double kWindowRatio = 4;
/// The tallies resolve no less.
constexpr double kFaintestLight = 1e-18;

double dot(const Field& a, const Field& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Collects the demands of a run's results.
class WindowDesign {
 public:
  explicit WindowDesign(const DiffusionMesh& mesh)
      : mesh_(&mesh),
        fluence_(mesh.solve(mesh.source())),
        steps_(fluence_.size()),
        lowest_(fluence_.size(), kHighestThreshold),
        highest_(fluence_.size(), HUGE_VAL) {
    std::ranges::transform(fluence_, mesh.collisions(), steps_.begin(), std::multiplies());
    usual_steps_ = steps_with(Field(steps_.size(), 1 / kSourceThreshold)) + 4;
  }

  /// The mean steps from the source to the farthest detector that is pursued.
  [[nodiscard]] double longest_way() const { return longest_way_; }

  [[nodiscard]] double absorbed_share() const {
    const double collisions = dot(fluence_, mesh_->collisions());
    return collisions > 0 ? dot(fluence_, mesh_->absorption()) / collisions : 1;
  }

  /// The importance to a surface, over that of the source.
  [[nodiscard]] Field importance_of_surface(bool below) const {
    Field detector = mesh_->leak(below);
    const double light = dot(detector, fluence_) + (below ? mesh_->unscattered() : 0);
    for (double& each : detector) {
      each = light > kFaintestLight ? each / light : 0;
    }
    return mesh_->solve(std::move(detector));
  }

  /// Likewise, to the fibres. Light that comes from the depths reaches all of a wide face, and not
  /// only its near edge.
  [[nodiscard]] Field importance_of_fibres(std::span<const Fibre> fibres) const {
    const std::array leaks{mesh_->leak(false), mesh_->leak(true)};
    Field detectors(fluence_.size());
    for (const Fibre& fibre : fibres) {
      const Field& leak = leaks[fibre.below ? 1 : 0];
      const int first =
          mesh_->cell_at(fibre.below, std::max(fibre.distance_cm - fibre.radius_cm, 0.0));
      const int end = mesh_->cell_at(fibre.below, fibre.distance_cm + fibre.radius_cm) + 1;
      const double light = std::inner_product(leak.begin() + first, leak.begin() + end,
                                              fluence_.begin() + first, 0.0);
      for (int cell = first; cell < end && light > kFaintestLight; ++cell) {
        detectors[cell] = std::max(detectors[cell], leak[cell] / light);
      }
    }
    return mesh_->solve(std::move(detectors));
  }

  /// Ends packets of little importance.
  void thin_out(const Field& importance) {
    Field crowding(lowest_.size());
    for (std::size_t cell = 0; cell < lowest_.size(); ++cell) {
      lowest_[cell] = std::min(lowest_[cell], kThinningThreshold / importance[cell]);
      crowding[cell] = 1 / lowest_[cell];
    }
    usual_steps_ = steps_with(crowding) + 4;
  }

  /// Splits packets of great importance, as finely as the effort allows. Returns the threshold for
  /// an importance of 1.
  double pursue(const Field& importance, double effort) {
    const double steps = steps_with(importance);
    longest_way_ = std::max(longest_way_, 2 * steps);
    const double threshold = std::max(steps / (effort * usual_steps_), kSourceThreshold);
    // In a thin slab the few packets that scatter are very important. But the noise lies in which
    // of them do, and splitting them afterwards takes none of that away.
    const double top = kWindowRatio * threshold / (1 - mesh_->unscattered());
    // Where collisions absorb much, the roulette would end many packets that are well on their way.
    const double bottom = threshold * std::max(1 / (1 + 60 * absorbed_share()), 0.15);
    for (std::size_t cell = 0; cell < lowest_.size(); ++cell) {
      lowest_[cell] = std::min(lowest_[cell], bottom / importance[cell]);
      highest_[cell] = std::min(highest_[cell], top / importance[cell]);
    }
    return threshold;
  }

  [[nodiscard]] std::vector<Window<float>> windows() const {
    std::vector<Window<float>> all(lowest_.size());
    for (std::size_t cell = 0; cell < all.size(); ++cell) {
      all[cell] = {
          static_cast<float>(std::max(lowest_[cell], kFaintestLight)),
          static_cast<float>(std::clamp(highest_[cell], kWindowRatio * kFaintestLight, 2.0))};
    }
    return all;
  }

 private:
  /// A photon's steps, if each cell's threshold is one over this. Packets weigh about twice that.
  [[nodiscard]] double steps_with(const Field& crowding) const { return dot(steps_, crowding) / 2; }

  const DiffusionMesh* mesh_;
  Field fluence_;
  Field steps_;
  Field lowest_;
  Field highest_;
  double usual_steps_;
  double longest_way_ = 0;
};

std::ptrdiff_t brightest_cell(const DiffusionMesh& mesh) {
  return std::ranges::max_element(mesh.source()) - mesh.source().begin();
}

/// Returns WeightWindows::helps_fibres.
bool pursue_fibres(WindowDesign& design, const DiffusionMesh& mesh, std::span<const Fibre> fibres,
                   double effort) {
  Field importance = design.importance_of_fibres(fibres);
  // Split packets that leave the mesh must not all walk on.
  for (int cell = 0; cell < std::ssize(importance); ++cell) {
    const bool is_outermost = cell % mesh.rings() == mesh.rings() - 1;
    const bool is_deepest = cell >= mesh.cell_at(true, 0) && !mesh.reaches_the_bottom();
    importance[cell] = is_outermost || is_deepest ? 0 : importance[cell];
  }
  const double threshold = design.pursue(importance, effort);
  const double at_source = importance[brightest_cell(mesh)];
  return threshold > 0.12 * at_source || std::ranges::max(importance) > 30 * at_source;
}

}  // namespace

WeightWindows weight_windows(const Slab& slab, const Beam& beam, std::span<const Fibre> fibres,
                             const Efforts& efforts) {
  double radius_cm = 0;
  bool to_the_bottom = efforts.transmittance > 0;
  for (const Fibre& fibre : fibres) {
    radius_cm = std::max(radius_cm, 1.6 * (fibre.distance_cm + fibre.radius_cm));
    to_the_bottom = to_the_bottom || fibre.below;
  }
  const DiffusionMesh mesh(slab, beam, radius_cm, to_the_bottom);
  WindowDesign design(mesh);
  if (beam.depth_cm) {
    design.pursue(design.importance_of_surface(false), efforts.reflectance);
  } else if (efforts.thin_out) {
    design.thin_out(design.importance_of_surface(false));
  }
  if (efforts.transmittance > 0) {
    // In a dark layer a copy ends after one collision, yet takes as long as about five steps.
    const double dearness = 1 + 5 * design.absorbed_share();
    design.pursue(design.importance_of_surface(true), efforts.transmittance / dearness);
  }
  const bool helps_fibres = !fibres.empty() && pursue_fibres(design, mesh, fibres, efforts.fibres);

  WeightWindows found{.grid = {.last_row = static_cast<float>(mesh.rows() - 1),
                               .rings = static_cast<float>(mesh.rings()),
                               .rings_per_cm = static_cast<float>(mesh.rings_per_cm())},
                      .windows = design.windows(),
                      .layers = mesh.layers(),
                      .longest_way = design.longest_way(),
                      .absorbed_share = design.absorbed_share(),
                      .helps_fibres = helps_fibres};
  const float narrowest = std::ranges::min(found.windows, {}, &Window<float>::highest).highest;
  found.generations = narrowest < 1 ? 2 - std::ilogb(narrowest) : 0;
  const auto threshold_at = [&](std::ptrdiff_t cell) { return found.windows[cell].lowest; };
  found.threshold_at_source = threshold_at(brightest_cell(mesh));
  found.thresholds_at_detectors = {threshold_at(0), threshold_at(mesh.cell_at(true, 0))};
  for (const Fibre& fibre : fibres) {
    found.thresholds_at_detectors.push_back(
        threshold_at(mesh.cell_at(fibre.below, fibre.distance_cm)));
  }
  return found;
}

}  // namespace unscatter::mcml
