#include "core/skin/panel_white.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"

namespace unscatter::skin {
namespace {

using Row = std::vector<float>;

/// The value that `fraction` of the values lie below.
float quantile(Row values, double fraction) {
  const auto at = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

Row brightness_in(const UncalibratedCamera& camera, const LineView& line,
                  std::span<const int> bands) {
  constexpr std::size_t kEnoughBands = 32;
  const int pixels = camera.format.pixels;
  Row sums(pixels);
  for (std::size_t i = 0; i < bands.size(); i += 1 + (bands.size() / (kEnoughBands + 1))) {
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const float light = std::min(line(pixel, bands[i]), camera.saturation_level) -
                          camera.dark[(bands[i] * pixels) + pixel];
      sums[pixel] += std::abs(light) < 1e30F ? light : 0;
    }
  }
  return sums;
}

/// Keeps a row's steps, and removes what is narrower than about a hundredth of it.
Row running_median(const Row& row) {
  const std::ptrdiff_t reach = std::clamp<std::ptrdiff_t>(std::ssize(row) / 100, 5, 32);
  Row result(row.size());
  for (std::ptrdiff_t at = 0; at < std::ssize(row); ++at) {
    result[at] = quantile({row.begin() + std::max<std::ptrdiff_t>(at - reach, 0),
                           row.begin() + std::min(at + reach + 1, std::ssize(row))},
                          0.5);
  }
  return result;
}

class PanelAverage {
 public:
  PanelAverage(const UncalibratedCamera& camera, std::span<const LineView> lines)
      : camera_(&camera), lines_(lines), pixels_(camera.format.pixels) {
    for (const LineView& line : lines) {
      brightness_.push_back(camera.brightness(line));
    }
    // Dirt and edges only darken, so the clean panel is near the top. The very top may be a glint.
    for (int pixel = 0; pixel < pixels_; ++pixel) {
      Row own(lines.size());
      std::ranges::transform(brightness_, own.begin(), [&](const Row& row) { return row[pixel]; });
      clean_.push_back(quantile(own, lines.size() < 6 ? 1 : 0.8));
    }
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
    bridge_streaks(camera_->brightness(after));
    check_spectrum();
    const LineView white{.format = {.pixels = pixels_, .bands = camera_->format.bands},
                         .data = white_.samples.data()};
    if (camera_->is_outshone(bright_level(camera_->red_brightness(white)),
                             bright_level(camera_->red_brightness(after)))) {
      throw InvalidInput("are darker in the red than what follows them");
    }
    return std::move(white_);
  }

 private:
  [[nodiscard]] int width() const { return white_.last_pixel - white_.first_pixel + 1; }
  [[nodiscard]] int index(int pixel, int band) const { return (band * pixels_) + pixel; }
  [[nodiscard]] float light(int pixel, int band) const {
    return white_.samples[index(pixel, band)] - camera_->dark[index(pixel, band)];
  }

  /// The last pixel before a step down that is too steep for a lens or a lamp, with a margin.
  [[nodiscard]] int side(int direction) const {
    const int reach = std::clamp(pixels_ / 200, 2, 8);
    const int top = static_cast<int>(std::ranges::max_element(smooth_) - smooth_.begin());
    int pixel = top;
    for (; pixel + direction >= 0 && pixel + direction < pixels_; pixel += direction) {
      if (smooth_[std::clamp(pixel + (direction * reach), 0, pixels_ - 1)] <
          0.8F * smooth_[pixel]) {
        return direction * (pixel - top) > reach ? pixel - (direction * reach) : top;
      }
    }
    return pixel;
  }

  /// How far from its clean brightness a pixel may be: five times the noise and the lamp's flicker.
  [[nodiscard]] float tolerance() const {
    Row changes;
    for (std::size_t line = 1; line < lines_.size(); ++line) {
      for (int pixel = white_.first_pixel; pixel <= white_.last_pixel; ++pixel) {
        changes.push_back(std::abs(brightness_[line][pixel] - brightness_[line - 1][pixel]) /
                          std::max(smooth_[pixel], 1e-30F));
      }
    }
    // The lower quartile is 0.45 standard deviations, and leaves room for the edges.
    const float quartile = quantile(changes, 0.25);
    if (quartile > 0.01F) {
      throw InvalidInput("are too dark or too patterned");
    }
    return std::clamp(11 * quartile, 0.01F, 0.05F);
  }

