#pragma once

#include <memory>

#include "core/numerics/hessenberg.h"
#include "core/ordinates/transport.h"

namespace unscatter::ordinates {

/// Finds the fixed point of a sweep, by restarted GMRES or by source iteration. It is done when the
/// residual, over the first sweep's, is within the tolerance, and the light that is absorbed or
/// escapes is that of the sources within ten times the tolerance.
class Solver final : public Job {
 public:
  /// GMRES's restart length, given the memory that it may fill.
  static int basis_size(const Setup& setup, std::uint64_t bytes);
  static std::uint64_t device_bytes(const Setup& setup, int basis_size);

  /// `setup` must outlive it. Planning takes a while, so it asks `cancelled`. Then `claim_more` is
  /// told what the lagged faces add to `device_bytes`.
  Solver(
      const Setup& setup, std::unique_ptr<Workspace> workspace, int basis_size,
      const std::function<bool()>& cancelled,
      const std::function<void(std::uint64_t)>& claim_more = [](std::uint64_t) {});

  /// Throws NotConverged, or InvalidInput for a mesh that proves too coarse.
  bool advance(const Slice& slice, StepObserver& observer) override;

  /// In sweeps. The total is extrapolated from the rate so far.
  [[nodiscard]] Progress progress() const override;

  /// Once `advance` has returned true.
  [[nodiscard]] const Result& result() const { return result_; }

 private:
  [[nodiscard]] double* basis(int row) const { return basis_ + row * transport_.length(); }

  // These add passes to the queue.
  void sweep(const double* in, double* out, bool with_sources);
  void add_rows(double* out, double kept, const double* rows, std::span<const double> factors);
  void multiply(const double* vector, const double* rows, int count);
  /// The dot products of the last `multiply`, once it has run.
  std::vector<double> products(int count);

  // Each stage adds passes, and names the stage that follows them.
  void try_state();
  void judge_state();
  void extend_basis(double norm);
  void orthogonalise();
  void take_column();

  const Setup* setup_;
  const Settings* settings_;
  std::unique_ptr<Workspace> workspace_;
  Transport transport_;
  PassQueue queue_;
  void (Solver::*next_stage_)() = nullptr;

  int basis_size_;
  std::int64_t shares_;
  double* state_ = nullptr;
  double* swept_ = nullptr;  ///< What a sweep with the sources made of `state_`.
  double* basis_ = nullptr;
  double* shares_of_products_ = nullptr;
  double* folded_products_ = nullptr;

  Hessenberg hessenberg_{0};
  std::vector<double> column_;
  double first_norm_ = 0;
  double target_;  ///< For the residual. It falls below the tolerance if the balance needs that.
  double residual_ = 1;
  int sweeps_ = 0;
  Result result_;
};

}  // namespace unscatter::ordinates
