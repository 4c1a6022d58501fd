#include "server/monitoring/metrics.h"

#include <bit>
#include <cstring>
#include <deque>
#include <map>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "core/base/text.h"
#include "core/base/version.h"
#include "server/monitoring/recent_times.h"
#include "unscatter/v1/skin.pb.h"
#include "unscatter/v1/status.pb.h"

namespace unscatter::server {
namespace {

using prometheus::Counter;
using prometheus::Histogram;

constexpr std::array kQueueNames = {"lines", "jobs"};

/// From a GPU's shortest kernels to a slow CPU's longest, with an edge at the camera's 30 ms.
Histogram::BucketBoundaries latency_buckets() {
  return {1e-5, 2e-5, 3e-5, 5e-5, 1e-4, 2e-4, 3e-4, 5e-4, 1e-3, 2e-3,
          3e-3, 5e-3, 0.01, 0.02, 0.03, 0.05, 0.1,  0.3,  1};
}

std::vector<prometheus::MetricFamily> gauges_of(const v1::GetStatusResponse& now) {
  prometheus::Registry registry;
  const auto set = [&](const std::string& name, const char* help, auto value,
                       const prometheus::Labels& labels = {}) {
    prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(
        static_cast<double>(value));
  };
  const v1::Limits& limits = now.limits();
  const v1::Memory& memory = now.memory();
  set("unscatter_open_streams", "Camera streams that are open.", now.open_streams());
  set("unscatter_max_streams", "The limit on open streams.", limits.max_streams());
  set("unscatter_running_jobs", "Batch jobs that are taking turns.", now.running_jobs());
  set("unscatter_max_jobs", "The limit on running jobs.", limits.max_jobs());
  for (const auto& [queue, depth] :
       {std::pair("lines", now.lines_under_way()), std::pair("jobs", now.waiting_jobs())}) {
    set("unscatter_queue_depth", "Lines under way, and jobs that wait for a turn.", depth,
        {{"queue", queue}});
  }
  set("unscatter_claimed_memory_bytes", "Memory that streams and jobs were admitted with.",
      memory.claimed_bytes());
  set("unscatter_max_memory_bytes", "The limit on claimed memory.", limits.max_memory_bytes());
  set("unscatter_device_memory_used_bytes", "The device's memory in use, by any process.",
      memory.device_used_bytes());
  set("unscatter_device_memory_size_bytes", "The device's memory.", memory.device_size_bytes());
  set("unscatter_device_healthy", "1 until the device is lost.",
      now.state() != v1::SERVER_STATE_DEVICE_LOST);
  set("unscatter_serving", "1 while new work is taken.", now.state() == v1::SERVER_STATE_SERVING);
  set("unscatter_certificate_expiry_timestamp_seconds",
      "When the TLS certificate in use expires, or 0 without one.",
      now.certificate_expiry_unix_seconds());
  set("unscatter_secrets_reload_failed", "1 while a changed certificate or token file is faulty.",
      now.secrets_reload_failed());
  set("unscatter_open_connections", "Connections to the gRPC port.", now.open_connections());
  set("unscatter_max_connections", "The limit on connections.", limits.max_connections());
  prometheus::BuildCounter()
      .Name("unscatter_dropped_connections_total")
      .Help("Connections closed to stay under the limit.")
      .Register(registry)
      .Add({})
      .Increment(static_cast<double>(now.dropped_connections()));
  set("unscatter_gpu_unused", "1 if the machine has a GPU that the server could not use.",
      now.gpu_unused());
  set("process_resident_memory_bytes", "Resident memory size in bytes.", memory.resident_bytes());
  return registry.Collect();
}

}  // namespace

struct Metrics::Series {
  /// One histogram, for Prometheus and for the status.
  struct Latency {
    Latency(std::string given_name, prometheus::Family<Histogram>& family,
            const prometheus::Labels& labels = {})
        : name(std::move(given_name)), histogram(&family.Add(labels, latency_buckets())) {}

    void add(double seconds) {
      histogram->Observe(seconds);
      recent.add(seconds);
    }

    std::string name;
    Histogram* histogram;
    RecentTimes recent;
  };

