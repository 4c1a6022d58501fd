// What a command that runs an .mci file does before and after the photons are walked.
#pragma once

#include <span>

#include <nlohmann/json.hpp>

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "formats/mcml/mci.h"

namespace unscatter::cli {

struct McmlFlags {
  std::string input;
  std::string output = ".";
  std::optional<double> photons;
  std::optional<std::uint64_t> seed;
  std::optional<double> standard_error;
  std::optional<double> relative_error;
  std::string standard_error_of = "diffuse_reflectance";
  std::string beam = "pencil";
  double beam_radius_cm = 0;
  std::optional<double> beam_aperture;
  std::vector<std::string> fibres;
  std::string roulette = "fast";
  std::optional<double> max_steps;
  bool totals_only = false;
  bool plot = false;
  bool json = false;

  std::vector<Flag> flags();
};

/// The file's runs as the flags change them, all checked. Throws InvalidInput.
std::vector<formats::MciRun> plan_runs(const McmlFlags& flags, formats::MciFile file);

/// As many of the first runs as one batch can take, and at least one.
std::span<const formats::MciRun> first_batch(std::span<const formats::MciRun> runs,
                                             std::uint64_t max_photons);

std::vector<mcml::Run> runs_of(std::span<const formats::MciRun> named);

/// Writes each run's files as its result comes, and prints the totals.
class McmlReport {
 public:
  /// Throws as formats::ResultFolder does, so that no work is lost to a fault of the outputs later.
  McmlReport(const McmlFlags& flags, std::span<const formats::MciRun> runs);

  void add(const formats::MciRun& input, const mcml::Result& result, std::uint64_t seed,
           const std::string& device);

  /// What has been added, for `restore` in another process. That throws InvalidInput unless the
  /// files of those `inputs` are in the output folder.
  [[nodiscard]] std::string saved() const;
  void restore(std::string_view saved, std::span<const formats::MciRun> inputs);

  [[nodiscard]] std::size_t finished_runs() const { return runs_.size(); }
  void finish(double seconds) const;

 private:
  McmlFlags flags_;
  formats::ResultFolder folder_;
  Json runs_ = Json::array();
};

}  // namespace unscatter::cli
