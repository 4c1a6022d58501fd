#include "formats/cubes/envi_header.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/cubes/envi_fields.h"
#include "formats/cubes/envi_wavelengths.h"

namespace unscatter::formats {
namespace {

// Small enough together that a file's size in bytes fits 63 bits.
constexpr std::int64_t kMaxSamples = 1'000'000;
constexpr std::int64_t kMaxBands = 65'536;
constexpr std::int64_t kMaxLineSamples = 1 << 27;

template <class Integer>
constexpr EnviType integer_type(int code, std::string_view name) {
  return {.code = code,
          .name = name,
          .bytes = sizeof(Integer),
          .largest = static_cast<double>(std::numeric_limits<Integer>::max())};
}

constexpr std::array kTypes = {
    integer_type<std::uint8_t>(kEnviUint8, "uint8"),
    integer_type<std::int16_t>(2, "int16"),
    integer_type<std::int32_t>(3, "int32"),
    EnviType{.code = kEnviFloat32, .name = "float32", .bytes = 4},
    EnviType{.code = 5, .name = "float64", .bytes = 8},
    integer_type<std::uint16_t>(kEnviUint16, "uint16"),
    integer_type<std::uint32_t>(13, "uint32"),
    integer_type<std::int64_t>(14, "int64"),
    integer_type<std::uint64_t>(15, "uint64"),
};

int required_count(const EnviFields& fields, const std::string& key, std::int64_t most) {
  const std::optional<std::int64_t> value = fields.whole_number(key, 1, most);
  if (!value) {
    throw InvalidInput(fmt::format(R"("{0}" is missing; expected a line "{0} = N")", key));
  }
  return static_cast<int>(*value);
}

Interleave interleave_of(const EnviFields& fields, int bands) {
  const std::optional<std::string> text = fields.text("interleave");
  if (!text && bands == 1) {
    return Interleave::kBsq;
  }
  for (const Interleave each : {Interleave::kBil, Interleave::kBip, Interleave::kBsq}) {
    if (lower_case(text.value_or("")) == name_of(each)) {
      return each;
    }
  }
  throw InvalidInput(fmt::format("\"interleave\" is {}; expected bil, bip or bsq",
                                 text ? quote(*text) : "missing"));
}

EnviType type_of(const EnviFields& fields) {
  const auto named =
      std::ranges::find(kTypes, lower_case(fields.text("data type").value_or("")), &EnviType::name);
  return named != kTypes.end() ? *named : envi_type(required_count(fields, "data type", 99));
}

std::optional<std::int64_t> byte_order_of(const EnviFields& fields) {
  const std::string text = lower_case(fields.text("byte order").value_or(""));
  if (text.starts_with("little") || text.starts_with("big")) {
    return text.starts_with("big") ? 1 : 0;
  }
  return fields.whole_number("byte order", 0, 1);
}

void read_layout(const EnviFields& fields, EnviHeader& header) {
  header.samples = required_count(fields, "samples", kMaxSamples);
  header.lines = static_cast<int>(fields.whole_number("lines", 0, kEnviMaxLines).value_or(0));
  header.bands = required_count(fields, "bands", kMaxBands);
  if (std::int64_t{header.samples} * header.bands > kMaxLineSamples) {
    throw InvalidInput(fmt::format("a line has {} samples x {} bands; expected at most {} values",
                                   header.samples, header.bands, kMaxLineSamples));
  }
  header.type = type_of(fields);
  header.interleave = interleave_of(fields, header.bands);
  if (matches("*spectral library*", lower_case(fields.text("file type").value_or("")))) {
    // It calls a spectrum's bands its samples.
    header.bands = required_count(fields, "samples", kMaxBands);
    header.samples = 1;
    header.interleave = Interleave::kBip;
    header.spectra_names = fields.names("spectra names");
  }
  header.header_offset = fields.whole_number("header offset", 0, 1LL << 40).value_or(0);
  const std::optional<std::int64_t> order = byte_order_of(fields);
  header.big_endian = order == 1;
  if (!order && header.type.bytes > 1) {
    header.notes.emplace_back(
        "\"byte order\" is missing, so the data is read as little-endian; "
        "add \"byte order = 1\" if it is not");
  }
  if (fields.number("file compression").value_or(0) != 0) {
    throw InvalidInput("\"file compression\" is set; expected plain data. Unpack it with gunzip");
  }
  for (const char* key : {"major frame offsets", "minor frame offsets"}) {
    if (std::ranges::any_of(fields.numbers(key).values, [](double bytes) { return bytes != 0; })) {
      throw InvalidInput(fmt::format("\"{}\" is set; expected data without padding", key));
    }
  }
  if (lower_case(fields.text("file type").value_or("")) == "tiff") {
    throw InvalidInput(
        "\"file type\" is TIFF; expected raw ENVI data, as gdal_translate -of ENVI writes");
  }
}

/// ENVI's gains and its scale factor are separate ways from the stored numbers, so one is taken: a
/// gain to reflectance, or else the scale factor, or else a gain to radiance.
void read_gains(const EnviFields& fields, EnviHeader& header) {
  for (const std::string prefix : {"data reflectance", "data"}) {
    header.gains = fields.per_band(prefix + " gain values", header.bands, header.notes).values;
    header.offsets = fields.per_band(prefix + " offset values", header.bands, header.notes).values;
    header.gains.resize(header.bands, 1);
    header.offsets.resize(header.bands, 0);
    if (std::ranges::count(header.gains, 1) + std::ranges::count(header.offsets, 0) <
        2 * header.bands) {
      if (prefix == "data" && header.reflectance_scale.value_or(1) != 1) {
        header.unused_gains = header.gains;
        header.unused_offsets = header.offsets;
        break;
      }
      header.gains_give_reflectance = prefix != "data";
      header.reflectance_scale.reset();
      return;
    }
  }
  header.gains.clear();
  header.offsets.clear();
}

void read_meaning(const EnviFields& fields, EnviHeader& header) {
  const std::vector<double> usable = fields.per_band("bbl", header.bands, header.notes).values;
  for (int band = 0; band < std::ssize(usable); ++band) {
    if (usable[band] == 0) {
      header.bad_bands.push_back(band);
    }
  }
  header.band_names = fields.names("band names");
  if (std::ssize(header.band_names) != header.bands) {
    header.band_names.clear();  // Names may hold commas, and nothing depends on them.
  }
  header.description = fields.text("description").value_or("");
  header.ignore_value = fields.number("data ignore value");
  header.reflectance_scale = fields.number("reflectance scale factor");
  if (header.reflectance_scale == 0) {
    header.reflectance_scale.reset();
    header.notes.emplace_back("\"reflectance scale factor\" is 0, which is taken to mean none");
  }
  if (const double scale = header.reflectance_scale.value_or(1);
      !std::isfinite(scale) || scale <= 0) {
    throw InvalidInput(
        fmt::format("\"reflectance scale factor\" is {}; expected a positive number", scale));
  }
}

/// HySpex writes its own fields as lines of the description.
std::optional<std::string> remark(const EnviFields& fields, const EnviHeader& header,
                                  const std::string& key) {
  for (const std::string_view line : split(header.description, "\n")) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos && lower_case(trim(line.substr(0, equals))) == key) {
      return std::string(trim(line.substr(equals + 1)));
    }
  }
  return fields.first_text(key);
}

