#include "core/mie/diagram_fit.h"

#include <algorithm>

namespace unscatter::mie {
namespace {

/// Copies a diagram at a peak of 1, so that its squares stay within float's range. One with too
/// few angles would fit any radius, and is made dark.
void copy_scaled(std::span<const float> diagram, float* out) {
  double peak = 0;
  int known = 0;
  for (const float value : diagram) {
    if (is_finite(value)) {
      peak = std::max<double>(peak, std::abs(value));
      ++known;
    }
  }
  if (peak > 0 && known >= kLeastAngles) {
    std::ranges::transform(diagram, out, [&](float value) {
      return is_finite(value) ? static_cast<float>(value / peak) : kNaN;
    });
  }
}

}  // namespace

std::uint64_t DiagramFit::device_bytes(const Theory& theory) {
  return Table::device_bytes(theory) + Matcher::device_bytes(theory, kAtOnce);
}

DiagramFit::DiagramFit(const Theory& theory, std::vector<std::span<const float>> diagrams,
                       std::unique_ptr<Workspace> workspace)
    : theory_(&theory),
      diagrams_(std::move(diagrams)),
      count_(diagrams_.front().size() / theory.colours.front().angles_deg.size()),
      workspace_(std::move(workspace)),
      table_(theory, *workspace_),
      matcher_(table_, *workspace_, kAtOnce),
      agenda_(*workspace_) {}

bool DiagramFit::advance(const Slice& slice, StepObserver& observer) {
  if (!has_table_) {
    has_table_ = table_.advance(slice, observer);
    return false;
  }
  if (started_ == 0) {
    start_some();
  }
  if (agenda_.work(slice, observer)) {
    const std::size_t each = matcher_.minima_each();
    std::vector<Minimum> minima = workspace_->read(matcher_.minima(), started_ * each);
    for (int i = 0; i < started_; ++i) {
      sizings_.push_back(matcher_.sizing(std::span(minima).subspan(i * each, each)));
    }
    started_ = 0;
  }
  return sizings_.size() == count_;
}

void DiagramFit::start_some() {
  started_ = static_cast<int>(std::min<std::size_t>(kAtOnce, count_ - sizings_.size()));
  std::vector<float> rows(started_ * table_.row_length());
  for (int i = 0; i < started_; ++i) {
    for (std::size_t colour = 0; colour < diagrams_.size(); ++colour) {
      const std::size_t angles = theory_->colours[colour].angles_deg.size();
      copy_scaled(diagrams_[colour].subspan((sizings_.size() + i) * angles, angles),
                  &rows[i * table_.row_length() + table_.start_of(colour)]);
    }
  }
  workspace_->write<float>(matcher_.diagrams(), rows);
  matcher_.add_passes(agenda_, started_);
}

}  // namespace unscatter::mie
