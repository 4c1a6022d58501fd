#include "cli/droplet/sensor_picture.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/imaging/white_check.h"
#include "formats/pictures/png.h"

namespace unscatter::cli {
namespace {

template <class Value>
std::vector<float> bare_picture(std::string_view bytes, droplets::Mosaic size) {
  std::vector<Value> values(size.columns * size.rows);
  if (bytes.size() != sizeof(Value) * values.size()) {
    throw InvalidInput(fmt::format("it has {} bytes; expected {}, for the sensor's {} x {} pixels",
                                   bytes.size(), sizeof(Value) * values.size(), size.columns,
                                   size.rows));
  }
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return {values.begin(), values.end()};
}

}  // namespace

std::vector<float> mean_frame(formats::Movie& movie, droplets::Packing packing,
                              const std::function<void(std::uint64_t)>& go_on) {
  const std::uint64_t stride = 1 + movie.foreseen_frames() / 500;
  std::vector<std::uint32_t> sums;
  std::vector<std::uint16_t> words;
  float count = 0;
  std::uint64_t due = 0;
  for (std::uint64_t index = 0; const auto frame = movie.next(); ++index) {
    go_on(index);
    if (frame->empty() || index < due) {
      continue;
    }
    words.resize(frame->size() / 2);
    sums.resize(words.size());
    std::memcpy(words.data(), frame->data(), frame->size());
    for (std::size_t pixel = 0; pixel < words.size(); ++pixel) {
      sums[pixel] += droplets::decode(words[pixel], packing);
    }
    ++count;
    due = index + stride;
  }
  if (count == 0) {
    throw InvalidInput(movie.why_empty());
  }
  std::vector<float> mean(sums.size());
  std::ranges::transform(sums, mean.begin(),
                         [&](std::uint32_t sum) { return static_cast<float>(sum) / count; });
  return mean;
}

std::vector<float> read_picture(const formats::Path& path, droplets::Mosaic size,
                                std::optional<droplets::Packing> packing) {
  const std::string ending = lower_case(path.extension().string());
  if (ending != ".png" && ending != ".u32" && ending != ".f32") {
    formats::Movie movie = formats::Movie::open(path, size);
    return in_context(path.string(), [&] {
      return mean_frame(movie, packing.value_or(movie.packing()), [](std::uint64_t /*frames*/) {});
    });
  }
  const std::string bytes = formats::read_bytes(path, 64 << 20);
  return in_context(path.string(), [&] {
    if (ending == ".png") {
      return formats::png_greys(bytes, {.pixels = size.columns, .lines = size.rows});
    }
    return ending == ".u32" ? bare_picture<std::uint32_t>(bytes, size)
                            : bare_picture<float>(bytes, size);
  });
}

std::optional<double> clipping_in(formats::Movie movie, droplets::Packing packing) {
  constexpr std::size_t kValues = 5'000'000;
  std::vector<float> counts;
  for (auto frame = movie.next(); frame && counts.size() < kValues; frame = movie.next()) {
    std::vector<std::uint16_t> words(frame->size() / 2);
    std::ranges::copy(*frame, std::as_writable_bytes(std::span(words)).begin());
    for (const std::uint16_t word : words) {
      counts.push_back(static_cast<float>(droplets::decode(word, packing)));
    }
  }
  const float level = clipping_level(
      {.format = {.pixels = static_cast<int>(counts.size()), .bands = 1}, .data = counts.data()});
  return level < static_cast<float>(full_scale(packing)) ? std::optional<double>(level)
                                                         : std::nullopt;
}

}  // namespace unscatter::cli
