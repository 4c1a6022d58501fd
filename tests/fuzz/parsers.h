#pragma once
// Every parser that reads users' bytes, for the property test and for libFuzzer.

#include <string>
#include <string_view>
#include <vector>

namespace unscatter::test {

struct Parser {
  std::string name;
  std::vector<std::string> examples;  ///< Good inputs, to start from.
  /// May throw InvalidInput. Any other exception is a fault, as is a result that breaks its type's
  /// promises, for which it throws std::logic_error.
  void (*parse)(std::string_view bytes);
};

const std::vector<Parser>& parsers();

/// True if the bytes were taken, and false if they were refused as they should be.
bool takes(const Parser& parser, std::string_view bytes);

}  // namespace unscatter::test
