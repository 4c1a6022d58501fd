#include "core/droplets/camera/alignment.h"

#include <algorithm>

#include <Eigen/Cholesky>
#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/droplets/camera/fan.h"
#include "core/droplets/camera/shadow.h"
#include "core/numerics/quantile.h"

namespace unscatter::droplets {
namespace {

constexpr int kOutlinePoints = 400;

/// Offsets from the given optics: the droplet's x, y and z, the sensor's, and its roll in degrees.
using PoseOffset = Eigen::Vector<double, 7>;
constexpr int kSensorX = 3;

Optics moved(Optics optics, const PoseOffset& move) {
  for (int axis = 0; axis < 3; ++axis) {
    optics.droplet_mm[axis] += move[axis];
    optics.sensor.centre_mm[axis] += move[kSensorX + axis];
  }
  optics.sensor.roll_deg += move[6];
  return optics;
}

/// A colour that the summed frame shows.
struct View {
  Colour colour;
  Shadow shadow;
};

std::vector<View> views_of(const Optics& optics, const SummedFrame& summed) {
  const Mosaic size = optics.sensor.mosaic();
  if (std::ssize(summed.values) != optics.sensor.pixels()) {
    throw InvalidInput(fmt::format("the summed frame has {} pixels; expected the sensor's {} x {}",
                                   summed.values.size(), size.columns, size.rows));
  }
  for (const float value : summed.values) {
    check_within("a pixel of the summed frame", value, {.low = -1e30, .high = 1e30});
  }
  std::vector<View> views;
  for (const Colour& colour : optics.colours) {
    if (std::vector<float> values = summed.values_of(colour.channel, size); !values.empty()) {
      views.push_back({.colour = colour, .shadow = Shadow(std::move(values), size)});
    }
  }
  if (views.empty()) {
    throw InvalidInput("the summed frame's channel is none of the optics' colours");
  }
  return views;
}

/// The distance from one point of the outline to the shadow's edge, and its gradient by a Move.
struct EdgeResidual {
  double pixels;
  PoseOffset gradient;
};

class Aligner {
 public:
  Aligner(const Optics& optics, const SummedFrame& summed)
      : given_(&optics), views_(views_of(optics, summed)) {}

  /// Tries the sensor everywhere within a quarter of its size, and at distances that change the
  /// outline's size by as much. It returns each distance's best move, the best of all first.
  [[nodiscard]] std::vector<PoseOffset> search(const std::function<bool()>& cancelled) const {
    constexpr int kDistances = 12;
    const Sensor& sensor = given_->sensor;
    const double room = sensor.centre_mm[0] - given_->surfaces.back().position_mm;
    const double step_mm =
        std::min(0.04 * sensor.pixel_mm * sensor.columns, room / (2 * kDistances));
    std::vector<std::pair<double, PoseOffset>> found;
    for (int distance = -kDistances; distance <= kDistances; ++distance) {
      if (cancelled()) {
        throw Cancelled();
      }
      found.push_back(search_at(distance * step_mm));
    }
    std::ranges::stable_sort(found, std::greater(), &std::pair<double, PoseOffset>::first);
    std::vector<PoseOffset> moves(found.size());
    std::ranges::transform(found, moves.begin(), &std::pair<double, PoseOffset>::second);
    return moves;
  }

  /// Pulls the outline onto ever nearer edges.
  [[nodiscard]] PoseOffset refine(PoseOffset move) const {
    for (const double reach : {24, 24, 16, 16, 10, 10, 6, 6, 4, 4, 4, 3, 3, 3}) {
      move += step(move, gaps_at(move, reach));
    }
    return move;
  }

  [[nodiscard]] Alignment judge(const PoseOffset& move) const {
    constexpr double kNearPixels = 2;
    const std::vector<EdgeResidual> gaps = gaps_at(move, kNearPixels);
    double squares = 0;
    for (const EdgeResidual& gap : gaps) {
      squares += gap.pixels * gap.pixels;
    }
    const auto count = static_cast<double>(gaps.size());
    return {.optics = moved(*given_, move),
            .edge_rms_px = std::sqrt(squares / std::max(count, 1.0)),
            .edge_share = count / static_cast<double>(kOutlinePoints * views_.size())};
  }

 private:
  [[nodiscard]] OpticalTrain<double> train_at(const PoseOffset& move, const View& view) const {
    return train_of<double>(moved(*given_, move), view.colour.wavelength_nm);
  }

  [[nodiscard]] std::pair<double, PoseOffset> search_at(double farther_mm) const {
    PoseOffset move = farther_mm * PoseOffset::Unit(kSensorX);
    std::vector<std::vector<EdgePoint>> outlines;
    for (const View& view : views_) {
      const OpticalTrain<double> train = train_at(move, view);
      outlines.push_back(with_normals(outline_of(train, fan_of(train), kOutlinePoints / 4)));
    }
    const Sensor& sensor = given_->sensor;
    const int stride = std::max(3, sensor.columns / 200);
    const Screen<double> screen = train_at(move, views_.front()).screen;
    const double area = sensor.pixel_mm * sensor.pixel_mm;
    double best = -kInfinity;
    for (int down = -sensor.rows / 4; down <= sensor.rows / 4; down += stride) {
      for (int right = -sensor.columns / 4; right <= sensor.columns / 4; right += stride) {
        double agreement = 0;
        for (std::size_t i = 0; i < views_.size(); ++i) {
          agreement += views_[i].shadow.agreement(outlines[i], right, down);
        }
        if (agreement > best) {
          best = agreement;
          move[kSensorX + 1] = -area * (screen.cosine * right + screen.sine * down);
          move[kSensorX + 2] = -area * (screen.sine * right - screen.cosine * down);
        }
      }
    }
    return {best, move};
  }

