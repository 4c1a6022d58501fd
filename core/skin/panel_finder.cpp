#include "core/skin/panel_finder.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/error.h"

namespace unscatter::skin {
namespace {

/// Lines within this factor of each other's brightness may show the same thing.
constexpr float kAlike = 0.85F;
constexpr std::uint64_t kShortestRun = 3;
constexpr std::size_t kBytesToKeep = 64 << 20;

}  // namespace

// Half of 64 lines adds under 1% to the noise of a reflectance.
PanelFinder::PanelFinder(UncalibratedCamera camera)
    : camera_(std::move(camera)),
      most_lines_(2 * std::clamp<std::size_t>(kBytesToKeep / camera_.format.bytes() / 2, 4, 32)) {}

void PanelFinder::assume(const LineView& white) {
  white_level_ = bright_level(camera_.brightness(white));
}

std::optional<FoundPanel> PanelFinder::add(std::uint64_t index, const LineView& line) {
  const float level = bright_level(camera_.brightness(line));
  std::optional<FoundPanel> found;
  const bool darker = level < kAlike * run_.top_level;
  if (darker && run_.length >= kShortestRun) {
    found = judge(line);
  }
  if (darker || kAlike * level > run_.first_level) {
    run_ = {};
  }
  if (level > 0 && (!white_level_ || camera_.is_outshone(*white_level_, level))) {
    extend(index, line, level);
  }
  return found;
}

void PanelFinder::extend(std::uint64_t index, const LineView& line, float level) {
  if (run_.length == 0) {
    run_ = {.first_line = index, .first_level = level};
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
    white_level_ = run_.top_level;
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

}  // namespace unscatter::skin
