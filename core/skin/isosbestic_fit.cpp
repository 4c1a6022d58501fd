#include "core/skin/isosbestic_fit.h"

namespace unscatter::skin {

IsosbesticFit::IsosbesticFit(const LineSettings& whole, std::span<const float> whole_spectra)
    : settings{.pixels = 1,
               .wavelengths_nm = {548, 569, 585},
               .solver = whole.solver == Solver::kDiffusion ? whole.solver : Solver::kTransport,
               .model = {.preset = whole.model.preset,
                         .priors = Priors::kNone,
                         .chromophores = whole.model.chromophores}} {
  const Model model(whole.model);
  for (const Quantity quantity : model.quantities(settings.solver)) {
    if (quantity != Quantity::kMelanin && quantity != Quantity::kBloodFraction) {
      settings.model.parameters[model[quantity].name] = model[quantity].value;
    }
  }

  const std::vector<Band> bands = bands_at(whole.wavelengths_nm);
  const std::size_t count = whole_spectra.size() / bands.size();
  const std::size_t points = settings.wavelengths_nm.size();
  spectra.resize(points * count);
  for (std::size_t point = 0; point < points; ++point) {
    const std::vector<double> weights =
        interpolation_weights(bands, settings.wavelengths_nm[point]);
    for (std::size_t band = 0; band < bands.size(); ++band) {
      for (std::size_t i = 0; weights[band] != 0 && i < count; ++i) {
        spectra[(points * i) + point] +=
            static_cast<float>(weights[band]) * whole_spectra[(i * bands.size()) + band];
      }
    }
  }
}

}  // namespace unscatter::skin
