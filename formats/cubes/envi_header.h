#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/cubes/cube.h"

namespace unscatter::formats {

enum class Interleave : std::uint8_t { kBil, kBip, kBsq };

std::string_view name_of(Interleave interleave);

/// One of ENVI's `data type`s.
struct EnviType {
  int code;
  std::string_view name;
  int bytes;
  std::optional<double> largest;  ///< Of an integer type.
};

/// Throws InvalidInput for a code that is not a real number's.
EnviType envi_type(std::int64_t code);

inline constexpr int kEnviUint8 = 1;
inline constexpr int kEnviFloat32 = 4;
inline constexpr int kEnviUint16 = 12;
inline constexpr std::int64_t kEnviMaxLines = 1'000'000'000;

/// What an ENVI header says. Lists are empty, or hold one entry for each band.
struct EnviHeader {
  int samples = 0;
  int lines = 0;  ///< 0 if it is not stated, as while a camera still writes.
  int bands = 0;
  int lines_per_frame = 0;  ///< Of a video, whose frames follow one another.
  EnviType type = envi_type(kEnviFloat32);
  Interleave interleave = Interleave::kBil;
  bool big_endian = false;
  std::int64_t header_offset = 0;

  std::vector<double> wavelengths_nm;
  std::vector<double> fwhm_nm;
  std::vector<std::string> band_names;
  std::vector<std::string> spectra_names;  ///< Of a spectral library, which has one on each line.
  std::vector<int> bad_bands;              ///< From `bbl`, counted from 0.
  std::optional<double> ignore_value;
  std::optional<double> reflectance_scale;
  /// A value is its band's gain times what is stored, plus its offset. Both lists, or neither.
  std::vector<double> gains;
  std::vector<double> offsets;
  bool gains_give_reflectance = false;
  std::optional<Exposure> exposure;
  /// Gains to radiance that the scale factor overrides.
  std::vector<double> unused_gains;
  std::vector<double> unused_offsets;
  /// Where and when it was taken, such as `map info`, as it is written.
  std::map<std::string, std::string> provenance;
  std::string description;

  /// What was assumed or passed over, to be shown to the user.
  std::vector<std::string> notes;

  [[nodiscard]] std::int64_t line_bytes() const {
    return std::int64_t{samples} * bands * type.bytes;
  }
  /// Of the data, without the header offset.
  [[nodiscard]] std::int64_t data_bytes() const { return lines * line_bytes(); }
};

/// Takes keys in any case and spacing, comments, nested braces and stray lines. Throws InvalidInput
/// where the text is not ENVI, contradicts itself, or leaves the data's layout unknown.
EnviHeader parse_envi_header(std::string_view text);

std::string format_envi_header(const EnviHeader& header);

}  // namespace unscatter::formats
