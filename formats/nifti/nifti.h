// NIfTI-1 and NIfTI-2, plain or compressed, read and written a piece at a time. Pairs are only
// read.
#pragma once

#include <array>
#include <memory>

#include "formats/text/output_file.h"

struct gzFile_s;

namespace unscatter::formats {

bool has_nifti_name(const Path& path);

class NiftiHeader {
 public:
  static constexpr std::size_t kMostBytes = 544;

  /// From a file's first bytes. Throws InvalidInput.
  explicit NiftiHeader(std::string_view bytes);

  /// Along x, y, z and time.
  [[nodiscard]] std::array<std::int64_t, 4> size() const;
  [[nodiscard]] std::array<double, 3> voxel_size() const;
  /// From a voxel's indices to its place in space: the sform, or else the qform.
  [[nodiscard]] std::array<std::array<double, 4>, 3> affine() const;
  [[nodiscard]] std::string type_name() const;
  /// True if its values name regions, so that none lies between two of them.
  [[nodiscard]] bool holds_labels() const;

  /// Of float32 volumes in the same place, whose voxels are split so many times along each axis.
  /// They are `stride` steps apart in time, and a single one has no such axis.
  [[nodiscard]] NiftiHeader split(std::array<int, 3> parts, std::int64_t volumes,
                                  std::int64_t stride, const std::string& description) const;

  /// All that comes before the values in a file without extensions.
  [[nodiscard]] std::string bytes() const;

 private:
  friend class NiftiReader;
  struct Fields;
  std::shared_ptr<const Fields> fields_;
};

/// A file that zlib has opened, compressed or not.
using CompressedFile = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

class NiftiReader {
 public:
  /// Throws InvalidInput that names the file, as for a plain one that is cut short.
  explicit NiftiReader(const Path& path);

  [[nodiscard]] const NiftiHeader& header() const { return header_; }

  /// The next values, scaled as the header says. Throws InvalidInput where a compressed file is cut
  /// short or damaged.
  void read(std::span<float> values);

 private:
  void check_end();
  [[noreturn]] void refuse_as_cut(std::int64_t values_present) const;

  Path path_;
  CompressedFile file_;
  NiftiHeader header_;
  std::int64_t values_read_ = 0;
  std::vector<std::byte> stored_;
};

/// Fills a draft, which must outlive it, and compresses it if it is named .gz. Failures throw
/// std::runtime_error.
class NiftiWriter {
 public:
  NiftiWriter(const OutputFile& output, const NiftiHeader& header);

  void append(std::span<const float> values);
  void finish();

 private:
  void write(std::span<const std::byte> bytes);

  Path path_;
  CompressedFile file_;
};

}  // namespace unscatter::formats
