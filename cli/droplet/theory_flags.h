#pragma once

#include "cli/common/command.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::cli {

/// What is known of the droplet. Its scatterers and radii throw InvalidInput.
struct TheoryFlags {
  std::vector<std::string> indices;
  std::vector<std::string> absorption_indices;
  std::vector<std::string> polarisations;
  std::string radius_nm;
  bool track = false;

  void add_to(std::vector<Flag>& flags, bool required);

  [[nodiscard]] bool is_given() const {
    return !indices.empty() || !absorption_indices.empty() || !polarisations.empty() ||
           !radius_nm.empty() || track;
  }

  /// `colours` has a name for each, for messages.
  [[nodiscard]] std::vector<v1::Scatterer> scatterers(
      const std::vector<std::string>& colours) const;
  [[nodiscard]] v1::RadiusGrid radii() const;
};

/// The numbers of a flag that is given once for each colour. Throws InvalidInput.
std::vector<double> for_each_colour(const char* flag, const std::vector<std::string>& texts,
                                    const std::vector<std::string>& colours);

}  // namespace unscatter::cli
