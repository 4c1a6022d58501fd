#pragma once

#include <cstddef>
#include <span>

#include "formats/cubes/envi_header.h"
#include "formats/text/result_folder.h"

namespace unscatter::formats {

/// Adds NAME.hdr and NAME.img to the files of a result. `mark` is a part of their description.
void add_envi_files(std::vector<ResultFile>& files, const std::string& name,
                    const std::string& mark, bool wanted = true);

/// Writes NAME.img line by line, and NAME.hdr, as drafts in a folder, which must outlive it.
class EnviWriter {
 public:
  /// `header` is BIL or BIP, and its `lines` is how many are planned, or 0 if that is unknown.
  EnviWriter(ResultFolder& folder, const std::string& name, EnviHeader header);

  void append(std::span<const std::byte> line);

  /// One of these comes before the folder's commit. This one keeps all that were appended.
  void finish();
  /// Keeps the first `lines` of them, under a description that says that the scan is incomplete.
  void finish_incomplete(int lines);

  /// What has been appended so far, until the commit.
  [[nodiscard]] Cube draft() const;

 private:
  EnviHeader header_;
  int lines_ = 0;
  OutputFile* header_file_;
  OutputFile* data_file_;
};

}  // namespace unscatter::formats
