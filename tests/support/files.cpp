#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace unscatter::test {

Scratch::Scratch()
    : path_(std::filesystem::temp_directory_path() /
            ("unscatter-test-" + std::to_string(std::random_device()()))) {
  std::filesystem::create_directories(path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string contents(const Path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

Path reference_file(const std::string& name) {
  const char* moved = std::getenv("UNSCATTER_REFERENCE_DIR");
  return Path(moved != nullptr ? moved : UNSCATTER_REFERENCE_DIR) / name;
}

}  // namespace unscatter::test
