#pragma once

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "tests/support/files.h"

namespace unscatter::test {

struct Outcome {
  int status;
  std::string output;
  std::string errors;

  [[nodiscard]] nlohmann::json json() const {
    EXPECT_EQ(status, 0) << errors;
    return nlohmann::json::parse(output);
  }
};

/// Runs commands as a user would: in a shell, in a folder of their own, with the `unscatter` that
/// was built beside the tests.
class ShellTest : public testing::Test {
 protected:
  [[nodiscard]] Outcome shell(const std::string& command) const {
    const Path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const std::string script = "cd '" + folder_.path().string() + "'; PATH='" + programs.string() +
                               "':$PATH; unset UNSCATTER_SERVER; { " + command + "\n} >.out 2>.err";
    const int status = std::system(script.c_str());
    return {WEXITSTATUS(status), contents(folder_ / ".out"), contents(folder_ / ".err")};
  }

  void expect_refusal(const std::string& command, const std::vector<std::string>& words,
                      int status = 2) const {
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_EQ(outcome.output, "") << command;
    for (const std::string& word : words) {
      EXPECT_THAT(outcome.errors, testing::HasSubstr(word)) << command;
    }
  }

  Scratch folder_;
};

}  // namespace unscatter::test
