#include <fmt/format.h>

#include "cli/superres/frame_files.h"
#include "core/base/error.h"
#include "core/base/version.h"
#include "formats/nifti/nifti.h"

namespace unscatter::cli {
namespace {

/// Origins may differ, since that is one way to shift a frame.
bool have_alike_voxels(const formats::NiftiHeader& first, const formats::NiftiHeader& other) {
  const auto a = first.affine();
  const auto b = other.affine();
  for (int axis = 0; axis < 3; ++axis) {
    if (std::hypot(a[0][axis] - b[0][axis], a[1][axis] - b[1][axis], a[2][axis] - b[2][axis]) >
        0.01 * std::hypot(a[0][axis], a[1][axis], a[2][axis])) {
      return false;
    }
  }
  return true;
}

class NiftiFrames final : public FrameFiles {
 public:
  explicit NiftiFrames(const std::vector<formats::Path>& paths) {
    for (const formats::Path& path : paths) {
      const formats::NiftiHeader& header = readers_.emplace_back(path).header();
      if (header.holds_labels()) {
        throw InvalidInput(
            fmt::format("{} holds labels, by its intent, and no label lies between two others; "
                        "expected intensities",
                        path.string()));
      }
      if (header.size() != first().size()) {
        throw InvalidInput(fmt::format("the frames have different shapes: {} is {}, and {} is {}",
                                       paths[0].string(), fmt::join(first().size(), " x "),
                                       path.string(), fmt::join(header.size(), " x ")));
      }
      if (!have_alike_voxels(first(), header)) {
        throw InvalidInput(
            fmt::format("the voxels of {} differ in size or direction from those of {}; expected "
                        "frames that are only shifted",
                        path.string(), paths[0].string()));
      }
    }
    const auto [x, y, z, volumes] = first().size();
    const double aspect = std::abs(first().voxel_size()[0] / first().voxel_size()[1]);
    description_ = {
        .shape = {.frames = volumes * std::ssize(paths), .channels = 1, .voxels = {x, y, z}},
        .files = std::ssize(paths),
        .inputs = paths,
        .aspect = std::isnormal(aspect) ? aspect : 1,
        .y_rises = true};
  }

  [[nodiscard]] const Description& description() const override { return description_; }

  std::span<const float> read() override {
    constexpr std::int64_t kAtOnce = 1 << 20;
    const std::int64_t each = description_.shape.frame_values();
    const std::int64_t frame = values_read_ / each;
    if (frame == description_.shape.frames) {
      return {};
    }
    values_.resize(std::min(kAtOnce, each - values_read_ % each));
    readers_[frame % description_.files].read(values_);
    values_read_ += std::ssize(values_);
    return values_;
  }

  [[nodiscard]] Output output_at(const formats::Path& output) const override {
    const formats::Path path =
        formats::has_nifti_name(output)
            ? output
            : folder_or_refusal(output, ".nii or .nii.gz") / "resolved.nii.gz";
    return {path.parent_path(),
            {formats::text_file(path.filename().string(), " superres, scale ")}};
  }

  void create(formats::ResultFolder& folder, const std::string& name,
              const superres::Settings& settings) override {
    const int scale = settings.scale;
    writer_ = std::make_unique<formats::NiftiWriter>(
        folder.open(name),
        first().split(
            {scale, scale, settings.in_three_dimensions ? scale : 1},
            settings.resolved(description_.shape).frames,
            settings.slides ? 1 : std::max<std::int64_t>(settings.window / description_.files, 1),
            fmt::format("unscatter {} superres, scale {}, from {} frames each", version(), scale,
                        settings.window)));
  }

  void write(std::span<const float> values) override { writer_->append(values); }
  void finish() override { writer_->finish(); }

 private:
  [[nodiscard]] const formats::NiftiHeader& first() const { return readers_.front().header(); }

  std::vector<formats::NiftiReader> readers_;
  Description description_;
  std::vector<float> values_;
  std::int64_t values_read_ = 0;
  std::unique_ptr<formats::NiftiWriter> writer_;
};

}  // namespace

std::unique_ptr<FrameFiles> open_nifti_frames(const std::vector<formats::Path>& paths) {
  return std::make_unique<NiftiFrames>(paths);
}

}  // namespace unscatter::cli
