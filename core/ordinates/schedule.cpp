#include "core/ordinates/schedule.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/parallel.h"

namespace unscatter::ordinates {
namespace {

/// Kahn's topological sort for one direction, which lags a face whenever only cycles are left.
class Wavefront {
 public:
  Wavefront(const Body& body, Point direction)
      : cells_(body.cells),
        direction_(direction),
        links_(cells_.size()),
        levels_(cells_.size()),
        visits_(cells_.size()) {
    ready_.reserve(cells_.size());
    for (std::uint32_t cell = 0; cell < cells_.size(); ++cell) {
      Links& links = links_[cell];
      links.across = cells_[cell].across;
      for (int face = 0; face < 4; ++face) {
        const bool enters = links.across[face] >= 0 && outflow(cell, face) < 0;
        links.upwind |= static_cast<unsigned>(enters) << face;
      }
      links.awaited = links.upwind;
      if (links.awaited == 0) {
        ready_.push_back(cell);
      }
    }
    for (std::size_t done = 0; done < cells_.size(); ++done) {
      while (done == ready_.size()) {
        break_a_cycle();
      }
      release_downwind_of(ready_[done]);
    }
  }

  /// Returns where each level begins, and where the last ends.
  [[nodiscard]] std::vector<std::uint32_t> write(std::span<Task> tasks) const {
    std::vector<std::uint32_t> starts(std::ranges::max(levels_) + 2);
    for (const std::uint32_t level : levels_) {
      ++starts[level + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> next = starts;
    for (std::uint32_t cell = 0; cell < cells_.size(); ++cell) {
      tasks[next[levels_[cell]]++] = 16 * cell + links_[cell].upwind;
    }
    return starts;
  }

  struct Inflow {
    std::uint32_t cell;
    int face;
  };
  [[nodiscard]] const std::vector<Inflow>& lagged() const { return lagged_; }

 private:
  struct Links {
    std::array<std::int32_t, 4> across;
    std::uint8_t upwind;
    std::uint8_t awaited;  ///< The upwind faces whose cells have no level yet.
  };

  [[nodiscard]] double outflow(std::uint32_t cell, int face) const {
    return dot(direction_, cells_[cell].areas[face]);
  }

  void stop_awaiting(std::uint32_t cell, unsigned faces) {
    links_[cell].awaited &= ~faces;
    if (links_[cell].awaited == 0) {
      ready_.push_back(cell);
    }
  }

  void release_downwind_of(std::uint32_t cell) {
    for (const std::int32_t other : links_[cell].across) {
      if (other < 0) {
        continue;
      }
      unsigned faces = 0;
      for (int face = 0; face < 4; ++face) {
        faces |= static_cast<unsigned>(std::cmp_equal(links_[other].across[face], cell)) << face;
      }
      if ((faces & links_[other].awaited) != 0) {
        levels_[other] = std::max(levels_[other], levels_[cell] + 1);
        stop_awaiting(other, faces);
      }
    }
  }

  /// Going upwind from any waiting cell must reach a cycle. That cycle's weakest face is lagged.
  void break_a_cycle() {
    while (links_[first_waiting_].awaited == 0) {
      ++first_waiting_;
    }
    const std::size_t visit = lagged_.size() + 1;
    std::vector<Inflow> path;
    std::uint32_t cell = first_waiting_;
    while (std::exchange(visits_[cell], visit) != visit) {
      path.push_back({.cell = cell, .face = std::countr_zero(links_[cell].awaited)});
      cell = links_[cell].across[path.back().face];
    }
    const Inflow weakest = *std::ranges::max_element(
        std::ranges::find(path, cell, &Inflow::cell), path.end(), {},
        [&](const Inflow& each) { return outflow(each.cell, each.face); });
    lagged_.push_back(weakest);
    links_[weakest.cell].upwind &= ~(1U << weakest.face);
    stop_awaiting(weakest.cell, 1U << weakest.face);
  }

  std::span<const Cell> cells_;
  Point direction_;
  std::vector<Links> links_;
  std::vector<std::uint32_t> levels_;
  std::vector<std::size_t> visits_;
  std::vector<std::uint32_t> ready_;
  std::vector<Inflow> lagged_;
  std::uint32_t first_waiting_ = 0;
};

}  // namespace

Schedule::Schedule(const Body& body, const Directions& directions,
                   const std::function<bool()>& cancelled)
    : tasks(body.cells.size() * directions.size()) {
  const std::size_t cells = body.cells.size();
  std::vector<std::vector<std::uint32_t>> own_starts(directions.size());
  std::vector<std::vector<Wavefront::Inflow>> own_lags(directions.size());
  for_each_in_parallel(
      directions.size(),
      [&](int m) {
        const Wavefront wavefront(body, directions.along[m]);
        own_starts[m] = wavefront.write(std::span(tasks).subspan(m * cells, cells));
        own_lags[m] = wavefront.lagged();
      },
      cancelled);
  for (int m = 0; m < directions.size(); ++m) {
    for (const auto [cell, face] : own_lags[m]) {
      lags.push_back(lag_key(m, cell, face));
    }
    widths.resize(std::max(widths.size(), own_starts[m].size() - 1));
  }
  std::ranges::sort(lags);

  for (std::size_t level = 0; level <= widths.size(); ++level) {
    for (const std::vector<std::uint32_t>& own : own_starts) {
      starts.push_back(own[std::min(level, own.size() - 1)]);
      if (level + 1 < own.size()) {
        widths[level] = std::max(widths[level], own[level + 1] - own[level]);
      }
    }
  }
}

}  // namespace unscatter::ordinates
