#include "core/droplets/sizing.h"

namespace unscatter::droplets {

double Solution::cost() const {
  double sum = 0;
  for (const double residual : residuals) {
    sum += 2 * std::log(residual);
  }
  return sum;
}

const Solution* Sizing::answer() const {
  return solutions.empty() ? nullptr : &solutions[chosen];
}

const Solution* Sizing::runner_up() const {
  return solutions.size() < 2 ? nullptr : &solutions[chosen == 0 ? 1 : 0];
}

std::optional<double> Sizing::ambiguity() const {
  if (runner_up() == nullptr) {
    return std::nullopt;
  }
  const auto colours = static_cast<double>(answer()->residuals.size());
  return std::exp((answer()->cost() - runner_up()->cost()) / (2 * colours));
}

std::uint32_t Sizing::flags() const {
  if (answer() == nullptr) {
    return input_flags | (was_fitted && (input_flags & kDamaged) == 0 ? kNoSignal : 0U);
  }
  constexpr double kNearlyAsGood = 0.9;
  return input_flags | (answer()->is_on_the_edge ? kOnTheEdge : 0U) |
         (ambiguity().value_or(0) > kNearlyAsGood ? kAmbiguous : 0U) |
         (chosen != 0 ? kMovedByTrack : 0U);
}

}  // namespace unscatter::droplets
