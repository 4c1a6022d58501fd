#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "cli/common/console.h"
#include "cli/scan/scan_reflectance.h"
#include "core/imaging/region.h"
#include "formats/cubes/acquisition_time.h"

namespace unscatter::cli {

/// A small photograph beside the maps, for when the scan is not at hand.
inline constexpr const char* kThumbnail = "thumbnail.png";

struct ScanFacts {
  std::string name;
  formats::Path folder;
  PictureSize size;  ///< Of one frame. Its lines are 0 if a camera has not said how many will come.
  int frames = 1;
  std::vector<std::string> maps;  ///< The names of all bands.
  std::optional<formats::AcquisitionTime> time;
  std::string
      settings;  ///< What two scans must share for their maps to be compared, if it is known.
  bool is_complete = true;
  std::filesystem::file_time_type written;
};

/// The maps of a scan or a video, stored or still growing, and its spectra where they are at hand.
/// Thread-safe.
class MappedScan {
 public:
  /// Is called once, when the spectra are first wanted. Throws InvalidInput if they are not at
  /// hand.
  using FindSpectra = std::function<std::shared_ptr<const ScanReflectance>()>;

  /// The maps' file, for one thread at a time.
  class Lines {
   public:
    explicit Lines(const MappedScan& scan) : scan_(&scan), lock_(scan.mutex_) {}
    LineView operator()(int line) const { return scan_->read_(line); }

   private:
    const MappedScan* scan_;
    std::scoped_lock<std::mutex> lock_;
  };

  /// The file stays open, so it may be a draft that is renamed later.
  MappedScan(ScanFacts facts, const formats::Cube& maps, FindSpectra find_spectra);

  [[nodiscard]] const ScanFacts& facts() const { return facts_; }

  /// Over all frames.
  [[nodiscard]] int lines_present() const { return lines_; }
  void grow_to(int lines) { lines_ = lines; }
  /// Of one frame, with room for the lines that are planned.
  [[nodiscard]] PictureSize size() const;
  /// Where a frame begins in the files. Throws InvalidInput unless there is such a frame.
  [[nodiscard]] int first_line(int frame) const;

  /// Null if they are not at hand, and then `why_no_spectra` says why.
  [[nodiscard]] const ScanReflectance* spectra() const;
  [[nodiscard]] const std::string& why_no_spectra() const { return why_no_spectra_; }

 private:
  ScanFacts facts_;
  std::atomic<int> lines_;
  mutable std::mutex mutex_;
  formats::Cube::Reader read_;

  FindSpectra find_spectra_;
  mutable std::once_flag searched_;
  mutable std::shared_ptr<const ScanReflectance> spectra_;
  mutable std::string why_no_spectra_;
};

/// What `invert` or Python's `Maps.save` left in a folder.
struct StoredMaps {
  /// Throws InvalidInput.
  StoredMaps(const formats::Path& folder, std::string name);

  [[nodiscard]] MappedScan::FindSpectra spectra_finder() const;

  formats::Cube cube;
  std::shared_ptr<const Json> run;  ///< An empty object if there is no run.json.
  ScanFacts facts;
};

}  // namespace unscatter::cli
