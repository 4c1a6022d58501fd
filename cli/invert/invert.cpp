#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/invert/study_run.h"
#include "cli/study/study_list.h"

namespace unscatter::cli {
namespace {

void print_run(const ScanRecord& record) {
  const Json run = record.describe();
  const int frames = run["frames"];
  fmt::print("Inverted {}{} lines of {} pixels x {} bands in {:.3g} s, on {}.\n",
             frames > 1 ? fmt::format("{} frames of ", frames) : "",
             run["lines"].get<int>() / frames, run["pixels"].get<int>(), run["bands"].get<int>(),
             run["seconds"].get<double>(), run["device"]["name"].get<std::string>());
  for (const auto& [label, key] : {std::pair("Maps:", "maps"), std::pair("Picture:", "picture"),
                                   std::pair("Report:", "report"), std::pair("TIFF:", "ome_tiff"),
                                   std::pair("Dermis:", "dermal_absorption")}) {
    if (!run[key].is_null()) {
      fmt::print("  {:<10}{}\n", label, run[key].get<std::string>());
    }
  }
  record.summary().print();
  check_standard_output();
}

class Invert final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "SCAN",
         .target = &paths_,
         .help =
             "Cubes or videos as ENVI, .npy, TIFF, HDF5, .mat or TIVITA's .dat, cameras' capture "
             "folders, or a folder of those; FILE:NAME takes one of a file's arrays",
         .required = true},
        output_flag(flags_.folder)};
    scan_.add_to(flags);
    flags_.add_to(flags);
    return flags;
  }

  void run() override {
    const std::vector<formats::StudyScan> scans = find_scans();
    if (scans.size() == 1 && !is_study(flags_.folder)) {
      invert_one(scans[0].path);
      return;
    }
    if (!flags_.truth.empty()) {
      throw InvalidInput("--truth is for one scan in a folder of its own, and not for a study");
    }
    // Or else each scan would fail for it.
    const skin::Model checked(scan_.model.settings());
    Inversion inversion(flags_, flags_.folder);
    invert_study(scans, scan_, inversion);
  }

 private:
  [[nodiscard]] std::vector<formats::StudyScan> find_scans() {
    if (scan_.follow) {
      if (paths_.size() > 1) {
        throw InvalidInput(
            fmt::format("--follow is for one scan, and there are {}", paths_.size()));
      }
      std::vector<formats::StudyScan> scans = {{.path = paths_[0]}};
      formats::name_scans(scans);
      return scans;
    }
    formats::StudySearch search{
        .passed_over = {flags_.folder, flags_.truth},
        .folders_are_videos = scan_.camera.video || !scan_.camera.mosaic.empty()};
    for (const std::string* path : scan_.paths()) {
      search.passed_over.emplace_back(*path);
    }
    std::vector<std::string> notes;
    std::vector<formats::StudyScan> scans =
        formats::find_scans({paths_.begin(), paths_.end()}, search, notes);
    if (!search.folders_are_videos || scans.size() > 1) {
      say_notes(notes);
    }
    if (scans.empty()) {
      throw InvalidInput("all of these files are references or results; expected a scan");
    }
    return scans;
  }

  void invert_one(const formats::Path& path) {
    scan_.scan = path.string();
    const ScanInput input(scan_);
    say_notes(input.notes);
    const std::string name = input.scan.path.filename().string();
    Inversion inversion(flags_, name);
    auto bar = std::make_unique<ProgressBar>(fmt::format("{}s", input.unit()));
    std::string status;
    inversion.invert(
        input, {.folder = flags_.folder, .name = name},
        {.say = say, .show_progress = [&](int done, int all) { bar->show(done, all); }},
        [&](const ScanRecord& record) {
          bar.reset();
          flags_.json ? print_json(record.describe()) : print_run(record);
          status = fmt::format("Finished: {} {}s", record.answers(), input.unit());
        });
    inversion.finish(status);
  }

  std::vector<std::string> paths_;
  ScanFlags scan_;
  InvertFlags flags_;
};

}  // namespace

std::unique_ptr<Command> invert_command() {
  return std::make_unique<Invert>();
}

}  // namespace unscatter::cli
