#include "core/ordinates/transport.h"

#include <algorithm>

#include "core/ordinates/surface.h"

namespace unscatter::ordinates {
namespace {

struct Bases {
  std::vector<double> to_directions;
  std::vector<double> to_moments;
};

Bases bases_of(const Setup& setup) {
  const int directions = setup.directions.size();
  Bases bases{std::vector<double>(setup.moments() * ChangeBasis::padded(directions)),
              std::vector<double>(directions * ChangeBasis::padded(setup.moments()))};
  for (int m = 0; m < directions; ++m) {
    for (int k = 0; const double value : harmonics(setup.directions.along[m], setup.order)) {
      bases.to_directions[k * ChangeBasis::padded(directions) + m] = value;
      bases.to_moments[m * ChangeBasis::padded(setup.moments()) + k] =
          setup.directions.weights[m] * value;
      ++k;
    }
  }
  return bases;
}

/// As Scatter takes them.
std::vector<double> strengths_of(const Setup& setup) {
  std::vector<double> strengths;
  std::vector<double> row(setup.body.cells.size());
  for (int degree = 0; degree <= setup.order; ++degree) {
    for (std::size_t cell = 0; cell < row.size(); ++cell) {
      row[cell] = kMass * setup.body.volumes[cell] * setup.scattering_per_cm(cell, degree);
    }
    for (int copy = 0; copy < 2 * degree + 1; ++copy) {
      strengths.insert(strengths.end(), row.begin(), row.end());
    }
  }
  return strengths;
}

std::vector<double> weights_of(const Setup& setup, const std::vector<double>& strengths,
                               const Schedule& schedule) {
  std::vector<double> weights;
  for (const double strength : strengths) {
    weights.insert(weights.end(), 4, std::abs(strength) / kMass / 4);
  }
  const auto through = [&](std::size_t m, Point area) {
    return std::abs(setup.directions.weights[m] * dot(setup.directions.along[m], area)) / 3;
  };
  for (int pair = 0; pair < setup.directions.pairs() && setup.reflects(); ++pair) {
    for (const BoundaryFace& face : setup.body.boundary) {
      weights.insert(weights.end(), 3, through(pair, face.area * face.normal));
    }
  }
  for (const std::uint64_t key : schedule.lags) {
    const auto side = static_cast<std::uint32_t>(key);
    weights.insert(weights.end(), 4,
                   through(key >> 32U, setup.body.cells[side / 4].areas[side % 4]));
  }
  return weights;
}

}  // namespace

std::int64_t Transport::state_length(const Setup& setup) {
  return 4 * std::ssize(setup.body.cells) * setup.moments() +
         (setup.reflects() ? 3 * std::ssize(setup.body.boundary) * setup.directions.pairs() : 0);
}

std::uint64_t Transport::planning_bytes(const Setup& setup) {
  // The schedule and the tables, on the host until they are copied.
  return setup.directions.size() * (2 * sizeof(Task) * setup.body.cells.size() +
                                    sizeof(Reflection) * setup.body.boundary.size()) +
         sizeof(double) * state_length(setup);
}

std::uint64_t Transport::device_bytes(const Setup& setup) {
  const std::size_t directions = setup.directions.size();
  const std::size_t each_cell = directions * (sizeof(Corners) + sizeof(Task)) + sizeof(Cell) +
                                sizeof(Corners) + setup.moments() * sizeof(double);
  const std::size_t each_face =
      directions / 2 * sizeof(Reflection) + sizeof(BoundaryFace) + 3 * sizeof(double);
  return each_cell * setup.body.cells.size() + each_face * setup.body.boundary.size() +
         sizeof(double) * state_length(setup);
}

Transport::Transport(const Setup& setup, Workspace& workspace,
                     const std::function<bool()>& cancelled)
    : setup_(&setup),
      workspace_(&workspace),
      reflected_start_(4 * std::ssize(setup.body.cells) * setup.moments()),
      lagged_start_(state_length(setup)) {
  const Schedule schedule(setup.body, setup.directions, cancelled);
  widths_ = schedule.widths;
  starts_ = workspace.copy_of(schedule.starts);
  sweep_ = {.cells = workspace.copy_of(setup.body.cells),
            .cell_count = std::ssize(setup.body.cells),
            .directions = workspace.copy_of(setup.directions.along),
            .pairs = setup.directions.pairs(),
            .tasks = workspace.copy_of(schedule.tasks),
            .boundary = workspace.copy_of(setup.body.boundary),
            .boundary_count = std::ssize(setup.body.boundary),
            .lags = workspace.copy_of(schedule.lags),
            .lag_count = std::ssize(schedule.lags),
            .radiance = workspace.allocate<Corners>(schedule.tasks.size())};
  direction_weights_ = workspace.copy_of(setup.directions.weights);
  reflections_ = workspace.copy_of(reflections_of(setup, cancelled));
  const Bases bases = bases_of(setup);
  to_directions_ = workspace.copy_of(bases.to_directions);
  to_moments_ = workspace.copy_of(bases.to_moments);
  const std::vector<double> strengths = strengths_of(setup);
  strengths_ = workspace.copy_of(strengths);
  emission_ = workspace.copy_of(setup.emission);
  state_weights_ = workspace.copy_of(weights_of(setup, strengths, schedule));
  leaving_ = workspace.allocate<double>(3 * setup.body.boundary.size());
}

// NOLINTNEXTLINE(readability-non-const-parameter): the passes write `out`.
void Transport::add_sweep(PassQueue& queue, const double* in, double* out,
                          bool with_sources) const {
  const std::int64_t cells = sweep_.cell_count;
  const int directions = setup_->directions.size();
  const int moments = setup_->moments();
  auto* radiance = reinterpret_cast<double*>(sweep_.radiance);
  const std::int64_t column_bytes = sizeof(double) * directions * (1 + moments / 8);

  // Until the end, `out` has room to spare for the moments of the right-hand sides.
  queue.add(Scatter{.moments = in,
                    .strengths = strengths_,
                    .emission = with_sources ? emission_ : nullptr,
                    .cell_count = cells,
                    .out = out},
            moments * cells, 2 * sizeof(Corners));
  queue.add(ChangeBasis{.in = {.first = out, .length = 4 * cells, .count = moments},
                        .matrix = to_directions_,
                        .out_count = directions,
                        .out = radiance},
            4 * cells, column_bytes);

  Sweep sweep = sweep_;
  sweep.reflected = setup_->reflects() ? in + reflected_start_ : nullptr;
  sweep.lagged = in + lagged_start_;
  constexpr std::int64_t kTaskBytes = sizeof(Cell) + 4 * sizeof(Corners);
  // Levels go together until they have so many tasks that a launch is worth its start.
  constexpr std::int64_t kTasksAtOnce = 4096;
  for (std::size_t first = 0, end = 0; first < widths_.size(); first = end) {
    std::int64_t tasks = 0;
    while (end < widths_.size() && tasks < kTasksAtOnce) {
      tasks += widths_[end++];
    }
    queue.add(SweepLevels{.sweep = sweep,
                          .starts = starts_ + first * directions,
                          .levels = static_cast<int>(end - first)},
              directions, tasks * kTaskBytes);
  }

  queue.add(ChangeBasis{.in = {.first = radiance, .length = 4 * cells, .count = directions},
                        .matrix = to_moments_,
                        .out_count = moments,
                        .out = out},
            4 * cells, column_bytes);
  queue.add(Reflect{.sweep = sweep,
                    .weights = direction_weights_,
                    .reflections = reflections_,
                    .reflected = setup_->reflects() ? out + reflected_start_ : nullptr,
                    .leaving = leaving_},
            3 * sweep.boundary_count, 2 * sizeof(Corners) * directions);
  queue.add(KeepLagged{.sweep = sweep, .out = out + lagged_start_}, sweep.lag_count, kTaskBytes);
}

Result Transport::result(const double* out) const {
  return result_of(*setup_, workspace_->read(out, 4 * sweep_.cell_count),
                   workspace_->read(leaving_, 3 * sweep_.boundary_count));
}

}  // namespace unscatter::ordinates
