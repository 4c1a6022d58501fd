#pragma once

#include "cli/study/map_styles.h"
#include "cli/study/mapped_scan.h"
#include "core/base/lru_cache.h"

namespace unscatter::cli {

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

  struct Findings {
    std::vector<std::string> problems;  ///< For each scan that is left out.
    std::vector<std::string> notes;
  };

  /// Adds the results in these folders. Those of one study are put in the order of their times.
  Findings add_folders(const std::vector<std::string>& folders);
  /// Takes up the maps that have been made anew since they were added.
  void refresh();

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
  std::string baseline;
  std::optional<double> interval_s;

  void add_to(std::vector<Flag>& flags);

  /// Tells the user what it finds. Throws InvalidInput if no folder can be read.
  Study::Findings read_into(Study& study) const;
};

/// One picture of a study: a scan, or a frame of a video.
struct Moment {
  std::size_t scan;
  int frame;
  double seconds;  ///< After the first. It is NaN in all of them unless it is known in all.
};

/// In the study's order. `interval_s` lies between any two, but for videos that state their starts.
std::vector<Moment> moments_of(const std::vector<Study::Scan>& scans,
                               std::optional<double> interval_s);

/// By a scan's name, or else by its place among the moments. Unless given, it is the first. Throws
/// InvalidInput.
std::size_t find_baseline(const std::string& flag, const std::vector<Study::Scan>& scans,
                          const std::vector<Moment>& moments);

}  // namespace unscatter::cli
