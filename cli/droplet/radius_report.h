#pragma once

#include <map>

#include "cli/common/console.h"
#include "core/droplets/sizing.h"
#include "figures/droplets.h"
#include "formats/text/result_folder.h"

namespace unscatter::cli {

/// Radii in order of time, as rows of CSV, as a picture and as counts, in bounded memory.
class RadiusReport {
 public:
  struct Layout {
    std::size_t colours;
    std::optional<double> period_s;
    bool has_names = false;
  };

  explicit RadiusReport(const Layout& layout) : layout_(layout) {}

  /// A movie's table and that of named diagrams are different results.
  static formats::ResultFile csv_file(bool has_names);
  [[nodiscard]] std::string csv_heading() const;

  /// Returns its row of the CSV.
  std::string add(const droplets::Sizing& sizing, const std::string& name = "");

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// How many have each flag, by its name.
  [[nodiscard]] Json flag_counts() const;
  /// A sentence for each flag that some have.
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] std::string png(const std::string& title, const std::string& subtitle) const;

  static Json json_of(const droplets::Sizing& sizing);

 private:
  Layout layout_;
  std::uint64_t count_ = 0;
  std::map<std::uint32_t, std::uint64_t> flagged_;
  figures::RadiusFigure figure_;
};

/// From --period-ms. Throws InvalidInput.
std::optional<double> period_s_of(const std::optional<double>& period_ms);

}  // namespace unscatter::cli
