#pragma once

#include "cli/common/connection.h"
#include "cli/study/region_table.h"
#include "core/base/stopwatch.h"
#include "core/numerics/log_histogram.h"
#include "server/http/http_server.h"

namespace unscatter::cli {

/// Serves the page in page/ on loopback, and what it asks of a study. Thread-safe.
///
/// The page computes no statistic. It sends its regions here, so its numbers are those of
/// `regions`.
class Viewer {
 public:
  struct Options {
    int port = 0;  ///< 0 takes any free one.
    std::string title;
    std::vector<std::string> notes;
    std::vector<Region> regions;
    std::size_t baseline = 0;
    std::optional<double> interval_s;
    bool is_live = false;  ///< The study may change, until `finish`.
  };

  /// `study` and `connection` must outlive this.
  Viewer(Study& study, LazyConnection& connection, Options options);

  [[nodiscard]] std::string address() const;

  /// What a live page says at its top.
  void show_status(std::string status);
  void count_answer(double round_trip_seconds, double kernel_seconds);
  void finish(std::string status);

  /// Returns at an interrupt, or, unless a person at a terminal can give one, once no page is open.
  void linger() const;

 private:
  using Query = server::HttpServer::Query;

  struct Progress {
    bool is_live;
    std::string status;
    LogHistogram round_trip;
    LogHistogram kernels;
    std::optional<Stopwatch> since_request;
  };

  struct Picture {
    int edition;
    int frame;

    auto operator<=>(const Picture&) const = default;
  };

  struct Known {
    int lines = -1;  ///< Those of the frame that had come.
    std::vector<RegionMeasure> measures;
  };

  /// The page's latest regions, and what is known of them.
  struct Measured {
    std::string geojson;
    std::vector<Region> regions;
    std::map<Picture, Known> known;
  };

  [[nodiscard]] server::HttpServer::Routes routes();
  [[nodiscard]] server::HttpServer::Posts posts();
  [[nodiscard]] server::HttpReply describe_study();
  [[nodiscard]] server::HttpReply table(const Query& query, const std::string& geojson);
  [[nodiscard]] FitSpectrum fitter() const;
  /// These need `measuring_`.
  void take_regions(const std::string& geojson);
  std::vector<RegionMeasure> measures_of(Picture picture);
  std::vector<RegionMeasure> compared(Picture picture, Picture baseline);

  Study* study_;
  LazyConnection* connection_;
  Options options_;
  mutable std::mutex mutex_;
  Progress progress_;
  std::mutex measuring_;
  Measured measured_;
  server::HttpServer http_;  ///< Last, since its threads use the rest.
};

}  // namespace unscatter::cli
