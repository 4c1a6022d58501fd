#include "formats/text/files.h"

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/base/error.h"
#include "formats/text/encoding.h"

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

OutputFile::OutputFile(Path path)
    : path_(std::move(path)),
      draft_(fmt::format("{}.{:08x}.part", path_.string(), std::random_device()())) {
  std::error_code error;
  if (path_.has_parent_path()) {
    std::filesystem::create_directories(path_.parent_path(), error);
  }
  stream_.rdbuf()->pubsetbuf(nullptr, 0);
  stream_.open(draft_, std::ios::binary);
  if (!stream_) {
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", path_.string(), error ? error.message() : last_error()));
  }
}

OutputFile::~OutputFile() {
  stream_.close();
  std::error_code ignored;
  std::filesystem::remove(draft_, ignored);
}

void OutputFile::append(std::span<const std::byte> bytes) {
  if (!stream_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes))) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path_.string(), last_error()));
  }
}

void OutputFile::truncate(std::size_t bytes) {
  stream_.clear();
  stream_.seekp(static_cast<std::streamoff>(bytes));
  std::filesystem::resize_file(draft_, bytes);
}

void OutputFile::sync() {
  const int file = open(draft_.c_str(), O_WRONLY | O_CLOEXEC);
  const bool synced = file >= 0 && fsync(file) == 0;
  const std::string why = last_error();
  close(file);
  if (!synced) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path_.string(), why));
  }
}

void OutputFile::commit() {
  stream_.close();
  if (!stream_) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path_.string(), last_error()));
  }
  std::filesystem::rename(draft_, path_);
}

void check_spares(const Path& output, const Path& input) {
  std::error_code absent;
  if (std::filesystem::equivalent(output, input, absent)) {
    throw InvalidInput(fmt::format(
        "writing {} would replace the input; expected another folder or name", output.string()));
  }
}

void write_file(const Path& path, std::string_view contents) {
  OutputFile file(path);
  file.append(contents);
  file.commit();
}

}  // namespace unscatter::formats
