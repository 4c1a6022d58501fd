#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/stopwatch.h"
#include "core/skin/line_engine.h"
#include "core/skin/scan_advice.h"
#include "server/runtime/job_call.h"
#include "server/streams/real_time_stream.h"
#include "server/streams/stream_calibration.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::server {

/// One camera's stream, from its setup to its last line or frame. Every request that `handle`
/// accepts is answered, in order, by the time the session is destroyed.
class LineSession {
 public:
  /// Called on the session's own thread. It may block.
  using Send = std::function<void(const v1::InvertLinesResponse&)>;

  LineSession(Resources& resources, const JobCall& call, Send send, Feed feed);

  /// Blocks while the stream is behind. If it throws, the call must end.
  void handle(const v1::InvertLinesRequest& request);

 private:
  /// What a reply says of a line besides its maps.
  struct Heading {
    std::uint64_t index;
    std::int64_t capture_time_ns;
    std::optional<v1::FoundPanel> panel;
  };

  void check_limits(const v1::StreamSetup& setup) const;
  void open(const v1::StreamSetup& setup);
  void handle(const v1::Line& line);
  void calibrate(const v1::References& references);
  v1::ReferencesResult use(const StreamCalibration& references);
  void check(const v1::Line& line) const;
  void search(const v1::Line& line, StreamCalibration& calibration, const Stopwatch& arrival);
  void start(const v1::Line& line, const Stopwatch& arrival,
             std::optional<v1::FoundPanel> panel = {});
  void answer_without_maps(const v1::Line& line, LineOutcome outcome,
                           const std::string& reason = "");
  /// Until `send_maps`, since the slot is given up between the two.
  void keep_maps(const skin::FitResult& line);
  void send_maps(const Heading& line, const v1::LineTiming& timing);
  void answer(v1::InvertLinesResponse response);

  Resources* resources_;
  std::function<void(std::uint64_t)> claim_host_memory_;
  Send send_;
  Feed feed_;
  Scheduler::Ticket memory_;
  Scheduler::Ticket search_memory_;

  std::unique_ptr<skin::LineEngine> engine_;  ///< Null until the setup.
  LineFormat format_;                         ///< Of the spectra.
  std::optional<FramePlan> frame_;
  v1::StreamOpened opened_;
  std::vector<skin::Map> other_maps_;
  std::optional<StreamCalibration> search_;  ///< If the references ask to find a panel.
  /// Why lines cannot be inverted now. Empty if they can.
  std::string obstacle_ = "a line came before the setup; expected the setup as the first message";

  // The pipeline's thread has these, unless it is idle.
  std::vector<std::string> notes_on_white_;
  skin::ScanAdvice advice_;
  v1::InvertLinesResponse maps_response_;
  RealTimeStream stream_;
};

}  // namespace unscatter::server
