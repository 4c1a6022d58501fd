#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/imaging/panel_white.h"

namespace unscatter {

struct FoundPanel {
  std::uint64_t first_line;
  std::uint64_t last_line;
  PanelWhite white;
};

/// Finds a white panel among a scan's raw lines as they arrive, in bounded memory.
///
/// A candidate is a run of three or more lines of like brightness that a darker line ends. Without
/// a white, nothing tells a panel from a plain grey table. So the finder goes on looking after it
/// has found one, at what would then reflect more than all the light, until it has seen skin.
class PanelFinder {
 public:
  explicit PanelFinder(UncalibratedCamera camera);

  /// The most that one holds, with the work of judging a candidate.
  static std::uint64_t host_bytes(const LineFormat& format);

  /// Goes on as if it had found this white.
  void assume(const LineView& white);

  /// Returns the panel that ended just before this line, if one did.
  std::optional<FoundPanel> add(std::uint64_t index, const LineView& line);

  /// False once it has a white and has seen skin by it.
  [[nodiscard]] bool is_looking() const;

  /// A sentence on why there is no white yet.
  [[nodiscard]] std::string obstacle() const;

 private:
  /// An even sample of a candidate's lines.
  struct Run {
    std::uint64_t first_line = 0;
    std::uint64_t last_line = 0;
    float top_level = 0;
    float last_level = 0;
    std::uint64_t length = 0;
    std::uint64_t stride = 1;
    std::vector<std::vector<std::byte>> lines;
  };

  void extend(std::uint64_t index, const LineView& line, float level);
  [[nodiscard]] bool shows_skin(const LineView& line) const;
  std::optional<FoundPanel> judge(const LineView& after);

  UncalibratedCamera camera_;
  std::size_t most_lines_;
  Run run_;
  std::optional<float> white_level_;
  std::vector<BloodBands> white_parts_;  ///< Of equal stretches of the line.
  int lines_of_skin_ = 0;
  float best_level_ = 0;  ///< Of the brightest candidate that was turned down.
  std::string best_fault_;
};

}  // namespace unscatter
