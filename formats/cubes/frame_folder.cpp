#include "formats/cubes/frame_folder.h"

#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace unscatter::formats {
namespace {

std::vector<Path> frame_files(const Path& folder, const std::vector<Path>& references,
                              std::vector<std::string>& notes) {
  std::vector<Path> files;
  for (const Path& path : cube_files_in(folder)) {
    std::error_code ignored;
    if (std::ranges::any_of(references,
                            [&](const Path& each) { return equivalent(each, path, ignored); })) {
      continue;
    }
    if (is_any_of(lower_case(path.filename().string()),
                  {"white.*", "dark.*", "whiteref*", "darkref*", "*_white.*", "*_dark.*"})) {
      notes.push_back(fmt::format("{} is named as a reference, and is not taken for a frame",
                                  quote(path.filename().string())));
    } else {
      files.push_back(path);
    }
  }
  return files;
}

double exposure_of(const Cube& cube) {
  return cube.exposure ? cube.exposure->value : 0;
}

std::string frame_text(const Cube& cube) {
  return fmt::format("{} x {} x {} of {}", cube.format.pixels, cube.lines, cube.format.bands,
                     cube.stored_type);
}

}  // namespace

Cube open_frame_folder(const Path& folder, const CubeOptions& options,
                       const std::vector<Path>& references) {
  std::vector<std::string> notes;
  const std::vector<Path> files = frame_files(folder, references, notes);
  if (files.empty()) {
    throw InvalidInput(
        fmt::format("{} is a folder without frames; expected a cube or a mosaic in each file",
                    folder.string()));
  }
  const Cube first = open_cube(files[0], options);
  for (const Path& file : std::span(files).subspan(1)) {
    const Cube frame = open_cube(file, options);
    if (frame_text(frame) != frame_text(first) || frame.frames != first.frames ||
        exposure_of(frame) != exposure_of(first) || frame.format.layout != first.format.layout ||
        frame.format.type != first.format.type || frame.wavelengths_nm != first.wavelengths_nm) {
      throw InvalidInput(
          fmt::format("{} is {}; expected {}, with the layout, wavelengths and exposure of {}",
                      file.string(), frame_text(frame), frame_text(first), files[0].string()));
    }
  }
  if (std::ssize(files) * first.lines > 1'000'000'000) {
    throw InvalidInput(
        fmt::format("{} has over a billion lines; expected fewer frames", folder.string()));
  }
  Cube video = first;
  video.path = folder;
  video.files = files;
  video.notes.insert(video.notes.end(), notes.begin(), notes.end());
  video.frames *= static_cast<int>(files.size());
  video.lines *= static_cast<int>(files.size());
  video.lines_present = [lines = video.lines] { return lines; };
  video.reader = [files, options, each = first.lines]() -> Cube::Reader {
    return [=, open = -1, read = Cube::Reader()](int line) mutable {
      if (open != line / each) {
        read = open_cube(files[line / each], options).reader();
        open = line / each;
      }
      return read(line % each);
    };
  };
  return video;
}

}  // namespace unscatter::formats
