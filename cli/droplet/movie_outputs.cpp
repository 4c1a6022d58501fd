#include "cli/droplet/movie_outputs.h"

#include <fmt/format.h>

#include "unscatter/array.h"
#include "wire/droplets.h"

namespace unscatter::cli {
namespace {

std::vector<std::string> channels_of(const v1::FramesOpened& opened) {
  std::vector<std::string> names;
  for (const droplets::Colour& colour : wire::from_wire(opened.setup().optics()).colours) {
    names.emplace_back(colour.name());
  }
  return names;
}

std::string angles_csv(const v1::FramesOpened& opened) {
  const std::vector<std::string> channels = channels_of(opened);
  const std::vector<double> angles = v1::elements<double>(opened.scattering_angles_deg());
  const std::size_t count = angles.size() / channels.size();
  std::string text = fmt::format("sample,{}_deg\n", fmt::join(channels, "_deg,"));
  for (std::size_t sample = 0; sample < count; ++sample) {
    text += std::to_string(sample);
    for (std::size_t at = sample; at < angles.size(); at += count) {
      text += fmt::format(",{:.5f}", angles[at]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace

void MovieOutputs::add_files(std::vector<formats::ResultFile>& files, bool with_radii) {
  formats::add_envi_files(files, "diagrams", "Scattering diagrams: a line for each frame");
  files.insert(files.end(), {formats::text_file("angles.csv", "_deg\n0,"),
                             RadiusReport::csv_file(/*has_names=*/false).only_if(with_radii),
                             formats::picture_file("radii.png", "droplets").only_if(with_radii)});
}

MovieOutputs::MovieOutputs(formats::ResultFolder& folder, const v1::FramesOpened& opened,
                           std::optional<double> period_s, bool track)
    : folder_(&folder),
      missing_(opened.scattering_angles_deg().data().size() / sizeof(double), kNaN),
      diagrams_(
          folder, "diagrams",
          {.samples = static_cast<int>(opened.scattering_angles_deg().shape(1)),
           .bands = opened.pixels_size(),
           .band_names = channels_of(opened),
           .description =
               "Scattering diagrams: a line for each frame. angles.csv has the samples' angles."}),
      report_({.colours = static_cast<std::size_t>(opened.pixels_size()), .period_s = period_s}) {
  folder.write("angles.csv", angles_csv(opened));
  if (!opened.setup().scatterers().empty()) {
    radii_ = &folder.open("radii.csv");
    radii_->append(report_.csv_heading());
    radii_bytes_ = report_.csv_heading().size();
  }
  if (track) {
    track_.emplace();
  }
}

void MovieOutputs::add(std::uint64_t index, const v1::SizedFrame& frame) {
  add_damaged_until(index);
  has_whole_frames_ = true;
  add_next(std::as_bytes(std::span(frame.diagrams().data())), wire::from_wire(frame.sizing()));
}

void MovieOutputs::add_damaged_until(std::uint64_t end) {
  while (frames_ < end) {
    add_next(std::as_bytes(std::span(missing_)), {.input_flags = droplets::kDamaged});
  }
}

void MovieOutputs::add_next(std::span<const std::byte> diagrams, droplets::Sizing sizing) {
  diagrams_.append(diagrams);
  sizing.was_fitted = radii_ != nullptr;
  if (track_) {
    track_->add(frames_, std::move(sizing));
    write(track_->take_settled());
  } else {
    write({{.index = frames_, .sizing = std::move(sizing)}});
  }
  ++frames_;
}

void MovieOutputs::write(const std::vector<droplets::Track::Entry>& entries) {
  for (const droplets::Track::Entry& entry : entries) {
    const std::string row = report_.add(entry.sizing);
    if (radii_ != nullptr) {
      radii_->append(row);
      radii_bytes_ += row.size();
    }
  }
}

void MovieOutputs::finish(bool is_complete) {
  if (is_complete) {
    diagrams_.finish();
  } else {
    diagrams_.finish_incomplete(static_cast<int>(frames_));
  }
  if (radii_ != nullptr) {
    radii_->truncate(radii_bytes_);
  }
}

void MovieOutputs::add_the_rest(const std::string& title, bool is_complete) {
  if (track_) {
    write(track_->take());
  }
  if (radii_ != nullptr) {
    folder_->write("radii.png",
                   report_.png(title, fmt::format("{} frames{}", frames_,
                                                  is_complete ? "" : ", and not the whole movie")));
  }
}

}  // namespace unscatter::cli
