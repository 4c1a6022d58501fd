#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cli/invert/scan_preview.h"
#include "core/base/stopwatch.h"
#include "core/numerics/log_histogram.h"
#include "server/http/http_server.h"
#include "unscatter/client.h"

namespace unscatter::cli {

/// Serves live_view.html on loopback, and what that page asks for. Thread-safe.
class LiveView {
 public:
  /// `input` must outlive this. `client` fits the spectra that the user clicks on. A port of 0
  /// takes any free one.
  LiveView(const ScanInput& input, client::Client client, const v1::StreamOpened& opened, int port);

  [[nodiscard]] std::string address() const;

  /// Starts the pictures anew.
  void begin(std::shared_ptr<const ScanPreview> preview);
  /// `preview` is the scan's, or that of the latest frame to have one.
  void count_answer(std::shared_ptr<const ScanPreview> preview, double round_trip_seconds,
                    double kernel_seconds);
  void finish(const std::optional<std::string>& failure);

  /// Returns at an interrupt, or, unless a person at a terminal can give one, once no page is open.
  void linger() const;

 private:
  using Query = server::HttpServer::Query;

  /// What changes as the scan goes on.
  struct State {
    std::shared_ptr<const ScanPreview> preview;
    int pass = 0;  ///< How many previews there have been.
    LogHistogram round_trip;
    LogHistogram kernels;
    bool finished = false;
    std::optional<std::string> failure;
    std::optional<Stopwatch> since_request;
  };

  [[nodiscard]] State state() const;
  [[nodiscard]] std::shared_ptr<const ScanPreview> preview() const;
  [[nodiscard]] server::HttpServer::Routes routes();
  [[nodiscard]] server::HttpReply layout() const;
  [[nodiscard]] server::HttpReply progress();
  [[nodiscard]] server::HttpReply rows(const Query& query) const;
  [[nodiscard]] server::HttpReply spectrum(const Query& query) const;

  const ScanInput* input_;
  client::Client client_;
  std::string device_;
  std::vector<figures::MapPanel> panels_;
  mutable std::mutex mutex_;
  State state_;
  server::HttpServer http_;  ///< Last, since its threads use the rest.
};

}  // namespace unscatter::cli
