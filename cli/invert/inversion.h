#pragma once

#include "cli/invert/scan_record.h"

namespace unscatter::cli {

/// The flags of `invert` that do not say how a scan is read and fitted.
struct InvertFlags {
  std::string folder;
  std::vector<std::string> ranges;
  std::string truth;
  bool ome_tiff = false;
  bool force = false;
  bool live = false;
  int live_port = 0;
  double line_period_ms = 0;
  double reconnect_s = 60;
  bool json = false;
  ConnectionFlags connection;

  void add_to(std::vector<Flag>& flags);
};

/// Takes scans to their folders, one after another, through one connection and one live page.
class Inversion {
 public:
  /// Throws InvalidInput. `title` is the live page's.
  Inversion(const InvertFlags& flags, const std::string& title);

  [[nodiscard]] const InvertFlags& flags() const { return *flags_; }
  [[nodiscard]] const Ranges& ranges() const { return ranges_; }
  /// What the live page shows.
  [[nodiscard]] Study& study() { return study_; }
  /// Throws if there is no way to a server, which is no fault of any scan.
  void connect() { connection_.client(); }

  /// Hands the record to `report` once the files are written. Throws as ScanRecord does.
  void invert(const ScanInput& input, const ScanRecord::Place& place, ScanRecord::Audience audience,
              const std::function<void(const ScanRecord&)>& report);

  /// Tells a live page that no more will come, and serves it for as long as it is wanted.
  void finish(const std::string& status);

 private:
  [[nodiscard]] ConnectionFlags reconnecting();

  const InvertFlags* flags_;
  Ranges ranges_;
  ScanStream* stream_ = nullptr;  ///< While one runs.
  LazyConnection connection_;
  Study study_;
  std::optional<Viewer> viewer_;
};

}  // namespace unscatter::cli
