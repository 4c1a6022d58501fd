#include "core/ordinates/solver.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace unscatter::ordinates {
namespace {

constexpr std::int64_t kValueBytes = sizeof(double);

}  // namespace

int Solver::basis_size(const Setup& setup, std::uint64_t bytes) {
  if (setup.settings.method == Method::kSourceIteration) {
    return 1;
  }
  const std::uint64_t each = kValueBytes * Transport::state_length(setup);
  return static_cast<int>(std::clamp<std::uint64_t>(bytes / each, 16, 128));
}

std::uint64_t Solver::device_bytes(const Setup& setup, int basis_size) {
  const std::int64_t length = Transport::state_length(setup);
  return Transport::device_bytes(setup) +
         kValueBytes * ((basis_size + 2) * length + basis_size * PartialDots::shares(length));
}

Solver::Solver(const Setup& setup, std::unique_ptr<Workspace> workspace, int basis_size,
               const std::function<bool()>& cancelled,
               const std::function<void(std::uint64_t)>& claim_more)
    : setup_(&setup),
      settings_(&setup.settings),
      workspace_(std::move(workspace)),
      transport_(setup, *workspace_, cancelled),
      queue_(*workspace_),
      basis_size_(basis_size),
      shares_(PartialDots::shares(transport_.length())),
      target_(settings_->tolerance) {
  const std::int64_t length = transport_.length();
  // The basis, the state, its sweep, their weights and the faces' keys.
  claim_more(kValueBytes * (basis_size + 4) * (length - Transport::state_length(setup)));
  state_ = workspace_->allocate<double>(length);
  swept_ = workspace_->allocate<double>(length);
  basis_ = workspace_->allocate<double>(basis_size * length);
  shares_of_products_ = workspace_->allocate<double>(basis_size * shares_);
  folded_products_ = workspace_->allocate<double>(basis_size);
  add_rows(state_, 0, basis_, {});
  try_state();
}

bool Solver::advance(const Slice& slice, StepObserver& observer) {
  if (queue_.work(slice, observer)) {
    (this->*next_stage_)();
  }
  return next_stage_ == nullptr;
}

Progress Solver::progress() const {
  const auto done = static_cast<std::uint64_t>(sweeps_);
  const double share = std::clamp(std::log(residual_) / std::log(target_), 0.02, 1.0);
  return {.done = done, .total = static_cast<std::uint64_t>(sweeps_ / share)};
}

void Solver::sweep(const double* in, double* out, bool with_sources) {
  ++sweeps_;
  transport_.add_sweep(queue_, in, out, with_sources);
}

void Solver::add_rows(double* out, double kept, const double* rows,
                      std::span<const double> factors) {
  const std::int64_t length = transport_.length();
  do {
    const int count = std::min<int>(kRowsAtOnce, std::ssize(factors));
    CombineRows pass{
        .in = {.first = rows, .length = length, .count = count}, .kept = kept, .out = out};
    std::ranges::copy(factors.first(count), pass.factors.begin());
    queue_.add(pass, length, kValueBytes * (count + 2));
    factors = factors.subspan(count);
    rows += count * length;
    kept = 1;
  } while (!factors.empty());
}

void Solver::multiply(const double* vector, const double* rows, int count) {
  const std::int64_t length = transport_.length();
  for (int row = 0; row < count; row += kRowsAtOnce) {
    const Rows some{.first = rows + row * length,
                    .length = length,
                    .count = std::min(kRowsAtOnce, count - row)};
    queue_.add(PartialDots{.in = some,
                           .vector = vector,
                           .weights = transport_.weights(),
                           .out = shares_of_products_ + row * shares_},
               shares_, kValueBytes * (some.count + 2) * PartialDots::kShare);
  }
  queue_.add(ReduceRows{.in = {.first = shares_of_products_, .length = shares_, .count = count},
                        .out = folded_products_},
             count, kValueBytes * shares_);
}

std::vector<double> Solver::products(int count) {
  return workspace_->read(folded_products_, count);
}

void Solver::try_state() {
  sweep(state_, swept_, true);
  add_rows(basis(0), 0, swept_, std::array{1.0});
  add_rows(basis(0), 1, state_, std::array{-1.0});
  multiply(basis(0), basis(0), 1);
  next_stage_ = &Solver::judge_state;
}

void Solver::judge_state() {
  const double norm = std::sqrt(products(1).front());
  if (sweeps_ == 1) {
    first_norm_ = norm;
  }
  residual_ = norm == 0 ? 0 : norm / first_norm_;
  if (residual_ <= settings_->tolerance) {
    result_ = transport_.result(swept_);
    const double lost = std::abs(1 - result_.absorbed_fraction - result_.escaped_fraction);
    if (lost <= 10 * settings_->tolerance) {
      check_totals(*setup_, result_);
      result_.sweeps = sweeps_;
      result_.residual = residual_;
      next_stage_ = nullptr;
      return;
    }
    target_ = residual_ * settings_->tolerance / lost;
  }
  if (sweeps_ >= settings_->max_sweeps || !std::isnormal(norm)) {
    throw NotConverged(
        fmt::format("no convergence: after {} sweeps the residual is {:.2g}, and it "
                    "must fall to {:.2g}",
                    sweeps_, residual_, target_));
  }

  // GMRES needs a sweep for its step and one for the result.
  if (settings_->method == Method::kSourceIteration || sweeps_ + 1 == settings_->max_sweeps) {
    std::swap(state_, swept_);
    try_state();
    return;
  }
  hessenberg_ = Hessenberg(norm);
  extend_basis(norm);
}

void Solver::extend_basis(double norm) {
  const int last = hessenberg_.columns();
  add_rows(basis(last), 1 / norm, basis_, {});
  sweep(basis(last), basis(last + 1), false);
  multiply(basis(last + 1), basis(0), last + 1);
  next_stage_ = &Solver::orthogonalise;
}

// The Arnoldi step. The system's matrix is 1 - sweep, which has the sweep's Krylov spaces.
// Classical Gram-Schmidt serves: lost orthogonality shows in the true residual, which a restart
// then lowers.
void Solver::orthogonalise() {
  const int rows = hessenberg_.columns() + 1;
  column_ = products(rows);
  std::ranges::transform(column_, column_.begin(), std::negate());
  add_rows(basis(rows), 1, basis(0), column_);
  multiply(basis(rows), basis(rows), 1);
  next_stage_ = &Solver::take_column;
}

void Solver::take_column() {
  const double norm = std::sqrt(products(1).front());
  column_.back() += 1;
  column_.push_back(-norm);
  hessenberg_.add(column_);
  residual_ = hessenberg_.residual() / first_norm_;
  if (residual_ > target_ && hessenberg_.columns() + 1 < basis_size_ &&
      sweeps_ + 1 < settings_->max_sweeps) {
    extend_basis(norm);
    return;
  }
  add_rows(state_, 1, basis(0), hessenberg_.solution());
  try_state();
}

}  // namespace unscatter::ordinates
