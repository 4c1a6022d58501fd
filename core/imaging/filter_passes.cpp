#include "core/imaging/filter_passes.h"

#include <numbers>

namespace unscatter {

FilterWork allocate_filter(Workspace& workspace, const LineFormat& camera,
                           const std::vector<FilterBand>& band_list) {
  const std::size_t bands = band_list.size();
  // Cosines are smooth, as spectra are, so the first line's step already comes near.
  std::vector<NoiseFilter::Components<double>> cosines(bands);
  for (std::size_t band = 0; band < bands; ++band) {
    for (int k = 0; k < NoiseFilter::kComponents; ++k) {
      cosines[band][k] = std::cos(std::numbers::pi * k * (band + 0.5) / bands);
    }
  }
  return {
      .filter = {.pixels = camera.pixels,
                 .bands = static_cast<int>(bands),
                 .band_list = workspace.copy_of(band_list),
                 .spectra = workspace.zeros<float>(camera.pixels * bands),
                 .counted = workspace.zeros<float>(camera.pixels),
                 .products = workspace.zeros<float>(NoiseFilter::kSlices * bands * bands),
                 .moments = workspace.zeros<double>(bands * bands),
                 .sums = workspace.zeros<NoiseFilter::BandSums>(bands),
                 .basis = workspace.copy_of(cosines),
                 .stepped = workspace.zeros<double>(NoiseFilter::kComponents * bands),
                 .taps = workspace.zeros<NoiseFilter::Taps>(bands)},
      .filtered = {.camera = camera, .block = workspace.zeros<float>(FilteredLine::words(camera))}};
}

void add_filter_passes(PassQueue& queue, const FilterWork& work) {
  queue.add(GatherSpectra{work}, work.filter.pixels);
  queue.add(MultiplySpectra{work}, NoiseFilter::kSlices);
  queue.add(UpdateMoments{work}, work.filter.bands);
  queue.add(UpdateBasis{work}, 1);
  queue.add(ApplyFilter{work}, work.filter.pixels);
}

}  // namespace unscatter
