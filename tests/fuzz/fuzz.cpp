// libFuzzer's entry points. The program's name, fuzz_NAME, says which parser it is for.
#include <algorithm>
#include <cstdint>

#include "formats/text/files.h"
#include "tests/fuzz/parsers.h"

namespace {
const unscatter::test::Parser* chosen = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

/// Writes the parser's examples into the corpus, which is the last argument if that is a folder.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using unscatter::formats::Path;
  const std::string name = Path((*arguments)[0]).filename().string().substr(sizeof "fuzz");
  chosen = &*std::ranges::find(unscatter::test::parsers(), name, &unscatter::test::Parser::name);
  const Path corpus = (*arguments)[*count - 1];
  for (std::size_t i = 0; i < chosen->examples.size() && is_directory(corpus); ++i) {
    unscatter::formats::write_file(corpus / std::to_string(i), chosen->examples[i]);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  unscatter::test::takes(*chosen, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
