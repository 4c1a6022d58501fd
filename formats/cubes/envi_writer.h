#pragma once

#include <cstddef>
#include <span>

#include "formats/cubes/envi_header.h"
#include "formats/text/files.h"

namespace unscatter::formats {

/// Writes NAME.img line by line, and NAME.hdr. Neither appears before `commit`.
class EnviWriter {
 public:
  /// `header` is BIL or BIP, and its `lines` is how many are planned, or 0 if that is unknown.
  EnviWriter(const Path& header_path, EnviHeader header);

  void append(std::span<const std::byte> line);

  /// Keeps all that were appended.
  void commit();
  /// Keeps the first `lines` of them, under a description that says that the scan is incomplete.
  void commit_incomplete(int lines);

 private:
  EnviHeader header_;
  int lines_ = 0;
  OutputFile header_file_;
  OutputFile data_file_;
};

}  // namespace unscatter::formats
