#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/numerics/chebyshev.h"
#include "core/skin/model.h"
#include "core/skin/transport.h"

namespace unscatter::skin {

/// The adding-doubling reflectance of every skin that a model's bounds allow, at every modelled
/// wavelength, as a Chebyshev series in the Similarity and the anisotropy. Immutable.
class TransportTable {
 public:
  /// No table serves a model that it would miss by more than this, in reflectance.
  static constexpr double kTolerance = 1e-3;

  /// What a table spans. Models with equal domains share a table.
  struct Domain {
    double refractive_index;
    Interval absorption_depth;
    Interval scattering_depth;
    Interval anisotropy;

    static Domain of(const Model& model);
    bool operator==(const Domain&) const = default;
  };

  /// Takes a few tenths of a second.
  explicit TransportTable(const Domain& domain);

  [[nodiscard]] const Domain& domain() const { return domain_; }

  /// The table cut down to what the model can reach in one band. Throws InvalidInput if the
  /// model's bounds are too wide to keep within kTolerance.
  [[nodiscard]] BandPolynomial polynomial_at(const Model& model, double wavelength_nm) const;

 private:
  Domain domain_;
  chebyshev::Grid coefficients_;
  double error_;
};

/// Keeps the tables of the last few models. Thread-safe.
class TransportTableCache {
 public:
  std::shared_ptr<const TransportTable> table_for(const Model& model);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const TransportTable>> tables_;  ///< The last used comes last.
};

}  // namespace unscatter::skin
