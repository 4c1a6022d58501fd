#include "core/droplets/frame_engine.h"

#include <utility>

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
  Slot(Engine& engine, const FramePlan& plan, const std::vector<ColourPasses>& colours,
       const Table* table)
      : workspace(engine.open_workspace(Priority::kRealTime)),
        queue(*workspace),
        frame(workspace->stage<std::byte>(plan.frame_bytes())),
        diagrams(workspace->stage<float>(colours.size() * kDiagramAngles)),
        device_frame(workspace->allocate<std::uint16_t>(frame.size() / 2)),
        matcher(table == nullptr ? std::nullopt : std::optional<Matcher>({*table, *workspace, 1})),
        device_diagrams(matcher ? matcher->diagrams()
                                : workspace->allocate<float>(diagrams.size())) {
    float* out = device_diagrams;
    for (ColourPasses each : colours) {
      each.background.frame =
          each.demosaic.frame = {.words = device_frame, .packing = plan.packing};
      each.demosaic.background = each.background.out =
          workspace->copy_of(std::vector{plan.background});
      each.reduce.values = each.demosaic.out = workspace->allocate<float>(each.pixels);
      each.reduce.out = std::exchange(out, out + kDiagramAngles);
      queue.add(each.background, each.background.count > 0 ? 1 : 0, 0);
      queue.add(each.demosaic, each.pixels, 0);
      queue.add(each.reduce, kDiagramAngles, 0);
    }
    if (matcher) {
      matcher->add_passes(queue, 1);
      minima = workspace->stage<Minimum>(matcher->minima_each());
    }
  }

  std::unique_ptr<Workspace> workspace;
  PassQueue queue;
  std::span<std::byte> frame;
  std::span<float> diagrams;
  std::span<Minimum> minima;
  std::uint16_t* device_frame;
  std::optional<Matcher> matcher;
  float* device_diagrams;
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

FrameEngine::FrameEngine(Engine& engine, const FramePlan& plan, const Table* table)
    : shared_(engine.open_workspace(Priority::kRealTime)) {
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
    slots_.push_back(std::make_unique<Slot>(engine, plan, colours, table));
  }
}

FrameEngine::~FrameEngine() = default;

std::span<std::byte> FrameEngine::input(int slot) {
  return slots_[slot]->frame;
}

void FrameEngine::start(int slot) {
  const Slot& own = *slots_[slot];
  own.workspace->upload(own.device_frame, own.frame.data(), own.frame.size());
  own.queue.start_all();
  own.workspace->download(own.diagrams.data(), own.device_diagrams, own.diagrams.size_bytes());
  if (own.matcher) {
    own.workspace->download(own.minima.data(), own.matcher->minima(), own.minima.size_bytes());
  }
}

FrameResult FrameEngine::finish(int slot, StepObserver& observer) {
  const Slot& own = *slots_[slot];
  own.workspace->wait(observer);
  FrameResult result{.diagrams = own.diagrams};
  bool is_saturated = false;
  int known = 0;
  for (std::size_t i = 0; i < own.diagrams.size(); ++i) {
    const bool is_missing = std::isnan(own.diagrams[i]);
    known += is_missing ? 0 : 1;
    is_saturated = is_saturated || (is_missing && has_pixels_[i]);
  }
  // After smoothing, a few angles carry hardly more information than one.
  if (own.matcher && known >= kDiagramAngles / 10) {
    result.sizing = own.matcher->sizing(own.diagrams.data(), own.minima);
  }
  result.sizing.was_fitted = own.matcher.has_value();
  result.sizing.input_flags |= is_saturated ? kSaturated : 0U;
  return result;
}

}  // namespace unscatter::droplets
