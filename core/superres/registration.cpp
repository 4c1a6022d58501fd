#include "core/superres/registration.h"

#include <numbers>

#include <Eigen/Dense>

#include "core/numerics/quantile.h"
#include "core/superres/imaging.h"

namespace unscatter::superres {
namespace {

Contrast contrast_of(std::span<const float> values, Triple<int> size, int axes) {
  std::vector<float> known;
  std::ranges::copy_if(values, std::back_inserter(known), is_finite<float>);
  if (known.empty()) {
    return {.usual = {.low = -kInfinity, .high = kInfinity}};
  }
  const double low = quantile(known, 0.002);
  const double high = quantile(known, 0.998);
  const double room = high > low ? high - low : kInfinity;
  Contrast contrast{.usual = {.low = low - room, .high = high + room},
                    .level = quantile(std::move(known), 0.5)};

  double squares = 0;
  double steps = 0;
  for (int i = 0; i < std::ssize(values); ++i) {
    const Triple<int> at = place_of(i, size);
    for (int axis = 0, stride = 1; axis < axes; stride *= size[axis++]) {
      const double step = at[axis] > 0 ? double{values[i]} - values[i - stride] : kNaN;
      if (std::isfinite(step) && std::abs(step) < 2 * room) {
        squares += step * step;
        ++steps;
      }
    }
  }
  contrast.slope = std::sqrt(squares / std::max(steps, 1.0));
  return contrast;
}

/// Sums over the voxels that two volumes both know.
struct Overlap {
  using Row = Eigen::Map<const Eigen::ArrayXf>;

  void add(const Row& first, const Row& second) {
    for (Eigen::Index i = 0; i < first.size(); ++i) {
      if (const float a = first[i], b = second[i]; !std::isnan(a + b)) {
        count += 1;
        sums += Eigen::Array2d(a, b);
        squares += Eigen::Array2d(a * a, b * b);
        products += a * b;
      }
    }
  }

  /// Pearson's. 0 if either is uniform, or if they overlap so little that chance would decide.
  [[nodiscard]] double correlation() const {
    const double spread = (count * squares - sums.square()).prod();
    return spread > 0 && count >= 16 ? (count * products - sums.prod()) / std::sqrt(spread) : 0;
  }

  double count = 0;
  Eigen::Array2d sums = Eigen::Array2d::Zero();
  Eigen::Array2d squares = Eigen::Array2d::Zero();
  double products = 0;
};

/// The correlation of the frame's voxel i with the first frame's i + shift.
double correlation_at(const Volume& first, const Volume& frame, Triple<int> shift) {
  const Triple<int> size = first.size;
  const auto begin = [&](int axis) { return std::max(-shift[axis], 0); };
  const auto end = [&](int axis) { return std::min(size[axis] - shift[axis], size[axis]); };
  Overlap overlap;
  for (int z = begin(2); z < end(2) && begin(0) < end(0); ++z) {
    for (int y = begin(1); y < end(1); ++y) {
      const int at = index_of({begin(0), y, z}, size);
      overlap.add({&first.values[at + index_of(shift, size)], end(0) - begin(0)},
                  {&frame.values[at], end(0) - begin(0)});
    }
  }
  return overlap.correlation();
}

/// The whole shift with the best correlation, within `reach` of `centre`.
Triple<int> best_shift(const std::vector<Volume>& first, const std::vector<Volume>& frame,
                       Triple<int> centre, Triple<int> reach) {
  // Along stripes, or in a pattern that repeats, the least shift is the likeliest.
  constexpr double kPriceOfAFrame = 0.05;
  const Triple<int> box{2 * reach[0] + 1, 2 * reach[1] + 1, 2 * reach[2] + 1};
  Triple<int> best = centre;
  double best_score = -kInfinity;
  for (int i = 0; i < box[0] * box[1] * box[2]; ++i) {
    Triple<int> shift = place_of(i, box);
    double score = 0;
    for (int axis = 0; axis < 3; ++axis) {
      shift[axis] += centre[axis] - reach[axis];
      score -= kPriceOfAFrame * std::abs(shift[axis]) / first.front().size[axis];
    }
    for (std::size_t channel = 0; channel < first.size(); ++channel) {
      score += correlation_at(first[channel], frame[channel], shift);
    }
    if (score > best_score) {
      best_score = score;
      best = shift;
    }
  }
  return best;
}

}  // namespace

/// Of one channel at one shift: the products of the difference, the first frame's gradient, its
/// values and 1, summed over the voxels that both frames know.
struct Registrar::Misfit {
  static constexpr int kDifference = 3;
  static constexpr int kValue = 4;
  static constexpr int kOne = 5;

