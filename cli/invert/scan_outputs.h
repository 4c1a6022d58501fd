#pragma once

#include <optional>
#include <vector>

#include "cli/scan/scan_mask.h"
#include "core/imaging/line.h"
#include "formats/cubes/cube.h"
#include "formats/cubes/envi_writer.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Writes maps.hdr and, if the stream gives it, dermal_absorption.hdr, line by line.
class ScanOutputs {
 public:
  static constexpr const char* kOmeTiff = "maps.ome.tif";

  static void add_files(std::vector<formats::ResultFile>& files, const v1::Outputs& outputs,
                        bool with_ome_tiff);

  /// `folder` must outlive this.
  ScanOutputs(formats::ResultFolder& folder, const formats::Cube& scan,
              const v1::StreamOpened& opened);

  /// Adds the next row of these maps, and returns it as it was written to maps.img, valid until the
  /// next call.
  LineView add(const v1::SkinMaps& maps, const ScanMask& mask);

  /// The lines that are in every file.
  [[nodiscard]] int lines() const { return lines_; }

  /// The maps' file, until the commit.
  [[nodiscard]] formats::Cube draft() const { return maps_.draft(); }

  /// Unless the scan is `complete`, the headers say that it is not.
  void finish(bool complete);
  /// A copy of the maps so far.
  void write_ome_tiff(formats::ResultFolder& folder) const;

 private:
  LineFormat format_;
  int rows_at_once_;
  formats::EnviWriter maps_;
  std::optional<formats::EnviWriter> dermal_;
  std::vector<float> line_;
  int lines_ = 0;
};

}  // namespace unscatter::cli
