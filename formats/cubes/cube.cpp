#include "formats/cubes/cube.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/cubes/envi_reader.h"

namespace unscatter::formats {
namespace {

struct CubeFormat {
  bool (*claims)(const Path&);
  Cube (*open)(const Path&, const CubeOptions&);
};

/// ENVI's data may have any name, so it comes last, and explains a file that no format claims.
constexpr std::array kCubeFormats = {CubeFormat{EnviFile::has_header, open_envi}};

}  // namespace

bool is_cube(const Path& path) {
  return std::ranges::any_of(kCubeFormats, [&](const auto& format) { return format.claims(path); });
}

Cube open_cube(const Path& path, const CubeOptions& options) {
  const auto format = std::ranges::find_if(kCubeFormats.begin(), kCubeFormats.end() - 1,
                                           [&](const auto& each) { return each.claims(path); });
  return format->open(path, options);
}

std::vector<float> mean_line(const Cube& cube, int first, std::optional<int> last) {
  const LineFormat& format = cube.format;
  const Cube::Reader read = cube.reader();
  std::vector<double> sums(format.samples());
  std::vector<int> counts(format.samples());
  for (int line = first; line <= last.value_or(cube.lines - 1); ++line) {
    const LineView samples = read(line);
    for (int band = 0, i = 0; band < format.bands; ++band) {
      for (int pixel = 0; pixel < format.pixels; ++pixel, ++i) {
        if (const float value = samples(pixel, band); !std::isnan(value)) {
          sums[i] += value >= cube.saturation_level ? kInfinity : value;
          ++counts[i];
        }
      }
    }
  }
  std::vector<float> mean(sums.size());
  std::ranges::transform(sums, counts, mean.begin(),
                         [](double sum, int count) { return static_cast<float>(sum / count); });
  return mean;
}

}  // namespace unscatter::formats
