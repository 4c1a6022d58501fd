// The C++ client of an unscatter server. Requests and results are the messages of
// proto/unscatter/v1, and failures are thrown as client::Error.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "unscatter/array.h"
#include "unscatter/error.h"
#include "unscatter/frame_stream.h"
#include "unscatter/line_stream.h"
#include "unscatter/v1/monte_carlo.pb.h"
#include "unscatter/v1/ordinates.pb.h"
#include "unscatter/v1/spectra.pb.h"
#include "unscatter/v1/status.pb.h"
#include "unscatter/v1/superres.pb.h"

namespace grpc {
class Channel;
}

namespace unscatter::client {

struct ConnectOptions {
  /// How long to wait for an address that neither accepts nor refuses.
  std::chrono::milliseconds timeout{5000};
  /// A call fails once the server has not answered for twice this long.
  std::chrono::milliseconds keepalive{15'000};

  /// TLS under the system's authorities. Any of the next three files turns TLS on too. They hold
  /// PEM, and are read again when they change.
  bool tls = false;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;

  std::string token;
  std::string token_file;  ///< In place of `token`. It is read for each call.
  bool insecure = false;   ///< Allows a token to go beyond loopback without TLS.

  /// How long a stream of lines tries to go on after it broke. With 0 it throws at once.
  std::chrono::milliseconds reconnect{60'000};
  /// Is told why, on the receiving thread, when a stream begins to try.
  std::function<void(const Error&)> on_outage;
};

struct JobOptions {
  /// Called about ten times a second, on the caller's thread. Returning false cancels the job.
  std::function<bool(const v1::Progress&)> on_progress;
  /// After this the job is stopped, and the call throws kDeadline.
  std::optional<std::chrono::milliseconds> timeout;
};

/// One connection. Thread-safe, and copies share it. For the highest rates, give each camera a
/// Client of its own.
class Client {
 public:
  /// Connects to HOST:PORT, or to several with commas between them. Calls take all their addresses
  /// in turn, and go on to the next if a server is full, stopping or gone.
  explicit Client(const std::string& address, const ConnectOptions& options = {});

  /// Uses a channel of the caller's. Error messages call the server `name`.
  Client(std::shared_ptr<grpc::Channel> channel, std::string name);

  [[nodiscard]] v1::GetStatusResponse status() const;

  /// Ends anyone's stream or job, by its id in the status. It needs an operator's rights.
  void cancel_call(const std::string& id) const;

  /// Returns when the server has accepted the setup and is ready for lines. If the setup has a
  /// `frame`, the stream takes whole frames in their place.
  [[nodiscard]] LineStream open_lines(const v1::StreamSetup& setup) const;

  [[nodiscard]] v1::SimulateResponse simulate(const v1::SimulateRequest& request,
                                              const JobOptions& options = {}) const;
  [[nodiscard]] v1::ForwardResponse forward(const v1::ForwardRequest& request,
                                            const JobOptions& options = {}) const;
  [[nodiscard]] v1::FitResponse fit(const v1::FitRequest& request,
                                    const JobOptions& options = {}) const;
  [[nodiscard]] v1::UnmixResponse unmix(const v1::UnmixRequest& request) const;
  [[nodiscard]] v1::SolveResponse solve(const v1::SolveRequest& request,
                                        const JobOptions& options = {}) const;

  /// Returns when the server has traced the optics, computed the table, and is ready for frames.
  [[nodiscard]] FrameStream open_frames(const v1::FrameSetup& setup) const;

  [[nodiscard]] v1::TraceOpticsResponse trace_optics(const v1::TraceOpticsRequest& request,
                                                     const JobOptions& options = {}) const;
  [[nodiscard]] v1::FitDiagramsResponse fit_diagrams(const v1::FitDiagramsRequest& request,
                                                     const JobOptions& options = {}) const;
  [[nodiscard]] v1::ComputeMieResponse compute_mie(const v1::ComputeMieRequest& request) const;

  [[nodiscard]] v1::ResolveResponse resolve(const v1::ResolveRequest& request,
                                            const JobOptions& options = {}) const;

  /// For a series of any length. `source` gives the frames' next values, and at last none; it is
  /// called on another thread. `sink` takes the results' next values. What either throws ends the
  /// call, and is thrown here.
  v1::ResolveReport resolve_series(const v1::SeriesSetup& setup,
                                   const std::function<std::span<const float>()>& source,
                                   const std::function<void(std::span<const float>)>& sink,
                                   const JobOptions& options = {}) const;

 private:
  std::shared_ptr<const Link> link_;
};

}  // namespace unscatter::client
