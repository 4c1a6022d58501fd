#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace unscatter::formats {

using Path = std::filesystem::path;

/// Opens a file unbuffered, or throws InvalidInput saying why it cannot.
std::ifstream open_input(const Path& path);

/// The regular files in a folder, sorted. None if it cannot be read. An empty path is ".".
std::vector<Path> files_in(const Path& folder);

/// Throws InvalidInput past `max_bytes`.
std::string read_bytes(const Path& path, std::size_t max_bytes);

/// The same, decoded by `decode_text`.
std::string read_text(const Path& path, std::size_t max_bytes);

/// A file that appears under its name whole, or not at all. Failures throw std::runtime_error.
class OutputFile {
 public:
  /// Makes the folder if need be.
  explicit OutputFile(Path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }

  /// Where it is until `commit`, for a library that opens files itself.
  [[nodiscard]] const Path& draft() const { return draft_; }

  /// Drops all but the first `bytes`, which also undoes an `append` that failed half-way.
  void truncate(std::size_t bytes);

  /// Waits until all is on the disk, so that a power cut after `commit` cannot leave a part.
  void sync();

  /// Gives the file its name, in place of any file that had it.
  void commit();

 private:
  Path path_;
  Path draft_;
  std::ofstream stream_;
};

/// Throws InvalidInput if writing `output` would replace `input`.
void check_spares(const Path& output, const Path& input);

void write_file(const Path& path, std::string_view contents);

}  // namespace unscatter::formats
