#include "core/imaging/panel_finder.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/base/error.h"

namespace unscatter {
namespace {

// Shares of a run's top brightness. Lines down to kAlike may show the same thing. One below kDarker
// ends the run, but not before the fall stops or reaches kFarDarker, so as to see what lies beyond
// a blurred edge.
constexpr float kAlike = 0.89F;
constexpr float kDarker = 0.85F;
constexpr float kFarDarker = 0.5F;
constexpr int kParts = 8;
constexpr int kEnoughSkin = 5;
constexpr std::uint64_t kShortestRun = 3;
constexpr std::size_t kBytesToKeep = 64 << 20;

std::vector<BloodBands> parts_of(const UncalibratedCamera& camera, const LineView& line) {
  const int pixels = camera.format.pixels;
  std::vector<BloodBands> parts(kParts);
  for (int part = 0; part < kParts; ++part) {
    const int first = pixels * part / kParts;
    parts[part] =
        camera.blood_bands(line, first, std::max(first, (pixels * (part + 1) / kParts) - 1));
  }
  return parts;
}

// Half of 64 lines adds under 1% to the noise of a reflectance.
std::size_t lines_to_keep(const LineFormat& format) {
  return 2 * std::clamp<std::size_t>(kBytesToKeep / format.bytes() / 2, 4, 32);
}

}  // namespace

PanelFinder::PanelFinder(UncalibratedCamera camera)
    : camera_(std::move(camera)), most_lines_(lines_to_keep(camera_.format)) {}

std::uint64_t PanelFinder::host_bytes(const LineFormat& format) {
  constexpr int kFloatLines = 6;  // The dark, the sums, and the white as numbers and as a message.
  return (lines_to_keep(format) * format.bytes()) +
         (kFloatLines * sizeof(float) * format.samples());
}

void PanelFinder::assume(const LineView& white) {
  white_level_ = bright_level(camera_.blue_brightness(white));
  white_parts_ = parts_of(camera_, white);
  lines_of_skin_ = 0;
}

bool PanelFinder::shows_skin(const LineView& line) const {
  const std::vector<BloodBands> parts = parts_of(camera_, line);
  int count = 0;
  for (std::size_t i = 0; i < white_parts_.size(); ++i) {
    const BloodBands seen = parts[i].over(white_parts_[i]);
    const double red = camera_.panel_reflectance * seen.red;
    count += seen.shows_blood() && red > 0.08 && red < 0.8 ? 1 : 0;
  }
  return count >= 2;
}

bool PanelFinder::is_looking() const {
  return lines_of_skin_ < kEnoughSkin;
}

std::optional<FoundPanel> PanelFinder::add(std::uint64_t index, const LineView& line) {
  if (!is_looking()) {
    return std::nullopt;
  }
  lines_of_skin_ += white_level_ && shows_skin(line) ? 1 : 0;
  const float level = bright_level(camera_.blue_brightness(line));
  const bool falling = level < 0.97F * std::exchange(run_.last_level, level);
  const bool ends = level < (falling ? kFarDarker : kDarker) * run_.top_level;
  std::optional<FoundPanel> found;
  if (ends && run_.length >= kShortestRun) {
    found = judge(line);
  }
  if (ends || kAlike * level > run_.top_level) {
    run_ = {};
  }
  if (level > 0 && level >= kAlike * run_.top_level &&
      (!white_level_ || camera_.is_outshone(*white_level_, level))) {
    extend(index, line, level);
  }
  return found;
}

void PanelFinder::extend(std::uint64_t index, const LineView& line, float level) {
  if (run_.length == 0) {
    run_ = {.first_line = index, .last_level = level};
  }
  run_.last_line = index;
  run_.top_level = std::max(run_.top_level, level);
  if (run_.length++ % run_.stride != 0) {
    return;
  }
  if (run_.lines.size() == most_lines_) {
    for (std::size_t i = 1; i < most_lines_ / 2; ++i) {
      run_.lines[i] = std::move(run_.lines[2 * i]);
    }
    run_.lines.resize(most_lines_ / 2);
    run_.stride *= 2;
  }
  const auto* bytes = static_cast<const std::byte*>(line.data);
  run_.lines.emplace_back(bytes, bytes + line.format.bytes());
}

std::optional<FoundPanel> PanelFinder::judge(const LineView& after) {
  std::vector<LineView> lines(run_.lines.size());
  std::ranges::transform(run_.lines, lines.begin(), [&](const std::vector<std::byte>& bytes) {
    return LineView{.format = camera_.format, .data = bytes.data()};
  });
  try {
    FoundPanel panel{.first_line = run_.first_line,
                     .last_line = run_.last_line,
                     .white = white_from_panel(camera_, lines, after)};
    assume({.format = {.pixels = camera_.format.pixels, .bands = camera_.format.bands},
            .data = panel.white.samples.data()});
    return panel;
  } catch (const InvalidInput& fault) {
    if (run_.top_level > best_level_) {
      best_level_ = run_.top_level;
      best_fault_ = fmt::format("the best candidate, lines {} to {}, is no panel: they {}",
                                run_.first_line, run_.last_line, fault.what());
    }
    return std::nullopt;
  }
}

std::string PanelFinder::obstacle() const {
  if (best_level_ >= run_.top_level && !best_fault_.empty()) {
    return best_fault_;
  }
  return run_.length < kShortestRun
             ? "no three lines in a row are bright and alike"
             : fmt::format("the lines from {} on are alike, and nothing darker has followed them",
                           run_.first_line);
}

}  // namespace unscatter
