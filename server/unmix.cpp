#include <fmt/format.h>

#include "server/job_wire.h"
#include "server/skin_wire.h"
#include "server/spectra.h"
#include "server/spectra_wire.h"

namespace unscatter::server {

v1::UnmixResponse unmix(Resources& resources, const v1::UnmixRequest& request,
                        const JobCall& call) {
  const Stopwatch stopwatch;
  const std::vector<skin::Band> bands =
      skin::bands_at(distinct_wavelengths(request.wavelengths_nm()));
  const Spectra spectra("absorption_per_cm", request.absorption_per_cm(),
                        request.wavelengths_nm_size());
  v1::SkinModel absorbers;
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
  std::vector<std::vector<float>> rows(plan.names.size(), std::vector<float>(spectra.count()));
  for (std::size_t spectrum = 0; spectrum < spectra.count(); ++spectrum) {
    if (spectrum % 256 == 0 && call.cancelled()) {
      throw Cancelled();
    }
    for (const skin::UnmixWindow& window : plan.windows) {
      const auto amounts = skin::unmix<double>(window, plan.bands.data(), [&](int band) {
        return skin::UnmixSample<double>{
            .absorption = spectra.values()[(spectrum * bands.size()) + band], .packing = 1};
      });
      for (int i = 0; i < skin::kMaxComponents; ++i) {
        if (window.rows[i] >= 0) {
          rows[window.rows[i]][spectrum] = static_cast<float>(amounts[i]);
        }
      }
    }
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    add_result(*response.mutable_results(), plan.names[row], rows[row]);
  }
  sign(response, resources, 0, stopwatch);
  return response;
}

}  // namespace unscatter::server
