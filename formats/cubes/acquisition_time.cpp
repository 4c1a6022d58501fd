#include "formats/cubes/acquisition_time.h"

#include <cmath>
#include <regex>

#include <fmt/chrono.h>

#include "core/base/text.h"

namespace unscatter::formats {
namespace {

std::optional<AcquisitionTime> time_within(const std::string& text) {
  // Specim IQ puts the day first.
  static const std::regex kDayFirst(R"(^(\d\d)-(\d\d)-(\d{4}))");
  static const std::regex kDateAndTime(
      R"(((?:19|20)\d\d)[-_/]?(\d\d)[-_/]?(\d\d)[T _-][^0-9]{0,20}?(?!\d{4}[-_/]\d\d[-_/])(\d\d)[-_:]?(\d\d)[-_:]?(\d\d(?:\.\d+)?))"
      R"(( ?[AP]M)? ?(Z|([+-])(\d\d):?(\d\d)$)?)");
  constexpr std::size_t kLongest = 256;
  const std::string ordered = std::regex_replace(text.substr(0, kLongest), kDayFirst, "$3-$2-$1");
  std::smatch parts;
  if (!std::regex_search(ordered, parts, kDateAndTime)) {
    return std::nullopt;
  }
  const auto number = [&](int part) { return parse_number(parts.str(part)).value_or(0); };
  const auto date = std::chrono::year(static_cast<int>(number(1))) / static_cast<int>(number(2)) /
                    static_cast<int>(number(3));
  if (!date.ok() || number(4) > 23 || number(5) > 59 || number(6) >= 61) {
    return std::nullopt;
  }
  const double hours = parts[7].matched
                           ? std::fmod(number(4), 12) + (parts.str(7).ends_with("PM") ? 12 : 0)
                           : number(4);
  const double zone_minutes = (parts[9] == "-" ? -1 : 1) * ((60 * number(10)) + number(11));
  const double seconds = (3600 * hours) + (60 * (number(5) - zone_minutes)) + number(6);
  return AcquisitionTime{.instant = std::chrono::sys_days(date) +
                                    std::chrono::milliseconds(std::lround(1e3 * seconds)),
                         .has_zone = parts[8].matched};
}

}  // namespace

std::string AcquisitionTime::text() const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(instant);
  const auto rest = (instant - whole).count();
  return fmt::format("{:%FT%T}{}{}", fmt::gmtime(whole.time_since_epoch().count()),
                     rest > 0 ? fmt::format(".{:03}", rest) : "", has_zone ? "Z" : "");
}

std::optional<AcquisitionTime> acquisition_time(
    const std::map<std::string, std::string>& provenance, const std::string& name) {
  const auto stated = [&](const char* key) {
    return provenance.contains(key) ? provenance.at(key) : "";
  };
  for (const char* key :
       {"acquisition time", "acquisition start time", "start time", "acquisition date"}) {
    for (const std::string& text : {stated(key), joined(stated("acquisition date"), stated(key))}) {
      if (const std::optional<AcquisitionTime> time = time_within(text)) {
        return time;
      }
    }
  }
  return time_within(name);
}

}  // namespace unscatter::formats
