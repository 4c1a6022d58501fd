// What a heading says that its numbers are.
#pragma once

#include <cstdint>
#include <string_view>

namespace unscatter::formats {

/// The likeliest to be wanted comes first.
enum class Quantity : std::uint8_t {
  kReflectance,
  kAbsorbance,
  kTransmittance,
  kUnknown,
  kSignal,  ///< Counts or a radiance.
  kSpread,
  kTotal,
  kOther,  ///< Such as a temperature, a band's width or a remark.
};

/// Which of an instrument's three readings a column is.
enum class Reading : std::uint8_t { kNone, kSample, kReference, kDark };

struct Meaning {
  Quantity quantity = Quantity::kUnknown;
  Reading reading = Reading::kNone;
  bool is_percent = false;
  /// The word could as well be a name, as SD and Abs could, so it needs other evidence.
  bool is_doubtful = false;
  bool is_central = false;  ///< Such as a mean, beside which a spread may stand under any name.
};

/// In small letters.
Meaning meaning_of(std::string_view heading);

/// Of values under a heading that also have a name of their own, such as "arm" or "Total".
Meaning meaning_of(Meaning heading, std::string_view name);

/// Such as "a standard deviation or an error".
std::string_view describe(Quantity quantity);

}  // namespace unscatter::formats
