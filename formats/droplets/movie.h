// A droplet's movie: the Pike camera's AVI, or frames one after another with nothing between.
#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <span>

#include "core/droplets/camera/mosaic.h"
#include "formats/text/files.h"

namespace unscatter::formats {

/// Reads one frame at a time, in memory for about one.
///
/// The Pike's driver leaves garbage before a frame's data, so an AVI's sizes cannot be followed. A
/// frame is the bytes that end at the next tag.
class Movie {
 public:
  /// Throws InvalidInput. An AVI is known by its first bytes. Without a `size`, its header must
  /// have one.
  Movie(std::unique_ptr<std::istream> input, std::optional<droplets::Mosaic> size);
  /// The same, but a file whose name does not promise bare frames must be an AVI.
  static Movie open(const Path& path, std::optional<droplets::Mosaic> size);

  [[nodiscard]] droplets::Mosaic size() const { return size_; }
  /// What such a file usually has, or what its first frame shows.
  [[nodiscard]] droplets::Packing packing() const { return packing_; }
  [[nodiscard]] std::optional<double> period_s() const { return period_s_; }
  /// By the file's size.
  [[nodiscard]] std::uint64_t foreseen_frames() const { return file_bytes_ / frame_bytes_; }

  /// The next frame, which is valid until the next call, and empty if the frame is damaged. None
  /// after the last.
  std::optional<std::span<const std::byte>> next();

  /// Once `next` has given none: where the movie was cut short, or nothing if it was not.
  [[nodiscard]] std::string truncation() const;
  /// Likewise: that, and any other doubt.
  [[nodiscard]] std::vector<std::string> notes() const;
  /// For an error, if it gave no whole frame.
  [[nodiscard]] std::string why_empty() const;

 private:
  enum class Kind : std::uint8_t { kFrame, kDroppedFrame, kPadding, kList, kEnd };
  struct Tag {
    Kind kind;
    std::uint64_t at;
    std::uint32_t size = 0;
  };

  /// At least `count` bytes, unless the file ends.
  std::string_view view(std::uint64_t at, std::size_t count);
  void read_header();
  void read_streams(std::string_view header, std::string_view frames);
  /// For the names of chunks that belong to a stream, such as "00db".
  [[nodiscard]] bool is_of_a_stream(std::string_view name) const;
  [[nodiscard]] std::optional<Tag> tag_in(std::string_view bytes, std::uint64_t at) const;
  [[nodiscard]] std::optional<std::uint64_t> sure_end(std::uint64_t at, std::uint32_t size) const;
  Tag next_tag(std::uint64_t from);
  std::optional<std::span<const std::byte>> frame_after(const Tag& heading);
  std::span<const std::byte> frame_at(std::uint64_t at);

  std::unique_ptr<std::istream> input_;
  std::uint64_t file_bytes_;
  droplets::Mosaic size_;
  std::size_t frame_bytes_ = 0;
  bool is_avi_ = false;
  std::optional<double> period_s_;
  droplets::Packing packing_ = droplets::Packing::kUint16;
  int streams_ = 1;
  std::string video_ = "00";  ///< The number of the stream that holds the frames.

  std::string buffer_;
  std::uint64_t buffer_at_ = 0;
  std::uint64_t place_ = 0;         ///< Where the search for the next frame begins.
  std::uint64_t promised_end_ = 0;  ///< By the last RIFF heading. 0 if that was never finished.
  std::uint64_t promised_frames_ = 0;
  std::uint64_t frames_ = 0;
  std::uint64_t lost_frames_ = 0;  ///< Still to be given as damaged.
  std::uint64_t frames_after_garbage_ = 0;
  bool ends_in_a_frame_ = false;
  bool doubts_the_last_frame_ = false;
};

}  // namespace unscatter::formats
