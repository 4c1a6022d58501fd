#pragma once

#include <string>
#include <vector>

#include "formats/cubes/cube.h"

namespace unscatter::cli {

/// The user's own word on which pixels of a scan are skin.
class ScanMask {
 public:
  ScanMask() = default;
  /// `flag` is the text of --mask, whose picture holds for every frame. Throws InvalidInput.
  ScanMask(const std::string& flag, const formats::Cube& scan);

  /// The file, "none", or "auto" where the fit judges.
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const std::vector<formats::Path>& files() const { return files_; }

  [[nodiscard]] bool excludes(int line, int pixel) const {
    const std::size_t place = (static_cast<std::size_t>(line % frame_lines_) * pixels_) + pixel;
    return !is_skin_.empty() && (place >= is_skin_.size() || !is_skin_[place]);
  }

 private:
  std::string source_;
  std::vector<formats::Path> files_;
  int pixels_ = 0;
  int frame_lines_ = INT32_MAX;
  std::vector<bool> is_skin_;  ///< Empty without a file.
};

}  // namespace unscatter::cli
