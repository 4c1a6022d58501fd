#include "figures/time_courses.h"

#include "core/base/text.h"
#include "figures/chart.h"

namespace unscatter::figures {
namespace {

std::vector<double> course_of(const std::vector<Quartiles>& times, double Quartiles::* which,
                              double scale) {
  std::vector<double> values(times.size());
  std::ranges::transform(times, values.begin(),
                         [&](const Quartiles& each) { return scale * each.*which; });
  return values;
}

void draw_courses(Canvas& canvas, const Box& area, const TimeCourses& figure,
                  const TimeCourses::Map& map) {
  const double scale = map.style.scale;
  std::vector<double> reach = {0, map.style.name == "oxygen_saturation" ? scale : 0};
  for (const std::vector<Quartiles>& region : map.regions) {
    std::ranges::copy(course_of(region, &Quartiles::upper, scale), std::back_inserter(reach));
  }
  Chart chart(canvas, area, map.style.title,
              {.label = figure.time_label, .range = range_of(figure.times)},
              {.label = map.style.unit, .range = range_of(reach)});
  for (std::size_t i = 0; i < map.regions.size(); ++i) {
    chart.band(figure.times, course_of(map.regions[i], &Quartiles::lower, scale),
               course_of(map.regions[i], &Quartiles::upper, scale), series_colour(i));
  }
  for (std::size_t i = 0; i < map.regions.size(); ++i) {
    const std::vector<double> medians = course_of(map.regions[i], &Quartiles::median, scale);
    chart.line(figure.times, medians, series_colour(i));
    chart.dots(figure.times, medians, series_colour(i), figure.times.size() > 100 ? 0 : 3);
  }
}

}  // namespace

std::string to_png(const TimeCourses& figure) {
  constexpr int kWidth = 640;
  constexpr int kHeight = 380;
  constexpr int kTop = 110;
  constexpr std::size_t kLongestName = 24;
  Canvas canvas((2 * kWidth) + 24,
                kTop + (kHeight * static_cast<int>((figure.maps.size() + 1) / 2)));
  canvas.heading("Time courses", figure.subtitle);
  for (std::size_t i = 0; i < figure.regions.size(); ++i) {
    const Point at{.x = 30 + (210.0 * static_cast<double>(i)), .y = 90};
    canvas.dot(at, 5, series_colour(i));
    canvas.text(shortened(figure.regions[i], kLongestName), {.x = at.x + 11, .y = at.y + 5});
  }
  for (int i = 0; i < std::ssize(figure.maps); ++i) {
    const auto [row, column] = std::div(i, 2);
    draw_courses(canvas,
                 {.left = 12.0 + (column * kWidth),
                  .top = kTop + (1.0 * row * kHeight),
                  .width = kWidth,
                  .height = kHeight},
                 figure, figure.maps[i]);
  }
  return canvas.png(kTimeCoursesSubject);
}

}  // namespace unscatter::figures