  /// Takes the means out, so that a drift in brightness is no reason to move.
  void centre() {
    const Eigen::Vector<double, 6> sums = products.col(kOne);
    count = sums[kOne];
    means = sums / count;
    products -= sums * sums.transpose() / count;
  }

  [[nodiscard]] double variance(int term) const {
    return std::max(products(term, term) / count, 0.0);
  }

  /// The ratio of the frames' root mean squares, which their noise does not bias. `level` was taken
  /// off both.
  [[nodiscard]] double gain(double level) const {
    const double first = std::pow(level + means[kValue], 2) + variance(kValue);
    const double frame = std::pow(level + means[kValue] + means[kDifference], 2) +
                         variance(kValue) + variance(kDifference) +
                         2 * products(kValue, kDifference) / count;
    // What is lost in the noise, or in a few voxels, is no difference.
    const bool is_clear =
        count > 100 && std::pow(std::sqrt(frame) - std::sqrt(first), 2) > variance(kDifference) / 4;
    return is_clear ? std::sqrt(frame / first) : 1;
  }

  /// Changes the sums as if the frame had been divided by `gain`.
  void take_out(double gain) {
    Eigen::Matrix<double, 6, 6> change = Eigen::Matrix<double, 6, 6>::Identity();
    change(kDifference, kDifference) = 1 / gain;
    change(kDifference, kValue) = 1 / gain - 1;
    products = change * products * change.transpose();
  }

  [[nodiscard]] bool is_alike() const { return variance(kDifference) < variance(kValue) / 2; }

  /// True if noise may be all that hides the likeness: the first frame is rough enough to hold that
  /// much, and the two agree beyond chance. `kept` is the share of noise's variance after
  /// smoothing.
  [[nodiscard]] bool is_alike_but_noisy(double kept) const {
    const double mixed = products(kValue, kDifference) / count;
    const double frame = variance(kValue) + variance(kDifference) + 2 * mixed;
    const double correlation = (variance(kValue) + mixed) / std::sqrt(variance(kValue) * frame);
    return variance(kDifference) < 1.3 * kept && correlation > 5 / std::sqrt(count * kept);
  }

