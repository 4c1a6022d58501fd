#include "formats/tables/quantity.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "core/base/text.h"

namespace unscatter::formats {
namespace {

using Patterns = std::initializer_list<std::string_view>;

class Words {
 public:
  explicit Words(std::string_view heading) : heading_(heading), words_(words_of(heading)) {}

  [[nodiscard]] bool has(Patterns patterns) const {
    return std::ranges::any_of(words_, [&](const auto& word) { return is_any_of(word, patterns); });
  }

  /// Units aside. "Index" may be no spectrum, but "index finger" and "pixel 7" are.
  [[nodiscard]] bool is_only(Patterns patterns) const {
    return has(patterns) && std::ranges::none_of(heading_, is_digit) &&
           std::ranges::all_of(words_, [&](const auto& word) {
             return word.size() <= 2 || is_any_of(word, patterns) ||
                    is_any_of(word, {"counts", "rad*", "irrad*", "raw", "signal", "intensity"});
           });
  }

  [[nodiscard]] Reading reading() const {
    if (is_only({"dark", "background", "black", "offset"}) || heading_ == "d") {
      return Reading::kDark;
    }
    if (is_only({"ref", "reference", "white"}) || heading_ == "r") {
      return Reading::kReference;
    }
    return is_only({"sample", "target", "tgt"}) || heading_ == "s" ? Reading::kSample
                                                                   : Reading::kNone;
  }

  /// In "cream 5%" and "cream (% w/w)" the sign is part of a name.
  [[nodiscard]] bool says_percent() const {
    const std::size_t sign = heading_.rfind('%');
    const std::string_view before = trim(heading_.substr(0, sign));
    return has({"percent*", "pct"}) ||
           (sign != std::string_view::npos && (before.empty() || !is_digit(before.back())) &&
            !matches("*%*/*", heading_));
  }

  /// The first that fits, and whether it is in doubt.
  [[nodiscard]] std::pair<Quantity, bool> quantity() const {
    using enum Quantity;
    const bool is_ratio = has({"sample", "target", "tgt"}) && has({"ref", "reference", "white"});
    const std::array<std::tuple<bool, Quantity, bool>, 10> kinds = {
        {{has({"stdev", "stddev", "stderr", "deviation", "uncertaint*", "varianc*", "snr",
               "*abweichung", "stabw"}) ||
              is_any_of(heading_, {"*mean*+*sd*", "*mean*-*sd*", "*ci*lower*", "*ci*upper*"}),
          kSpread, false},
         {has({"sd", "std", "se", "sem", "err", "error", "fehler", "var", "ci", "cv", "sigma"}),
          kSpread, true},
         {heading_.ends_with("_per_cm") ||
              is_only({"temp", "temperat*", "humidity", "fwhm", "*width", "wavenum*", "energy",
                       "ev", "remark*", "comment*"}),
          kOther, false},
         {is_only({"integration", "exposure", "time", "pixel", "index", "band", "channel", "number",
                   "note*", "flag*", "quality", "n", "count", "age"}),
          kOther, true},
         {is_only({"grand", "total*", "sum", "summe", "all"}), kTotal, true},
         {has({"absorban*"}) ||
              is_any_of(heading_, {"*optical*density*", "*log(1/r*", "*log10(1/r*", "*log 1/r*",
                                   "*lg*1/r*", "*-log*"}),
          kAbsorbance, false},
         {has({"abs", "od"}) || is_only({"absorption", "extinction", "extinktion"}), kAbsorbance,
          true},
         {has({"refl*", "remission", "processed"}) || is_ratio ||
              (says_percent() && is_only({"r"})),
          kReflectance, false},
         {has({"transm*"}) || (says_percent() && is_only({"t"})), kTransmittance, false},
         {has({"counts", "radiance", "irradiance"}) ||
              (has({"rad", "irrad", "dn"}) && has({"ref", "reference", "target", "tgt", "sample"})),
          kSignal, false}}};
    const auto* found =
        std::ranges::find_if(kinds, [](const auto& kind) { return std::get<0>(kind); });
    return found == kinds.end() ? std::pair(kUnknown, false)
                                : std::pair(std::get<1>(*found), std::get<2>(*found));
  }

 private:
  std::string_view heading_;
  std::vector<std::string> words_;
};

}  // namespace

Meaning meaning_of(std::string_view heading) {
  const Words words(heading);
  const auto [quantity, is_doubtful] = words.quantity();
  return {quantity, words.reading(), words.says_percent() && quantity != Quantity::kAbsorbance,
          is_doubtful,
          quantity == Quantity::kReflectance || heading == "r" ||
              words.has({"*mean*", "median", "average", "moyenne", "mittel*"})};
}

Meaning meaning_of(Meaning heading, std::string_view name) {
  // Most names, such as "s17", have no word that could mean anything.
  if (std::ranges::count_if(name, is_letter) < 2) {
    return heading;
  }
  Meaning own = meaning_of(lower_case(name));
  own.is_percent = heading.is_percent || (own.is_percent && own.quantity == Quantity::kReflectance);
  // A name may hold any remark.
  own.is_doubtful |= own.quantity != Quantity::kReflectance && words_of(name).size() > 2;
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
