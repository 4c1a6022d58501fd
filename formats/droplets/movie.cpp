#include "formats/droplets/movie.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/kinds/file_kind.h"

namespace unscatter::formats {
namespace {

constexpr std::size_t kTagBytes = 8;
/// A list's tag is followed by its kind.
constexpr std::size_t kLongestTag = 12;
constexpr std::size_t kMostGarbage = 1 << 16;

std::uint32_t word_at(std::string_view bytes, std::size_t at) {
  std::uint32_t word = 0;
  if (at + sizeof word <= bytes.size()) {
    std::memcpy(&word, bytes.data() + at, sizeof word);
  }
  return word;
}

/// True if a tag's first two letters are among the bytes. It has no branch, so that the
/// compiler uses SIMD and the search keeps up with a disk.
bool may_hold_a_tag(std::string_view bytes, int streams) {
  std::uint8_t found = 0;
  for (std::size_t i = 0; i + 1 < bytes.size(); ++i) {
    const auto is = [&](char first, char second) {
      return static_cast<std::uint8_t>(static_cast<std::uint8_t>(bytes[i] == first) &
                                       static_cast<std::uint8_t>(bytes[i + 1] == second));
    };
    const auto of_a_stream = static_cast<std::uint8_t>(
        static_cast<std::uint8_t>(bytes[i] == '0') &
        static_cast<std::uint8_t>(static_cast<std::uint8_t>(bytes[i + 1] - '0') <
                                  static_cast<std::uint8_t>(streams)));
    found |= of_a_stream | is('J', 'U') | is('i', 'd') | is('i', 'x') | is('R', 'I') | is('L', 'I');
  }
  return found != 0;
}

/// A recorder that crashed leaves its first guess as the size.
std::uint64_t end_promised(std::uint64_t at, std::uint32_t size) {
  return size == 0 || size == UINT32_MAX ? 0 : at + kTagBytes + size;
}

/// Two bytes for each pixel can as well be colour or compressed, and the size would not tell.
void check_pixel_format(std::string_view code, std::uint32_t bits) {
  constexpr auto kRaw = std::to_array<std::string_view>(
      {"ARW6", "Y16 ", "Y160", "DIB ", "RAW ", "RW16", "BA16", "GR16", "BYR2", {"\0\0\0\0", 4}});
  if (std::ranges::count(kRaw, code) == 0 || (bits != 16 && bits != 0)) {
    throw InvalidInput(
        fmt::format("its pixel format is {}, with {} bits; expected the sensor's uncompressed "
                    "mosaic of 16 bits, such as ARW6 or Y16",
                    code[0] == 0 ? "RGB" : quote(code), bits));
  }
}

/// Of a pixel's two bytes, the high one changes least from one pixel of a colour to the next.
bool has_low_byte_first(std::string_view frames) {
  std::array<std::int64_t, 2> changes{};
  for (std::size_t i = 4; i < frames.size(); ++i) {
    changes[i % 2] +=
        std::abs(static_cast<std::uint8_t>(frames[i]) - static_cast<std::uint8_t>(frames[i - 4]));
  }
  return changes[0] > changes[1];
}

}  // namespace

Movie::Movie(std::unique_ptr<std::istream> input, std::optional<droplets::Mosaic> size)
    : input_(std::move(input)),
      file_bytes_(input_->seekg(0, std::ios::end).tellg()),
      size_(size.value_or(droplets::Mosaic{})) {
  if (input_->fail()) {
    throw InvalidInput("it cannot be read twice; expected a file, and not a pipe");
  }
  is_avi_ = view(0, kLongestTag).starts_with("RIFF");
  if (is_avi_) {
    read_header();
  }
  if (size_.columns == 0) {
    throw InvalidInput("it has no AVI header that gives its frames' size");
  }
  frame_bytes_ = size_.frame_bytes();
}

Movie Movie::open(const Path& path, std::optional<droplets::Mosaic> size) {
  expect_kind(path, {FileKind::kMovie, FileKind::kBinary});
  auto input = std::make_unique<std::ifstream>(open_input(path));
  return in_context(path.string(), [&] {
    Movie movie(std::move(input), size);
    const std::string ending = lower_case(path.extension().string());
    if (!movie.is_avi_ && ending != ".u16" && ending != ".raw" && ending != ".bin") {
      throw InvalidInput(
          "it is not an AVI; expected one, or bare frames in a file named .u16, .raw or .bin");
    }
    return movie;
  });
}

void Movie::read_header() {
  const std::string_view start = view(0, 1 << 20).substr(0, 1 << 20);
  promised_end_ = end_promised(0, word_at(start, 4));
  // Indices before the frames hold what looks like their tags.
  const std::size_t frames = start.find("movi");
  place_ = frames == std::string_view::npos ? kLongestTag : frames + 4;
  read_streams(start.substr(0, place_), start.substr(std::min<std::size_t>(place_, start.size())));
  const std::size_t header = start.substr(0, place_).find("avih");
  if (header == std::string_view::npos) {
    return;
  }
  if (const std::uint32_t microseconds = word_at(start, header + 8);
      microseconds > 0 && !period_s_) {
    period_s_ = 1e-6 * microseconds;
  }
  promised_frames_ = word_at(start, header + 24);
  const std::int64_t columns = word_at(start, header + 40);
  const std::int64_t rows =
      std::abs(std::int64_t{static_cast<std::int32_t>(word_at(start, header + 44))});
  if (size_.columns == 0) {
    check_within("its frames' width", static_cast<double>(columns), {.low = 1, .high = 8192});
    check_within("its frames' height", static_cast<double>(rows), {.low = 1, .high = 8192});
    size_ = {.columns = static_cast<int>(columns), .rows = static_cast<int>(rows)};
  } else if (columns > 0 && (columns != size_.columns || rows != size_.rows)) {
    throw InvalidInput(fmt::format("its frames are {} x {}; expected the sensor's {} x {}", columns,
                                   rows, size_.columns, size_.rows));
  }
}

void Movie::read_streams(std::string_view header, std::string_view frames) {
  constexpr int kMostStreams = 10;
  packing_ = droplets::Packing::kPike;
  std::optional<std::size_t> video;
  int streams = 0;
  for (std::size_t at = header.find("strh"); at != std::string_view::npos && streams < kMostStreams;
       at = header.find("strh", at + 4), ++streams) {
    if (!video && header.substr(std::min(at + kTagBytes, header.size())).starts_with("vids")) {
      video = at + kTagBytes;
      video_ = fmt::format("{:02}", streams);
    }
  }
  streams_ = std::max(streams, 1);
  if (!video) {
    return;
  }
  if (const double scale = word_at(header, *video + 20), rate = word_at(header, *video + 24);
      scale > 0 && rate > 0) {
    period_s_ = scale / rate;
  }
  const std::size_t format = header.find("strf", *video);
  if (format == std::string_view::npos || format + kTagBytes + 20 > header.size()) {
    return;
  }
  const std::string_view code = header.substr(format + kTagBytes + 16, 4);
  const std::uint32_t bits = word_at(header, format + kTagBytes + 12) >> 16U;
  check_pixel_format(code, bits);
  if (code != "ARW6" &&
      has_low_byte_first(frames.substr(std::min(frames.find(video_ + "d"), frames.size())))) {
    packing_ = droplets::Packing::kUint16;
  }
}

bool Movie::is_of_a_stream(std::string_view name) const {
  constexpr auto kKinds = std::to_array<std::string_view>({"db", "dc", "wb", "tx", "pc"});
  const auto is_number = [&](std::string_view digits) {
    return digits[0] == '0' && digits[1] >= '0' && digits[1] < '0' + streams_;
  };
  return name.starts_with("ix") ? is_number(name.substr(2))
                                : is_number(name) && std::ranges::count(kKinds, name.substr(2)) > 0;
}

std::string_view Movie::view(std::uint64_t at, std::size_t count) {
  at = std::min(at, file_bytes_);
  count = std::min<std::uint64_t>(count, file_bytes_ - at);
  if (at < buffer_at_ || at + count > buffer_at_ + buffer_.size()) {
    // A frame and the tag after it are nearly always one read.
    buffer_at_ = at;
    buffer_.resize(
        std::min<std::uint64_t>(std::max(count, frame_bytes_ + kMostGarbage), file_bytes_ - at));
    if (!input_->seekg(static_cast<std::streamoff>(at)).read(buffer_.data(), std::ssize(buffer_))) {
      throw std::runtime_error(fmt::format("cannot read the movie at byte {}", at));
    }
  }
  return std::string_view(buffer_).substr(at - buffer_at_);
}

std::optional<Movie::Tag> Movie::tag_in(std::string_view bytes, std::uint64_t at) const {
  if (bytes.size() < kTagBytes) {
    return std::nullopt;
  }
  // Four letters alone would turn up among the pixels, so what follows them must be likely too.
  const std::string_view name = bytes.substr(0, 4);
  const std::string_view kind = bytes.substr(kTagBytes, 4);
  const std::uint32_t size = word_at(bytes, 4);
  if (is_of_a_stream(name) && !name.starts_with(video_) && !name.starts_with("ix") &&
      (sure_end(at, size) || (at + size > file_bytes_ && at + size < promised_end_))) {
    return Tag{.kind = Kind::kPadding, .at = at, .size = size};
  }
  if ((name == video_ + "db" || name == video_ + "dc") &&
      (size == frame_bytes_ || size == 0 || sure_end(at, size))) {
    return Tag{.kind = size == 0 ? Kind::kDroppedFrame : Kind::kFrame, .at = at, .size = size};
  }
  const std::uint64_t longest_index = kMostGarbage + 32 * (at / frame_bytes_);
  if ((name == "JUNK" && (size < std::max(frame_bytes_, kMostGarbage) || sure_end(at, size))) ||
      ((name == "idx1" || (name.starts_with("ix") && is_of_a_stream(name))) &&
       size < 8 * longest_index && size % 8 == 0)) {
    return Tag{.kind = Kind::kPadding, .at = at, .size = size};
  }
  if ((name == "RIFF" && kind == "AVIX") ||
      (name == "LIST" && (kind == "movi" || kind == "rec "))) {
    return Tag{.kind = Kind::kList, .at = at, .size = size};
  }
  return std::nullopt;
}

Movie::Tag Movie::next_tag(std::uint64_t from) {
  constexpr std::size_t kBlock = 256;
  for (std::uint64_t at = from; at + kTagBytes <= file_bytes_; at += kBlock) {
    const std::string_view bytes = view(at, kBlock + kLongestTag);
    const std::size_t count = std::min(kBlock, bytes.size() - 1);
    if (!may_hold_a_tag(bytes.substr(0, count + 1), streams_)) {
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (const std::optional<Tag> tag = tag_in(bytes.substr(i), at + i)) {
        return *tag;
      }
    }
  }
  return {.kind = Kind::kEnd, .at = file_bytes_};
}

std::span<const std::byte> Movie::frame_at(std::uint64_t at) {
  return std::as_bytes(std::span(view(at, frame_bytes_).substr(0, frame_bytes_)));
}

std::optional<std::span<const std::byte>> Movie::next() {
  constexpr std::span<const std::byte> kDamaged;
  std::optional<std::span<const std::byte>> frame;
  if (lost_frames_ > 0) {
    --lost_frames_;
    frame = kDamaged;
  } else if (!is_avi_) {
    ends_in_a_frame_ = file_bytes_ % frame_bytes_ != 0;
    frame = frames_ < foreseen_frames() ? std::optional(frame_at(frames_ * frame_bytes_))
                                        : std::nullopt;
  }
  while (is_avi_ && !frame && place_ < file_bytes_) {
    const Tag tag = next_tag(place_);
    // A frame's worth of bytes without a tag is a frame whose tag is lost.
    if (const std::uint64_t lost = (tag.at - place_) / frame_bytes_; lost > 0) {
      place_ = tag.at;
      lost_frames_ = lost - 1;
      frame = kDamaged;
      break;
    }
    place_ = tag.at + kTagBytes;
    if (tag.kind == Kind::kFrame) {
      frame = frame_after(tag);
    } else if (tag.kind == Kind::kDroppedFrame) {
      frame = kDamaged;
    } else if (tag.kind == Kind::kList) {
      promised_end_ =
          view(tag.at, 1).starts_with('R') ? end_promised(tag.at, tag.size) : promised_end_;
    } else if (tag.kind == Kind::kPadding) {
      place_ = sure_end(tag.at, tag.size).value_or(place_);
    }
  }
  frames_ += frame ? 1 : 0;
  return frame;
}

/// Where a chunk ends, if the file does there or another chunk begins. It leaves the buffer alone.
std::optional<std::uint64_t> Movie::sure_end(std::uint64_t at, std::uint32_t size) const {
  constexpr auto kNames = std::to_array<std::string_view>({"JUNK", "idx1", "RIFF", "LIST"});
  const std::uint64_t end = at + kTagBytes + size;
  for (const std::uint64_t padded : {end, end + size % 2}) {
    std::string name(4, 0);
    if (padded + name.size() <= file_bytes_) {
      input_->seekg(static_cast<std::streamoff>(padded)).read(name.data(), std::ssize(name));
    }
    if (padded == file_bytes_ || is_of_a_stream(name) || std::ranges::count(kNames, name) > 0) {
      return padded;
    }
  }
  return std::nullopt;
}

std::optional<std::span<const std::byte>> Movie::frame_after(const Tag& heading) {
  std::uint64_t start = heading.at + kTagBytes;
  view(start, frame_bytes_ + kLongestTag);
  bool has_padding = false;
  Tag end = next_tag(start);
  // Padding that comes too soon is before the data if a whole frame follows, and otherwise in it.
  while (end.kind == Kind::kPadding && end.at - start < frame_bytes_) {
    const std::uint64_t after = end.at + kTagBytes + end.size;
    end = next_tag(end.at + kTagBytes);
    start = std::min(after, end.at);
    has_padding = true;
  }
  place_ = end.at;
  const std::uint64_t room = end.at - start;
  if (end.kind == Kind::kEnd) {
    const std::string_view rest = view(start + frame_bytes_, kLongestTag).substr(0, 2);
    if (room > frame_bytes_ && room < frame_bytes_ + kLongestTag && promised_end_ > file_bytes_ &&
        (rest.size() < 2 || may_hold_a_tag(rest, streams_))) {
      return frame_at(start);  // The cut is inside the next tag.
    }
    // With garbage before it, a frame that was cut could pass for a whole one.
    doubts_the_last_frame_ =
        room > frame_bytes_ && (promised_end_ == 0 || promised_end_ > file_bytes_);
    ends_in_a_frame_ = promised_end_ > file_bytes_
                           ? room != frame_bytes_
                           : room < frame_bytes_ && !has_padding && promised_end_ == 0;
    if (ends_in_a_frame_) {
      return std::nullopt;
    }
  }
  if (room >= frame_bytes_ && room < 2 * frame_bytes_) {
    frames_after_garbage_ += room > frame_bytes_ ? 1 : 0;
    return frame_at(end.at - frame_bytes_);
  }
  lost_frames_ = std::max<std::uint64_t>(room / frame_bytes_, 1) - 1;
  return std::span<const std::byte>();
}

std::vector<std::string> Movie::notes() const {
  std::vector<std::string> notes;
  if (std::string cut = truncation(); !cut.empty()) {
    notes.push_back(std::move(cut));
  } else if (frames_ < promised_frames_) {
    notes.push_back(
        fmt::format("the movie's header counts {} frames, and {} were found; times after a lost "
                    "one are too early",
                    promised_frames_, frames_));
  }
  if (doubts_the_last_frame_) {
    notes.push_back(
        fmt::format("no tag follows the last frame, which may be whole or cut; it is {}",
                    ends_in_a_frame_ ? "left out" : "taken as whole"));
  }
  if (frames_after_garbage_ > 0) {
    notes.push_back(
        fmt::format("{} frames have surplus bytes, which are taken to come before the pixels; any "
                    "that come after would displace the picture",
                    frames_after_garbage_));
  }
  return notes;
}

std::string Movie::truncation() const {
  if (!ends_in_a_frame_ && promised_end_ <= file_bytes_) {
    return "";
  }
  return fmt::format("the movie is cut short: it ends at byte {}, {} frame {} (counted from 0)",
                     file_bytes_, ends_in_a_frame_ ? "inside" : "before", frames_);
}

std::string Movie::why_empty() const {
  const std::string cut = truncation();
  return fmt::format(
      "it has no whole frame of {} bytes{}", frame_bytes_,
      cut.empty() ? "; expected uncompressed frames, with two bytes for each pixel" : "; " + cut);
}

}  // namespace unscatter::formats
