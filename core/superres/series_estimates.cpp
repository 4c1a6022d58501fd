#include "core/superres/series_estimates.h"

#include <utility>

#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/numerics/quantile.h"

namespace unscatter::superres {
namespace {

std::string list_of(const std::vector<std::int64_t>& frames) {
  constexpr std::size_t kMostNamed = 8;
  const std::span named = std::span(frames).first(std::min(frames.size(), kMostNamed));
  return fmt::format(
      "frame{} {}{} (counted from 0)", frames.size() == 1 ? "" : "s", fmt::join(named, ", "),
      frames.size() > kMostNamed ? fmt::format(" and {} more", frames.size() - kMostNamed) : "");
}

}  // namespace

std::vector<Gains> SeriesEstimates::add(std::span<const std::span<const float>> frames,
                                        const std::function<bool()>& cancelled) {
  const std::size_t first = shifts_.size();
  if (first == 0) {
    registrar_ = std::make_unique<Registrar>(frames.front(), *shape_, settings_->axes());
  }
  const std::vector<Shift>& given = settings_->shifts;
  std::vector<Registration> found(frames.size(), {.gains = Gains(shape_->channels, 1)});
  for_each_in_parallel(
      static_cast<int>(frames.size()),
      [&](int i) {
        const std::size_t frame = first + i;
        for (int axis = 0; axis < 3 && !given.empty(); ++axis) {
          found[i].shift[axis] = given[frame][axis] - given[0][axis];
        }
        if (frame > 0) {
          found[i] = registrar_->match(frames[i], given.empty() ? nullptr : &found[i].shift);
        }
      },
      cancelled);
  std::vector<Gains> gains;
  for (const Registration& each : found) {
    shifts_.push_back(each.shift);
    doubts_.push_back(each.doubt);
    gains.push_back(each.gains);
  }
  check_usable();
  if (first == 0) {
    weigh_channels(std::span(found).subspan(1, settings_->window - 1));
  }
  return gains;
}

std::vector<std::int64_t> SeriesEstimates::frames_with(Doubt doubt) const {
  std::vector<std::int64_t> frames;
  for (std::int64_t frame = 0; frame < std::ssize(doubts_); ++frame) {
    if (doubts_[frame] == doubt) {
      frames.push_back(frame);
    }
  }
  return frames;
}

void SeriesEstimates::check_usable() const {
  if (std::ranges::search_n(doubts_, settings_->window - 1, true, {}, rules_out).empty()) {
    return;
  }
  if (const std::vector<std::int64_t> turned = frames_with(Doubt::kNotTranslated);
      !turned.empty()) {
    throw InvalidInput(
        fmt::format("the frames do not fit by translation: parts of {} need different shifts, as "
                    "when a frame is turned or scaled. That leaves a window with one frame or "
                    "none; give the shifts to use them all the same",
                    list_of(turned)));
  }
  throw InvalidInput(
      fmt::format("no shift makes {} look like the first frame, which leaves a window with one "
                  "frame or none; expected frames of one scene, or their shifts",
                  list_of(frames_with(Doubt::kUnlike))));
}

// The weight is the noise's variance over that of the image's gradient, which the first frame
// shows. The factors were chosen on one MRI volume and two other images.
void SeriesEstimates::weigh_channels(std::span<const Registration> window) {
  constexpr double kEdgesToASlope = 5;
  constexpr double kEdgePreservingFactor = 12;
  const bool keeps_edges = settings_->prior == Prior::kEdgePreserving;
  for (const Contrast& contrast : registrar_->contrasts()) {
    std::vector<double> estimates;  // Leaves out a frame that was given twice.
    for (const Registration& each : window) {
      if (const double own = each.noise_sd[channels_.size()];
          !rules_out(each.doubt) && own > 1e-5 * contrast.unit()) {
        estimates.push_back(own);
      }
    }
    // Where nothing shows the noise, a tenth of the RMS gradient is usual.
    const double noise = settings_->noise_sd.value_or(estimates.empty() ? contrast.slope / 10
                                                                        : quantile(estimates, 0.5));
    // A volume's sum of squared gradients grows with the scale, and a slice's does not.
    const double share = std::clamp(std::pow(noise / contrast.unit(), 2), 1e-4, 10.0) /
                         (settings_->in_three_dimensions ? settings_->scale : 1);
    channels_.push_back(
        {.noise_sd = noise,
         .prior_weight =
             settings_->prior_weight.value_or((keeps_edges ? kEdgePreservingFactor : 1) * share),
         .edge_slope = keeps_edges
                           ? std::optional(contrast.unit() / settings_->scale / kEdgesToASlope)
                           : std::nullopt});
  }
}

Regularisation SeriesEstimates::regularisation(std::size_t channel) const {
  const Contrast& contrast = registrar_->contrasts()[channel];
  const ChannelFindings& findings = channels_[channel];
  return {.offset = static_cast<float>(contrast.level),
          .unit = static_cast<float>(contrast.unit()),
          .prior_weight = static_cast<float>(findings.prior_weight),
          .edge_sharpness = static_cast<float>(
              std::pow(contrast.unit() / findings.edge_slope.value_or(kInfinity), 2))};
}

bool SeriesEstimates::samples_alike(std::int64_t frame, std::int64_t other, int axis) const {
  constexpr double kFineVoxelsApart = 0.2;
  return std::abs(std::remainder(shifts_[frame][axis] - shifts_[other][axis], 1)) *
             settings_->scale <
         kFineVoxelsApart;
}

std::vector<std::int64_t> SeriesEstimates::redundant_frames() const {
  const std::int64_t window = settings_->window;
  std::vector<std::int64_t> frames;
  for (std::int64_t frame = 1; frame < std::ssize(shifts_); ++frame) {
    const std::int64_t first =
        settings_->slides ? std::max<std::int64_t>(frame - window + 1, 0) : frame / window * window;
    for (std::int64_t other = first; other < frame; ++other) {
      if (samples_alike(frame, other, 0) && samples_alike(frame, other, 1) &&
          samples_alike(frame, other, 2)) {
        frames.push_back(frame);
        break;
      }
    }
  }
  return frames;
}

std::vector<std::string> SeriesEstimates::notes() const {
  std::vector<std::string> notes;
  const auto note = [&](Doubt doubt, fmt::format_string<std::string> words) {
    if (const std::vector<std::int64_t> frames = frames_with(doubt); !frames.empty()) {
      notes.push_back(fmt::format(words, list_of(frames)));
    }
  };
  note(Doubt::kUnlike,
       "no shift makes {} look like the first frame, so that is left out; give the shifts to use "
       "it all the same");
  note(Doubt::kNotTranslated,
       "parts of {} need different shifts, as when a frame is turned, so that is left out");
  note(Doubt::kLittleDetail,
       "the shift is unsure for {}, for want of detail; give the shifts if you know them");
  note(Doubt::kOtherShift,
       "the given shift does not fit {}; check its sign, and that x comes first");
  const std::vector<std::int64_t> redundant = redundant_frames();
  if (!redundant.empty()) {
    notes.push_back(
        fmt::format("the shifts add no information for {}: but for whole voxels, each lies on an "
                    "earlier frame of its window, and so only lowers the noise",
                    list_of(redundant)));
  }
  for (int axis = 0; axis < settings_->axes(); ++axis) {
    std::int64_t frame = 1;
    while (frame < std::ssize(shifts_) && samples_alike(frame, 0, axis)) {
      ++frame;
    }
    if (frame == std::ssize(shifts_)) {
      notes.push_back(fmt::format(
          "no frame is shifted by part of a voxel along {}, so that axis gains no detail",
          "xyz"[axis]));
    }
  }
  return notes;
}

}  // namespace unscatter::superres
