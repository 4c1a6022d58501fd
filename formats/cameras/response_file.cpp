#include "formats/cameras/response_file.h"

#include <cmath>
#include <map>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "core/base/text.h"
#include "formats/kinds/file_kind.h"
#include "formats/tables/cells.h"

namespace unscatter::formats {
namespace {

constexpr std::size_t kMaxResponseBytes = 32 << 20;

struct HeadedCurve {
  std::vector<std::string> headings;  ///< All that stands above it, in small letters.
  Curve curve;
};

/// The rows from the first that begins with a number, without comments.
std::vector<std::size_t> rows_of_numbers(const Cells& cells) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    if (cells.width(row) > 0 && !cells.is_comment(row) && (!rows.empty() || cells.number(row, 0))) {
      rows.push_back(row);
    }
  }
  if (rows.size() < 2 || cells.width(rows[0]) < 2) {
    throw InvalidInput(
        "it has no table; expected a column of wavelengths, and then one for each curve");
  }
  return rows;
}

std::vector<HeadedCurve> curves_in_table(std::string_view text) {
  const Cells cells(text);
  std::vector<std::size_t> rows = rows_of_numbers(cells);
  const std::size_t first = rows[0];
  const std::size_t width = cells.width(first);
  const auto number = [&](std::size_t row, std::size_t column) {
    if (const std::optional<double> value = cells.number(row, column);
        value && cells.width(row) == width) {
      return *value;
    }
    throw InvalidInput(fmt::format("line {} is {}; expected {} numbers", cells.line(row),
                                   quote(cells.whole(row)), width));
  };
  if (number(rows[0], 0) > number(rows[1], 0)) {
    std::ranges::reverse(rows);
  }
  const double unit_nm = number(rows.back(), 0) < 20 ? 1000 : 1;
  std::vector<HeadedCurve> curves(width - 1);
  for (std::size_t column = 1; column < width; ++column) {
    auto& [headings, curve] = curves[column - 1];
    for (std::size_t row = 0; row < first; ++row) {
      headings.push_back(lower_case(cells.text(row, column)));
    }
    for (const std::size_t row : rows) {
      curve.wavelengths_nm.push_back(unit_nm * number(row, 0));
      curve.values.push_back(number(row, column));
    }
  }
  return curves;
}

void see_through(const Curve& filter, MeasuredResponses& responses) {
  in_context("the filter", [&] { filter.check(); });
  for (Curve& band : responses.bands) {
    for (std::size_t i = 0; i < std::min(band.values.size(), band.wavelengths_nm.size()); ++i) {
      band.values[i] *= filter.at(band.wavelengths_nm[i]);
    }
  }
}

MeasuredResponses responses_in_table(std::string_view text) {
  MeasuredResponses responses;
  std::vector<Curve> filters;
  for (HeadedCurve& column : curves_in_table(text)) {
    const auto is_headed = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::any_of(
          column.headings, [&](const std::string& heading) { return is_any_of(heading, names); });
    };
    Curve& curve = column.curve;
    if (is_headed({"band*pass", "filter"})) {
      filters.push_back(std::move(curve));
    } else if (is_headed({"lamp", "illuminant"})) {
      responses.lamp = std::move(curve);
    } else {
      responses.bands.push_back(std::move(curve));
    }
  }
  for (const Curve& filter : filters) {
    see_through(filter, responses);
  }
  return responses;
}

/// Newer files list numbers in an attribute, and older ones in the text.
std::vector<double> numbers_in(pugi::xml_node list) {
  std::vector<double> numbers;
  for (const std::string_view word :
       split(list.attribute("values").as_string(list.child_value()), " ,\t\r\n")) {
    numbers.push_back(parse_number(word).value_or(std::nan("")));
  }
  return numbers;
}

MeasuredResponses responses_in_xml(std::string_view text) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    throw InvalidInput(
        fmt::format("its XML is faulty at byte {}: {}", parsed.offset, parsed.description()));
  }
  const pugi::xml_node root = document.child("sensor_calibration");
  const pugi::xpath_node_set zones = root.select_nodes("filter_info/filter_zones/filter_zone");
  if (zones.size() != 1) {
    throw InvalidInput(fmt::format(
        "it has {} filter zones; expected imec's sensor_calibration of a mosaic, with one",
        zones.size()));
  }
  const std::vector<double> wavelengths =
      numbers_in(root.first_element_by_path("filter_info/calibration_info/sample_points_nm"));
  std::multimap<int, Curve> by_index;
  for (const pugi::xml_node band : zones[0].node().child("bands").children("band")) {
    Curve curve{.wavelengths_nm = wavelengths, .values = numbers_in(band.child("response"))};
    in_context(fmt::format("band {}", by_index.size()), [&] { curve.check(); });
    by_index.emplace(band.attribute("index").as_int(), std::move(curve));
  }
  MeasuredResponses responses;
  for (auto& [index, curve] : by_index) {
    responses.bands.push_back(std::move(curve));
  }
  // Older files repeat the camera's filters for each correction matrix.
  const pugi::xml_node filters = root.select_node("system_info//optical_components[*]").node();
  for (const pugi::xml_node filter : filters.children("optical_component")) {
    see_through({.wavelengths_nm = numbers_in(filter.child("sample_points_nm")),
                 .values = numbers_in(filter.child("response"))},
                responses);
  }
  return responses;
}

std::string read_table_or_xml(const Path& path) {
  expect_kind(path, {FileKind::kTable});
  return read_text(path, kMaxResponseBytes);
}

}  // namespace

MeasuredResponses parse_responses(std::string_view text) {
  const MeasuredResponses responses =
      trim(text).starts_with('<') ? responses_in_xml(trim(text)) : responses_in_table(text);
  if (responses.bands.empty()) {
    throw InvalidInput("it has no band; expected a response for each");
  }
  responses.check_are_for(responses.bands.size());
  return responses;
}

MeasuredResponses read_responses(const Path& path) {
  const std::string text = read_table_or_xml(path);
  return in_context(path.string(), [&] { return parse_responses(text); });
}

Curve read_lamp(const Path& path) {
  const std::string text = read_table_or_xml(path);
  return in_context(path.string(), [&] {
    const std::vector<HeadedCurve> curves = curves_in_table(text);
    if (curves.size() != 1) {
      throw InvalidInput(fmt::format("it has {} curves; expected the lamp's alone", curves.size()));
    }
    curves[0].curve.check();
    return curves[0].curve;
  });
}

}  // namespace unscatter::formats