  explicit Series(const Device& device) {
    add_latencies(device.kernel_names());
    add_counts();
    prometheus::BuildGauge()
        .Name("unscatter_build_info")
        .Help("Always 1. The labels describe the server.")
        .Register(registry)
        .Add({{"version", version()},
              {"engine", device.info().kind},
              {"device", device.info().name}})
        .Set(1);
    prometheus::BuildGauge()
        .Name("process_start_time_seconds")
        .Help("Start time of the process since unix epoch in seconds.")
        .Register(registry)
        .Add({})
        .SetToCurrentTime();
  }

  prometheus::Family<Counter>& counters(const std::string& name, const char* help) {
    return prometheus::BuildCounter().Name("unscatter_" + name).Help(help).Register(registry);
  }
  prometheus::Family<Histogram>& histograms(const std::string& name, const char* help) {
    return prometheus::BuildHistogram().Name("unscatter_" + name).Help(help).Register(registry);
  }

  void add_latencies(const std::vector<std::string>& kernel_names) {
    auto& kernels = histograms("kernel_duration_seconds", "Time in one run of a kernel.");
    auto& copies = histograms("copy_duration_seconds", "Time in one copy to or from the GPU.");
    for (const std::string copy : {kUpload, kDownload}) {
      steps[copy] = &latencies.emplace_back(copy, copies, prometheus::Labels{{"direction", copy}});
    }
    for (const std::string& name : kernel_names) {
      if (!steps.contains(name)) {
        steps[name] = &latencies.emplace_back(name, kernels, prometheus::Labels{{"kernel", name}});
      }
    }
    auto& waits = histograms("queue_duration_seconds",
                             "Time that a line waits for a slot, or a job for a turn.");
    for (const std::string queue : kQueueNames) {
      queues.push_back(&latencies.emplace_back("queue_of_" + queue, waits,
                                               prometheus::Labels{{"queue", queue}}));
    }
    auto& line = histograms("line_duration_seconds",
                            "Time from a line's arrival until its maps are ready to send.");
    auto& frame = histograms("frame_duration_seconds",
                             "Time from a frame's arrival until its radius is ready to send.");
    auto& skin = histograms("skin_frame_duration_seconds",
                            "Time from a frame's arrival until its maps are ready to send.");
    feeds = {&latencies.emplace_back("line", line), &latencies.emplace_back("frame", frame),
             &latencies.emplace_back("skin_frame", skin)};
  }

  void add_counts() {
    auto& outcomes = counters("lines_total", "Lines answered, by outcome.");
    for (const char* outcome : {"inverted", "refused", "skipped", "uncalibrated"}) {
      lines.push_back(&outcomes.Add({{"outcome", outcome}}));
    }
    auto& skin_outcomes = counters("skin_frames_total", "Frames of skin answered, by outcome.");
    for (const char* outcome : {"inverted", "refused", "skipped"}) {
      skin_frames.push_back(&skin_outcomes.Add({{"outcome", outcome}}));
    }
    auto& frame_outcomes = counters("frames_total", "Droplets' frames answered, by outcome.");
    for (const char* outcome : {"sized", "refused", "skipped"}) {
      frames.push_back(&frame_outcomes.Add({{"outcome", outcome}}));
    }
    late_lines =
        &counters("missed_deadlines_total", "Lines inverted later than the deadline.").Add({});
    pixels = &counters("pixels_total", "Pixels in inverted lines and frames.").Add({});
    auto& flags = counters("flagged_pixels_total",
                           "Pixels in inverted lines and frames, by each of their flags.");
    for (unsigned flag = 1; v1::PixelFlag_IsValid(static_cast<int>(flag)); flag *= 2) {
      const std::string name = lower_case(v1::PixelFlag_Name(static_cast<v1::PixelFlag>(flag)));
      flagged.push_back(&flags.Add({{"flag", name.substr(std::strlen("pixel_flag_"))}}));
    }
    photons = &counters("photons_total", "Photons walked by finished jobs.").Add({});
  }

