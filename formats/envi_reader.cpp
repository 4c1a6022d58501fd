#include "formats/envi_reader.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "core/check.h"
#include "core/text.h"

namespace unscatter::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxHeaderBytes = 8 << 20;

bool is_header(const Path& path) {
  return lower_case(path.extension().string()) == ".hdr";
}

bool is_file(const Path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<Path> find_header(const Path& path) {
  if (is_header(path)) {
    return path;
  }
  for (const char* extension : {".hdr", ".HDR"}) {
    for (const Path& candidate :
         {Path(path.string() + extension), Path(path).replace_extension(extension)}) {
      if (is_file(candidate)) {
        return candidate;
      }
    }
  }
  return std::nullopt;
}

Path header_of(const Path& path) {
  if (const std::optional<Path> header = find_header(path)) {
    return *header;
  }
  open_input(path);  // A file that is not there gets the plainer message.
  throw InvalidInput(fmt::format("{} has no ENVI header; expected {} beside it", path.string(),
                                 Path(path).replace_extension(".hdr").filename().string()));
}

/// The file that has the header's name, with any extension or none. Among several, the only one of
/// the right size wins, or else the only one with an extension that is usual for ENVI data.
std::optional<Path> data_beside(const Path& header_path, const EnviHeader& header) {
  constexpr std::array<std::string_view, 9> kUsual = {"",     ".img", ".raw", ".dat",   ".bin",
                                                      ".bil", ".bip", ".bsq", ".hyspex"};
  const Path stem = header_path.stem();
  const Path folder = header_path.has_parent_path() ? header_path.parent_path() : ".";
  std::vector<Path> fitting;
  std::vector<Path> usual;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const Path name = entry.path().filename();
    if ((name != stem && name.stem() != stem) || is_header(name) || !is_file(entry.path())) {
      continue;
    }
    const Path path = header_path.parent_path() / name;
    if (std::cmp_equal(entry.file_size(ignored), header.header_offset + header.data_bytes())) {
      fitting.push_back(path);
    }
    if (name == stem || std::ranges::count(kUsual, lower_case(name.extension().string())) > 0) {
      usual.push_back(path);
    }
  }
  std::vector<Path>& found = fitting.empty() ? usual : fitting;
  if (found.size() > 1) {
    std::ranges::sort(found);
    throw InvalidInput(fmt::format("both {} and {} could be its data; name the one to read",
                                   found[0].string(), found[1].string()));
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

LineFormat line_format(const EnviHeader& header) {
  const bool plain = header.reflectance_scale.value_or(1) == 1 && !header.ignore_value;
  SampleType type = SampleType::kFloat32;
  if (plain && header.type.code == kEnviUint8) {
    type = SampleType::kUint8;
  } else if (plain && header.type.code == kEnviUint16) {
    type = SampleType::kUint16;
  }
  return {.pixels = header.samples,
          .bands = header.bands,
          .type = type,
          .layout = header.interleave == Interleave::kBip ? Layout::kBip : Layout::kBil};
}

/// Calls `use` with a zero of the C++ type that an ENVI type code stands for.
template <class Use>
void with_type(int code, Use use) {
  switch (code) {
    case kEnviUint8:
      return use(std::uint8_t{});
    case 2:
      return use(std::int16_t{});
    case 3:
      return use(std::int32_t{});
    case kEnviFloat32:
      return use(float{});
    case 5:
      return use(double{});
    case kEnviUint16:
      return use(std::uint16_t{});
    case 13:
      return use(std::uint32_t{});
    case 14:
      return use(std::int64_t{});
    default:
      return use(std::uint64_t{});
  }
}

}  // namespace

bool EnviFile::has_header(const Path& path) {
  return find_header(path).has_value();
}

EnviFile EnviFile::open(const Path& path) {
  EnviFile file{.header_path = header_of(path)};
  const std::string text = read_text(file.header_path, kMaxHeaderBytes);
  in_context(file.header_path.string(), [&] {
    file.header = parse_envi_header(text);
    file.data_path = is_header(path) ? data_beside(path, file.header) : path;
  });
  if (file.data_path && is_file(*file.data_path)) {
    const auto spare = static_cast<std::int64_t>(fs::file_size(*file.data_path)) -
                       file.header.header_offset - file.header.data_bytes();
    if (spare > 0) {
      file.header.notes.push_back(
          fmt::format("the data file has {} bytes more than the header describes", spare));
    }
  }
  return file;
}

void EnviFile::check_data() const {
  if (!data_path) {
    throw InvalidInput(
        fmt::format("{} has no data file; expected {}.img, .raw or the like beside it",
                    header_path.string(), header_path.stem().string()));
  }
  open_input(*data_path);
  const std::uintmax_t size = fs::file_size(*data_path);
  const std::int64_t expected = header.header_offset + header.data_bytes();
  if (std::cmp_less(size, expected)) {
    throw InvalidInput(fmt::format(
        "{} is truncated: it has {} bytes; expected {}, for {} samples x {} lines x {} bands of {} "
        "after an offset of {}",
        data_path->string(), size, expected, header.samples, header.lines, header.bands,
        header.type.name, header.header_offset));
  }
}

EnviReader::EnviReader(const Path& path)
    : file_(EnviFile::open(path)), format_(line_format(file_.header)) {
  file_.check_data();
  stream_ = open_input(file_.data_path.value_or(path));
  stored_.resize(format_.samples() * header().type.bytes);
  const bool as_stored = header().type.code == kEnviFloat32 && !header().ignore_value &&
                         header().reflectance_scale.value_or(1) == 1;
  if (format_.type == SampleType::kFloat32 && !as_stored) {
    converted_.resize(format_.samples());
  }
}

float EnviReader::scaled(double stored) const {
  return static_cast<float>(stored / header().reflectance_scale.value_or(1));
}

LineView EnviReader::read(int line) {
  const std::span<std::byte> bytes = stored_;
  if (header().interleave == Interleave::kBsq) {
    const std::int64_t row = std::ssize(bytes) / header().bands;
    for (std::int64_t band = 0; band < header().bands; ++band) {
      read_at((band * header().lines + line) * row, bytes.subspan(band * row, row));
    }
  } else {
    read_at(line * std::ssize(bytes), bytes);
  }
  if (header().big_endian) {
    const int size = header().type.bytes;
    for (auto sample = bytes.begin(); sample != bytes.end(); sample += size) {
      std::reverse(sample, sample + size);
    }
  }
  if (converted_.empty()) {
    return {.format = format_, .data = stored_.data()};
  }
  convert();
  return {.format = format_, .data = converted_.data()};
}

void EnviReader::read_at(std::int64_t offset, std::span<std::byte> bytes) {
  stream_.seekg(header().header_offset + offset);
  if (!stream_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    file_.check_data();  // It may have been cut short since it was opened.
    throw std::runtime_error(fmt::format("cannot read the data of {}", file_.header_path.string()));
  }
}

void EnviReader::convert() {
  with_type(header().type.code, [&]<class Stored>(Stored stored) {
    // A float32 file holds its ignore value only as well as a float can.
    double ignored = header().ignore_value.value_or(kNaN);
    if (std::is_same_v<Stored, float>) {
      ignored = static_cast<float>(ignored);
    }
    for (std::size_t i = 0; i < converted_.size(); ++i) {
      std::memcpy(&stored, &stored_[i * sizeof stored], sizeof stored);
      const auto value = static_cast<double>(stored);
      converted_[i] = value == ignored ? kNaN : scaled(value);
    }
  });
}

std::vector<float> EnviReader::mean_line(float saturation) {
  std::vector<double> sums(format_.samples());
  std::vector<int> counts(format_.samples());
  for (int line = 0; line < header().lines; ++line) {
    const LineView samples = read(line);
    for (int band = 0, i = 0; band < format_.bands; ++band) {
      for (int pixel = 0; pixel < format_.pixels; ++pixel, ++i) {
        if (const float value = samples(pixel, band); !std::isnan(value)) {
          sums[i] += value >= saturation ? kInfinity : value;
          ++counts[i];
        }
      }
    }
  }
  std::vector<float> mean(sums.size());
  std::ranges::transform(sums, counts, mean.begin(),
                         [](double sum, int count) { return static_cast<float>(sum / count); });
  return mean;
}

}  // namespace unscatter::formats