  double count = 0;
  Eigen::Vector<double, 6> means;
  Eigen::Matrix<double, 6, 6> products = Eigen::Matrix<double, 6, 6>::Zero();
};

Registrar::Registrar(std::span<const float> first, const Shape& shape, int axes) : axes_(axes) {
  std::ranges::copy(shape.voxels, size_.begin());
  for (std::int64_t channel = 0; channel < shape.channels; ++channel) {
    contrasts_.push_back(contrast_of(
        first.subspan(channel * shape.channel_values(), shape.channel_values()), size_, axes));
  }
  pyramid_ = pyramid_of(prepared(first));
  for (const Volume& channel : pyramid_.front()) {
    Channels& slopes = gradients_.emplace_back();
    for (int axis = 0; axis < axes; ++axis) {
      slopes.push_back(filtered(channel, axis, std::array{-0.5F, 0.0F, 0.5F}, -1, kNaN));
    }
  }
}

Registrar::Channels Registrar::prepared(std::span<const float> frame) const {
  const std::size_t count = frame.size() / contrasts_.size();
  Channels channels;
  for (const Contrast& contrast : contrasts_) {
    Volume own{.size = size_, .values = std::vector<float>(count)};
    const double gain = 1 / contrast.unit();
    std::ranges::transform(
        frame.subspan(channels.size() * count, count), own.values.begin(), [&](float value) {
          return is_finite(value)
                     ? static_cast<float>(
                           (std::clamp<double>(value, contrast.usual.low, contrast.usual.high) -
                            contrast.level) *
                           gain)
                     : kNaN;
        });
    channels.push_back(smoothed(own, axes_));
  }
  return channels;
}

std::vector<Registrar::Channels> Registrar::pyramid_of(Channels channels) const {
  constexpr int kSmallEnough = 24;
  std::vector<Channels> pyramid;
  pyramid.push_back(std::move(channels));
  while (true) {
    Channels next;
    for (int axis = 0; axis < axes_; ++axis) {
      const Channels& last = next.empty() ? pyramid.back() : next;
      if (last.front().size[axis] > kSmallEnough) {
        Channels smaller(last.size());
        std::ranges::transform(last, smaller.begin(),
                               [&](const Volume& each) { return halved(each, axis); });
        next = std::move(smaller);
      }
    }
    if (next.empty()) {
      return pyramid;
    }
    pyramid.push_back(std::move(next));
  }
}

Shift Registrar::whole_shift(const std::vector<Channels>& pyramid) const {
  Triple<int> shift{};
  // Gauss-Newton can do the finest level's part, unless that is the only one.
  const int finest = pyramid.size() > 1 ? 1 : 0;
  Triple<int> size = pyramid.back().front().size;
  const auto grow_to = [&](Triple<int> larger) {
    for (int axis = 0; axis < 3; ++axis) {
      shift[axis] *= larger[axis] > size[axis] ? 2 : 1;
    }
    size = larger;
  };
  for (auto level = std::ssize(pyramid) - 1; level >= finest; --level) {
    grow_to(pyramid[level].front().size);
    Triple<int> reach{};
    for (int axis = 0; axis < axes_; ++axis) {
      reach[axis] = level + 1 == std::ssize(pyramid) ? size[axis] / 4 : 1;
    }
    shift = best_shift(pyramid_[level], pyramid[level], shift, reach);
  }
  grow_to(size_);
  return {1.0 * shift[0], 1.0 * shift[1], 1.0 * shift[2]};
}

Registrar::Misfit Registrar::misfit(std::size_t channel, const Volume& frame,
                                    const Shift& shift) const {
  constexpr int kAtOnce = 256;  // Few enough for float's sums.
  const std::vector<float> placed = moved(frame, {-shift[0], -shift[1], -shift[2]}, axes_).values;
  const std::vector<float>& first = pyramid_.front()[channel].values;
  const Channels& slopes = gradients_[channel];
  Misfit misfit;
  Eigen::Matrix<float, kAtOnce, 6> terms = Eigen::Matrix<float, kAtOnce, 6>::Zero();
  for (std::size_t start = 0; start < first.size(); start += kAtOnce) {
    const auto count = static_cast<int>(std::min<std::size_t>(kAtOnce, first.size() - start));
    for (int i = 0; i < count; ++i) {
      const std::size_t at = start + i;
      const float x = slopes[0].values[at];
      const float y = slopes[1].values[at];
      const float z = axes_ == 3 ? slopes[2].values[at] : 0;
      const float difference = placed[at] - first[at];
      if (is_finite(x + y + z + difference)) {
        terms.row(i) << x, y, z, difference, first[at], 1;
      } else {
        terms.row(i).setZero();
      }
    }
    for (int row = 0; row < 6; ++row) {
      for (int column = row; column < 6; ++column) {
        misfit.products(column, row) = misfit.products(row, column) +=
            terms.col(row).head(count).dot(terms.col(column).head(count));
      }
    }
  }
  misfit.centre();
  return misfit;
}

struct Registrar::Judgement {
  Eigen::Vector3d change;  ///< Gauss-Newton's step.
  double shift_sd;         ///< Along the least sure axis.
  bool is_alike;
  double largest_warp;  ///< That the differences leave room for, in voxels.
};

Registrar::Judgement Registrar::judge(const Channels& frame, Registration& registration) const {
  constexpr double kFloatsRounding = 1e-10;
  constexpr Interval kLikelyGains{.low = 0.5, .high = 2};
  // Without any detail, the shift stays where it is.
  Eigen::Matrix3d normal_matrix = Eigen::Vector3d(1, 1, axes_ == 3 ? 1 : 1e12).asDiagonal();
  Eigen::Vector3d descent = Eigen::Vector3d::Zero();
  bool is_alike = false;
  double differences = 0;
  for (std::size_t channel = 0; channel < contrasts_.size(); ++channel) {
    const Contrast& contrast = contrasts_[channel];
    Misfit own = misfit(channel, frame[channel], registration.shift);
    const double gain = own.gain(contrast.level / contrast.unit());
    registration.gains[channel] = own.is_alike() && kLikelyGains.contains(gain) ? gain : 1;
    own.take_out(registration.gains[channel]);

    const double variance = own.variance(Misfit::kDifference) / smoothed_variance(axes_);
    registration.noise_sd[channel] = contrast.unit() * std::sqrt(variance / 2);
    if (std::isfinite(variance)) {
      normal_matrix += own.products.topLeftCorner<3, 3>() / (variance + kFloatsRounding);
      descent += own.products.col(Misfit::kDifference).head<3>() / (variance + kFloatsRounding);
      differences +=
          own.products(Misfit::kDifference, Misfit::kDifference) / (variance + kFloatsRounding);
      is_alike = is_alike || own.is_alike() || own.is_alike_but_noisy(smoothed_variance(axes_));
    }
  }
  const Eigen::Matrix3d covariance = normal_matrix.inverse();
  const Eigen::Vector3d change = covariance * descent;
  return {
      .change = change.allFinite() ? change.cwiseMax(-1).cwiseMin(1).eval()
                                   : Eigen::Vector3d::Zero().eval(),
      .shift_sd = std::sqrt(covariance.diagonal().maxCoeff()),
      .is_alike = is_alike,
      .largest_warp = std::sqrt(differences * axes_ / normal_matrix.diagonal().head(axes_).sum())};
}

double Registrar::warp(const Channels& frame, const Registration& registration) const {
  // For each octant, the products of the gradient, the difference and 1.
  using Products = Eigen::Matrix<double, 5, 5>;
  std::array<Products, 8> octants;
  octants.fill(Products::Zero());
  const Shift& shift = registration.shift;
  for (std::size_t channel = 0; channel < contrasts_.size(); ++channel) {
    const Contrast& contrast = contrasts_[channel];
    // In these units each voxel's difference has a variance of 1.
    const double scale =
        1 / (std::numbers::sqrt2 * registration.noise_sd[channel] / contrast.unit() + 1e-5);
    const std::vector<float> placed =
        moved(frame[channel], {-shift[0], -shift[1], -shift[2]}, axes_).values;
    const Channels& slopes = gradients_[channel];
    for (int i = 0; i < std::ssize(placed); ++i) {
      const Eigen::Vector<double, 5> terms =
          scale *
          Eigen::Vector<double, 5>(
              slopes[0].values[i], slopes[1].values[i], axes_ == 3 ? slopes[2].values[i] : 0,
              placed[i] / registration.gains[channel] - pyramid_.front()[channel].values[i], 1);
      if (std::isfinite(terms.sum())) {
        const Triple<int> at = place_of(i, size_);
        octants[2 * at[0] / size_[0] + 2 * (2 * at[1] / size_[1]) + 4 * (2 * at[2] / size_[2])] +=
            terms * terms.transpose();
      }
    }
  }
  constexpr double kChance = 3;  // Times what noise explains on average.
  double explained = 0;
  double gradients = 0;
  for (Products sums : octants) {
    if (sums(4, 4) > 0) {
      sums -= (sums.col(4) * sums.row(4) / sums(4, 4)).eval();
      const Eigen::Matrix3d normal_matrix =
          sums.topLeftCorner<3, 3>() + Eigen::Matrix3d::Identity();
      const Eigen::Vector3d descent = sums.col(3).head<3>();
      explained += descent.dot(normal_matrix.inverse() * descent) - kChance * axes_;
      gradients += normal_matrix.trace() / axes_;
    }
  }
  return explained > 0 ? std::sqrt(explained / gradients) : 0;
}

Registration Registrar::match(std::span<const float> frame, const Shift* given) const {
  constexpr int kMostSteps = 12;
  constexpr double kSettled = 2e-3;
  constexpr double kSureWithin = 0.05;
  // From about here on, the result would be worse than an interpolation of the first frame.
  constexpr double kLargestWarp = 0.15;
  const std::vector<Channels> pyramid = pyramid_of(prepared(frame));
  Registration result{.shift = given != nullptr ? *given : whole_shift(pyramid),
                      .noise_sd = std::vector<double>(contrasts_.size()),
                      .gains = Gains(contrasts_.size())};
  Judgement last = judge(pyramid.front(), result);
  if (given != nullptr) {
    result.doubt = last.change.norm() > 0.1 + 3 * last.shift_sd ? Doubt::kOtherShift : Doubt::kNone;
    return result;
  }
  for (int step = 1;; ++step) {
    for (int axis = 0; axis < axes_; ++axis) {
      result.shift[axis] =
          std::clamp(result.shift[axis] + last.change[axis], -size_[axis] / 2.0, size_[axis] / 2.0);
    }
    if (last.change.norm() < kSettled || step == kMostSteps) {
      break;
    }
    last = judge(pyramid.front(), result);
  }
  const bool has_detail =
      std::ranges::any_of(contrasts_, [](const Contrast& each) { return each.slope > 0; });
  if (has_detail && !last.is_alike) {
    result.doubt = Doubt::kUnlike;
  } else if (last.largest_warp > kLargestWarp && warp(pyramid.front(), result) > kLargestWarp) {
    result.doubt = Doubt::kNotTranslated;
  } else if (last.shift_sd + last.change.norm() > kSureWithin) {
    result.doubt = Doubt::kLittleDetail;
  }
  return result;
}

}  // namespace unscatter::superres
