#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/study/region_flags.h"
#include "cli/view/viewer.h"

namespace unscatter::cli {
namespace {

class View final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags;
    study_.add_to(flags);
    regions_.add_to(flags);
    flags.insert(flags.end(), {range_flag(ranges_),
                               {.names = "--port",
                                .target = &port_,
                                .help = "The page's port on 127.0.0.1; 0 takes any free one",
                                .placeholder = "PORT"},
                               json_flag(json_)});
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    check_within("--port", port_, {.low = 0, .high = 65'535});
    const Ranges ranges = parse_ranges(ranges_);
    Study study(ranges);
    const Study::Findings findings = study_.read_into(study);
    std::vector<std::string> notes = findings.problems;
    std::ranges::copy(findings.notes, std::back_inserter(notes));
    std::vector<std::string> maps;
    std::ranges::transform(study.styles(), std::back_inserter(maps), &figures::MapStyle::name);
    check_ranges_name_maps(ranges, maps);
    const std::vector<Study::Scan> scans = study.scans();

    LazyConnection connection(connection_);
    catch_interrupts();
    const Viewer viewer(
        study, connection,
        {.port = port_,
         .title =
             study_.folders.size() == 1 ? study_.folders[0] : fmt::format("{} scans", scans.size()),
         .notes = notes,
         .regions = regions_.read(),
         .baseline = find_baseline(study_.baseline, scans, moments_of(scans, study_.interval_s)),
         .interval_s = study_.interval_s});
    if (json_) {
      print_json({{"address", viewer.address()}, {"scans", scans.size()}});
    } else {
      fmt::print("Open {} in a browser. Ctrl-C ends the viewer.\n", viewer.address());
      check_standard_output();
    }
    wait_for_interrupt();
  }

 private:
  StudyFlags study_;
  RegionFlags regions_;
  std::vector<std::string> ranges_;
  int port_ = 0;
  bool json_ = false;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> view_command() {
  return std::make_unique<View>();
}

}  // namespace unscatter::cli
