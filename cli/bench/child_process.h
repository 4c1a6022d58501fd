#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include <sys/types.h>

namespace unscatter::cli {

/// Another run of this executable. Its standard error is dropped, and it does not outlive this
/// object or the thread that made it.
class ChildProcess {
 public:
  explicit ChildProcess(std::vector<std::string> arguments);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// The next line of its standard output. Throws if it ends without one.
  std::string read_line();

  /// Its peak resident memory so far, while it runs.
  [[nodiscard]] double peak_megabytes() const;

 private:
  std::string command_;
  pid_t id_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_{nullptr, std::fclose};
};

}  // namespace unscatter::cli
