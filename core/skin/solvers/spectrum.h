// The spectrum of one skin, whose parameters stand at their values.
#pragma once

#include "core/device/job.h"
#include "core/mcml/run.h"
#include "core/skin/solvers/transport_table.h"

namespace unscatter::skin {

/// One, two or three, from the top. The last is semi-infinite.
std::vector<mcml::Layer> layers_at(const Model& model, double wavelength_nm);

/// The walk that gives the reflectance: the run's diffuse reflectance, or with a probe its fibre's
/// share. The caller says when it stops.
mcml::Run run_through(const Model& model, std::vector<mcml::Layer> layers);

/// Solves a spectrum on the host, by any solver but Monte Carlo, without gain or offset. It counts
/// its progress in wavelengths.
///
/// `transport` takes microseconds a band for two layers within the standard skin's table, and
/// solves all others directly, in a millisecond or two each.
class SpectrumJob final : public Job {
 public:
  /// `model` and `tables` must outlive the job.
  SpectrumJob(const Model& model, Solver solver, std::vector<std::vector<mcml::Layer>> layers,
              TransportTableCache& tables);

  bool advance(const Slice& slice, StepObserver& observer) override;
  [[nodiscard]] Progress progress() const override {
    return {.done = reflectance_.size(), .total = layers_.size()};
  }
  [[nodiscard]] const std::vector<double>& reflectance() const { return reflectance_; }

 private:
  [[nodiscard]] double solve(const std::vector<mcml::Layer>& layers) const;

  const Model* model_;
  Solver solver_;
  std::vector<std::vector<mcml::Layer>> layers_;
  const TransportTable* table_;  ///< Null for diffusion.
  std::vector<double> reflectance_;
};

}  // namespace unscatter::skin