/// Such as "20", "20 ms" or "1/50". The unit may also stand in brackets after the key.
std::optional<Exposure> exposure_of(const EnviFields& fields, const EnviHeader& header,
                                    const std::string& key) {
  static const std::map<std::string, double> kUnits = {{"s", 1},     {"ms", 1e-3},   {"msec", 1e-3},
                                                       {"us", 1e-6}, {"usec", 1e-6}, {"µs", 1e-6}};
  std::optional<std::string> text = remark(fields, header, key);
  std::optional<double> unit_s;
  for (const auto& [unit, seconds] : kUnits) {
    if (const auto own = remark(fields, header, fmt::format("{} ({})", key, unit)); own && !text) {
      text = own;
      unit_s = seconds;
    }
  }
  const std::string stated = text.value_or("");
  const bool is_inverse = stated.starts_with("1/");
  const std::optional<Measure> time = parse_measure(stated.substr(is_inverse ? 2 : 0));
  if (!time || time->value <= 0 || !std::isfinite(time->value)) {
    return std::nullopt;
  }
  const auto unit = kUnits.find(lower_case(trim(time->unit)));
  return Exposure{.key = key,
                  .value = is_inverse ? 1 / time->value : time->value,
                  .unit_s = unit != kUnits.end() ? unit->second : unit_s};
}

