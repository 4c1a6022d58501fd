#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "cli/common/console.h"

namespace unscatter::cli {

/// A benchmark's figures, printed as they come or gathered for JSON.
class Figures {
 public:
  explicit Figures(bool json) : json_(json) {}

  void heading(const std::string& text) const;

  /// `bare` is what gRPC alone takes for the same messages.
  void add(const std::string& name, double value, std::optional<double> bare = {});

  void finish(const std::string& device_kind, const std::string& device_name);

 private:
  bool json_;
  Json all_;
};

}  // namespace unscatter::cli
