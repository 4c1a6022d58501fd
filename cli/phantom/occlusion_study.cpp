#include "cli/phantom/occlusion_study.h"

#include <fmt/format.h>

#include "cli/common/console.h"
#include "core/numerics/quantile.h"
#include "formats/cubes/acquisition_time.h"
#include "formats/regions/geojson.h"

namespace unscatter::cli {
namespace {

constexpr const char* kCourseColumns =
    "scan,seconds,cuff,light,region,blood_fraction,oxygen_saturation";

/// Plain skin near the wrist, and the bruise.
std::vector<Region> phantom_regions(PictureSize size) {
  const auto within = [&](const char* name, Vertex from, Vertex to) {
    const Vertex corner{.x = std::floor(from.x * size.pixels),
                        .y = std::floor(from.y * size.lines)};
    return Region::rectangle(name, corner,
                             {.x = std::ceil(to.x * size.pixels) - corner.x,
                              .y = std::ceil(to.y * size.lines) - corner.y});
  };
  return {within("forearm", {.x = 0.56, .y = 0.64}, {.x = 0.72, .y = 0.78}),
          within("bruise", {.x = 0.33, .y = 0.55}, {.x = 0.39, .y = 0.72})};
}

std::string true_course_row(const skin::Scene& scene, const skin::Occlusion& stage,
                            const Region& region, PictureSize size) {
  std::vector<double> blood;
  std::vector<double> oxygen;
  for (const PixelRun& run : region.cover(size).runs) {
    for (int pixel = run.first; pixel < run.end; ++pixel) {
      const skin::Spot spot = stage.changed(scene.at({.line = run.line, .pixel = pixel}));
      if (spot.material == skin::Material::kSkin && spot.skin) {
        blood.push_back(spot.skin->blood_fraction);
        oxygen.push_back(spot.skin->oxygen_saturation);
      }
    }
  }
  const bool is_cuffed =
      stage.seconds > skin::Occlusion::kCuffOnS && stage.seconds <= skin::Occlusion::kCuffOffS;
  return fmt::format("{},{:g},{},{:.3f},{},{:.5f},{:.4f}\n", occlusion_scan_name(stage.scan),
                     stage.seconds, is_cuffed ? "on" : "off", stage.light, region.name,
                     quartiles(blood).median, quartiles(oxygen).median);
}

}  // namespace

std::string occlusion_scan_name(int scan) {
  return fmt::format("scan_{:03}", scan);
}

void add_occlusion_files(std::vector<formats::ResultFile>& files, int scans) {
  for (int scan = 0; scan < kMostPhantomScans; ++scan) {
    formats::add_envi_files(files, occlusion_scan_name(scan), kPhantomMark, scan < scans);
  }
  files.push_back(formats::text_file(kPhantomCourse, kCourseColumns).only_if(scans > 0));
  files.push_back(formats::text_file(kPhantomRegions, kPhantomMark).only_if(scans > 0));
}

void write_occlusion_study(formats::ResultFolder& folder, const skin::Phantom& phantom, int scans) {
  using namespace std::chrono_literals;
  constexpr auto kStart = std::chrono::sys_days(2025y / 1 / 1) + 12h;
  const PictureSize size{.pixels = phantom.format().pixels, .lines = phantom.scene().lines()};
  const std::vector<Region> regions = phantom_regions(size);
  write_references(folder, phantom);
  formats::EnviWriter truth = open_truth(folder, size.pixels, size.lines);
  std::string course = fmt::format("{}\n", kCourseColumns);
  ProgressBar bar("scans");
  for (int index = 0; index < scans; ++index) {
    const skin::Occlusion stage = skin::Occlusion::at(index, scans);
    const formats::AcquisitionTime time{
        .instant = kStart + std::chrono::milliseconds(std::lround(1e3 * stage.seconds)),
        .has_zone = true};
    formats::EnviHeader header = line_camera_header(phantom);
    header.provenance["acquisition time"] = time.text();
    formats::EnviWriter scan =
        open_counts(folder, occlusion_scan_name(index), header, "raw counts");
    write_lines(phantom, stage, scan, truth,
                [&](int lines) { bar.show(index, scans, 1.0 * lines / size.lines); });
    scan.finish();
    for (const Region& region : regions) {
      course += true_course_row(phantom.scene(), stage, region, size);
    }
  }
  truth.finish();
  folder.write(kPhantomCourse, course);
  folder.write(kPhantomRegions,
               formats::format_geojson(regions, kPhantomMark + std::string("regions")));
}

}  // namespace unscatter::cli
