#include "core/imaging/panel_white.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"

namespace unscatter {
namespace {

using Row = std::vector<float>;

/// Keeps a row's steps and slopes, and removes what is narrower than a twelfth of it.
Row running_median(const Row& row) {
  const std::ptrdiff_t widest = std::clamp<std::ptrdiff_t>(std::ssize(row) / 12, 5, 128);
  Row result(row.size());
  for (std::ptrdiff_t at = 0; at < std::ssize(row); ++at) {
    const std::ptrdiff_t reach = std::min({widest, at, std::ssize(row) - 1 - at});
    result[at] = quantile<float>({row.begin() + at - reach, row.begin() + at + reach + 1}, 0.5);
  }
  return result;
}

/// Dirt and edges only darken, so the clean panel is near the top. The very top may be a glint.
float near_top(Row values) {
  const std::size_t rank = values.size() - 1 - std::min<std::size_t>(values.size() / 6, 2);
  return order_statistic(std::move(values), rank);
}

/// Five standard deviations of a series's noise, from its changes. Their lower quartile is 0.45
/// standard deviations, and is robust to edges among them.
float five_deviations(Row changes) {
  return changes.empty() ? 0 : 11 * quantile(std::move(changes), 0.25);
}

class PanelAverage {
 public:
  PanelAverage(const UncalibratedCamera& camera, std::span<const LineView> lines)
      : camera_(&camera), pixels_(camera.format.pixels) {
    for (const LineView& line : lines) {
      lines_.push_back({.raw = line, .brightness = camera.brightness(line, camera.window)});
    }
    find_clean_brightness();
    keep_fully_lit_lines();
    find_clean_brightness();
    smooth_ = running_median(clean_);
    white_ = {.samples = Row(camera.format.samples(), kNaN),
              .first_pixel = side(-1),
              .last_pixel = side(1)};
    if (4 * width() < pixels_) {
      throw InvalidInput("are bright over less than a quarter of their width");
    }
  }

  PanelWhite finish(const LineView& after) {
    average(tolerance());
    bridge_streaks(camera_->brightness(after, camera_->window));
    const LineView white{.format = {.pixels = pixels_, .bands = camera_->format.bands},
                         .data = white_.samples.data()};
    check_exposure(white);
    check_for_blood(white, after);
    if (camera_->is_outshone(bright_level(camera_->red_brightness(white)),
                             bright_level(camera_->red_brightness(after)))) {
      throw InvalidInput("are darker in the red than what follows them");
    }
    return std::move(white_);
  }

 private:
  struct Line {
    LineView raw;
    Row brightness;
    float lamp = 1;  ///< What all its pixels share: the lamp's flicker, or a blurred edge.
  };

  [[nodiscard]] int width() const { return white_.last_pixel - white_.first_pixel + 1; }
  [[nodiscard]] int index(int pixel, int band) const { return (band * pixels_) + pixel; }
  [[nodiscard]] float light(int pixel, int band) const {
    return white_.samples[index(pixel, band)] - camera_->dark[index(pixel, band)];
  }

  void find_clean_brightness() {
    clean_.resize(pixels_);
    Row own(lines_.size());
    for (int pixel = 0; pixel < pixels_; ++pixel) {
      std::ranges::transform(lines_, own.begin(),
                             [&](const Line& line) { return line.brightness[pixel] / line.lamp; });
      clean_[pixel] = near_top(own);
    }
  }

  /// Leaves out the lines that are darker as a whole than flicker explains.
  void keep_fully_lit_lines() {
    const float bright = bright_level(clean_);
    Row lamps;
    Row changes;
    for (Line& line : lines_) {
      Row shares;
      for (int pixel = 0; pixel < pixels_; ++pixel) {
        if (2 * clean_[pixel] > bright && line.brightness[pixel] > 0.8F * clean_[pixel]) {
          shares.push_back(line.brightness[pixel] / clean_[pixel]);
        }
      }
      line.lamp = shares.empty() || bright <= 0 ? 0.8F : quantile(shares, 0.6);
      // In a short panel, the changes are all edges.
      if (!lamps.empty() && lines_.size() >= 8) {
        changes.push_back(std::abs(line.lamp - lamps.back()));
      }
      lamps.push_back(line.lamp);
    }
    const float least = near_top(lamps) * (1 - std::max(five_deviations(changes), 0.004F));
    std::erase_if(lines_, [&](const Line& line) { return line.lamp < least; });
  }

  /// The last pixel before a fall that is too steep for a lens or a lamp.
  [[nodiscard]] int side(int direction) const {
    const int reach = std::max(pixels_ / 25, 2);
    const int top = static_cast<int>(std::ranges::max_element(smooth_) - smooth_.begin());
    const auto keeps = [&](int pixel, int distance, float share) {
      return smooth_[std::clamp(pixel + (direction * distance), 0, pixels_ - 1)] >=
             share * smooth_[pixel];
    };
    const int end = direction < 0 ? 0 : pixels_ - 1;
    int pixel = top;
    while (pixel != end && keeps(pixel, reach, 0.75F)) {
      pixel += direction;
    }
    if (pixel == end) {
      return end;
    }
    // Back to where a blurred edge has not begun, and then on for as long as the panel is level.
    while (pixel != top && !keeps(pixel, reach, 0.92F)) {
      pixel -= direction;
    }
    int level = 0;
    while (level < reach && pixel + (direction * level) != end && keeps(pixel, level + 2, 0.98F)) {
      ++level;
    }
    return pixel + (direction * level);
  }

