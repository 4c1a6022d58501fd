#pragma once

#include <cctype>
#include <memory>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/superres/settings.h"
#include "formats/text/result_folder.h"

namespace unscatter::cli {

/// The files of a series' frames, and a result of their kind. One thread may read while another
/// writes.
class FrameFiles {
 public:
  struct Description {
    superres::Shape shape;
    std::int64_t files;
    std::vector<formats::Path> inputs;
    std::vector<std::string> channel_names;  ///< Empty for one channel without a name.
    std::vector<std::string> notes;
    // For a picture.
    double aspect = 1;
    bool y_rises = false;
  };

  virtual ~FrameFiles() = default;

  [[nodiscard]] virtual const Description& description() const = 0;

  /// The frames' next values, valid until the next call, and at last none. Throws InvalidInput.
  virtual std::span<const float> read() = 0;

  struct Output {
    formats::Path folder;
    std::vector<formats::ResultFile> files;  ///< The first is the one that a user opens.
  };
  /// `output` is a file of their kind, or a folder for one. Throws InvalidInput for the other kind.
  [[nodiscard]] virtual Output output_at(const formats::Path& output) const = 0;

  /// Begins the result in `folder`, which must outlive this. `name` is that of its first file.
  virtual void create(formats::ResultFolder& folder, const std::string& name,
                      const superres::Settings& settings) = 0;
  virtual void write(std::span<const float> values) = 0;
  virtual void finish() = 0;
};

/// Throws InvalidInput if its name promises a file, but not one of those `expected`.
inline formats::Path folder_or_refusal(const formats::Path& output, const std::string& expected) {
  const std::string ending = lower_case(output.extension().string());
  const bool names_a_file = ending.size() > 1 && is_letter(ending[1]);
  if (names_a_file && !std::filesystem::is_directory(output)) {
    throw InvalidInput("the output is " + output.string() +
                       "; expected a folder, or as the frames are, a " + expected);
  }
  return output;
}

/// Both throw InvalidInput, as for frames of different shapes. Several 4-D files are read a moment
/// of each at a time.
std::unique_ptr<FrameFiles> open_nifti_frames(const std::vector<formats::Path>& paths);
std::unique_ptr<FrameFiles> open_envi_frames(const std::vector<formats::Path>& paths);

}  // namespace unscatter::cli