  void average(float tolerance) {
    Row shares;
    for (int pixel = white_.first_pixel; pixel <= white_.last_pixel; ++pixel) {
      std::vector<LineView> clean;
      for (std::size_t line = 0; line < lines_.size(); ++line) {
        if (std::abs(brightness_[line][pixel] - clean_[pixel]) <=
            tolerance * std::abs(smooth_[pixel])) {
          clean.push_back(lines_[line]);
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

  /// A pixel that is dark in every line sees a streak of dirt, or else the camera is at fault, and
  /// then the white must keep it. What comes after the panel tells which.
  void bridge_streaks(const Row& after) {
    const Row smooth_after = running_median(after);
    const auto is_streak = [&](int pixel) {
      const float own = clean_[pixel] / smooth_[pixel];
      return own < 0.92F && after[pixel] > (1 + own) / 2 * smooth_after[pixel];
    };
    for (int start = white_.first_pixel; start <= white_.last_pixel; ++start) {
      int end = start;
      while (end <= white_.last_pixel && is_streak(end)) {
        ++end;
      }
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
      start = end;
    }
  }

  /// The median over the panel, or +infinity if most of it is saturated.
  [[nodiscard]] float typical_light(int band) const {
    Row across;
    for (int pixel = white_.first_pixel; pixel <= white_.last_pixel; ++pixel) {
      across.push_back(std::isnan(light(pixel, band)) ? 0 : light(pixel, band));
    }
    return quantile(across, 0.5);
  }

  void check_spectrum() const {
    const std::vector<int>& window = camera_->window;
    const auto saturated = [&](int band) { return std::isinf(typical_light(band)); };
    if (2 * std::ranges::count_if(window, saturated) > std::ssize(window)) {
      throw InvalidInput("are saturated");
    }
    const auto lit = [&](int band) { return !saturated(band) && typical_light(band) > 1e-30F; };
    if (std::ranges::none_of(window, lit)) {
      throw InvalidInput("are no brighter than the dark");
    }
    // A lamp and a sensor bulge a little here. Haemoglobin sags by a tenth even in dark skin.
    const auto logarithm_at = [&](double nm) {
      const auto distance = [&](int band) { return std::abs(camera_->wavelengths_nm[band] - nm); };
      const int band = std::ranges::min(window, {}, distance);
      return distance(band) < 8 && !saturated(band) ? std::log(typical_light(band)) : kNaN;
    };
    if (logarithm_at(578) - ((logarithm_at(540) + logarithm_at(616)) / 2) < -0.04F) {
      throw InvalidInput("absorb as blood does");
    }
  }

  const UncalibratedCamera* camera_;
  std::span<const LineView> lines_;
  int pixels_;
  std::vector<Row> brightness_;  ///< Of each line.
  Row clean_;                    ///< Each pixel's brightness where the panel is clean.
  Row smooth_;                   ///< That, without streaks.
  PanelWhite white_{};
};

}  // namespace

std::vector<float> UncalibratedCamera::brightness(const LineView& line) const {
  return brightness_in(*this, line, std::span(window).first((window.size() + 2) / 3));
}

std::vector<float> UncalibratedCamera::red_brightness(const LineView& line) const {
  return brightness_in(*this, line, std::span(window).last((window.size() + 2) / 3));
}

bool UncalibratedCamera::is_outshone(float white, float other) const {
  return panel_reflectance * other > 1.2 * white;
}

float bright_level(std::vector<float> brightness) {
  return quantile(std::move(brightness), 0.85);
}

PanelWhite white_from_panel(const UncalibratedCamera& camera, std::span<const LineView> lines,
                            const LineView& after) {
  return PanelAverage(camera, lines).finish(after);
}

}  // namespace unscatter::skin
