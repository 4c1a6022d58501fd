#pragma once

#include <vector>

#include "core/skin/fit/forward_tables.h"

namespace unscatter::test {

/// The table of any model, kept for all tests.
skin::TableSource tables();

/// Settings with no priors, for tests of spectra that follow the model exactly.
skin::ModelSettings plain(skin::ModelSettings settings = {});

/// What the fit's own model makes of skins, in bands without width.
class ModelSpectra {
 public:
  explicit ModelSpectra(const std::vector<double>& wavelengths_nm,
                        const skin::ModelSettings& settings = plain(),
                        skin::Solver solver = skin::Solver::kTransport);

  [[nodiscard]] std::vector<float> operator()(const skin::Skin<double>& skin) const;
  [[nodiscard]] skin::Layers<double> layers(int band, const skin::Skin<double>& skin) const;
  [[nodiscard]] double anisotropy(int band) const { return tissue_.anisotropy(band); }

  /// Under this skin's epidermis.
  [[nodiscard]] double with_dermis(int band, const skin::Skin<double>& skin,
                                   double absorption) const;

  /// By adding-doubling, without the table.
  [[nodiscard]] double direct(int band, const skin::Skin<double>& skin) const;

 private:
  [[nodiscard]] std::vector<double> values_of(const skin::Skin<double>& skin) const;

  skin::Model model_;
  skin::TissueTable tissue_;
  skin::ForwardTables forward_;
};

}  // namespace unscatter::test
