#pragma once

#include <filesystem>
#include <string>

#include <gmock/gmock.h>

#include "core/base/error.h"

namespace unscatter::test {

using Path = std::filesystem::path;

/// A new folder that is removed with the object.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path operator/(const std::string& name) const { return path_ / name; }

 private:
  Path path_;
};

std::string contents(const Path& path);

/// A file among the public measurements, which the variable UNSCATTER_REFERENCE_DIR can move.
Path reference_file(const std::string& name);

/// Matches a function that throws `Error` with all of `words` in its message.
template <class Error = InvalidInput, class... Words>
auto refuses(const Words&... words) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(words)...));
}

inline std::string replaced(std::string text, const std::string& old, const std::string& with) {
  return text.replace(text.find(old), old.size(), with);
}

}  // namespace unscatter::test

/// Only a machine without any of the reference data may skip a test. One file missing is a failure.
#define SKIP_WITHOUT(path)                                                     \
  if (!std::filesystem::exists(path)) {                                        \
    ASSERT_FALSE(std::filesystem::exists(unscatter::test::reference_file(""))) \
        << (path) << " is missing";                                            \
    GTEST_SKIP() << "no reference data at " << (path);                         \
  }
