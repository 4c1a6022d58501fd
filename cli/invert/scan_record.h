#pragma once

#include <memory>
#include <optional>

#include "cli/common/console.h"
#include "cli/invert/scan_outputs.h"
#include "cli/invert/scan_stream.h"
#include "cli/invert/scan_summary.h"
#include "cli/view/viewer.h"

namespace unscatter::cli {

/// All that `invert` makes of a scan's answers: the files in its folder, and what the user sees.
class ScanRecord final : public ScanStream::Listener {
 public:
  struct Place {
    formats::Path folder;
    std::string name;  ///< For pictures and pages.
  };

  struct Options {
    std::string truth;
    Ranges ranges;
    bool with_ome_tiff;
  };

  struct Audience {
    std::function<void(const std::string&)> say;
    std::function<void(int done, int all)> show_progress;  ///< `all` is 0 if it is not known.
    Viewer* viewer = nullptr;                              ///< With the study that it shows.
    Study* study = nullptr;
    std::string prefix;  ///< Of its status.
  };

  static std::vector<formats::ResultFile> files_of(const ScanInput& input, bool with_ome_tiff);

  /// Throws InvalidInput if the truth does not suit the scan, and as formats::ResultFolder does.
  /// `input` must outlive this.
  ScanRecord(const ScanInput& input, Place place, Options options, Audience audience);

  /// Runs the stream and writes the files. If the stream fails, the lines so far are kept, and its
  /// error is thrown. Throws InvalidInput if no pixel could be fitted.
  void record(ScanStream& stream);

  /// These need a scan that was recorded whole.
  [[nodiscard]] Json describe() const;
  [[nodiscard]] const ScanSummary& summary() const { return *summary_; }
  /// Lines or frames.
  [[nodiscard]] int answers() const { return outputs_->lines() / input_->rows_at_once(); }

 private:
  void begin(const std::optional<v1::References>& references) override;
  void add(const v1::LineResult& result, double round_trip_seconds) override;
  void show_status(const std::string& status) const;
  void keep_partial();

  const ScanInput* input_;
  Place place_;  ///< Where the files will be.
  Options options_;
  Audience audience_;
  formats::ResultFolder folder_;
  std::shared_ptr<const Json> source_;
  const ScanStream* stream_ = nullptr;
  std::string started_;
  double seconds_ = 0;
  std::optional<std::string> failure_;
  google::protobuf::RepeatedPtrField<std::string> advice_;  ///< The last line's notes.

  std::unique_ptr<ScanOutputs> outputs_;  ///< These are made anew for each calibration.
  std::shared_ptr<MappedScan> mapped_;
  std::unique_ptr<ScanSummary> summary_;
};

}  // namespace unscatter::cli
