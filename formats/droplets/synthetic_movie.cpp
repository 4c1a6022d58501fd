#include "formats/droplets/synthetic_movie.h"

#include <cmath>

namespace unscatter::formats {
namespace {

std::string words(std::initializer_list<std::uint64_t> values) {
  std::string bytes;
  for (const std::uint64_t value : values) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(std::uint32_t));
  }
  return bytes;
}

std::string chunk(std::string_view tag, const std::string& contents) {
  return std::string(tag) + words({contents.size()}) + contents;
}

}  // namespace

std::string avi_heading(droplets::Mosaic size, std::uint32_t frames, double period_s) {
  const auto columns = static_cast<std::uint64_t>(size.columns);
  const auto rows = static_cast<std::uint64_t>(size.rows);
  const std::uint64_t each = size.frame_bytes();
  const auto microseconds = static_cast<std::uint64_t>(std::llround(1e6 * period_s));
  const std::string stream =
      chunk("strh", "vidsARW6" + words({0, 0, 0, microseconds, 1'000'000, 0, frames, each, 0, 0, 0,
                                        columns | (rows << 16U)})) +
      chunk("strf",
            words({40, columns, rows, 1U | (16U << 16U)}) + "ARW6" + words({each, 0, 0, 0, 0}));
  const std::string header =
      chunk("LIST", "hdrl" +
                        chunk("avih", words({microseconds, 0, 0, 0, frames, 0, 1, each, columns,
                                             rows, 0, 0, 0, 0})) +
                        chunk("LIST", "strl" + stream) + chunk("JUNK", kSyntheticMovieMark));
  const std::uint64_t body = 4 + frames * (avi_frame_heading(size).size() + each);
  const std::string before_body = "AVI " + header + "LIST" + words({body});
  return "RIFF" + words({before_body.size() + body}) + before_body + "movi";
}

std::string avi_frame_heading(droplets::Mosaic size) {
  return "00db" + words({size.frame_bytes()});
}

}  // namespace unscatter::formats
