#include "formats/text/output_file.h"

#include <cerrno>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace unscatter::formats {

OutputFile::OutputFile(Path path)
    : path_(std::move(path)),
      draft_(fmt::format("{}.{:08x}.part", path_.string(), std::random_device()())) {
  std::error_code error;
  if (path_.has_parent_path()) {
    std::filesystem::create_directories(path_.parent_path(), error);
  }
  file_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
  if (file_ < 0 && error) {
    errno = error.value();
  }
  check(file_ >= 0);
  if (struct stat earlier{}; stat(path_.c_str(), &earlier) == 0 && S_ISREG(earlier.st_mode)) {
    fchmod(file_, earlier.st_mode & ACCESSPERMS);  // A private result stays so.
  }
  flock(file_, LOCK_EX);  // On a disk without locks, no draft is ever taken for abandoned.
}

OutputFile::~OutputFile() {
  unlink(draft_.c_str());
  close(file_);
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

void OutputFile::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file_, bytes.data(), bytes.size());
    check(written > 0);
    bytes = bytes.subspan(written);
  }
}

void OutputFile::truncate(std::size_t bytes) {
  check(ftruncate(file_, static_cast<off_t>(bytes)) == 0);
}

void OutputFile::flush() {
  check(close(fcntl(file_, F_DUPFD_CLOEXEC, 0)) == 0);
}

void OutputFile::sync() {
  check(fsync(file_) == 0);
}

void OutputFile::commit(const std::optional<Path>& folder) {
  flush();
  check(std::rename(draft_.c_str(), (folder ? *folder / path_.filename() : path_).c_str()) == 0);
}

std::optional<std::string> drafted_name(const Path& path) {
  const std::string tag = path.stem().extension().string();
  const bool is_draft = path.extension() == ".part" && tag.size() == 9 &&
                        tag.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
  return is_draft ? std::optional(path.stem().stem().string()) : std::nullopt;
}

bool remove_if_abandoned(const Path& draft) {
  const int file = open(draft.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) {
    return true;
  }
  const bool locked = flock(file, LOCK_SH | LOCK_NB) == 0;
  const bool in_use = !locked && errno == EWOULDBLOCK;
  if (locked) {
    unlink(draft.c_str());
  }
  close(file);
  return !in_use;
}

}  // namespace unscatter::formats
