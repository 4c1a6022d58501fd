#include "formats/text/files.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/base/error.h"

namespace unscatter::formats {
namespace {

std::string last_error() {
  return std::generic_category().message(errno);
}

void append_utf8(std::string& text, char32_t code) {
  const auto byte = [&](char32_t bits) { text += static_cast<char>(bits); };
  if (code < 0x80) {
    byte(code);
    return;
  }
  const unsigned tail =
      1U + static_cast<unsigned>(code >= 0x800) + static_cast<unsigned>(code >= 0x10000);
  byte((0xFF80U >> tail) | (code >> (6 * tail)));
  for (unsigned i = tail; i-- > 0;) {
    byte(0x80U | ((code >> (6 * i)) & 0x3FU));
  }
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? (first << 8U) | second : (second << 8U) | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= 0xD800 && code < 0xDC00 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at) & 0x3FFU);
    }
    append_utf8(text, code);
  }
  return text;
}

bool is_utf8(std::string_view bytes) {
  int expected = 0;
  for (const char letter : bytes) {
    const int ones = std::countl_one(static_cast<unsigned char>(letter));
    if ((ones == 1) != (expected > 0) || ones > 4) {
      return false;
    }
    expected = ones > 1 ? ones - 1 : std::max(expected - 1, 0);
  }
  return expected == 0;
}

std::string decode(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return from_utf16(bytes.substr(2), bytes[0] == '\xFE');
  }
  // Without a mark, UTF-16 shows by the zero beside each of its first letters.
  if (bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) &&
      (bytes[0] == 0) == (bytes[2] == 0) && (bytes[1] == 0) == (bytes[3] == 0)) {
    return from_utf16(bytes, bytes[0] == 0);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.remove_prefix(3);
  }
  if (is_utf8(bytes)) {
    return std::string(bytes);
  }
  std::string text;
  for (const char letter : bytes) {
    append_utf8(text, static_cast<unsigned char>(letter));
  }
  return text;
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

std::string decode_text(std::string_view bytes) {
  std::string text;
  char previous = 0;
  for (const char letter : decode(bytes)) {
    if (letter != '\n' || previous != '\r') {
      text += letter == '\r' ? '\n' : letter;
    }
    previous = letter;
  }
  return text;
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
