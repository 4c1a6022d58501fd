#include "server/streams/frame_session.h"

#include <fmt/format.h>

#include "core/droplets/mie/sphere.h"
#include "server/runtime/signature.h"
#include "server/services/droplets.h"
#include "wire/droplets.h"

namespace unscatter::server {
namespace {

/// Fills the defaults into `used`, and takes the pictures out of it.
droplets::FrameSettings frame_settings_from(v1::FrameSetup& used, const droplets::Sensor& sensor) {
  droplets::FrameSettings settings{
      .packing = wire::from_required_enum<droplets::Packing>("packing", used.packing()),
      .saturation_level = wire::given(used.has_saturation_level(), used.saturation_level()),
      .background = wire::given(used.has_background(), used.background())};
  settings.smoothing_deg = used.has_smoothing_deg() ? used.smoothing_deg() : settings.smoothing_deg;
  if (used.has_mask()) {
    settings.mask = picture_from("mask", used.mask(), sensor);
  }
  if (used.has_dark()) {
    settings.dark = picture_from("dark", used.dark(), sensor);
  }
  droplets::check(settings, sensor);
  used.clear_mask();
  used.clear_dark();
  used.set_smoothing_deg(settings.smoothing_deg);
  used.set_saturation_level(settings.saturation_level.value_or(full_scale(settings.packing)));
  used.set_rays(used.has_rays() ? used.rays() : droplets::Tracing::kDefaultRays);
  return settings;
}

/// It is checked before any ray is traced, and so its angles are only counted.
std::optional<droplets::Theory> bare_theory(const v1::FrameSetup& setup,
                                            const droplets::Optics& optics) {
  if (setup.scatterers().empty() && !setup.has_radii()) {
    return std::nullopt;
  }
  if (setup.scatterers_size() != std::ssize(optics.colours)) {
    throw InvalidInput(fmt::format("there are {} scatterers; expected one for each of {} colours",
                                   setup.scatterers_size(), optics.colours.size()));
  }
  droplets::Theory theory{.radii = wire::from_wire(setup.radii())};
  for (int i = 0; i < setup.scatterers_size(); ++i) {
    theory.colours.push_back({.wavelength_nm = optics.colours[i].wavelength_nm,
                              .scatterer = wire::from_wire(setup.scatterers(i)),
                              .angles_deg = std::vector<double>(droplets::kDiagramAngles)});
  }
  droplets::check(theory);
  return theory;
}

v1::FramesOpened describe(const v1::FrameSetup& used, const droplets::FramePlan& plan,
                          const DeviceInfo& device) {
  v1::FramesOpened opened;
  *opened.mutable_setup() = used;
  std::vector<double> angles;
  for (const droplets::ColourPlan& colour : plan.colours) {
    angles.insert(angles.end(), colour.angles_deg.begin(), colour.angles_deg.end());
    opened.add_pixels(colour.pixels.size());
  }
  *opened.mutable_scattering_angles_deg() =
      v1::make_array<double>(angles, {plan.colours.size(), droplets::kDiagramAngles});
  opened.set_version(version());
  *opened.mutable_device() = to_wire(device);
  return opened;
}

}  // namespace

FrameSession::FrameSession(Resources& resources, JobCall call, Send send)
    : resources_(&resources),
      call_(std::move(call)),
      send_(std::move(send)),
      stream_(resources, *call_.call, Feed::kFrames, droplets::FrameEngine::kSlots) {}

void FrameSession::handle(const Request& request) {
  stream_.throw_if_failed();
  if (request.has_frame()) {
    handle(incoming(request.frame()));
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
  const droplets::FrameSettings settings = frame_settings_from(setup_, optics.sensor);
  std::optional<droplets::Theory> theory = bare_theory(setup, optics);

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
  *response.mutable_opened() = describe(setup_, plan, resources_->engine->device());
  stream_.answer([this, response = std::move(response)] { send_(response); });
}

void FrameSession::handle(const IncomingLine& frame) {
  stream_.throw_if_failed();
  const Stopwatch arrival;
  if (!engine_) {
    answer_without_diagrams(
        frame, FrameOutcome::kRefused,
        "a frame came before the setup; expected the setup as the first message");
    return;
  }
  if (const std::size_t expected = engine_->input(0).size(); frame.bytes != expected) {
    const v1::Sensor& sensor = setup_.optics().sensor();
    answer_without_diagrams(frame, FrameOutcome::kRefused,
                            fmt::format("the frame has {} bytes; expected {}, for {} x {} pixels",
                                        frame.bytes, expected, sensor.columns(), sensor.rows()));
    return;
  }
  const std::optional<int> slot = stream_.take_slot(setup_.skip_when_behind(), arrival);
  if (!slot) {
    answer_without_diagrams(frame, FrameOutcome::kSkipped);
    return;
  }
  frame.copy_to(engine_->input(*slot));
  engine_->start(*slot);
  stream_.answer({.slot = *slot,
                  .since_arrival = arrival,
                  .finish = [this, slot = *slot, index = frame.index](
                                StepObserver& observer) { fill_sized(slot, index, observer); },
                  .send =
                      [this, captured = frame.capture_time_ns](const v1::LineTiming& timing) {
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

void FrameSession::answer_without_diagrams(const IncomingLine& frame, FrameOutcome outcome,
                                           const std::string& reason) {
  Response response;
  v1::FrameResult& result = *response.mutable_frame();
  result.set_index(frame.index);
  result.set_capture_time_ns(frame.capture_time_ns);
  if (outcome == FrameOutcome::kRefused) {
    result.set_error(reason);
  } else {
    result.mutable_skipped();
  }
  resources_->metrics.count_frame(outcome);
  stream_.answer([this, response = std::move(response)] { send_(response); });
}

}  // namespace unscatter::server
