#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/common/model_flags.h"
#include "cli/invert/scan_mask.h"
#include "formats/cubes/capture_folder.h"
#include "formats/cubes/cube.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Empty strings are files and choices that were not given.
struct ScanFlags {
  std::string scan;
  std::string white;
  std::string white_lines;
  std::string dark;
  std::string panel_reflectance;
  std::optional<double> exposure_ratio;
  std::optional<double> saturation_level;
  std::optional<double> fwhm_nm;
  std::string mask;
  std::vector<std::string> maps;
  bool gain = false;
  bool denoise = false;
  bool follow = false;
  double follow_timeout_s = 10;
  ModelFlags model;
  OutputFlags outputs;

  void add_to(std::vector<Flag>& flags);
};

/// A user's files and flags, as the first messages of a line stream.
struct ScanInput {
  /// Tells the user what had to be assumed. Throws InvalidInput.
  explicit ScanInput(const ScanFlags& flags);

  std::vector<std::string> notes;  ///< All that it has told the user.
  formats::CubeOptions reading;
  /// Its `lines` are those to come, and 0 if the scan is followed and that is not known.
  formats::Cube scan;
  formats::ReferenceFiles reference_files;
  std::string white_lines;
  ScanMask mask;
  v1::StreamSetup setup;
  std::optional<v1::References> references;  ///< None for a scan that is reflectance already.
};

}  // namespace unscatter::cli
