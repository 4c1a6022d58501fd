#include "formats/mcml/mci.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/kinds/file_kind.h"

namespace unscatter::formats {
namespace {

constexpr std::size_t kMaxNotes = 10;

/// Goes through the lines that hold more than a comment.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  MciFile parse() {
    try {
      read_version();
      expect({"the number of runs"});
      const std::uint64_t runs = count(0, 1e9);
      for (std::uint64_t run = 1; run <= runs; ++run) {
        in_context(fmt::format("run {}", run), [&] { read_run(); });
      }
      if (next_line()) {
        refuse_extension();
        note(fmt::format("more follows the {} runs that the file declares, and is left out", runs));
      }
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("line {}: {}", std::max(line_, 1), error.what()));
    }
    return std::move(file_);
  }

 private:
  bool next_line() {
    words_.clear();
    while (words_.empty() && !rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
      ++line_;
      // DOS editors end a file with Ctrl-Z.
      words_ = split(line.substr(0, line.find('#')), " \t\r\f\v\x1A");
    }
    return !words_.empty();
  }

  void note(const std::string& text) {
    if (file_.notes.size() < kMaxNotes) {
      file_.notes.push_back(fmt::format("line {}: {}", line_, text));
    }
  }

  /// Moves to the next line, which holds these fields. MCML ignores what follows them.
  void expect(std::vector<std::string_view> fields) {
    fields_ = std::move(fields);
    if (!next_line()) {
      throw InvalidInput(fmt::format("the file ends here; expected {}", fmt::join(fields_, ", ")));
    }
    if (words_.size() < fields_.size()) {
      throw InvalidInput(fmt::format("found {} value{}; expected {}: {}", words_.size(),
                                     words_.size() == 1 ? "" : "s", fields_.size(),
                                     fmt::join(fields_, ", ")));
    }
    if (words_.size() > fields_.size() && parse_number(words_[fields_.size()])) {
      // A line too many or too few shifts all others, and MCML would compute nonsense.
      throw InvalidInput(fmt::format("found {} values; expected only {}", words_.size(),
                                     fmt::join(fields_, ", ")));
    }
  }

  [[nodiscard]] double number(std::size_t field) const {
    const std::string_view word = words_[field];
    if (const std::optional<double> value = parse_number(word)) {
      return *value;
    }
    const bool has_comma = word.find(',') != std::string_view::npos;
    throw InvalidInput(fmt::format("{} is {}; expected a number{}", fields_[field], quote(word),
                                   has_comma ? " with a decimal point, between spaces" : ""));
  }

  [[nodiscard]] std::uint64_t count(std::size_t field, double most) const {
    return whole_number(fields_[field], number(field), {.low = 1, .high = most});
  }

  void read_version() {
    expect({"the file version"});
    if (lower_case(words_[0]).starts_with("mcmli2")) {
      throw InvalidInput("this is MCML 2.0's grammar (mcmli2.0); expected MCML 1.x's, version 1.0");
    }
    if (const double version = parse_number(words_[0]).value_or(0); version < 1 || version >= 2) {
      throw InvalidInput(fmt::format(
          "the file version is {}; expected 1.0, as in an input of MCML 1.x", quote(words_[0])));
    }
  }

  /// Where a file name should be, MOP-MCML has a line that describes two detectors.
  void refuse_extension() const {
    if (!file_.runs.empty() && words_.size() == 6 &&
        std::ranges::all_of(words_, [](auto word) { return parse_number(word).has_value(); })) {
      throw InvalidInput(
          "six numbers follow the medium below, like the detector line of the MOP-MCML fork; "
          "expected MCML 1.x's grammar. Remove that line and the source's, and see --beam and "
          "--fibre");
    }
  }

  std::string read_output_name() {
    if (!next_line()) {
      throw InvalidInput("the file ends here; expected the output file's name");
    }
    refuse_extension();
    // The letter may be missing. But a number alone means that the lines have slipped.
    if (words_.size() < 2 ? parse_number(words_[0]).has_value()
                          : std::string_view("AaBb").find(words_[1][0]) == std::string_view::npos) {
      throw InvalidInput(
          fmt::format("found {}; expected the output file's name, without spaces, and then A",
                      quote(words_[0])));
    }
    const std::string name(words_[0].substr(words_[0].find_last_of("/\\:") + 1));
    const bool has_control =
        std::ranges::any_of(name, [](unsigned char byte) { return byte < ' '; });
    constexpr std::size_t kLongestName = 200;
    if (name.find_first_not_of('.') == std::string::npos || has_control ||
        name.size() > kLongestName) {
      throw InvalidInput(
          fmt::format("the output is {}; expected a file's name of at most {} letters",
                      quote(words_[0]), kLongestName));
    }
    if (name != words_[0]) {
      note(fmt::format("{} is written without its folder", quote(words_[0])));
    }
    if (const auto [first, is_new] = outputs_.emplace(name, line_); !is_new) {
      throw InvalidInput(fmt::format("the output {} is also that of line {}; expected another name",
                                     quote(name), first->second));
    }
    return name;
  }

  double read_index(std::string_view name) {
    expect({name});
    mcml::check_index(name, number(0));
    return number(0);
  }

  void read_run() {
    MciRun entry{.output_name = read_output_name()};
    mcml::Run& run = entry.run;
    run.stream = file_.runs.size();
    expect({"the number of photons"});
    run.photons = count(0, mcml::kMaxPhotons);

    expect({"dz", "dr"});
    run.grid = {.dz_cm = number(0), .dr_cm = number(1)};
    check_within("dz", run.grid.dz_cm, mcml::kWidthCm);
    check_within("dr", run.grid.dr_cm, mcml::kWidthCm);
    expect({"nz", "nr", "na"});
    run.grid.depths = count(0, mcml::kMaxProfileValues);
    run.grid.rings = count(1, mcml::kMaxProfileValues);
    run.grid.angles = count(2, mcml::kMaxProfileValues);

    expect({"the number of layers"});
    const std::uint64_t layers = count(0, mcml::kMaxLayers);
    run.index_above = read_index("n above");
    for (std::uint64_t layer = 1; layer <= layers; ++layer) {
      in_context(fmt::format("layer {}", layer), [&] {
        expect({"n", "mua", "mus", "g", "d"});
        run.layers.push_back({number(0), number(1), number(2), number(3), number(4)});
        mcml::check(run.layers.back(), layer == layers);
      });
    }
    run.index_below = read_index("n below");
    file_.runs.push_back(std::move(entry));
  }

  std::string_view rest_;
  int line_ = 0;
  std::vector<std::string_view> words_;
  std::vector<std::string_view> fields_;
  std::map<std::string, int> outputs_;
  MciFile file_;
};

}  // namespace

MciFile parse_mci(std::string_view text) {
  return Parser(text).parse();
}

MciFile read_mci(const Path& path) {
  expect_kind(path, {FileKind::kMci});
  const std::string text = read_text(path, kMaxMciBytes);
  return in_context(path.string(), [&] { return parse_mci(text); });
}

}  // namespace unscatter::formats
