#pragma once

#include <memory>
#include <optional>

#include "cli/common/console.h"
#include "cli/invert/live_view.h"
#include "cli/invert/scan_outputs.h"
#include "cli/invert/scan_preview.h"
#include "cli/invert/scan_stream.h"
#include "cli/invert/scan_summary.h"

namespace unscatter::cli {

/// All that `invert` makes of a scan's answers: the files in its folder, and what the user sees.
class ScanRecord final : public ScanStream::Listener {
 public:
  /// Throws InvalidInput if `truth` does not suit the scan, and as formats::ResultFolder does.
  /// `input` must outlive this.
  ScanRecord(const ScanInput& input, const formats::Path& folder, std::string truth,
             bool with_ome_tiff);

  /// Runs the stream and writes the files. `live` may be null. If the stream fails, the lines so
  /// far are kept, and its error is thrown. Throws InvalidInput if no pixel could be fitted.
  void record(ScanStream& stream, LiveView* live);

  /// These two need a scan that was recorded whole.
  [[nodiscard]] Json describe() const;
  [[nodiscard]] const ScanSummary& summary() const { return *summary_; }

 private:
  void begin(const std::optional<v1::References>& references) override;
  void add(const v1::LineResult& result, double round_trip_seconds) override;
  [[nodiscard]] bool shows_next_frame() const;
  void keep_partial();
  void write_reports();

  const ScanInput* input_;
  formats::ResultFolder folder_;
  formats::Path place_;  ///< Where the files will be.
  std::string truth_;
  bool with_ome_tiff_;
  const ScanStream* stream_ = nullptr;
  LiveView* live_ = nullptr;
  std::unique_ptr<ProgressBar> bar_;
  std::string started_;
  double seconds_ = 0;
  std::optional<std::string> failure_;
  google::protobuf::RepeatedPtrField<std::string> advice_;  ///< The last line's notes.

  std::unique_ptr<ScanOutputs> outputs_;  ///< These are made anew for each calibration.
  std::shared_ptr<ScanPreview> preview_;  ///< Of a video, one frame.
  Stopwatch since_preview_;
  std::unique_ptr<ScanSummary> summary_;
};

}  // namespace unscatter::cli
