#include "cli/bench/figures.h"

#include <fmt/format.h>

namespace unscatter::cli {
namespace {

std::string rounded(double value) {
  return value >= 1000 && value < 1e5 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace

void Figures::heading(const std::string& text) const {
  if (!json_) {
    fmt::print("\n{}\n", text);
  }
}

void Figures::add(const std::string& name, double value, std::optional<double> bare) {
  all_[name] = value;
  if (bare) {
    all_["bare_grpc"][name] = *bare;
  }
  if (!json_) {
    fmt::print("  {:<44}{:>9}{}\n", name, rounded(value),
               bare ? fmt::format("   (bare gRPC: {})", rounded(*bare)) : "");
  }
}

void Figures::finish(const std::string& device_kind, const std::string& device_name) {
  if (json_) {
    all_["device"] = {{"kind", device_kind}, {"name", device_name}};
    print_json(all_);
  } else {
    fmt::print("\nMeasured on {}.\n", device_name);
  }
}

}  // namespace unscatter::cli
