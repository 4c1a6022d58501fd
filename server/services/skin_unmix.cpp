#include <fmt/format.h>

#include "server/services/skin.h"
#include "wire/skin.h"
#include "wire/skin_spectra.h"

namespace unscatter::server {

v1::UnmixResponse unmix(Resources& resources, const v1::UnmixRequest& request,
                        const JobCall& call) {
  const Stopwatch stopwatch;
  const std::vector<Band> bands = bands_at(wire::distinct_wavelengths(request.wavelengths_nm()));
  const wire::Spectra spectra("absorption_per_cm", request.absorption_per_cm(),
                              request.wavelengths_nm_size());
  v1::SkinModel absorbers;
  absorbers.set_priors(v1::PRIORS_NONE);
  *absorbers.mutable_chromophores() = request.chromophores();
  const skin::UnmixPlan plan = skin::plan_unmixing(wire::from_wire(request.unmixing()),
                                                   skin::Model(wire::from_wire(absorbers)), bands);
  if (spectra.count() > wire::kMaxSpectraValues / plan.names.size()) {
    throw InvalidInput(
        fmt::format("there are {} spectra; expected at most {} in one call with these windows",
                    spectra.count(), wire::kMaxSpectraValues / plan.names.size()));
  }
  call.claim_host_memory(kResultCopies * sizeof(float) * plan.names.size() * spectra.count());

  const std::vector<std::vector<float>> rows =
      skin::unmix_spectra(plan, spectra.values(), bands.size(), call.cancelled);
  v1::UnmixResponse response;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    wire::add_result(*response.mutable_results(), plan.names[row], rows[row]);
  }
  sign(response, resources, 0, stopwatch);
  return response;
}

}  // namespace unscatter::server
