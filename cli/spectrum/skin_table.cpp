#include "cli/spectrum/skin_table.h"

#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/common/console.h"
#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/tables/cells.h"
#include "unscatter/array.h"

namespace unscatter::cli {

formats::NumberTable read_skins(const formats::Path& path) {
  const std::string text = formats::read_text(path, formats::kMaxTableBytes);
  return in_context(path.string(), [&] {
    formats::NumberTable table = formats::parse_number_table(text);
    if (table.headings.empty()) {
      throw InvalidInput(
          "expected a line that names each column, such as melanin_per_cm,blood_fraction");
    }
    // pandas and R save the rows' numbers in a first column without a name.
    if (table.headings.size() > 1 && table.headings.front().empty()) {
      table.headings.erase(table.headings.begin());
      table.columns.erase(table.columns.begin());
    }
    for (std::set<std::string> seen; std::string & heading : table.headings) {
      // "3," alone may be a number with a decimal comma, which leaves the names in one cell.
      if (heading.find(',') != std::string::npos) {
        throw InvalidInput(fmt::format(
            "one column stands under {}; expected a number under each name", quote(heading)));
      }
      heading = lower_case(heading);
      if (!seen.insert(heading).second) {
        throw InvalidInput(
            fmt::format("two columns are named {}; expected each name once", quote(heading)));
      }
    }
    return table;
  });
}

void print_spectra(const client::Client& client, v1::ForwardRequest request,
                   const formats::NumberTable& skins, bool as_json) {
  // Within a call's limit even where measured responses are sampled at every 2 nm.
  const std::size_t bands = request.wavelengths_nm_size();
  const std::size_t step = 10'000'000 / std::max<std::size_t>(bands, 250);
  Json all = {{"wavelengths_nm", request.wavelengths_nm()},
              {"skins", Json::object()},
              {"reflectance", Json::array()}};
  for (std::size_t first = 0; first < skins.columns[0].size(); first += step) {
    const std::size_t count = std::min(step, skins.columns[0].size() - first);
    request.set_first_skin(first);
    for (std::size_t i = 0; i < skins.columns.size(); ++i) {
      (*request.mutable_skins())[skins.headings[i]] =
          v1::make_array(std::span(skins.columns[i]).subspan(first, count), {count});
    }
    const v1::ForwardResponse response = client.forward(request, with_progress_bar("skins"));
    const std::vector<float> values = v1::elements<float>(response.reflectances());
    if (first == 0 && !as_json) {
      fmt::print("{},{:g}\n", fmt::join(skins.headings, ","),
                 fmt::join(request.wavelengths_nm(), ","));
    }
    for (std::size_t skin = 0; skin < count; ++skin) {
      const std::span<const float> spectrum = std::span(values).subspan(skin * bands, bands);
      if (as_json) {
        all["reflectance"].push_back(std::vector(spectrum.begin(), spectrum.end()));
        continue;
      }
      for (const std::vector<double>& column : skins.columns) {
        fmt::print("{},", column[first + skin]);
      }
      fmt::print("{}\n", fmt::join(spectrum, ","));
    }
    all["version"] = response.version();
  }
  if (as_json) {
    for (std::size_t i = 0; i < skins.columns.size(); ++i) {
      all["skins"][skins.headings[i]] = skins.columns[i];
    }
    print_json(all);
  }
}

}  // namespace unscatter::cli
