#include "cli/common/band_flags.h"

#include <cmath>

#include <fmt/format.h>

#include "core/base/text.h"
#include "formats/cameras/response_file.h"
#include "formats/kinds/file_kind.h"
#include "formats/tables/cells.h"

namespace unscatter::cli {
namespace {

/// In one row or one column, perhaps under a heading.
std::vector<double> wavelengths_in_file(const formats::Path& path) {
  formats::expect_kind(path, {formats::FileKind::kTable});
  const std::string text = formats::read_text(path, 1 << 20);
  const formats::Cells cells(text);
  std::vector<double> wavelengths;
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    for (std::size_t column = 0; column < cells.width(row) && !cells.is_comment(row); ++column) {
      const std::optional<double> nm = cells.number(row, column);
      if (nm ? column > 0 && std::ssize(wavelengths) > static_cast<std::ptrdiff_t>(column)
             : !wavelengths.empty()) {
        throw InvalidInput(
            fmt::format("{}: line {} is {}; expected wavelengths alone, in one row or one column",
                        path.string(), cells.line(row), quote(cells.whole(row))));
      }
      if (nm) {
        wavelengths.push_back(*nm < 20 ? 1000 * *nm : *nm);
      }
    }
  }
  if (wavelengths.empty()) {
    throw InvalidInput(
        fmt::format("{} holds no number; expected wavelengths in nm", path.string()));
  }
  return wavelengths;
}

}  // namespace

void ResponseFlags::add_to(std::vector<Flag>& flags) {
  flags.push_back({.names = "--responses",
                   .target = &file,
                   .help = "The bands' measured responses: a table with nm and then a column for "
                           "each band, or imec's XML",
                   .placeholder = "FILE"});
  flags.push_back({.names = "--lamp",
                   .target = &lamp,
                   .help = "The light's spectrum, which weights those responses (default: level)",
                   .placeholder = "FILE"});
}

MeasuredResponses ResponseFlags::read() const {
  if (file.empty() && !lamp.empty()) {
    throw InvalidInput("--lamp belongs to measured responses; expected --responses too");
  }
  MeasuredResponses responses = file.empty() ? MeasuredResponses() : formats::read_responses(file);
  if (!lamp.empty()) {
    responses.lamp = formats::read_lamp(lamp);
  }
  return responses;
}

std::vector<double> parse_wavelengths(const std::string& text) {
  if (std::error_code ignored; std::filesystem::exists(text, ignored)) {
    return wavelengths_in_file(text);
  }
  if (text.find(':') == std::string::npos) {
    return parse_numbers("--wavelengths", text, ',', 0,
                         "MIN:MAX:STEP, numbers with commas between, or a file");
  }
  const std::vector<double> range =
      parse_numbers("--wavelengths", text, ':', 3, "MIN:MAX:STEP, such as 400:800:2.5");
  check_within("the MIN of --wavelengths", range[0], {.low = 100, .high = 20'000});
  check_within("the MAX of --wavelengths", range[1], {.low = range[0], .high = 20'000});
  check_within("the STEP of --wavelengths", range[2],
               {.low = std::max((range[1] - range[0]) / 4095, 1e-6), .high = 1000});
  std::vector<double> wavelengths;
  for (int step = 0; range[0] + step * range[2] <= range[1] + 1e-9; ++step) {
    wavelengths.push_back(std::round(1e9 * (range[0] + step * range[2])) / 1e9);
  }
  return wavelengths;
}

}  // namespace unscatter::cli
