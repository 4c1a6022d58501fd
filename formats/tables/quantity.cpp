#include "formats/tables/quantity.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"

namespace unscatter::formats {
namespace {

/// In "cream 5%" the sign is part of a name.
bool has_percent_sign(std::string_view heading) {
  const std::size_t sign = heading.rfind('%');
  const std::string_view before = trim(heading.substr(0, sign));
  return sign != std::string_view::npos && (before.empty() || !is_digit(before.back()));
}

}  // namespace

Meaning meaning_of(std::string_view heading) {
  using Patterns = std::initializer_list<std::string_view>;
  const std::vector<std::string> words = words_of(heading);
  const auto has = [&](Patterns patterns) {
    return std::ranges::any_of(words, [&](const auto& word) { return is_any_of(word, patterns); });
  };
  // Units aside. "Index" is no spectrum, but "index finger" and "pixel 7" are.
  const auto is_only = [&](Patterns patterns) {
    return has(patterns) && std::ranges::none_of(heading, is_digit) &&
           std::ranges::all_of(words, [&](const auto& word) {
             return word.size() <= 2 || is_any_of(word, patterns);
           });
  };
  const bool sample = has({"sample", "target", "tgt"}) || heading == "s";
  const bool reference = has({"ref", "reference", "white"}) || heading == "r";
  const bool reflects = has({"refl*", "remission", "processed"}) || (sample && reference);
  Meaning meaning{.is_percent = has_percent_sign(heading) || has({"percent*", "pct"})};
  if (has({"dark"}) || heading == "d") {
    meaning.reading = Reading::kDark;
  } else if (sample != reference) {
    meaning.reading = sample ? Reading::kSample : Reading::kReference;
  }

  using enum Quantity;
  const bool spreads = has({"stdev", "stddev", "stderr", "deviation", "uncertaint*", "varianc*",
                            "error", "snr", "noise"});
  const bool absorbs =
      has({"absorban*"}) || is_any_of(heading, {"*optical density*", "*log*1/r*", "*-log*"});
  if (spreads || has({"sd", "std", "se", "sem", "err", "var", "ci", "cv", "sigma"})) {
    meaning.quantity = kSpread;
    meaning.is_doubtful = !spreads && !reflects;
  } else if (heading.ends_with("_per_cm") ||
             is_only({"temp",   "temperat*", "humidity", "integration", "exposure", "time",
                      "pixel",  "index",     "band",     "channel",     "number",   "fwhm",
                      "*width", "wavenum*",  "energy",   "remark*",     "comment*", "note*",
                      "flag*",  "quality",   "n",        "count",       "age"})) {
    meaning.quantity = kOther;
  } else if (is_only({"grand", "total", "sum"})) {
    meaning.quantity = kTotal;
  } else if (absorbs || has({"abs", "od"})) {
    meaning.quantity = kAbsorbance;
    meaning.is_doubtful = !absorbs;
  } else if (reflects || has({"transm*"})) {
    meaning.quantity = reflects ? kReflectance : kTransmittance;
  } else if (has({"counts", "radiance", "irradiance"}) ||
             (has({"rad", "dn"}) && (sample || reference))) {
    meaning.quantity = kSignal;
  }
  return meaning;
}

Meaning meaning_of(Meaning heading, std::string_view name) {
  Meaning own = name.empty() ? heading : meaning_of(lower_case(name));
  own.is_percent |= heading.is_percent;
  const bool decides = heading.quantity == Quantity::kUnknown ||
                       (heading.quantity < Quantity::kUnknown && own.quantity > Quantity::kUnknown);
  return decides ? own : heading;
}

std::string_view describe(Quantity quantity) {
  constexpr std::array kTexts = {
      "a reflectance",  "an absorbance",        "a transmittance",
      "not the result", "counts or a radiance", "a standard deviation or an error",
      "a total",        "another measurement"};
  return kTexts[static_cast<std::size_t>(quantity)];
}

}  // namespace unscatter::formats
