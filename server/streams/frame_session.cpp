#include "server/streams/frame_session.h"

#include <cstring>

#include <fmt/format.h>

#include "wire/droplets_frames.h"

namespace unscatter::server {

FrameSession::FrameSession(Resources& resources, JobCall call, Send send)
    : resources_(&resources),
      call_(std::move(call)),
      send_(std::move(send)),
      stream_(resources, *call_.call, Feed::kFrames, droplets::FrameEngine::kSlots) {}

void FrameSession::handle(const Request& request) {
  stream_.throw_if_failed();
  if (request.has_frame()) {
    handle(request.frame());
  } else if (request.has_setup()) {
    open(request.setup());
  } else {
    throw InvalidInput("the request is empty; expected a setup or a frame");
  }
}

void FrameSession::open(const v1::FrameSetup& setup) {
  if (engine_) {
    throw InvalidInput("a second setup came; expected one. Open a new stream to change it");
  }
  setup_ = setup;
  const droplets::Optics optics = wire::from_wire(setup.optics());
  *setup_.mutable_optics() = wire::to_wire(optics);
  const droplets::FrameSettings settings = wire::frame_settings_from(setup_, optics.sensor);
  std::optional<droplets::Theory> theory = wire::bare_theory(setup, optics);

  double kernel_seconds = 0;
  const droplets::FramePlan plan = droplets::plan_frames(
      optics, trace_maps(*resources_, call_, optics, setup_.rays(), kernel_seconds), settings);
  memory_ = resources_->scheduler.admit_memory(
      droplets::FrameEngine::device_bytes(plan, theory ? &*theory : nullptr) +
      (theory ? droplets::Table::device_bytes(*theory) : 0));
  if (theory) {
    plan.lend_angles_to(*theory);
    table_workspace_ = resources_->engine->open_workspace(Priority::kBatch);
    table_ = std::make_unique<droplets::Table>(*theory, *table_workspace_);
    run_job(*resources_, call_, *table_);
  }
  engine_ = std::make_unique<droplets::FrameEngine>(*resources_->engine, plan, table_.get());

  Response response;
  *response.mutable_opened() = wire::describe(setup_, plan, resources_->engine->info());
  stream_.answer([this, response = std::move(response)] { send_(response); });
}

void FrameSession::handle(const v1::Frame& frame) {
  const Stopwatch arrival;
  if (!engine_) {
    answer_without_diagrams(
        frame, FrameOutcome::kRefused,
        "a frame came before the setup; expected the setup as the first message");
    return;
  }
  if (const std::size_t expected = engine_->input(0).size(); frame.data().size() != expected) {
    const v1::Sensor& sensor = setup_.optics().sensor();
    answer_without_diagrams(
        frame, FrameOutcome::kRefused,
        fmt::format("the frame has {} bytes; expected {}, for {} x {} pixels", frame.data().size(),
                    expected, sensor.columns(), sensor.rows()));
    return;
  }
  const std::optional<int> slot = stream_.take_slot(setup_.skip_when_behind(), arrival);
  if (!slot) {
    answer_without_diagrams(frame, FrameOutcome::kSkipped);
    return;
  }
  std::memcpy(engine_->input(*slot).data(), frame.data().data(), frame.data().size());
  engine_->start(*slot);
  stream_.answer({.slot = *slot,
                  .since_arrival = arrival,
                  .finish = [this, slot = *slot, index = frame.index()](
                                StepObserver& observer) { fill_sized(slot, index, observer); },
                  .send =
                      [this, captured = frame.capture_time_ns()](const v1::LineTiming& timing) {
                        sized_response_.mutable_frame()->set_capture_time_ns(captured);
                        *sized_response_.mutable_frame()->mutable_timing() = timing;
                        resources_->metrics.count_frame(FrameOutcome::kSized);
                        send_(sized_response_);
                      }});
}

void FrameSession::fill_sized(int slot, std::uint64_t index, StepObserver& observer) {
  droplets::FrameResult result = engine_->finish(slot, observer);
  sized_response_.mutable_frame()->set_index(index);
  v1::SizedFrame& sized = *sized_response_.mutable_frame()->mutable_sized();
  *sized.mutable_diagrams() =
      v1::make_array(result.diagrams,
                     {result.diagrams.size() / droplets::kDiagramAngles, droplets::kDiagramAngles});
  if (setup_.track()) {
    track_.add(index, std::move(result.sizing));
    result.sizing = std::move(track_.take().back().sizing);
  }
  *sized.mutable_sizing() = wire::to_wire(result.sizing, setup_.solutions());
}

void FrameSession::answer_without_diagrams(const v1::Frame& frame, FrameOutcome outcome,
                                           const std::string& reason) {
  Response response;
  v1::FrameResult& result = *response.mutable_frame();
  result.set_index(frame.index());
  result.set_capture_time_ns(frame.capture_time_ns());
  if (outcome == FrameOutcome::kRefused) {
    result.set_error(reason);
  } else {
    result.mutable_skipped();
  }
  resources_->metrics.count_frame(outcome);
  stream_.answer([this, response = std::move(response)] { send_(response); });
}

}  // namespace unscatter::server
