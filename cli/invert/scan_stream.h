#pragma once

#include <optional>

#include "cli/common/pump.h"
#include "cli/scan/scan_input.h"
#include "core/base/stopwatch.h"
#include "unscatter/client.h"

namespace unscatter::cli {

/// Takes a scan through as many streams as it needs: it starts again when the server finds a white
/// panel. It tells the user when a server has gone away, and when it is back.
class ScanStream {
 public:
  struct Options {
    std::chrono::duration<double> line_period;
    std::function<void(const std::string&)> say;
  };

  /// Is called on the thread of `run`.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// The lines that follow start at 0, have this calibration, and replace any before them.
    virtual void begin(const std::optional<v1::References>& references) = 0;
    virtual void add(const v1::LineResult& result, double round_trip_seconds) = 0;
  };

  /// Opens the first stream. `input` must outlive this.
  ScanStream(const ScanInput& input, client::Client client, Options options);

  [[nodiscard]] const v1::StreamOpened& opened() const { return opened_; }
  /// Without its white.
  [[nodiscard]] const std::optional<v1::FoundPanel>& panel() const { return panel_; }
  /// The one in use, which a clipped white lowers.
  [[nodiscard]] float saturation_level() const { return saturation_level_; }
  [[nodiscard]] int reconnections() const { return reconnections_; }
  /// Says those of the server's notes that it has not said yet.
  void say_new(const google::protobuf::RepeatedPtrField<std::string>& notes);

  /// For the client's `on_outage`.
  void tell_of_outage(const client::Error& error, double patience_s);

  /// Returns after the last line. Throws if that is never answered, or if no panel is found.
  void run(Listener& listener);

 private:
  [[nodiscard]] bool is_calibrated() const { return !references_ || references_->has_white(); }
  /// False if the scan has ended before this line, or nobody wants it any more.
  bool wait_for(int line, const std::stop_token& stop);
  std::span<const std::byte> read(int line, const std::stop_token& stop);
  bool take(const v1::LineResult& result, double round_trip_seconds, Listener& listener);

  const ScanInput* input_;
  Options options_;
  formats::Cube::Reader read_;
  std::optional<v1::References> references_;
  client::Client client_;
  std::optional<client::LineStream> first_stream_;  ///< Until `run` takes it.
  v1::StreamOpened opened_;

  int lines_;         ///< Past any line, until a followed scan has ended.
  int answered_ = 0;  ///< With maps, under the present calibration.
  std::optional<v1::FoundPanel> panel_;
  std::string why_uncalibrated_;
  bool is_in_outage_ = false;  ///< From a failure until the next answer.
  int reconnections_ = 0;
  float saturation_level_ = 0;
  std::vector<std::string> said_;
};

}  // namespace unscatter::cli
