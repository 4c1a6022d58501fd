#pragma once

#include <cstddef>
#include <fstream>
#include <optional>
#include <span>
#include <vector>

#include "core/imaging/line.h"
#include "formats/cubes/envi_header.h"
#include "formats/text/files.h"

namespace unscatter::formats {

/// An ENVI header, and the data file beside it.
struct EnviFile {
  Path header_path;
  EnviHeader header;
  std::optional<Path> data_path;

  /// True if `path` is named as a header, or has one beside it.
  static bool has_header(const Path& path);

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
  struct Options {
    /// The stored value at which the sensor saturates. By default an integer type's largest.
    std::optional<double> saturation_level;
    bool growing = false;  ///< A camera is still adding lines.
  };

  /// Throws InvalidInput.
  EnviReader(EnviFile file, const Options& options);
  explicit EnviReader(const Path& path) : EnviReader(EnviFile::open(path), Options{}) {}

  [[nodiscard]] const EnviFile& file() const { return file_; }
  [[nodiscard]] const EnviHeader& header() const { return file_.header; }
  [[nodiscard]] const LineFormat& format() const { return format_; }

  /// A line's samples are saturated from this value up.
  [[nodiscard]] float saturation_level() const;

  /// The view is valid until the next call.
  LineView read(int line);

  /// The mean of all lines, or of those from `first` to `last`, as float32 in BIL. A sample is
  /// +infinity if it is saturated in any line, since its mean would be too low. NaNs are left out.
  std::vector<float> mean_line(int first = 0, std::optional<int> last = {});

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

}  // namespace unscatter::formats
