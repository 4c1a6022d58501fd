#include "cli/common/console.h"

#include <atomic>
#include <csignal>
#include <fstream>
#include <iostream>
#include <limits>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace unscatter::cli {
namespace {

std::atomic<bool> interrupt_came = false;
std::atomic<std::chrono::steady_clock::time_point> first_interrupt;
std::atomic<std::chrono::milliseconds> interrupt_patience;

void take_interrupt(int signal) {
  const auto now = std::chrono::steady_clock::now();
  if (!interrupt_came) {
    first_interrupt = now;
    interrupt_came = true;
  } else if (now - first_interrupt.load() > interrupt_patience.load()) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void say(std::string_view message) {
  // In place of any progress bar, which comes back by itself.
  std::cerr << fmt::format("{}{}\n", on_terminal() ? "\r\033[K" : "", message);
}

void add_note(std::vector<std::string>& notes, std::string note) {
  say(as_note(note));
  notes.push_back(std::move(note));
}

void commit(formats::ResultFolder& folder) {
  if (const std::optional<formats::Path> earlier = folder.commit()) {
    say(fmt::format("Files of the earlier result that this run did not write are now in {}.",
                    earlier->string()));
  }
}

void check_standard_output() {
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_json(const Json& value) {
  std::cout << to_text(value) << '\n';
  check_standard_output();
}

Json or_null(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::optional<std::filesystem::path>& path) {
  return path ? Json(path->string()) : Json();
}

bool on_terminal() {
  return isatty(STDERR_FILENO) == 1;
}

ProgressBar::ProgressBar(std::string unit) : unit_(std::move(unit)) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) {
    std::cerr << "\r\033[K";
  }
}

void ProgressBar::show(std::uint64_t done, std::uint64_t total, double begun) {
  constexpr int kWidth = 30;
  const auto now = std::chrono::steady_clock::now();
  if (on_terminal_ && now >= next_) {
    next_ = now + std::chrono::milliseconds(100);
    const double share = (static_cast<double>(done) + begun) /
                         static_cast<double>(std::max({total, done, std::uint64_t{1}}));
    const std::string bar(static_cast<std::size_t>(kWidth * share), '#');
    std::cerr << (total == 0 ? fmt::format("\r{} {}\033[K", done, unit_)
                             : fmt::format("\r[{:{}}] {} of {} {}\033[K", bar, kWidth, done, total,
                                           unit_));
  }
}

double peak_megabytes(const std::string& process) {
  // Unlike getrusage, this does not count the memory of the process that started this one.
  std::ifstream status("/proc/" + process + "/status");
  double kibibytes = std::numeric_limits<double>::quiet_NaN();
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") {
      status >> kibibytes;
    }
  }
  return kibibytes * 1024 / 1e6;
}

void catch_interrupts(std::chrono::milliseconds patience) {
  interrupt_patience = patience;
  struct sigaction action{};
  action.sa_handler = take_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A closed terminal counts too, unless nohup has said otherwise.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    sigaction(SIGHUP, &action, nullptr);
  }
}

bool interrupted() {
  return interrupt_came;
}

void stop_if_interrupted() {
  if (interrupted()) {
    throw std::runtime_error("interrupted");
  }
}

void wait_for_interrupt() {
  while (!interrupted()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace unscatter::cli
