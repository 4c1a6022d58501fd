#include "cli/bench/child_process.h"

#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/console.h"

namespace unscatter::cli {

ChildProcess::ChildProcess(std::vector<std::string> arguments)
    : command_(fmt::format("unscatter {}", fmt::join(arguments, " "))) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<char*> words = {program.data()};
  for (std::string& argument : arguments) {
    words.push_back(argument.data());
  }
  words.push_back(nullptr);

  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  output_.reset(fdopen(pipe[0], "r"));
  id_ = fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(pipe[1], STDOUT_FILENO);
    if (const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC); nowhere >= 0) {
      dup2(nowhere, STDERR_FILENO);
    }
    execv(program.c_str(), words.data());
    _exit(1);
  }
  close(pipe[1]);
  if (id_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
}

ChildProcess::~ChildProcess() {
  kill(id_, SIGTERM);
  waitpid(id_, nullptr, 0);
}

std::string ChildProcess::read_line() {
  std::string line;
  for (int letter = 0; (letter = std::fgetc(output_.get())) != '\n';) {
    if (letter == EOF) {
      throw std::runtime_error(fmt::format("`{}` failed; run it by itself to see why", command_));
    }
    line += static_cast<char>(letter);
  }
  return line;
}

double ChildProcess::peak_megabytes() const {
  return cli::peak_megabytes(std::to_string(id_));
}

}  // namespace unscatter::cli
