// A hyperspectral cube in a file of any format.
//
//   const Cube cube = open_cube("scan.hdr");
//   const Cube::Reader read = cube.reader();
//   const float value = read(line)(pixel, band);
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/imaging/line.h"
#include "formats/text/files.h"

namespace unscatter::formats {

struct CubeOptions {
  /// The stored value at which the sensor saturates. By default an integer type's largest.
  std::optional<double> saturation_level;
  bool growing = false;    ///< A camera is still adding lines.
  bool as_counts = false;  ///< Leaves out any scaling to reflectance that the file states.
  bool as_stored = false;  ///< Leaves out gains too.
  /// For a file that does not say which axis is which: the number of bands if it is known, and
  /// names such as "line pixel band" if the user gave them.
  int bands = 0;
  std::string axes;
};

struct Exposure {
  std::string key;  ///< Exposures under one key have one unit, unless they state it.
  double value;
  std::optional<double> unit_s;
};

/// What a file says of its cube. Lists are empty, or hold one entry for each band.
struct Cube {
  /// For one thread. A view is valid until the next call.
  using Reader = std::function<LineView(int line)>;

  Path path;                ///< What messages call it.
  std::vector<Path> files;  ///< All that it is read from.
  LineFormat format;        ///< Of the lines as they are read.
  int lines = 0;            ///< 0 if it is growing, and that is not stated.
  int frames = 1;           ///< A video has its frames one after another, each with as many lines.
  float saturation_level;   ///< A line's samples are saturated from this value up.
  std::vector<double> wavelengths_nm;
  std::vector<double> fwhm_nm;
  std::vector<std::string> band_names;
  std::vector<int> bad_bands;
  std::optional<Exposure> exposure;
  /// Where and when it was taken, under ENVI's keys.
  std::map<std::string, std::string> provenance;

  std::string axes;         ///< As the user named them, which then holds for its references too.
  std::string stored_type;  ///< Such as "uint16".
  bool stores_integers = false;
  std::vector<double> gains;    ///< By which its values were scaled.
  bool is_reflectance = false;  ///< The file says so.
  /// What was assumed or passed over, to be shown to the user.
  std::vector<std::string> notes;

  std::function<int()> lines_present;  ///< The whole lines in the file now.
  std::function<Reader()> reader;      ///< Throws InvalidInput if the data cannot be read.

  [[nodiscard]] int frame_lines() const { return lines / frames; }

  /// True if its values can only be a sensor's counts, or a radiance made from them.
  [[nodiscard]] bool holds_counts() const { return stores_integers && !is_reflectance; }
};

/// `path` may be FILE:NAME, for one of a file's arrays. Throws InvalidInput that names the file.
Cube open_cube(const Path& path, const CubeOptions& options = {});

/// Without any :NAME.
Path file_named_by(const Path& path);

/// The ENVI headers and the files of arrays in a folder, in the order of the numbers in their
/// names.
std::vector<Path> cube_files_in(const Path& folder);

/// The mean of all lines, or of those from `first` to `last`, as float32 in BIL. A sample is
/// +infinity if it is saturated in any line, since its mean would be too low. NaNs are left out.
std::vector<float> mean_line(const Cube& cube, int first = 0, std::optional<int> last = {});

/// Likewise the mean of all frames, as one line of all a frame's pixels.
std::vector<float> mean_frame(const Cube& cube);

}  // namespace unscatter::formats