  /// How far from its clean brightness noise may take a pixel.
  [[nodiscard]] float tolerance() const {
    Row changes;
    for (std::size_t i = 1; i < lines_.size(); ++i) {
      const Line& before = lines_[i - 1];
      for (int pixel = white_.first_pixel; pixel <= white_.last_pixel; ++pixel) {
        const float change = (lines_[i].brightness[pixel] / lines_[i].lamp) -
                             (before.brightness[pixel] / before.lamp);
        changes.push_back(std::abs(change) / std::max(smooth_[pixel], 1e-30F));
      }
    }
    const float tolerance = five_deviations(std::move(changes));
    if (tolerance > 0.12F) {
      throw InvalidInput("are too dark or too patterned");
    }
    return std::max(tolerance, 0.007F);
  }

  void average(float tolerance) {
    Row shares;
    for (int pixel = white_.first_pixel; pixel <= white_.last_pixel; ++pixel) {
      std::vector<LineView> clean;
      for (const Line& line : lines_) {
        if (std::abs((line.brightness[pixel] / line.lamp) - clean_[pixel]) <=
            tolerance * std::abs(smooth_[pixel])) {
          clean.push_back(line.raw);
        }
      }
      shares.push_back(static_cast<float>(clean.size()) / static_cast<float>(lines_.size()));
      for (int band = 0; band < camera_->format.bands; ++band) {
        double sum = 0;
        for (const LineView& line : clean) {
          sum += line(pixel, band) >= camera_->saturation_level ? kInfinity : line(pixel, band);
        }
        white_.samples[index(pixel, band)] = static_cast<float>(sum / std::ssize(clean));
      }
    }
    if (quantile(shares, 0.25) < 0.3F) {
      throw InvalidInput("are not steady from line to line");
    }
  }

  /// Pixels that are dark in every line see a streak of dirt, or else the camera is at fault, and
  /// then the white must keep them. What comes after the panel tells which.
  void bridge_streaks(const Row& after) {
    const Row smooth_after = running_median(after);
    for (int start = white_.first_pixel; start <= white_.last_pixel; ++start) {
      int end = start;
      float excess_after = 0;
      for (; end <= white_.last_pixel && clean_[end] < 0.92F * smooth_[end]; ++end) {
        excess_after += after[end] - ((1 + (clean_[end] / smooth_[end])) / 2 * smooth_after[end]);
      }
      if (excess_after > 0) {
        bridge(start, end);
      }
      start = end;
    }
  }

  void bridge(int start, int end) {
    const int left = start > white_.first_pixel ? start - 1 : std::min(end, white_.last_pixel);
    const int right = end <= white_.last_pixel ? end : left;
    for (int pixel = start; pixel < end; ++pixel) {
      const float share =
          static_cast<float>(pixel - start + 1) / static_cast<float>(end - start + 1);
      for (int band = 0; band < camera_->format.bands; ++band) {
        // A dead or hot sample stays so.
        const float bridged = std::lerp(light(left, band), light(right, band), share);
        if (std::isfinite(light(pixel, band) + bridged) && light(pixel, band) > 0.1F * bridged) {
          white_.samples[index(pixel, band)] = camera_->dark[index(pixel, band)] + bridged;
        }
      }
    }
  }

  void check_exposure(const LineView& white) const {
    const std::vector<int>& window = camera_->window;
    Row typical(window.size());
    std::ranges::transform(window, typical.begin(), [&](int band) {
      return camera_->typical_light(white, band, white_.first_pixel, white_.last_pixel);
    });
    if (2 * std::ranges::count(typical, kInfinity) > std::ssize(window)) {
      throw InvalidInput("are saturated");
    }
    if (std::ranges::none_of(typical,
                             [](float light) { return light > 1e-30F && light < kInfinity; })) {
      throw InvalidInput("are no brighter than the dark");
    }
  }

  /// An LED's own spectrum may sag as blood makes skin's do, or hide that. Dividing by what follows
  /// cancels the lamp, unless that is black or more of the same skin.
  void check_for_blood(const LineView& white, const LineView& after) const {
    const BloodBands own = camera_->blood_bands(white, white_.first_pixel, white_.last_pixel);
    const BloodBands next = camera_->blood_bands(after, white_.first_pixel, white_.last_pixel);
    const BloodBands ratio = own.over(next);
    const bool black_follows = next.yellow < 0.003F * own.yellow;
    const bool the_same_follows = next.yellow > 0.2F * own.yellow && ratio.sag() > -0.03F;
    if ((!black_follows && ratio.shows_blood()) ||
        ((black_follows || the_same_follows) && own.shows_blood())) {
      throw InvalidInput("absorb as blood does");
    }
  }

  const UncalibratedCamera* camera_;
  int pixels_;
  std::vector<Line> lines_;
  Row clean_;   ///< Each pixel's brightness where the panel is clean.
  Row smooth_;  ///< Its running median, which has no streaks.
  PanelWhite white_{};
};

}  // namespace

PanelWhite white_from_panel(const UncalibratedCamera& camera, std::span<const LineView> lines,
                            const LineView& after) {
  return PanelAverage(camera, lines).finish(after);
}

}  // namespace unscatter
