// What a command that runs an .mci file does before and after the photons are walked.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/console.h"
#include "formats/mci.h"

namespace unscatter::cli {

struct McmlFlags {
  std::string input;
  std::string output = ".";
  std::optional<double> photons;
  std::optional<std::uint64_t> seed;
  std::optional<double> standard_error;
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
std::vector<formats::MciRun> plan_runs(const McmlFlags& flags);

/// Writes each run's files as its result comes, and prints the totals.
class McmlReport {
 public:
  /// Throws if the output folder cannot be written to, so that no work is lost to that later.
  explicit McmlReport(McmlFlags flags);

  void add(const formats::MciRun& input, const mcml::Result& result, std::uint64_t seed,
           const std::string& device);

  void finish(double seconds) const;

 private:
  McmlFlags flags_;
  Json runs_ = Json::array();
};

}  // namespace unscatter::cli
