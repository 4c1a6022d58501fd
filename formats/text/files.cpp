#include "formats/text/files.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <zlib.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/text/encoding.h"
#include "formats/text/output_file.h"

namespace unscatter::formats {
namespace {

std::string last_error() {
  return std::generic_category().message(errno);
}

std::vector<Path> entries_in(const Path& folder, std::filesystem::file_type type) {
  std::vector<Path> paths;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    if (entry.status(ignored).type() == type) {
      paths.push_back(folder / entry.path().filename());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

std::ifstream open_input(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw InvalidInput(fmt::format("{} is a folder; expected a file", path.string()));
  }
  std::ifstream stream;
  stream.rdbuf()->pubsetbuf(nullptr, 0);
  stream.open(path, std::ios::binary);
  if (!stream) {
    throw InvalidInput(fmt::format("cannot open {}: {}", path.string(), last_error()));
  }
  return stream;
}

std::vector<Path> files_in(const Path& folder) {
  return entries_in(folder, std::filesystem::file_type::regular);
}

std::vector<Path> folders_in(const Path& folder) {
  return entries_in(folder, std::filesystem::file_type::directory);
}

Path seen_from(const Path& folder, const Path& path) {
  const Path whole = is_directory(path)
                         ? canonical(path)
                         : weakly_canonical(absolute(path).parent_path()) / path.filename();
  return whole.lexically_relative(weakly_canonical(absolute(folder)));
}

std::string natural_key(std::string_view name) {
  constexpr std::size_t kDigits = 24;
  std::string key;
  std::string number;
  for (const char letter : std::string(name) + ' ') {
    if (is_digit(letter)) {
      number += letter;
    } else {
      key += number.empty() ? "" : fmt::format("{:0>{}}", std::exchange(number, ""), kDigits);
      key += letter;
    }
  }
  return key;
}

std::uint32_t sampled_checksum(const Path& path) {
  constexpr std::streamoff kPiece = 1 << 15;
  std::ifstream stream = open_input(path);
  const std::streamoff size = std::max<std::streamoff>(stream.seekg(0, std::ios::end).tellg(), 0);
  std::string piece(std::min(kPiece, size), 0);
  std::string sample = std::to_string(size);
  for (const int half : {0, 1, 2}) {
    stream.seekg((size - std::ssize(piece)) * half / 2).read(piece.data(), std::ssize(piece));
    sample += piece;
  }
  return crc_of(sample);
}

std::uint32_t crc_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string read_bytes(const Path& path, std::size_t max_bytes) {
  constexpr std::streamsize kChunk = 1 << 16;
  std::ifstream stream = open_input(path);
  std::string bytes;
  while (stream) {
    const std::size_t had = bytes.size();
    bytes.resize(had + kChunk);
    stream.read(&bytes[had], kChunk);
    bytes.resize(had + stream.gcount());
    if (bytes.size() > max_bytes) {
      throw InvalidInput(
          fmt::format("{} is too large; expected at most {} bytes", path.string(), max_bytes));
    }
  }
  return bytes;
}

std::string read_text(const Path& path, std::size_t max_bytes) {
  return decode_text(read_bytes(path, max_bytes));
}

void write_file(const Path& path, std::string_view contents) {
  OutputFile file(path);
  file.append(contents);
  file.commit();
}

}  // namespace unscatter::formats
