#include "formats/text/files.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "core/base/error.h"
#include "formats/text/encoding.h"
#include "formats/text/output_file.h"

namespace unscatter::formats {
namespace {

std::string last_error() {
  return std::generic_category().message(errno);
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
  std::vector<Path> files;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    if (entry.is_regular_file(ignored)) {
      files.push_back(folder / entry.path().filename());
    }
  }
  std::ranges::sort(files);
  return files;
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
