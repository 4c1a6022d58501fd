#pragma once

#include <cstddef>
#include <span>

#include "formats/envi_header.h"
#include "formats/files.h"

namespace unscatter::formats {

/// Writes NAME.img line by line, and NAME.hdr. Neither appears before `commit`.
class EnviWriter {
 public:
  /// `header` is BIL or BIP, and its `lines` is how many are planned.
  EnviWriter(const Path& header_path, EnviHeader header);

  void append(std::span<const std::byte> line);

  /// Keeps the first `lines`, which have been appended. If they are fewer than planned, the header
  /// counts only them, and its description says that the scan is incomplete.
  void commit(int lines);
  void commit() { commit(header_.lines); }

 private:
  EnviHeader header_;
  OutputFile header_file_;
  OutputFile data_file_;
};

}  // namespace unscatter::formats
