#include <fmt/format.h>

#include "server/runtime/signature.h"
#include "server/services/skin.h"
#include "wire/skin.h"
#include "wire/spectra.h"

namespace unscatter::server {

v1::UnmixResponse unmix(Resources& resources, const v1::UnmixRequest& request,
                        const JobCall& call) {
  const Stopwatch stopwatch;
  const std::vector<Band> bands = bands_at(distinct_wavelengths(request.wavelengths_nm()));
  const Spectra spectra("absorption_per_cm", request.absorption_per_cm(),
                        request.wavelengths_nm_size());
  v1::SkinModel absorbers;
  absorbers.set_priors(v1::PRIORS_NONE);
  *absorbers.mutable_chromophores() = request.chromophores();
  const skin::UnmixPlan plan =
      skin::plan_unmixing(from_wire(request.unmixing()), skin::Model(from_wire(absorbers)), bands);
  if (spectra.count() > kMaxSpectraValues / plan.names.size()) {
    throw InvalidInput(
        fmt::format("there are {} spectra; expected at most {} in one call with these windows",
                    spectra.count(), kMaxSpectraValues / plan.names.size()));
  }

  // On the host: a spectrum takes microseconds, about as long as sending it to a device would.
  v1::UnmixResponse response;
  std::vector<TeamVector<double>> memory(skin::kUnmixVectors);
  std::vector<std::vector<float>> rows(plan.names.size(), std::vector<float>(spectra.count()));
  for (std::size_t spectrum = 0; spectrum < spectra.count(); ++spectrum) {
    if (spectrum % 256 == 0 && call.cancelled()) {
      throw Cancelled();
    }
    for (const skin::UnmixWindow& window : plan.windows) {
      const auto sample = [&](const skin::UnmixBand& band) {
        return skin::UnmixSample<double>{
            .absorption = spectra.values()[(spectrum * bands.size()) + band.band],
            .haemoglobins = {band.absorption[0], band.absorption[1]}};
      };
      skin::unmix(
          Alone(), window, plan.bands.data(), memory.data(), sample,
          [&](int row, double amount) { rows[row][spectrum] = static_cast<float>(amount); });
    }
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    add_result(*response.mutable_results(), plan.names[row], rows[row]);
  }
  sign(response, resources, 0, stopwatch);
  return response;
}

}  // namespace unscatter::server
