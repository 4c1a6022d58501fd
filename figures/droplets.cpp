#include "figures/droplets.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/numerics/quantile.h"
#include "figures/chart.h"

namespace unscatter::figures {
namespace {

constexpr double kPanelWidth = 640;

/// Above its background, and over its peak.
Image<float> above_background(Image<float> summed) {
  const float background = quantile(summed.pixels, 0.2);
  const float peak = std::max(quantile(summed.pixels, 0.999) - background, 1e-30F);
  for (float& value : summed.pixels) {
    value = (value - background) / peak;
  }
  return summed;
}

/// In dashes, which leave the edge beneath them to be seen.
void draw_outline(Canvas& canvas, const Box& box, const OpticsRow& row) {
  constexpr Srgb kWhite{.red = 255, .green = 255, .blue = 255};
  const double scale = box.width / row.irradiance.width;
  const auto place = [&](std::size_t i) {
    const droplets::Spot<double> spot = row.outline[i % row.outline.size()];
    return Point{.x = box.left + scale * (spot.column + 0.5),
                 .y = box.top + scale * (spot.row + 0.5)};
  };
  for (std::size_t i = 0; i < row.outline.size(); i += 4) {
    const std::vector dash{place(i), place(i + 1), place(i + 2)};
    if (std::ranges::all_of(dash, [&](Point at) {
          return at.x >= box.left && at.x <= box.right() && at.y >= box.top && at.y <= box.bottom();
        })) {
      canvas.line(dash, kWhite, 1.2);
    }
  }
}

}  // namespace

std::string optics_png(const std::string& title, const std::string& subtitle,
                       const std::vector<OpticsRow>& rows) {
  const Image<float>& first = rows.front().irradiance;
  const double scale = kPanelWidth / std::max(first.width, first.height);
  const double pitch = std::ceil(scale * first.height) + 60;
  Canvas canvas(static_cast<int>(2 * kPanelWidth) + 230,
                static_cast<int>(90 + pitch * static_cast<double>(rows.size())));
  canvas.heading(title, subtitle);
  for (double top = 120; const OpticsRow& row : rows) {
    Box box{.left = 24, .top = top, .width = scale * first.width, .height = scale * first.height};
    const auto name = [&](const char* what) {
      canvas.text(fmt::format("{:g} nm: {}", row.colour.wavelength_nm, what),
                  {.x = box.left, .y = box.top - 10}, {.size = 16, .bold = true});
    };
    const bool has_summed = !row.summed.pixels.empty();
    name(has_summed ? "the summed frame, and the fitted outline" : "irradiance, and the outline");
    draw_coloured(canvas, box, has_summed ? above_background(row.summed) : row.irradiance,
                  Palette::kSea, {.range = {.low = 0.003, .high = 1}, .logarithmic = true});
    draw_outline(canvas, box, row);

    box.left += kPanelWidth + 100;
    name("azimuth");
    const std::vector<double> azimuths(row.azimuth_deg.pixels.begin(),
                                       row.azimuth_deg.pixels.end());
    draw_coloured(canvas, box, row.azimuth_deg, Palette::kFlame,
                  {.label = "degrees", .range = range_of(azimuths)});
    top += pitch;
  }
  return canvas.png("droplets");
}

void RadiusFigure::add(const Sample& sample) {
  constexpr std::size_t kMostSamples = 8192;
  if (added_++ % stride_ != 0) {
    return;
  }
  samples_.push_back(sample);
  if (samples_.size() == kMostSamples) {
    for (std::size_t i = 0; i < kMostSamples / 2; ++i) {
      samples_[i] = samples_[2 * i];
    }
    samples_.resize(kMostSamples / 2);
    stride_ *= 2;
  }
}

std::string RadiusFigure::png(const std::string& title, const std::string& subtitle,
                              const std::string& time_label) const {
  std::vector<double> times;
  std::vector<double> radii;
  std::vector<double> flagged;
  std::vector<double> moved;
  std::vector<double> ambiguities;
  for (const Sample& sample : samples_) {
    times.push_back(sample.time);
    radii.push_back(1e-3 * sample.radius_nm);
    flagged.push_back(sample.is_flagged ? radii.back() : NAN);
    moved.push_back(sample.is_moved ? radii.back() : NAN);
    ambiguities.push_back(std::min(sample.ambiguity, 1.2));
  }
  Canvas canvas(1000, 800);
  canvas.heading(title, subtitle);
  const Scale time{.label = time_label, .range = range_of(times)};
  Chart radius(canvas, {.left = 10, .top = 84, .width = 980, .height = 460}, "Radius", time,
               {.label = "µm", .range = range_of(radii)});
  radius.dots(times, radii, series_colour(0));
  radius.dots(times, flagged, series_colour(1));
  if (std::ranges::any_of(samples_, &Sample::is_flagged)) {
    radius.key("flagged", series_colour(1));
  }
  radius.dots(times, moved, series_colour(3));
  if (std::ranges::any_of(samples_, &Sample::is_moved)) {
    radius.key("moved by the track", series_colour(3));
  }
  Chart doubt(canvas, {.left = 10, .top = 544, .width = 980, .height = 250}, "Ambiguity", time,
              {.label = "residual over the runner-up's", .range = {.low = 0, .high = 1.25}});
  doubt.dots(times, ambiguities, series_colour(2));
  return canvas.png("droplets");
}

}  // namespace unscatter::figures
