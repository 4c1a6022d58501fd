#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/common/model_flags.h"
#include "cli/scan/imager_flags.h"
#include "cli/scan/scan_mask.h"
#include "formats/cubes/capture_folder.h"
#include "formats/cubes/cube.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Empty strings are files and choices that were not given.
struct ScanFlags {
  std::string scan;
  std::string white;
  std::string white_lines;
  std::string white_region;
  std::string dark;
  std::string panel_reflectance;
  std::optional<double> exposure_ratio;
  std::optional<double> saturation_level;
  std::string mask;
  std::vector<std::string> maps;
  bool gain = false;
  bool denoise = false;
  bool follow = false;
  double follow_timeout_s = 10;
  ImagerFlags camera;
  ModelFlags model;
  OutputFlags outputs;

  /// All but `scan`.
  void add_to(std::vector<Flag>& flags);
  /// Those that name a file or a folder, unless they hold a number or a word such as "auto".
  [[nodiscard]] std::vector<std::string*> paths();
  [[nodiscard]] bool has_white_in_scan() const {
    return white == "auto" || !white_lines.empty() || !white_region.empty();
  }
};

/// A user's files and flags, as the first messages of a line stream.
struct ScanInput {
  /// Throws InvalidInput.
  explicit ScanInput(const ScanFlags& flags);

  /// What goes to the server in one message, and how many lines of maps that gives.
  [[nodiscard]] const char* unit() const { return frame ? "frame" : "line"; }
  [[nodiscard]] int rows_at_once() const { return frame ? scan.frame_lines() : 1; }

  ScanFlags given;
  std::vector<std::string> notes;  ///< What had to be assumed, for the user to see.
  formats::CubeOptions reading;
  /// Its `lines` are those to come, and 0 if the scan is followed and that is not known.
  /// It has the maps' pixels and lines.
  formats::Cube scan;
  /// If the scan goes to the server as whole frames, with their file.
  std::optional<FrameSettings> frame;
  formats::Cube raw_frames{};
  formats::ReferenceFiles reference_files;
  ScanMask mask;
  v1::StreamSetup setup;
  std::optional<v1::References> references;  ///< None for a scan that is reflectance already.
};

}  // namespace unscatter::cli
