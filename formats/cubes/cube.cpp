#include "formats/cubes/cube.h"

#include <algorithm>
#include <cmath>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/cubes/array_cube.h"
#include "formats/cubes/envi_reader.h"
#include "formats/kinds/file_kind.h"

namespace unscatter::formats {
namespace {

/// Of lines `first` to `last`, where each goes to its place in a picture of so many `rows`.
std::vector<float> mean_picture(const Cube& cube, int rows, int first, int last) {
  const LineFormat& format = cube.format;
  const Cube::Reader read = cube.reader();
  std::vector<double> sums(format.samples() * rows);
  std::vector<int> counts(sums.size());
  for (int line = first; line <= last; ++line) {
    const LineView samples = read(line);
    for (int band = 0; band < format.bands; ++band) {
      std::size_t i = ((static_cast<std::size_t>(band) * rows) + (line % rows)) * format.pixels;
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

}  // namespace

Path file_named_by(const Path& path) {
  std::error_code ignored;
  const Path file = path.string().substr(0, path.string().rfind(':'));
  return !exists(path, ignored) && exists(file, ignored) ? file : path;
}

std::vector<Path> cube_files_in(const Path& folder) {
  std::vector<Path> files = files_in(folder);
  std::erase_if(files, [](const Path& path) {
    const std::string name = lower_case(path.filename().string());
    return is_any_of(name, {".*", "*.toml"}) ||
           (!name.ends_with(".hdr") && kind_of(path) != FileKind::kArrays);
  });
  std::ranges::stable_sort(files, {},
                           [](const Path& each) { return natural_key(each.filename().string()); });
  return files;
}

Cube open_cube(const Path& path, const CubeOptions& options) {
  const Path file = file_named_by(path);
  // Bare data is told that it lacks its header.
  if (expect_kind(file, {FileKind::kCube, FileKind::kArrays, FileKind::kBinary}) !=
      FileKind::kArrays) {
    return open_envi(EnviFile::open(path, options.growing), options);
  }
  return in_context(file.string(), [&] {
    if (options.growing) {
      throw InvalidInput("only an ENVI file can be followed as it grows");
    }
    return open_array_cube(file, file != path ? path.string().substr(file.string().size() + 1) : "",
                           options);
  });
}

std::vector<float> mean_line(const Cube& cube, int first, std::optional<int> last) {
  return mean_picture(cube, 1, first, last.value_or(cube.lines - 1));
}

std::vector<float> mean_frame(const Cube& cube) {
  return mean_picture(cube, cube.frame_lines(), 0, cube.lines - 1);
}

}  // namespace unscatter::formats
