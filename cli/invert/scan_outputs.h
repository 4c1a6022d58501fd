#pragma once

#include <optional>
#include <vector>

#include "cli/invert/scan_mask.h"
#include "core/imaging/line.h"
#include "formats/cubes/cube.h"
#include "formats/cubes/envi_writer.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Writes maps.hdr and, if the stream gives it, dermal_absorption.hdr, line by line.
class ScanOutputs {
 public:
  ScanOutputs(const formats::Path& folder, const formats::Cube& scan,
              const v1::StreamOpened& opened);

  /// Throws InvalidInput if an output in `folder` would replace this input.
  static void check_spares(const formats::Path& folder, const formats::Cube& input);

  /// Returns the line as it was written to maps.img, valid until the next call.
  LineView add(const v1::SkinMaps& maps, const ScanMask& mask);

  /// The lines that are in every file.
  [[nodiscard]] int lines() const { return lines_; }

  /// Unless the scan is `complete`, the headers say that it is not.
  void commit(bool complete);

  [[nodiscard]] const formats::Path& maps_path() const { return maps_path_; }
  [[nodiscard]] const formats::Path& dermal_path() const { return dermal_path_; }

 private:
  formats::Path maps_path_;
  formats::Path dermal_path_;
  LineFormat format_;
  formats::EnviWriter maps_;
  std::optional<formats::EnviWriter> dermal_;
  std::vector<float> line_;
  int lines_ = 0;
};

}  // namespace unscatter::cli
