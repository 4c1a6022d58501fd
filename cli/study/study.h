#pragma once

#include "cli/study/map_styles.h"
#include "cli/study/mapped_scan.h"
#include "core/base/lru_cache.h"

namespace unscatter::cli {

/// The table that `invert` writes beside the folders of a study.
inline constexpr const char* kStudyTable = "study.csv";

/// The maps of many scans, of which only a few are open at a time. Thread-safe.
class Study {
 public:
  struct Scan {
    ScanFacts facts;
    int edition = 0;  ///< No other scan, and no earlier maps of this one, had that number.
    std::shared_ptr<const MappedScan> growing;
  };

  /// `ranges` override the scales that the results state.
  explicit Study(Ranges ranges = {}) : ranges_(std::move(ranges)) {}

  /// Adds the results in these folders, or in their subfolders, which are then put in the order of
  /// their times. Returns a message for each that cannot be read.
  std::vector<std::string> add_folders(const std::vector<std::string>& folders);

  /// These take the place of a scan of the same name.
  void put(const StoredMaps& stored);
  void put(std::shared_ptr<const MappedScan> growing, const Json& run);
  void remove(const std::string& name);

  [[nodiscard]] std::vector<Scan> scans() const;
  /// Of every map that any scan has, but for the flags.
  [[nodiscard]] std::vector<figures::MapStyle> styles() const;

  /// Throws InvalidInput.
  [[nodiscard]] std::shared_ptr<const MappedScan> open(int edition) const;

 private:
  void put(Scan scan, const Json& run);

  Ranges ranges_;
  mutable std::mutex mutex_;
  std::vector<Scan> scans_;
  std::vector<figures::MapStyle> styles_;
  int editions_ = 0;
  mutable LruCache<int, MappedScan> open_{4};
};

/// The flags of the commands that read a study.
struct StudyFlags {
  std::vector<std::string> folders;
  std::string baseline = "0";
  std::optional<double> interval_s;

  void add_to(std::vector<Flag>& flags);

  /// Tells the user of each folder that cannot be read, and returns whether all could. Throws
  /// InvalidInput if none can.
  bool read_into(Study& study) const;
};

/// One picture of a study: a scan, or a frame of a video.
struct Moment {
  std::size_t scan;
  int frame;
  double seconds;  ///< After the first. It is NaN in all of them unless it is known in all.
};

/// In the study's order. `interval_s` lies between any two, whatever their files say.
std::vector<Moment> moments_of(const std::vector<Study::Scan>& scans,
                               std::optional<double> interval_s);

/// By its place among the moments, or else by a scan's name. Throws InvalidInput.
std::size_t find_baseline(const std::string& flag, const std::vector<Study::Scan>& scans,
                          const std::vector<Moment>& moments);

}  // namespace unscatter::cli
