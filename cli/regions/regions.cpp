#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/regions/region_report.h"
#include "cli/study/region_flags.h"
#include "core/base/text.h"
#include "figures/time_courses.h"
#include "formats/regions/label_image.h"

namespace unscatter::cli {
namespace {

/// Entry by entry, since a long video's would be large as one value.
void write_json_list(const RegionTable& table, const std::function<void(std::string_view)>& write) {
  const char* before = "[";
  for (std::size_t moment = 0; moment < table.moments.size(); ++moment) {
    for (std::size_t region = 0; region < table.regions.size(); ++region) {
      write(std::exchange(before, ",") + to_text(table.describe(moment, region)));
    }
  }
  write("]\n");
}

class RegionFiles {
 public:
  /// `output` is a folder, or the CSV file's own name.
  RegionFiles(const formats::Path& output, const std::vector<formats::Path>& inputs)
      : stem_(output.extension() == ".csv" ? output.stem().string() : "regions"),
        folder_(output.extension() == ".csv" ? output.parent_path() : output,
                {formats::text_file(stem_ + ".csv", kRegionColumns),
                 formats::text_file(stem_ + ".json", "\"doubtful_pixels\":"),
                 formats::picture_file(stem_ + ".png", figures::kTimeCoursesSubject)},
                inputs) {}

  void write(const RegionTable& table, const std::vector<figures::MapStyle>& styles) {
    formats::OutputFile& csv = folder_.open(stem_ + ".csv");
    csv.append(fmt::format("{}\n", kRegionColumns));
    for (std::size_t moment = 0; moment < table.moments.size(); ++moment) {
      csv.append(table.csv_rows(moment));
    }
    write_json_list(table,
                    [&file = folder_.open(stem_ + ".json")](auto text) { file.append(text); });
    folder_.write(stem_ + ".png", plot_regions(table, styles));
    commit(folder_);
    say(fmt::format("Wrote {0}.csv, {0}.json and {0}.png.", (folder_ / stem_).string()));
  }

 private:
  std::string stem_;
  formats::ResultFolder folder_;
};

class MeasureRegions final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags;
    regions_.add_to(flags);
    flags.push_back(
        {.names = "--labels",
         .target = &labels_,
         .help = "A picture of the maps' size, with a number or a colour for each region",
         .placeholder = "FILE.png"});
    study_.add_to(flags);
    flags.insert(
        flags.end(),
        {{.names = "--no-fit", .target = &no_fit_, .help = "Do not fit the regions' mean spectra"},
         {.names = "-o,--output",
          .target = &output_,
          .help = "The folder for regions.csv, .json and .png, or another name for that CSV",
          .placeholder = "OUT"},
         json_flag(json_)});
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    const std::vector<Region> regions = read_regions();
    Study study;
    const bool has_all_scans = study_.read_into(study).problems.empty();
    RegionTable table{.scans = study.scans()};
    table.moments = moments_of(table.scans, study_.interval_s);
    table.baseline = find_baseline(study_.baseline, table.scans, table.moments);
    std::ranges::transform(regions, std::back_inserter(table.regions), &Region::name);
    std::optional<RegionFiles> files;
    if (!output_.empty()) {
      std::vector<formats::Path> inputs(regions_.outlines.begin(), regions_.outlines.end());
      inputs.emplace_back(labels_);
      files.emplace(output_, inputs);
    }

    catch_interrupts();
    measure(study, regions, table);
    if (table.moments.size() > 1 && std::isnan(table.moments[0].seconds)) {
      say("Note: not every scan or frame states a time of its own, so they are counted; see "
          "--interval-s.");
    }
    say_remarks(table);
    const std::size_t misplaced = count_misplaced(table);
    if (files && misplaced < regions.size()) {
      files->write(table, study.styles());
    }
    json_ ? write_json_list(table, [](auto text) { fmt::print("{}", text); })
          : print_regions(table);
    check_standard_output();
    if (misplaced > 0) {
      throw InvalidInput(fmt::format("{} of {} regions could not be placed on any picture",
                                     misplaced, regions.size()));
    }
    if (!has_all_scans) {
      throw InvalidInput("some scans were left out; the others were measured");
    }
  }

 private:
  [[nodiscard]] std::vector<Region> read_regions() const {
    std::vector<Region> regions = regions_.read();
    if (!labels_.empty()) {
      std::ranges::move(formats::read_label_image(labels_), std::back_inserter(regions));
      make_names_distinct(regions);
    }
    if (regions.empty()) {
      throw InvalidInput("no region is given; expected --region, --regions or --labels");
    }
    return regions;
  }

  void measure(const Study& study, const std::vector<Region>& regions, RegionTable& table) const {
    LazyConnection connection(connection_);
    const FitSpectrum fit = [&](const v1::FitRequest& request) {
      stop_if_interrupted();
      return connection.client().fit(request);
    };
    std::vector<std::string> without_fit;
    ProgressBar bar("pictures");
    const auto open = [&](const Moment& moment) {
      return study.open(table.scans[moment.scan].edition);
    };
    const auto measure_in = [&](const Moment& moment) {
      stop_if_interrupted();
      return measure_regions(*open(moment), moment.frame, regions, no_fit_ ? nullptr : fit);
    };
    const std::vector<RegionMeasure> baseline = measure_in(table.moments[table.baseline]);
    for (const Moment& moment : table.moments) {
      const auto scan = open(moment);
      table.measures.push_back(table.measures.size() == table.baseline ? baseline
                                                                       : measure_in(moment));
      compare_regions(table.measures.back(), baseline, *scan, fit);
      if (!no_fit_ && moment.frame == 0 && scan->spectra() == nullptr) {
        without_fit.push_back(scan->facts().name + ": " + scan->why_no_spectra());
      }
      bar.show(table.measures.size(), table.moments.size());
    }
    if (!without_fit.empty()) {
      say(fmt::format(
          "Note: {} of {} scans are not at hand, so their mean spectra are not fitted. {}.",
          without_fit.size(), table.scans.size(), printable(without_fit[0])));
    }
  }

  static std::size_t count_misplaced(const RegionTable& table) {
    std::size_t count = 0;
    for (std::size_t region = 0; region < table.regions.size(); ++region) {
      count += std::ranges::none_of(table.measures,
                                    [&](const auto& moment) { return moment[region].is_placed; })
                   ? 1
                   : 0;
    }
    return count;
  }

  RegionFlags regions_;
  std::string labels_;
  StudyFlags study_;
  bool no_fit_ = false;
  std::string output_;
  bool json_ = false;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> regions_command() {
  return std::make_unique<MeasureRegions>();
}

}  // namespace unscatter::cli
