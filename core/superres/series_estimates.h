// What is learnt of a series as its frames come: their shifts, and how each channel is weighed.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/superres/batch.h"
#include "core/superres/registration.h"

namespace unscatter::superres {

struct ChannelFindings {
  double noise_sd;
  double prior_weight;
  std::optional<double> edge_slope;  ///< The prior's edge threshold, per fine voxel, if any.
};

class SeriesEstimates {
 public:
  /// Both must be checked, and outlive it.
  SeriesEstimates(const Shape& shape, const Settings& settings)
      : shape_(&shape), settings_(&settings) {}

  /// The next frames. The first call has at least a window of them, which alone decides the
  /// channels' weighing. Returns their gains. Asks `cancelled`, and throws Cancelled, or
  /// InvalidInput for frames that do not fit together.
  std::vector<Gains> add(std::span<const std::span<const float>> frames,
                         const std::function<bool()>& cancelled);

  /// From the first frame, for each frame so far.
  [[nodiscard]] const std::vector<Shift>& shifts() const { return shifts_; }
  [[nodiscard]] bool is_left_out(std::size_t frame) const { return rules_out(doubts_[frame]); }
  [[nodiscard]] const std::vector<ChannelFindings>& channels() const { return channels_; }
  [[nodiscard]] Regularisation regularisation(std::size_t channel) const;

  /// The frames that sample the same places as an earlier frame of their window.
  [[nodiscard]] std::vector<std::int64_t> redundant_frames() const;
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  [[nodiscard]] std::vector<std::int64_t> frames_with(Doubt doubt) const;
  void check_usable() const;
  void weigh_channels(std::span<const Registration> window);
  [[nodiscard]] bool samples_alike(std::int64_t frame, std::int64_t other, int axis) const;

  const Shape* shape_;
  const Settings* settings_;
  std::unique_ptr<const Registrar> registrar_;  ///< Null before the first frames.
  std::vector<Shift> shifts_;
  std::vector<Doubt> doubts_;
  std::vector<ChannelFindings> channels_;
};

}  // namespace unscatter::superres
