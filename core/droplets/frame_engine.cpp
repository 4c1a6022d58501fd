#include "core/droplets/frame_engine.h"

#include <utility>

#include "core/droplets/reduction.h"

namespace unscatter::droplets {
namespace {

static_assert(kDiagramAngles % Quad::kSize == 0, "so that diagrams lie as a Matcher's row does");

/// One colour's passes, with the plan's tables on the device, but not yet a slot's memory.
struct ColourPasses {
  ColourPasses(const FramePlan& plan, const ColourPlan& colour, Workspace& shared)
      : background{.pixels = shared.copy_of(colour.unlit),
                   .count = static_cast<int>(colour.unlit.size())},
        demosaic{.mosaic = plan.mosaic,
                 .channel = colour.channel,
                 .saturation_level = plan.saturation_level,
                 .pixels = shared.copy_of(colour.pixels)},
        reduce{.windows = shared.copy_of(colour.windows),
               .angles_deg = shared.copy_of(colour.pixel_angles_deg)},
        pixels(std::ssize(colour.pixels)) {}

  MeasureBackground background;
  Demosaic demosaic;
  Reduce reduce;
  std::int64_t pixels;
};

}  // namespace

struct FrameEngine::Slot {
  Slot(Device& device, const FramePlan& plan, const std::vector<ColourPasses>& colours,
       const Table* table)
      : workspace(device.open_workspace(Priority::kRealTime)),
        queue(*workspace),
        frame(workspace->stage(workspace->allocate<std::byte>(plan.frame_bytes()),
                               plan.frame_bytes())),
        matcher(table == nullptr ? std::nullopt : std::optional<Matcher>({*table, *workspace, 1})) {
    const std::size_t values = colours.size() * kDiagramAngles;
    float* out = matcher ? matcher->diagrams() : workspace->allocate<float>(values);
    diagrams = workspace->stage(out, values);
    for (ColourPasses each : colours) {
      each.background.frame = each.demosaic.frame = {
          .words = reinterpret_cast<std::uint16_t*>(frame.device), .packing = plan.packing};
      each.demosaic.background = each.background.out =
          workspace->copy_of(std::vector{plan.background});
      each.reduce.values = each.demosaic.out = workspace->allocate<float>(each.pixels);
      each.reduce.out = std::exchange(out, out + kDiagramAngles);
      queue.add(each.background, each.background.count > 0 ? 1 : 0);
      queue.add(each.demosaic, each.pixels);
      queue.add(each.reduce, kDiagramAngles);
    }
    if (matcher) {
      matcher->add_passes(queue, 1);
      minima = workspace->stage(matcher->minima(), matcher->minima_each());
    }
  }

  std::unique_ptr<Workspace> workspace;
  PassQueue queue;
  Staged<std::byte> frame;
  std::optional<Matcher> matcher;
  Staged<float> diagrams;
  Staged<Minimum> minima;
};

std::uint64_t FrameEngine::device_bytes(const FramePlan& plan, const Theory* theory) {
  std::uint64_t bytes =
      kSlots * (plan.frame_bytes() + (theory != nullptr ? Matcher::device_bytes(*theory, 1) : 0));
  for (const ColourPlan& colour : plan.colours) {
    bytes += (2 + kSlots) * sizeof(float) * colour.pixels.size() +
             sizeof(std::int32_t) * colour.unlit.size() + sizeof(Window) * kDiagramAngles;
  }
  return bytes;
}

FrameEngine::FrameEngine(Device& device, const FramePlan& plan, const Table* table)
    : shared_(device.open_workspace(Priority::kRealTime)) {
  std::vector<ColourPasses> colours;
  for (const ColourPlan& colour : plan.colours) {
    colours.emplace_back(plan, colour, *shared_);
    for (const Window& window : colour.windows) {
      has_pixels_.push_back(!std::isnan(window.correction));
    }
  }
  Unobserved nobody;
  shared_->wait(nobody);
  for (int slot = 0; slot < kSlots; ++slot) {
    slots_.push_back(std::make_unique<Slot>(device, plan, colours, table));
  }
}

FrameEngine::~FrameEngine() = default;

std::span<std::byte> FrameEngine::input(int slot) {
  return slots_[slot]->frame.host;
}

void FrameEngine::start(int slot) {
  const Slot& own = *slots_[slot];
  own.workspace->upload(own.frame);
  own.queue.start_all();
  own.workspace->download(own.diagrams);
  if (own.matcher) {
    own.workspace->download(own.minima);
  }
}

FrameResult FrameEngine::finish(int slot, StepObserver& observer) {
  const Slot& own = *slots_[slot];
  own.workspace->wait(observer);
  FrameResult result{.diagrams = own.diagrams.host};
  bool is_saturated = false;
  int known = 0;
  for (std::size_t i = 0; i < result.diagrams.size(); ++i) {
    const bool is_missing = std::isnan(result.diagrams[i]);
    known += is_missing ? 0 : 1;
    is_saturated = is_saturated || (is_missing && has_pixels_[i]);
  }
  // After smoothing, a few angles carry hardly more information than one.
  if (own.matcher && known >= kDiagramAngles / 10) {
    result.sizing = own.matcher->sizing(result.diagrams.data(), own.minima.host);
  }
  result.sizing.was_fitted = own.matcher.has_value();
  result.sizing.input_flags |= is_saturated ? kSaturated : 0U;
  return result;
}

}  // namespace unscatter::droplets
