#include "server/metrics.h"

#include <vector>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "core/version.h"

namespace unscatter::server {
namespace {

/// From a GPU's shortest kernels to a slow CPU's longest, with an edge at the camera's 30 ms.
prometheus::Histogram::BucketBoundaries latency_buckets() {
  return {1e-5, 2e-5, 3e-5, 5e-5, 1e-4, 2e-4, 3e-4, 5e-4, 1e-3, 2e-3,
          3e-3, 5e-3, 0.01, 0.02, 0.03, 0.05, 0.1,  0.3,  1};
}

}  // namespace

struct Metrics::Series {
  prometheus::Registry registry;
  std::vector<prometheus::Histogram*> steps;  ///< By Step.
  std::vector<prometheus::Counter*> lines;    ///< By LineOutcome.
  prometheus::Histogram* line_duration = nullptr;
  prometheus::Counter* photons = nullptr;
  prometheus::Gauge* streams = nullptr;
  prometheus::Gauge* jobs = nullptr;
};

Metrics::Metrics(const DeviceInfo& device, const Scheduler& scheduler)
    : scheduler_(&scheduler), series_(std::make_unique<Series>()) {
  const auto family = [&](auto builder, const std::string& name, const char* help) -> auto& {
    return builder.Name("unscatter_" + name).Help(help).Register(series_->registry);
  };

  auto& kernels = family(prometheus::BuildHistogram(), "kernel_duration_seconds",
                         "Time in one run of a kernel.");
  auto& copies = family(prometheus::BuildHistogram(), "copy_duration_seconds",
                        "Time in one copy to or from the GPU.");
  for (const StepInfo& step : kSteps) {
    series_->steps.push_back(step.is_kernel
                                 ? &kernels.Add({{"kernel", step.name}}, latency_buckets())
                                 : &copies.Add({{"direction", step.name}}, latency_buckets()));
  }
  series_->line_duration = &family(prometheus::BuildHistogram(), "line_duration_seconds",
                                   "Time from a line's arrival until its maps are ready to send.")
                                .Add({}, latency_buckets());

  auto& lines = family(prometheus::BuildCounter(), "lines_total", "Lines answered, by outcome.");
  for (const char* outcome : {"inverted", "refused", "skipped", "uncalibrated"}) {
    series_->lines.push_back(&lines.Add({{"outcome", outcome}}));
  }
  series_->photons =
      &family(prometheus::BuildCounter(), "photons_total", "Photons walked by finished jobs.")
           .Add({});
  series_->jobs =
      &family(prometheus::BuildGauge(), "running_jobs", "Batch jobs that are taking turns.")
           .Add({});
  series_->streams =
      &family(prometheus::BuildGauge(), "open_streams", "Camera streams that are open.").Add({});
  family(prometheus::BuildGauge(), "build_info", "Always 1. The labels describe the server.")
      .Add({{"version", version()}, {"engine", device.kind}, {"device", device.name}})
      .Set(1);
}

Metrics::~Metrics() = default;

void Metrics::record(Step step, double seconds) {
  series_->steps[static_cast<std::size_t>(step)]->Observe(seconds);
}

void Metrics::record_line_duration(double seconds) {
  series_->line_duration->Observe(seconds);
}

void Metrics::count_line(LineOutcome outcome) {
  series_->lines[static_cast<std::size_t>(outcome)]->Increment();
}

void Metrics::count_photons(std::uint64_t photons) {
  series_->photons->Increment(static_cast<double>(photons));
}

std::uint64_t Metrics::lines(LineOutcome outcome) const {
  return static_cast<std::uint64_t>(series_->lines[static_cast<std::size_t>(outcome)]->Value());
}

std::string Metrics::text() const {
  const Scheduler::Load load = scheduler_->load();
  series_->streams->Set(load.streams);
  series_->jobs->Set(load.jobs);
  return prometheus::TextSerializer().Serialize(series_->registry.Collect());
}

}  // namespace unscatter::server
