#include "cli/scan/scan_mask.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/cubes/cube.h"
#include "formats/kinds/file_kind.h"
#include "formats/pictures/png.h"

namespace unscatter::cli {
namespace {

std::vector<bool> read_png(const formats::Path& path, const formats::Cube& scan) {
  const std::vector<float> grey =
      formats::png_greys(formats::read_bytes(path, formats::kMostPngBytes),
                         {.pixels = scan.format.pixels, .lines = scan.frame_lines()});
  if (const auto [darkest, lightest] = std::ranges::minmax(grey);
      darkest > 0 && darkest < lightest) {
    throw InvalidInput(
        "it has a pattern but no black, as with a colour map; expected 0 off the skin");
  }
  return {grey.begin(), grey.end()};
}

std::vector<bool> read_cube(const formats::Cube& mask, const formats::Cube& scan) {
  const formats::Cube::Reader read = mask.reader();
  if (mask.format.pixels != scan.format.pixels || mask.lines != scan.frame_lines() ||
      mask.format.bands != 1) {
    throw InvalidInput(fmt::format("it is {} x {}, with {} bands; expected {} x {}, with one",
                                   mask.format.pixels, mask.lines, mask.format.bands,
                                   scan.format.pixels, scan.frame_lines()));
  }
  std::vector<bool> marked;
  for (int line = 0; line < mask.lines; ++line) {
    const LineView values = read(line);
    for (int pixel = 0; pixel < mask.format.pixels; ++pixel) {
      marked.push_back(std::abs(values(pixel, 0)) > 0);
    }
  }
  return marked;
}

}  // namespace

ScanMask::ScanMask(const std::string& flag, const formats::Cube& scan)
    : source_(flag.empty() ? "auto" : flag),
      pixels_(scan.format.pixels),
      frame_lines_(scan.frames > 1 ? scan.frame_lines() : INT32_MAX) {
  if (flag.empty() || flag == "none") {
    return;
  }
  in_context("--mask " + flag, [&] {
    if (scan.lines == 0) {
      throw InvalidInput("the scan's length is not known yet; expected its lines in its header");
    }
    const bool png = lower_case(formats::Path(flag).extension().string()) == ".png";
    if (const formats::FileKind kind = formats::kind_of(flag);
        !png && kind != formats::FileKind::kCube && kind != formats::FileKind::kArrays) {
      throw InvalidInput("expected a .png file, an ENVI file with its header, an array, or none");
    }
    const formats::Cube cube =
        png ? formats::Cube{.files = {flag}} : formats::open_cube(flag, {.bands = 1});
    files_ = cube.files;
    is_skin_ = png ? read_png(flag, scan) : read_cube(cube, scan);
    if (std::ranges::count(is_skin_, true) == 0) {
      throw InvalidInput(
          "it is 0 throughout, at eight bits for a PNG; expected more than 0 on skin");
    }
  });
}

}  // namespace unscatter::cli