void read_circumstances(const EnviFields& fields, EnviHeader& header) {
  for (const std::string key :
       {"tint", "integration time", "exposure time", "exposure", "shutter"}) {
    if (!header.exposure) {
      header.exposure = exposure_of(fields, header, key);
    }
  }
  for (const std::string key :
       {"map info", "coordinate system string", "projection info", "geo points", "pixel size",
        "pixelsize x", "pixelsize y", "x start", "y start", "acquisition time", "acquisition date",
        "acquisition start time", "start time", "stop time"}) {
    if (const std::optional<std::string> value = remark(fields, header, key)) {
      header.provenance[key] = *value;
    }
  }
}

/// Text that cannot end the braces that it is written in.
std::string inert(std::string text) {
  std::ranges::replace(text, '{', '(');
  std::ranges::replace(text, '}', ')');
  return text;
}

}  // namespace

std::string_view name_of(Interleave interleave) {
  constexpr std::array<std::string_view, 3> kNames = {"bil", "bip", "bsq"};
  return kNames[static_cast<std::size_t>(interleave)];
}

EnviType envi_type(std::int64_t code) {
  for (const EnviType& type : kTypes) {
    if (type.code == code) {
      return type;
    }
  }
  throw InvalidInput(fmt::format(
      "\"data type\" is {}; expected an integer or float type: 1 to 5, or 12 to 15", code));
}

EnviHeader parse_envi_header(std::string_view text) {
  const EnviFields fields(text);
  EnviHeader header;
  read_layout(fields, header);
  read_meaning(fields, header);
  read_gains(fields, header);
  read_wavelengths(fields, header);
  read_circumstances(fields, header);
  header.lines_per_frame =
      static_cast<int>(fields.whole_number("lines per frame", 1, kEnviMaxLines).value_or(0));
  return header;
}

std::string format_envi_header(const EnviHeader& header) {
  std::string text = fmt::format(
      "ENVI\ndescription = {{{}}}\nsamples = {}\nlines = {}\nbands = {}\nheader offset = {}\n"
      "file type = ENVI Standard\ndata type = {}\ninterleave = {}\nbyte order = {}\n",
      inert(header.description), header.samples, header.lines, header.bands, header.header_offset,
      header.type.code, name_of(header.interleave), header.big_endian ? 1 : 0);
  const auto add_list = [&](const char* key, const auto& values) {
    if (!values.empty()) {
      text += fmt::format("{} = {{\n {}}}\n", key, fmt::join(values, ",\n "));
    }
  };
  const auto add_words = [&](const char* key, std::vector<std::string> words) {
    std::ranges::transform(words, words.begin(), inert);
    add_list(key, words);
  };
  add_words("band names", header.band_names);
  if (header.lines_per_frame > 0) {
    text += fmt::format("lines per frame = {}\n", header.lines_per_frame);
  }
  for (const auto& [key, value] : header.provenance) {
    const bool is_list = value.find_first_of(",\n") != std::string::npos || key.ends_with("string");
    text +=
        fmt::format("{} = {}\n", key, is_list ? fmt::format("{{{}}}", inert(value)) : inert(value));
  }
  if (!header.wavelengths_nm.empty()) {
    text += "wavelength units = Nanometers\n";
  }
  add_list("wavelength", header.wavelengths_nm);
  add_list("fwhm", header.fwhm_nm);
  std::vector<int> usable(header.bad_bands.empty() ? 0 : header.bands, 1);
  for (const int band : header.bad_bands) {
    usable[band] = 0;
  }
  add_list("bbl", usable);
  if (header.ignore_value) {
    text += fmt::format("data ignore value = {}\n", *header.ignore_value);
  }
  if (header.reflectance_scale) {
    text += fmt::format("reflectance scale factor = {}\n", *header.reflectance_scale);
  }
  return text;
}

}  // namespace unscatter::formats
