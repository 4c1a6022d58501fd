#include "core/skin/fit/part_scatter.h"

namespace unscatter::skin {

PartScatter::PartScatter(const FitResult& whole, std::size_t spectra)
    : whole_(whole), sums_(whole.layout().parameters * spectra) {}

void PartScatter::add(const FitResult& part) {
  // A parameter's row follows that of the one before.
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (const double difference = part.value(0)[i] - whole_.value(0)[i];
        std::isfinite(difference)) {
      sums_[i].squares += difference * difference;
      ++sums_[i].parts;
    }
  }
}

void PartScatter::widen_deviations() {
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (const double parts = sums_[i].parts; parts > 1) {
      float& sd = whole_.sd(0)[i];
      sd = static_cast<float>(std::sqrt(sd * sd + sums_[i].squares / (parts * (parts - 1))));
    }
  }
}

}  // namespace unscatter::skin
