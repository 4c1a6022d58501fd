#pragma once

#include "core/droplets/frame_engine.h"
#include "core/droplets/track.h"
#include "server/runtime/job_call.h"
#include "server/streams/real_time_stream.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::server {

/// One camera's stream, from its setup to its last frame. Every request that `handle` accepts is
/// answered, in order, by the time the session is destroyed.
class FrameSession {
 public:
  using Request = v1::SizeFramesRequest;
  using Response = v1::SizeFramesResponse;
  /// Called on the session's own thread. It may block.
  using Send = std::function<void(const Response&)>;

  /// The setup's rays and table take their turns as `call`'s job.
  FrameSession(Resources& resources, JobCall call, Send send);

  /// Blocks while the stream is behind. If it throws, the call must end.
  void handle(const Request& request);

 private:
  void open(const v1::FrameSetup& setup);
  void handle(const v1::Frame& frame);
  void answer_without_diagrams(const v1::Frame& frame, FrameOutcome outcome,
                               const std::string& reason = "");
  void fill_sized(int slot, std::uint64_t index, StepObserver& observer);

  Resources* resources_;
  JobCall call_;
  Send send_;
  v1::FrameSetup setup_;

  Scheduler::Ticket memory_;
  std::unique_ptr<Workspace> table_workspace_;
  std::unique_ptr<droplets::Table> table_;         ///< Null if frames only become diagrams.
  std::unique_ptr<droplets::FrameEngine> engine_;  ///< Null until the setup.

  // The pipeline's thread has these.
  droplets::Track track_;
  Response sized_response_;

  RealTimeStream stream_;
};

}  // namespace unscatter::server
