// The flags that say outright how a table is read.
#pragma once

#include "cli/common/command.h"
#include "formats/spectra/spectra_file.h"

namespace unscatter::cli {

class CellFlags {
 public:
  void add_to(std::vector<Flag>& flags);
  [[nodiscard]] formats::CellHints hints() const;

 private:
  std::string delimiter_ = "auto";
  std::string lines_;
};

class SpectraFlags {
 public:
  void add_to(std::vector<Flag>& flags);
  [[nodiscard]] formats::SpectraHints hints() const;

 private:
  CellFlags cells_;
  formats::SpectraHints hints_;
  std::string layout_ = "auto";
  std::optional<std::uint64_t> wavelength_line_;
};

}  // namespace unscatter::cli
