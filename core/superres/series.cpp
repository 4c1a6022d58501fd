#include "core/superres/series.h"

#include "core/base/parallel.h"
#include "core/superres/descent.h"

namespace unscatter::superres {
namespace {

constexpr int kFineArrays = 3;
constexpr int kSampleBytes = 2 * sizeof(float);

std::int64_t problem_bytes(const Batch& batch) {
  return std::int64_t{kFineArrays} * sizeof(float) * batch.grid.fine_count() +
         std::int64_t{kSampleBytes} * batch.sample_count();
}

}  // namespace

Series::Series(const Shape& shape, Settings settings, std::unique_ptr<Workspace> workspace)
    : shape_(shape),
      settings_(std::move(settings)),
      workspace_(std::move(workspace)),
      queue_(*workspace_),
      estimates_(shape_, settings_),
      batch_{.grid = Grid(shape_, settings_), .window = static_cast<int>(settings_.window)},
      results_(settings_.resolved(shape_).frames),
      values_missing_(shape_.frames * shape_.frame_values()),
      objectives_(settings_.iterations + 1) {
  batch_.parts = static_cast<int>(shape_.frame_values() / batch_.grid.coarse_count());
  // A pass over a batch should take much longer than its launch.
  const auto bytes = static_cast<std::int64_t>(
      std::clamp(2e-4 * workspace_->hardware().bytes_per_second, 3e7, 2e8));
  const std::int64_t problems = std::clamp<std::int64_t>(bytes / problem_bytes(batch_), 1, 4096);
  group_results_ = std::clamp<std::int64_t>(problems / batch_.parts, 1, results_);
  capacity_ = static_cast<int>(std::min(problems, group_results_ * batch_.parts));
  group_frames_ = static_cast<int>(
      settings_.window + (group_results_ - 1) * (settings_.slides ? 1 : settings_.window));
}

std::uint64_t Series::device_bytes() const {
  return group_frames_ * (sizeof(float) * shape_.frame_values() + sizeof(Imaging)) +
         capacity_ * (problem_bytes(batch_) + sizeof(double) * objectives_.size() +
                      sizeof(Batch::Sums) * batch_.tiles());
}

std::uint64_t Series::host_bytes() const {
  constexpr int kOfFirst = 6;  // Its pyramid and gradients.
  constexpr int kOfEach = 5;   // While it is smoothed and compared, on each of up to eight threads.
  const int at_once = std::min({group_frames_, available_cores(), 8});
  return sizeof(float) * shape_.frame_values() * (group_frames_ + kOfFirst + (kOfEach * at_once));
}

void Series::take_memory() {
  Workspace& memory = *workspace_;
  batch_.frames = device_frames_ = memory.allocate<float>(group_frames_ * shape_.frame_values());
  batch_.imagings = device_imagings_ = memory.allocate<Imaging>(group_frames_);
  batch_.problems = device_problems_ = memory.allocate<Problem>(capacity_);
  batch_.searches = memory.allocate<Search>(capacity_);
  for (float** array : {&batch_.image, &batch_.direction, &batch_.gradient}) {
    *array = memory.allocate<float>(std::int64_t{capacity_} * batch_.grid.fine_count());
  }
  const std::int64_t samples = std::int64_t{capacity_} * batch_.sample_count();
  batch_.residuals = memory.allocate<float>(samples);
  batch_.changes = memory.allocate<float>(samples);
  batch_.sums = memory.allocate<Batch::Sums>(capacity_ * batch_.tiles());
  device_objectives_ = memory.allocate<double>(capacity_ * objectives_.size());
}

std::int64_t Series::group_end() const {
  return std::min(group_start_ + group_results_, results_);
}

std::int64_t Series::frames_wanted() const {
  return settings_.first_frame(group_end() - 1, shape_) + settings_.window - first_frame_;
}

std::size_t Series::add(std::span<const float> values) {
  const auto each = static_cast<std::size_t>(shape_.frame_values());
  if (frames_.empty() || frames_.back().size() == each) {
    if (values_missing_ == 0 || std::ssize(frames_) >= frames_wanted()) {
      return 0;
    }
    frames_.emplace_back().reserve(each);
  }
  values = values.first(std::min(values.size(), each - frames_.back().size()));
  frames_.back().insert(frames_.back().end(), values.begin(), values.end());
  values_missing_ -= std::ssize(values);
  return values.size();
}

void Series::load_group(const std::function<bool()>& cancelled) {
  if (device_frames_ == nullptr) {
    take_memory();
  }
  const std::vector<std::span<const float>> frames(frames_.begin(), frames_.end());
  const std::size_t registered = estimates_.shifts().size();
  std::ranges::move(estimates_.add(std::span(frames).subspan(registered - first_frame_), cancelled),
                    std::back_inserter(gains_));
  std::vector<Imaging> imagings;
  for (std::vector<float>& frame : frames_) {
    const std::size_t number = first_frame_ + imagings.size();
    for (std::int64_t channel = 0; number >= registered && channel < shape_.channels; ++channel) {
      const auto factor = estimates_.is_left_out(number)
                              ? kNaN
                              : static_cast<float>(1 / gains_[imagings.size()][channel]);
      for (float& value :
           std::span(frame).subspan(channel * shape_.channel_values(), shape_.channel_values())) {
        value *= factor;
      }
    }
    workspace_->write<float>(device_frames_ + imagings.size() * frame.size(), frame);
    imagings.emplace_back(batch_.grid, settings_, estimates_.shifts()[number]);
  }
  workspace_->write<Imaging>(device_imagings_, imagings);
}

bool Series::start_batch(const std::function<bool()>& cancelled) {
  if (solved_ == results_ * batch_.parts || std::ssize(frames_) < frames_wanted() ||
      std::ssize(frames_.back()) < shape_.frame_values()) {
    return false;
  }
  if (solved_ == group_start_ * batch_.parts) {
    load_group(cancelled);
  }
  const std::int64_t parts_of_a_channel = batch_.parts / shape_.channels;
  for (std::int64_t next = solved_;
       next < std::min(solved_ + capacity_, group_end() * batch_.parts); ++next) {
    const auto part = static_cast<int>(next % batch_.parts);
    const std::size_t channel = part / parts_of_a_channel;
    const auto first =
        static_cast<int>(settings_.first_frame(next / batch_.parts, shape_) - first_frame_);
    double gains = 0;
    for (int frame = first; frame < first + batch_.window; ++frame) {
      gains += gains_[frame][channel];
    }
    problems_.push_back({.first_frame = first,
                         .part = part,
                         .regularisation = estimates_.regularisation(channel),
                         .gain = static_cast<float>(gains / batch_.window)});
  }
  workspace_->write<Problem>(device_problems_, problems_);
  queue_ = PassQueue(*workspace_);
  if (UsualLoops::suit(batch_.grid)) {
    add_passes<UsualLoops>(std::ssize(problems_));
  } else {
    add_passes<AnyLoops>(std::ssize(problems_));
  }
  return true;
}

template <class Loops>
void Series::add_passes(int count) {
  const Grid& grid = batch_.grid;
  const std::int64_t taps =
      std::int64_t{batch_.sample_count()} * grid.taps[0] * grid.taps[1] * grid.taps[2];
  const auto over_tiles = [&](const Pass& pass, std::int64_t operations) {
    queue_.add(pass, count * batch_.tiles(), problem_bytes(batch_) / batch_.tiles(),
               operations / batch_.tiles());
  };
  const std::int64_t filtering = 10 * taps + 50 * std::int64_t{grid.fine_count()};
  const std::int64_t averaging = 100 * std::int64_t{batch_.window} * grid.fine_count();
  const std::int64_t summing = sizeof(Batch::Sums) * batch_.tiles();

  over_tiles(Begin{batch_}, averaging);
  for (int iteration = 0; iteration <= settings_.iterations; ++iteration) {
    if (iteration > 0) {
      over_tiles(Turn{batch_}, 0);
    }
    over_tiles(Project<Loops>{batch_}, filtering);
    queue_.add(ChooseStep{batch_}, iteration > 0 ? count : 0, summing);
    over_tiles(TakeStep{batch_}, 0);
    over_tiles(Differentiate<Loops>{batch_}, filtering);
    queue_.add(
        ChooseDirection{.batch = batch_, .objectives = device_objectives_ + iteration * count},
        count, summing);
  }
  over_tiles(Finish{.batch = batch_, .out = batch_.direction}, averaging);
}

bool Series::advance(const Slice& slice, StepObserver& observer) {
  if (!queue_.work(slice, observer)) {
    return false;
  }
  const std::size_t count = problems_.size();
  const std::vector<double> each = workspace_->read(device_objectives_, objectives_.size() * count);
  for (std::size_t i = 0; i < each.size(); ++i) {
    objectives_[i / count] +=
        each[i] * std::pow(double{problems_[i % count].regularisation.unit}, 2);
  }
  unread_ = {batch_.direction, count * batch_.grid.kept_count()};
  solved_ += std::ssize(problems_);
  problems_.clear();

  if (solved_ == group_end() * batch_.parts && group_end() < results_) {
    group_start_ = group_end();
    for (; first_frame_ < settings_.first_frame(group_start_, shape_); ++first_frame_) {
      frames_.pop_front();
      gains_.pop_front();
    }
  }
  return true;
}

Progress Series::progress() const {
  const Progress batch = queue_.progress();
  const std::uint64_t iterations = settings_.iterations;
  return {.done = solved_ * iterations + problems_.size() * iterations * batch.done /
                                             std::max<std::uint64_t>(batch.total, 1),
          .total = results_ * batch_.parts * iterations};
}

void Series::read(std::span<float> values) {
  workspace_->read(values, unread_.data());
  unread_ = unread_.subspan(values.size());
}

}  // namespace unscatter::superres
