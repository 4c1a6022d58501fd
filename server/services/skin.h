// The spectrum service's jobs. Each throws InvalidInput before any work on the device.
#pragma once

#include "server/runtime/job_call.h"
#include "unscatter/v1/spectra.pb.h"

namespace unscatter::server {

v1::ForwardResponse forward(Resources& resources, const v1::ForwardRequest& request,
                            const JobCall& call);
v1::FitResponse fit(Resources& resources, const v1::FitRequest& request, const JobCall& call);
v1::UnmixResponse unmix(Resources& resources, const v1::UnmixRequest& request, const JobCall& call);

}  // namespace unscatter::server