  prometheus::Registry registry;
  std::deque<Latency> latencies;
  std::map<std::string, Latency*, std::less<>> steps;
  std::vector<Latency*> queues;       ///< By Queue.
  std::vector<Latency*> feeds;        ///< By Feed.
  std::vector<Counter*> lines;        ///< By LineOutcome.
  std::vector<Counter*> skin_frames;  ///< Likewise.
  std::vector<Counter*> frames;       ///< By FrameOutcome.
  std::vector<Counter*> flagged;      ///< By bit.
  Counter* late_lines = nullptr;
  Counter* pixels = nullptr;
  Counter* photons = nullptr;
  std::map<std::pair<std::string, Code>, Counter*> calls;
  std::map<std::string, Histogram*> call_durations;
};

Metrics::Metrics(const Device& device) : series_(std::make_unique<Series>(device)) {}

Metrics::~Metrics() = default;

void Metrics::add_method(const std::string& method) {
  series_->call_durations[method] =
      &series_->histograms("rpc_duration_seconds", "Time from a call's start to its end.")
           .Add({{"method", method}},
                Histogram::BucketBoundaries{1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60, 600});
  auto& calls =
      series_->counters("rpcs_total", "Calls that have ended, by method and status code.");
  for (const auto& [code, name] : kCodeNames) {
    series_->calls[{method, code}] = &calls.Add({{"method", method}, {"code", name}});
  }
}

void Metrics::record(std::string_view step, double seconds) {
  series_->steps.find(step)->second->add(seconds);
}

void Metrics::record_wait(Queue queue, double seconds) {
  series_->queues[static_cast<std::size_t>(queue)]->add(seconds);
}

void Metrics::record_duration(Feed feed, double seconds, bool late) {
  series_->feeds[static_cast<std::size_t>(feed)]->add(seconds);
  series_->late_lines->Increment(late && feed == Feed::kLines ? 1 : 0);
}

void Metrics::count_line(Feed feed, LineOutcome outcome) {
  (feed == Feed::kLines ? series_->lines : series_->skin_frames)
      .at(static_cast<std::size_t>(outcome))
      ->Increment();
}

void Metrics::count_frame(FrameOutcome outcome) {
  series_->frames[static_cast<std::size_t>(outcome)]->Increment();
}

void Metrics::count_pixels(std::string_view flags) {
  std::array<int, 32> counts{};
  int pixels = 0;
  for (std::uint32_t word = 0; flags.size() >= sizeof word;
       flags.remove_prefix(sizeof word), ++pixels) {
    for (std::memcpy(&word, flags.data(), sizeof word); word != 0; word &= word - 1) {
      ++counts[std::countr_zero(word)];
    }
  }
  series_->pixels->Increment(pixels);
  for (std::size_t bit = 0; bit < series_->flagged.size(); ++bit) {
    series_->flagged[bit]->Increment(counts[bit]);
  }
}

void Metrics::count_photons(std::uint64_t photons) {
  series_->photons->Increment(static_cast<double>(photons));
}

void Metrics::count_call(const std::string& method, Code code, double seconds) {
  series_->calls.at({method, code})->Increment();
  series_->call_durations.at(method)->Observe(seconds);
}

void Metrics::describe(v1::GetStatusResponse& status) const {
  const auto count = [](const Counter* counter) {
    return static_cast<std::uint64_t>(counter->Value());
  };
  const auto lines = [&](LineOutcome outcome) {
    return count(series_->lines[static_cast<std::size_t>(outcome)]);
  };
  status.set_lines_inverted(lines(LineOutcome::kInverted));
  status.set_lines_refused(lines(LineOutcome::kRefused));
  status.set_lines_skipped(lines(LineOutcome::kSkipped));
  status.set_lines_uncalibrated(lines(LineOutcome::kUncalibrated));
  status.set_late_lines(count(series_->late_lines));
  status.set_photons(count(series_->photons));
  for (Series::Latency& latency : series_->latencies) {
    if (const RecentTimes::Summary recent = latency.recent.summary(); recent.per_second > 0) {
      v1::Latency& row = *status.add_latencies();
      row.set_name(latency.name);
      row.set_per_second(recent.per_second);
      row.set_median_seconds(recent.median);
      row.set_p99_seconds(recent.p99);
    }
  }
}

std::string Metrics::text(const v1::GetStatusResponse& now) const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(series_->registry.Collect()) + serializer.Serialize(gauges_of(now));
}

}  // namespace unscatter::server
