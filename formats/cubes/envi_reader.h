#pragma once

#include <cstddef>
#include <fstream>
#include <optional>
#include <span>
#include <vector>

#include "formats/cubes/cube.h"
#include "formats/cubes/envi_header.h"

namespace unscatter::formats {

/// An ENVI header, and the data file beside it.
struct EnviFile {
  Path header_path;
  EnviHeader header;
  std::optional<Path> data_path;

  /// `path` is the header or the data. Unless the data is still `growing`, its size stands in for a
  /// missing count of lines. Throws InvalidInput that names the file.
  static EnviFile open(const Path& path, bool growing = false);

  /// The whole lines in the data file now.
  [[nodiscard]] int lines_present() const;

  /// Throws InvalidInput if the data is missing, or shorter than the header says.
  void check_data() const;
};

/// Reads an ENVI cube one line at a time, in memory for one line.
///
/// Lines come as they are stored where the server takes that (uint8, uint16, float32), and
/// otherwise as float32. They are little-endian, BIP if the file is and BIL if not, scaled as the
/// header says, and NaN where the file holds its ignore value.
class EnviReader {
 public:
  /// Throws InvalidInput.
  EnviReader(EnviFile file, const CubeOptions& options);
  explicit EnviReader(const Path& path) : EnviReader(EnviFile::open(path), CubeOptions{}) {}

  [[nodiscard]] const EnviHeader& header() const { return file_.header; }
  [[nodiscard]] const LineFormat& format() const { return format_; }

  /// The view is valid until the next call.
  LineView read(int line);

 private:
  void read_at(std::int64_t offset, std::span<std::byte> bytes);
  void convert();

  EnviFile file_;
  LineFormat format_;
  double stored_saturation_;
  std::ifstream stream_;
  std::vector<std::byte> stored_;
  std::vector<float> converted_;  ///< Empty if lines are passed on as stored.
};

Cube open_envi(EnviFile file, const CubeOptions& options);

}  // namespace unscatter::formats
