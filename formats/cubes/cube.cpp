#include "formats/cubes/cube.h"

#include <algorithm>
#include <cmath>

#include "formats/cubes/envi_reader.h"
#include "formats/kinds/file_kind.h"

namespace unscatter::formats {

Cube open_cube(const Path& path, const CubeOptions& options) {
  // Bare data is told that it lacks its header.
  expect_kind(path, {FileKind::kCube, FileKind::kBinary});
  return open_envi(path, options);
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
