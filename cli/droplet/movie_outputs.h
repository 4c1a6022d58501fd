#pragma once

#include "cli/droplet/radius_report.h"
#include "core/droplets/track.h"
#include "formats/cubes/envi_writer.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::cli {

/// Writes a movie's diagrams and radii as they come, in bounded memory.
class MovieOutputs {
 public:
  static void add_files(std::vector<formats::ResultFile>& files, bool with_radii);

  /// `folder` must outlive this. If the stream has no scatterers, there are only diagrams.
  MovieOutputs(formats::ResultFolder& folder, const v1::FramesOpened& opened,
               std::optional<double> period_s, bool track);

  /// The frames before it that were not added are damaged.
  void add(std::uint64_t index, const v1::SizedFrame& frame);
  void add_damaged_until(std::uint64_t end);

  /// The track's last radii, and the picture.
  void add_the_rest(const std::string& title, bool is_complete);
  /// Needs no more room on the disk. An incomplete movie's diagrams say so in their header.
  void finish(bool is_complete);

  [[nodiscard]] std::uint64_t frames() const { return frames_; }
  [[nodiscard]] bool has_whole_frames() const { return has_whole_frames_; }
  [[nodiscard]] const RadiusReport& report() const { return report_; }

 private:
  void add_next(std::span<const std::byte> diagrams, droplets::Sizing sizing);
  void write(const std::vector<droplets::Track::Entry>& entries);

  formats::ResultFolder* folder_;
  std::vector<float> missing_;  ///< A damaged frame's diagrams.
  formats::EnviWriter diagrams_;
  formats::OutputFile* radii_ = nullptr;
  std::size_t radii_bytes_ = 0;  ///< Of its whole rows.
  std::optional<droplets::Track> track_;
  RadiusReport report_;
  std::uint64_t frames_ = 0;
  bool has_whole_frames_ = false;
};

}  // namespace unscatter::cli
