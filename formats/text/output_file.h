#pragma once

#include <optional>
#include <span>

#include "formats/text/files.h"

namespace unscatter::formats {

/// A file that appears under its name whole, or not at all. Until then it is a draft,
/// NAME.XXXXXXXX.part, which this process keeps locked. Failures throw std::runtime_error.
class OutputFile {
 public:
  /// Makes the folder if need be.
  explicit OutputFile(Path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }

  [[nodiscard]] const Path& path() const { return path_; }
  /// Where it is until `commit`, for a library that opens files itself.
  [[nodiscard]] const Path& draft() const { return draft_; }

  /// Drops all but the first `bytes`, which also undoes an `append` that failed half-way.
  void truncate(std::size_t bytes);

  /// Brings out any error that a network disk has held back.
  void flush();
  /// Waits until all is on the disk, so that a power cut after `commit` cannot leave a part.
  void sync();

  /// Gives the file its name, in its own folder or another, in place of any file that had it.
  void commit(const std::optional<Path>& folder = {});

 private:
  void check(bool succeeded) const;

  Path path_;
  Path draft_;
  int file_;
};

/// The name of the file that this is a draft of, if it is one.
std::optional<std::string> drafted_name(const Path& path);

/// Removes a draft that a killed process has left. False if its process is still at work.
bool remove_if_abandoned(const Path& draft);

}  // namespace unscatter::formats
