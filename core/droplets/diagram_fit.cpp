#include "core/droplets/diagram_fit.h"

#include <algorithm>

namespace unscatter::droplets {
namespace {

/// Copies a diagram at a peak of 1, so that its squares stay within float's range. One with too
/// few angles would fit any radius, and is made dark.
void copy_scaled(std::span<const float> diagram, const std::vector<float>& weights, float* out) {
  const auto is_known = [&](std::size_t angle) {
    return is_finite(diagram[angle]) && (weights.empty() || weights[angle] > 0);
  };
  double peak = 0;
  int known = 0;
  for (std::size_t angle = 0; angle < diagram.size(); ++angle) {
    if (is_known(angle)) {
      peak = std::max<double>(peak, std::abs(diagram[angle]));
      ++known;
    }
  }
  for (std::size_t angle = 0; peak > 0 && known >= kLeastAngles && angle < diagram.size();
       ++angle) {
    out[angle] = is_known(angle) ? static_cast<float>(diagram[angle] / peak) : kNaN;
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
      queue_(*workspace_) {}

bool DiagramFit::advance(const Slice& slice, StepObserver& observer) {
  if (!has_table_) {
    has_table_ = table_.advance(slice, observer);
    return false;
  }
  if (started_ == 0) {
    start_some();
  }
  if (queue_.work(slice, observer)) {
    const std::size_t each = matcher_.minima_each();
    std::vector<Minimum> minima = workspace_->read(matcher_.minima(), started_ * each);
    for (int i = 0; i < started_; ++i) {
      sizings_.push_back(matcher_.sizing(&rows_[i * table_.row_length()],
                                         std::span(minima).subspan(i * each, each)));
    }
    started_ = 0;
  }
  return sizings_.size() == count_;
}

void DiagramFit::start_some() {
  started_ = static_cast<int>(std::min<std::size_t>(kAtOnce, count_ - sizings_.size()));
  rows_.assign(started_ * table_.row_length(), 0);
  for (int i = 0; i < started_; ++i) {
    for (std::size_t colour = 0; colour < diagrams_.size(); ++colour) {
      const std::size_t angles = theory_->colours[colour].angles_deg.size();
      copy_scaled(diagrams_[colour].subspan((sizings_.size() + i) * angles, angles),
                  theory_->colours[colour].response.weights,
                  &rows_[i * table_.row_length() + table_.start_of(colour)]);
    }
  }
  workspace_->write<float>(matcher_.diagrams(), rows_);
  matcher_.add_passes(queue_, started_);
}

}  // namespace unscatter::droplets
