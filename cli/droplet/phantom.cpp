#include "core/droplets/phantom.h"

#include <fmt/format.h>

#include "cli/common/console.h"
#include "cli/droplet/commands.h"
#include "core/base/parallel.h"
#include "formats/droplets/optics_file.h"
#include "formats/droplets/synthetic_movie.h"

namespace unscatter::cli {
namespace {

class DropletPhantom final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {
        output_flag(output_),
        {.names = "--frames",
         .target = &frames_,
         .help = "Of 614,400 bytes each",
         .placeholder = "N"},
        {.names = "--first-nm",
         .target = &first_nm_,
         .help = "The first frame's radius",
         .placeholder = "R"},
        {.names = "--last-nm", .target = &last_nm_, .help = "The last one's", .placeholder = "R"},
        {.names = "--noise",
         .target = &noise_,
         .help = "As a share of a pixel's signal, and as much of the mean signal",
         .placeholder = "SD"},
        {.names = "--seed", .target = &seed_, .help = "For the noise", .placeholder = "N"}};
  }

  void run() override {
    constexpr double kPeriodS = 0.04;
    constexpr int kAtOnce = 16;
    check_within("--frames", frames_, {.low = 1, .high = 3000});
    check_within("--first-nm", first_nm_, {.low = 100, .high = 100'000});
    check_within("--last-nm", last_nm_, {.low = 100, .high = 100'000});
    check_within("--noise", noise_, {.low = 0, .high = 1});
    catch_interrupts();
    formats::ResultFolder folder(output_,
                                 {formats::text_file("movie.avi", formats::kSyntheticMovieMark),
                                  formats::text_file("truth.csv", "index,time_s,radius_nm\n0,0,"),
                                  formats::optics_file("truth.toml")});
    formats::OutputFile& movie = folder.open("movie.avi");
    const droplets::Optics optics = droplets::misaligned_preset();
    const droplets::Phantom phantom(optics, droplets::glycol());

    ProgressBar bar("frames");
    movie.append(formats::avi_heading(optics.sensor.mosaic(), frames_, kPeriodS));
    std::string truth = "index,time_s,radius_nm\n";
    for (int first = 0; first < frames_; first += kAtOnce) {
      std::vector<std::vector<std::uint16_t>> frames(std::min(kAtOnce, frames_ - first));
      for_each_in_parallel(
          std::ssize(frames),
          [&](int i) {
            frames[i] = phantom.frame(radius_nm(first + i), noise_, droplets::Packing::kPike,
                                      (seed_ << 16U) + first + i);
          },
          interrupted);
      for (int index = first; const std::vector<std::uint16_t>& frame : frames) {
        movie.append(formats::avi_frame_heading(optics.sensor.mosaic()));
        movie.append(std::as_bytes(std::span(frame)));
        truth += fmt::format("{},{:g},{:.2f}\n", index, index * kPeriodS, radius_nm(index));
        bar.show(++index, frames_);
      }
    }
    folder.write("truth.csv", truth);
    folder.write("truth.toml", formats::format_optics(optics));
    commit(folder);
    const std::vector<droplets::Scatterer> liquid = droplets::glycol();
    fmt::print(
        "movie.avi, truth.csv and truth.toml are in {}. For `droplet movie`, the droplet has\n"
        "  --index {} --polarisation perpendicular --index {} --polarisation parallel\n",
        output_, liquid[0].index.real, liquid[1].index.real);
  }

 private:
  [[nodiscard]] double radius_nm(int index) const {
    return droplets::evaporated_radius_nm(first_nm_, last_nm_,
                                          index / std::max(frames_ - 1.0, 1.0));
  }

  std::string output_;
  int frames_ = 200;
  double first_nm_ = 15'000;
  double last_nm_ = 1000;
  double noise_ = 0.05;
  std::uint64_t seed_ = 1;
};

}  // namespace

std::unique_ptr<Command> droplet_phantom_command() {
  return std::make_unique<DropletPhantom>();
}

}  // namespace unscatter::cli
