// Results go to standard output, and all else to standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "formats/text/result_folder.h"

namespace unscatter::cli {

using Json = nlohmann::ordered_json;

/// One line on standard error.
void say(std::string_view message);

inline std::string as_note(const std::string& clause) {
  return "Note: " + clause + ".";
}

template <class Texts>
void say_notes(const Texts& notes) {
  for (const std::string& note : notes) {
    say(as_note(note));
  }
}

/// Says the note, and adds it to those that go into the result's files.
void add_note(std::vector<std::string>& notes, std::string note);

/// Commits a complete result, and says where any files of an earlier one went.
void commit(formats::ResultFolder& folder);

/// Throws unless all that was printed has been written.
void check_standard_output();

/// On one line. NaN becomes null.
std::string to_text(const Json& value);

/// That, on standard output.
void print_json(const Json& value);

Json or_null(const std::optional<double>& value);
Json or_null(const std::optional<std::filesystem::path>& path);

/// True if standard error is a terminal.
bool on_terminal();

/// A bar on standard error, if that is a terminal. It erases itself.
class ProgressBar {
 public:
  explicit ProgressBar(std::string unit);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// A `total` of 0 is not known. `begun` is the share of the next one that is done.
  void show(std::uint64_t done, std::uint64_t total, double begun = 0);

 private:
  std::string unit_;
  bool on_terminal_ = on_terminal();
  std::chrono::steady_clock::time_point next_;
};

/// The peak resident memory of a running process, by its id. NaN where the system does not say.
double peak_megabytes(const std::string& process = "self");

/// From now on the first Ctrl-C, SIGTERM or SIGHUP only sets `interrupted`. Another ends the
/// process, but only once `patience` has passed: `timeout` sends two at once, and an anxious user
/// three.
void catch_interrupts(std::chrono::milliseconds patience = std::chrono::seconds(5));
bool interrupted();
/// Throws std::runtime_error.
void stop_if_interrupted();
void wait_for_interrupt();

}  // namespace unscatter::cli