  [[nodiscard]] std::vector<EdgeResidual> gaps_at(const PoseOffset& move, double reach) const {
    constexpr double kNudge = 1e-4;
    std::vector<EdgeResidual> gaps;
    for (const View& view : views_) {
      const OpticalTrain<double> train = train_at(move, view);
      const Fan fan = fan_of(train);
      const std::vector<EdgePoint> points = with_normals(outline_of(train, fan, kOutlinePoints));
      std::vector<std::vector<Spot<double>>> nudged(move.size());
      for (int i = 0; i < move.size(); ++i) {
        nudged[i] =
            outline_of(train_at(move + kNudge * PoseOffset::Unit(i), view), fan, kOutlinePoints);
      }
      for (int point = 0; point < kOutlinePoints; ++point) {
        const auto& [at, inward] = points[point];
        EdgeResidual gap{.pixels = view.shadow.edge_from(points[point], reach).value_or(kNaN)};
        for (int i = 0; i < move.size(); ++i) {
          const Spot<double> to = nudged[i][point];
          gap.gradient[i] =
              ((to.column - at.column) * inward.column + (to.row - at.row) * inward.row) / kNudge;
        }
        if (std::isfinite(gap.pixels + gap.gradient.sum())) {
          gaps.push_back(gap);
        }
      }
    }
    return gaps;
  }

  /// A Gauss-Newton step, iteratively reweighted with Cauchy weights. A Gaussian prior keeps what
  /// the edge does not determine near its given value.
  [[nodiscard]] static PoseOffset step(const PoseOffset& move,
                                       const std::vector<EdgeResidual>& gaps) {
    PoseOffset change = PoseOffset::Zero();
    if (gaps.empty()) {
      return change;
    }
    const PoseOffset trust = PoseOffset(0.2, 0.3, 0.3, 2, 1, 1, 2).cwiseAbs2().cwiseInverse();
    std::vector<double> left(gaps.size());
    for (int round = 0; round < 8; ++round) {
      std::ranges::transform(gaps, left.begin(), [&](const EdgeResidual& gap) {
        return std::abs(gap.pixels - gap.gradient.dot(change));
      });
      const double scale = std::max(2 * quantile(left, 0.5), 0.1);
      Eigen::Matrix<double, 7, 7> normal_matrix = trust.asDiagonal();
      PoseOffset descent = -trust.cwiseProduct(move);
      for (std::size_t i = 0; i < gaps.size(); ++i) {
        // Neighbouring points have correlated errors, so each counts for a tenth.
        const double weight = 0.1 / (scale * scale + left[i] * left[i]);
        normal_matrix += weight * gaps[i].gradient * gaps[i].gradient.transpose();
        descent += weight * gaps[i].pixels * gaps[i].gradient;
      }
      change = normal_matrix.ldlt().solve(descent);
    }
    return change;
  }

  const Optics* given_;
  std::vector<View> views_;
};

}  // namespace

std::vector<float> SummedFrame::values_of(Channel wanted, Mosaic mosaic) const {
  if (channel) {
    return channel == wanted ? values : std::vector<float>();
  }
  std::vector<float> own(values.size());
  for (int pixel = 0; pixel < std::ssize(own); ++pixel) {
    own[pixel] = mosaic.interpolate(pixel, wanted, [&](int source) { return values[source]; });
  }
  return own;
}

Alignment align(const Optics& optics, const SummedFrame& summed,
                const std::function<bool()>& cancelled) {
  constexpr std::size_t kStarts = 3;
  constexpr double kLeastShare = 0.25;
  const Aligner aligner(optics, summed);
  const std::vector<PoseOffset> starts = aligner.search(cancelled);
  std::vector<Alignment> tries(kStarts);
  for_each_in_parallel(
      kStarts,
      [&](int i) {
        try {
          tries[i] = aligner.judge(aligner.refine(starts[i]));
          check(tries[i].optics);
        } catch (const InvalidInput&) {
          tries[i] = {};  // It strayed to where no ray passes.
        }
      },
      cancelled);
  Alignment best = std::ranges::max(
      tries, {}, [](const Alignment& each) { return each.edge_share / (1 + each.edge_rms_px); });
  if (best.edge_share < kLeastShare) {
    throw InvalidInput(
        fmt::format("the summed frame shows no shadow of the port: an edge was found along only "
                    "{:.0f}% of the outline; expected {:.0f}%. Check the surfaces and the packing, "
                    "sum more frames, or do without aligning",
                    100 * best.edge_share, 100 * kLeastShare));
  }
  if (best.edge_rms_px > 0.5 || best.edge_share < 0.7) {
    best.notes.push_back(fmt::format(
        "the shadow's edge was found along {:.0f}% of the outline, and is {:.2f} pixels from it. "
        "The positions, and with them the angles, are uncertain: look at the drawn outline",
        100 * best.edge_share, best.edge_rms_px));
  }
  return best;
}

}  // namespace unscatter::droplets
