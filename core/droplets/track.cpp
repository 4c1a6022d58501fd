#include "core/droplets/track.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"

namespace unscatter::droplets {
namespace {

constexpr double kNoPath = std::numeric_limits<double>::infinity();

/// `bend_nm` is a radius's distance from the linear extrapolation of the two before it. The fit's
/// own scatter costs little. A hop to the neighbouring solution and back, some 150 nm away, costs
/// as much as a fit with five times the squared error.
double transition_cost(double bend_nm) {
  constexpr double kScatterNm = 20;
  return 0.25 * std::log1p(std::abs(bend_nm) / kScatterNm);
}

}  // namespace

void Track::add(std::uint64_t index, Sizing sizing) {
  time_ += index > last_index_ && time_ > 0
               ? std::min(static_cast<double>(index - last_index_), 1e6)
               : 1;
  last_index_ = index;
  Link& link = links_.emplace_back(Entry{.index = index, .sizing = std::move(sizing)});
  const std::vector<Solution>& solutions = link.entry.sizing.solutions;
  if (solutions.empty()) {
    return;
  }

  // At the start, one solution that has no radius stands for each missing diagram.
  const std::size_t firsts = std::max<std::size_t>(before_last_.radii_nm.size(), 1);
  const std::size_t seconds = std::max<std::size_t>(last_.radii_nm.size(), 1);
  const auto bend = [&](std::size_t first, std::size_t second, double radius_nm) {
    if (before_last_.radii_nm.empty()) {
      return 0.0;
    }
    const double speed =
        (last_.radii_nm[second] - before_last_.radii_nm[first]) / (last_.time - before_last_.time);
    return transition_cost(radius_nm - last_.radii_nm[second] - speed * (time_ - last_.time));
  };

  const double least = costs_[best_pair()];
  ByPair<double> costs;
  costs.fill(kNoPath);
  Moment now{.time = time_};
  for (const Solution& solution : solutions) {
    const double fit = solution.cost() - least;
    for (std::size_t second = 0; second < seconds; ++second) {
      const std::size_t pair = second * kWidth + now.radii_nm.size();
      for (std::size_t first = 0; first < firsts; ++first) {
        const double so_far = costs_[first * kWidth + second] + fit;
        const double cost =
            so_far < costs[pair] ? so_far + bend(first, second, solution.radius_nm) : kNoPath;
        if (cost < costs[pair]) {
          costs[pair] = cost;
          link.earlier[pair] = first;
        }
      }
    }
    now.radii_nm.push_back(solution.radius_nm);
  }
  costs_ = costs;
  before_last_ = std::exchange(last_, std::move(now));
}

std::size_t Track::best_pair() const {
  return std::ranges::min_element(costs_) - costs_.begin();
}

std::vector<Track::Entry> Track::take(std::size_t kept) {
  std::size_t pair = best_pair();
  for (std::size_t i = links_.size(); i-- > 0;) {
    if (Sizing& sizing = links_[i].entry.sizing; !sizing.solutions.empty()) {
      sizing.chosen = pair % kWidth;
      pair = links_[i].earlier[pair] * kWidth + pair / kWidth;
    }
  }
  std::vector<Entry> entries;
  for (; links_.size() > kept; links_.pop_front()) {
    entries.push_back(std::move(links_.front().entry));
  }
  return entries;
}

std::vector<Track::Entry> Track::take_settled() {
  constexpr std::size_t kHindsight = 512;
  return links_.size() < 2 * kHindsight ? std::vector<Entry>() : take(kHindsight);
}

std::vector<Sizing> tracked(std::vector<Sizing> sizings, const std::function<bool()>& cancelled) {
  Track track;
  for (std::uint64_t index = 0; index < sizings.size(); ++index) {
    if (index % 1024 == 0 && cancelled()) {
      throw Cancelled();
    }
    track.add(index, std::move(sizings[index]));
  }
  for (Track::Entry& entry : track.take()) {
    sizings[entry.index] = std::move(entry.sizing);
  }
  return sizings;
}

}  // namespace unscatter::droplets
