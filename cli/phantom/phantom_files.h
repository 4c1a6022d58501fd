// The files that all kinds of phantom have.
#pragma once

#include <span>

#include "core/skin/phantom/phantom.h"
#include "formats/cubes/envi_writer.h"

namespace unscatter::cli {

/// Each file's description starts with this.
inline constexpr const char* kPhantomMark = "Synthetic skin by unscatter: ";

template <class Sample>
void append_line(formats::EnviWriter& writer, const std::vector<Sample>& line) {
  writer.append(std::as_bytes(std::span(line)));
}

/// A file of uint16. `content` ends its description.
formats::EnviWriter open_counts(formats::ResultFolder& folder, const std::string& name,
                                formats::EnviHeader header, const char* content);
formats::EnviWriter open_truth(formats::ResultFolder& folder, int pixels, int lines_per_frame);

formats::EnviHeader line_camera_header(const skin::Phantom& phantom);
/// white.hdr and dark.hdr, of a line camera.
void write_references(formats::ResultFolder& folder, const skin::Phantom& phantom);

/// At the middle of every so many pixels.
std::vector<float> truth_line(const skin::Phantom& phantom, int line, int every = 1,
                              const skin::Occlusion& stage = {});

/// Calls `progress` with the lines so far.
void write_lines(const skin::Phantom& phantom, const skin::Occlusion& stage,
                 formats::EnviWriter& scan, formats::EnviWriter& truth,
                 const std::function<void(int)>& progress);

}  // namespace unscatter::cli
