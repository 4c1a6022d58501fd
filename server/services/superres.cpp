#include "server/services/superres.h"

#include <fmt/format.h>

#include "core/superres/series.h"
#include "server/runtime/pipeline.h"
#include "wire/fields.h"
#include "wire/superres.h"

namespace unscatter::server {
namespace {

std::span<float> floats_in(std::string& bytes) {
  return {reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float)};
}

/// A series as a job of the server.
class Resolver {
 public:
  /// Reads all that is unread of the series.
  using Drain = std::function<void(superres::Series&)>;

  Resolver(Resources& resources, const JobCall& call, const wire::Extents& extents,
           v1::ResolveSettings settings)
      : resources_(&resources),
        call_(&call),
        used_(std::move(settings)),
        shape_(wire::shape_from(extents)),
        settings_(wire::settings_from(used_, shape_)),
        series_(shape_, settings_, resources.engine->open_workspace(Priority::kBatch)),
        memory_(resources.scheduler.admit_memory(series_.device_bytes())) {
    call.claim_host_memory(series_.host_bytes());
  }

  [[nodiscard]] superres::Shape resolved() const { return settings_.resolved(shape_); }
  [[nodiscard]] const v1::ResolveSettings& used() const { return used_; }

  void feed(std::span<const float> values, const Drain& drain) {
    if (std::ssize(values) > series_.values_missing()) {
      throw InvalidInput(fmt::format("more values came than the shape's {}",
                                     shape_.frames * shape_.frame_values()));
    }
    while (!values.empty()) {
      values = values.subspan(series_.add(values));
      while (series_.start_batch(call_->cancelled)) {
        kernel_seconds_ += run_job(*resources_, *call_, series_);
        drain(series_);
      }
    }
  }

  [[nodiscard]] v1::ResolveReport report() const {
    if (const std::int64_t missing = series_.values_missing(); missing > 0) {
      throw InvalidInput(fmt::format("the series ended {} values short of its shape's {}", missing,
                                     shape_.frames * shape_.frame_values()));
    }
    v1::ResolveReport report;
    *report.mutable_used() = used_;
    wire::fill(report, series_.estimates());
    report.mutable_objective()->Assign(series_.objectives().begin(), series_.objectives().end());
    sign(report, *resources_, kernel_seconds_, stopwatch_);
    return report;
  }

 private:
  Resources* resources_;
  const JobCall* call_;
  Stopwatch stopwatch_;
  v1::ResolveSettings used_;
  superres::Shape shape_;
  superres::Settings settings_;
  superres::Series series_;
  Scheduler::Ticket memory_;
  double kernel_seconds_ = 0;
};

/// Sends a series' responses in order on a thread of its own, while the device goes on.
class SeriesSender {
 public:
  using Response = v1::ResolveSeriesResponse;
  static constexpr int kChunks = 10;  ///< They hold a GPU's batch.
  static constexpr std::size_t kChunkValues = 1'000'000;

  explicit SeriesSender(const std::function<void(const Response&)>& write) : write_(&write) {}

  void send(Response response) {
    pipeline_.queue([this, response = std::move(response)] { (*write_)(response); });
  }

  void drain(superres::Series& series) {
    while (series.unread() > 0) {
      const int slot = pipeline_.acquire_slot();
      std::string& bytes = *chunks_[slot].mutable_values();
      bytes.resize(sizeof(float) * std::min(series.unread(), kChunkValues));
      series.read(floats_in(bytes));
      pipeline_.queue([this, slot] {
        (*write_)(chunks_[slot]);
        pipeline_.release_slot(slot);
      });
    }
  }

 private:
  const std::function<void(const Response&)>* write_;
  std::array<Response, kChunks> chunks_;
  Pipeline pipeline_{kChunks};
};

}  // namespace

v1::ResolveResponse resolve(Resources& resources, const v1::ResolveRequest& request,
                            const JobCall& call) {
  constexpr std::uint64_t kMaxResultBytes = 128 * kMebibyte;
  const wire::Extents& extents = request.frames().shape();
  Resolver resolver(resources, call, extents, request.settings());
  const std::span<const float> values =
      wire::floats_of("frames", request.frames(), {extents.begin(), extents.end()});
  const superres::Shape shape = resolver.resolved();
  const std::uint64_t bytes = sizeof(float) * shape.frames * shape.frame_values();
  if (bytes > kMaxResultBytes) {
    throw InvalidInput(
        fmt::format("the result would have {} MiB, and the limit is {}; use ResolveSeries",
                    bytes / kMebibyte, kMaxResultBytes / kMebibyte));
  }
  call.claim_host_memory(2 * bytes);

  v1::ResolveResponse response;
  v1::Array& images = *response.mutable_images();
  images.set_type(v1::ELEMENT_TYPE_FLOAT32);
  *images.mutable_shape() = wire::to_wire(shape);
  images.mutable_data()->resize(bytes);
  std::span<float> room = floats_in(*images.mutable_data());
  resolver.feed(values, [&](superres::Series& series) {
    const std::size_t count = series.unread();
    series.read(room.first(count));
    room = room.subspan(count);
  });
  *response.mutable_report() = resolver.report();
  return response;
}

void resolve_series(Resources& resources, JobCall call,
                    const std::function<bool(v1::ResolveSeriesRequest&)>& read,
                    const std::function<void(const v1::ResolveSeriesResponse&)>& write) {
  v1::ResolveSeriesRequest request;
  if (!read(request) || !request.has_setup()) {
    throw InvalidInput("the first message is not a setup; expected one");
  }
  SeriesSender sender(write);
  call.report = [&](const Progress& progress) {
    v1::ResolveSeriesResponse update;
    *update.mutable_progress() = wire::to_wire(progress);
    sender.send(std::move(update));
  };
  Resolver resolver(resources, call, request.setup().shape(), request.setup().settings());
  const superres::Shape shape = resolver.resolved();
  call.claim_host_memory(
      sizeof(float) * std::min<std::uint64_t>(shape.frames * shape.frame_values(),
                                              SeriesSender::kChunks * SeriesSender::kChunkValues));
  v1::ResolveSeriesResponse response;
  *response.mutable_opened()->mutable_shape() = wire::to_wire(resolver.resolved());
  *response.mutable_opened()->mutable_settings() = resolver.used();
  sender.send(response);

  while (read(request)) {
    if (!request.has_values() || request.values().size() % sizeof(float) != 0) {
      throw InvalidInput(
          "a message after the setup does not hold whole float32 values; expected them");
    }
    resolver.feed(floats_in(*request.mutable_values()),
                  [&](superres::Series& series) { sender.drain(series); });
  }
  if (call.cancelled()) {
    throw Cancelled();
  }
  *response.mutable_report() = resolver.report();
  sender.send(std::move(response));
}

}  // namespace unscatter::server
