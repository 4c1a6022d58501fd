#pragma once

#include <map>

#include "formats/spectra/spectra_file.h"
#include "formats/text/result_folder.h"
#include "unscatter/v1/spectra.pb.h"

namespace unscatter::cli {

/// The fits of a file's spectra, gathered from one call or several.
class FitReport {
 public:
  /// `file` holds the values that were fitted, and must outlive this.
  explicit FitReport(const formats::SpectraFile& file) : file_(&file) {}

  /// The next spectra's.
  /// `bands` are those of the file's that it was fitted on.
  void add(const v1::FitResponse& response, std::span<const std::size_t> bands);

  [[nodiscard]] bool has(const std::string& name) const;

  void print_table(const std::vector<std::string>& parameters) const;
  /// A list, with one object for each spectrum.
  [[nodiscard]] std::string json() const;
  /// fits.csv, fits.json and fits.png, and a CSV of each kind of curve.
  static std::vector<formats::ResultFile> files(bool with_dermal_absorption);
  void save(formats::ResultFolder& folder, const std::string& title) const;

 private:
  struct Column {
    std::string name;
    std::vector<float> values;
  };

  [[nodiscard]] const std::vector<float>& column(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> confounded(std::size_t spectrum) const;
  [[nodiscard]] std::vector<std::string> at_bounds(std::size_t spectrum) const;
  [[nodiscard]] std::string remarks(std::size_t spectrum) const;
  [[nodiscard]] std::string table_csv() const;
  [[nodiscard]] std::string curves_csv(const std::vector<float>& curves) const;
  [[nodiscard]] std::string png(const std::string& title) const;

  const formats::SpectraFile* file_;
  v1::FitSettings used_;
  std::vector<std::string> fitted_;
  std::vector<Column> columns_;
  std::vector<std::uint32_t> flags_;
  std::vector<std::uint32_t> confounded_;
  std::vector<float> correlations_;
  std::vector<float> curves_;
  std::vector<float> dermal_;
};

}  // namespace unscatter::cli
