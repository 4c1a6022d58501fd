#include <algorithm>
#include <cstring>

#include <gmock/gmock.h>

#include "formats/cubes/envi_reader.h"
#include "formats/cubes/envi_writer.h"
#include "tests/support/files.h"
#include "tests/support/skins.h"

namespace unscatter::formats {
namespace {

using test::refuses;
using testing::ElementsAre;

const std::string kPlain =
    "ENVI\nsamples = 3\nlines = 2\nbands = 2\ndata type = 12\ninterleave = bil\nbyte order = 0\n";

std::string plain_with(const std::string& old_text, const std::string& new_text) {
  return std::string(kPlain).replace(kPlain.find(old_text), old_text.size(), new_text);
}

auto parsing(const std::string& text) {
  return [=] { parse_envi_header(text); };
}

TEST(EnviHeader, ReadsWhatVendorsAndPeopleWrite) {
  const EnviHeader header = parse_envi_header(
      "\n envi \n;samples = 99\ndescription = { {nested}\n lines = 7 }\nSAMPLES=3.0\n"
      "a stray line\nLines\t=\t+2 ; two\nbands = 2\nData_Type  = 12\nInterleave = BIP\nbyte order "
      "= 1\n"
      "wavelength =\n{ 0.45 ; first\n, 5.5E-1, }\nfwhm = {0.01 0.02}\nbbl = {1.0,0}\n"
      "wavelength units = Micrometers\nbands = 2");
  EXPECT_EQ(header.samples, 3);
  EXPECT_EQ(header.lines, 2);
  EXPECT_EQ(header.interleave, Interleave::kBip);
  EXPECT_TRUE(header.big_endian);
  EXPECT_THAT(header.wavelengths_nm, ElementsAre(450, 550));
  EXPECT_THAT(header.fwhm_nm, ElementsAre(10, 20));
  EXPECT_THAT(header.bad_bands, ElementsAre(1));
  EXPECT_THAT(header.notes, testing::IsEmpty());
}

TEST(EnviHeader, SaysWhatItHadToAssume) {
  EXPECT_THAT(parse_envi_header(plain_with("byte order = 0", "")).notes,
              ElementsAre(testing::HasSubstr("little-endian")));
  const EnviHeader implied = parse_envi_header(kPlain + "wavelength = {0.4, 0.5}");
  EXPECT_THAT(implied.wavelengths_nm, ElementsAre(400, 500));
  EXPECT_THAT(implied.notes, ElementsAre(testing::HasSubstr("micrometres")));
  const EnviHeader unknown = parse_envi_header(kPlain + "wavelength = {1900, 3800}");
  EXPECT_THAT(unknown.wavelengths_nm, testing::IsEmpty());
  EXPECT_THAT(unknown.notes, ElementsAre(testing::HasSubstr("wavelength units")));
}

TEST(EnviHeader, NamesWhatIsWrong) {
  EXPECT_THAT(parsing("NROWS 540\nNCOLS 510\n"), refuses("not an ENVI header"));
  EXPECT_THAT(parsing(plain_with("bands = 2", "")), refuses("\"bands\" is missing"));
  EXPECT_THAT(parsing(kPlain + "major frame offsets = {0, 8}"), refuses("padding"));
  EXPECT_THAT(parsing(kPlain + "wavelength = {4 nm, 5 nm}\nwavelength units = um"),
              refuses("\"nm\"", "\"um\""));
  EXPECT_THAT(parsing(plain_with("lines = 2", "lines = 1e12")),
              refuses("1000000000000", "1000000000"));
  EXPECT_THAT(parsing(plain_with("bands = 2", "bands = two")), refuses("\"two\""));
  EXPECT_THAT(parsing(plain_with("interleave = bil", "")), refuses("\"interleave\" is missing"));
  EXPECT_THAT(parsing(plain_with("= 12", "= 6")), refuses("\"data type\" is 6"));
  EXPECT_THAT(parsing(kPlain + "samples = 4"), refuses("twice", "\"3\"", "\"4\""));
  EXPECT_THAT(parsing(kPlain + "wavelength = {400, 500"), refuses("never closed"));
  EXPECT_THAT(parsing(kPlain + "wavelength = {400, 5, 500, 5}"), refuses("4 values", "expected 2"));
}

TEST(EnviHeader, FindsWavelengthsWhereverAndHoweverTheyAreWritten) {
  for (const char* text :
       {"wavelength = {400.5 nm, 500.25nm}", "Wavelength (nm) = {400.5\n500.25}",
        "wavelength = 400.5,\n 500.25 # two\nWavelengthUnits = \"nm\"",
        "wavelength = {400,5; 500,25}", "wavelength = {\n400,5,\n500,25}",
        "band names = {400.5, 500.25}", "band names = {Band 1 (0.4005 um), Band 2 (0.50025 um)}",
        "description = {a { b}\nwavelengths = {4005 5002.5}\nwavelength units = Angstroms"}) {
    EXPECT_THAT(parse_envi_header(kPlain + text).wavelengths_nm, ElementsAre(400.5, 500.25))
        << text;
  }
  const EnviHeader infrared = parse_envi_header(
      kPlain + "wavelength = {10000, 20000}\nfwhm = 100\nwavelength units = Wavenumber");
  EXPECT_THAT(infrared.wavelengths_nm, ElementsAre(1000, 500));
  EXPECT_THAT(infrared.fwhm_nm, ElementsAre(10, 2.5));
  for (const char* text : {"band names = {401, 402}", "band names = {Band 400, Band 500}",
                           "wavelength = {1990, 2100}"}) {
    EXPECT_THAT(parse_envi_header(kPlain + text).wavelengths_nm, testing::IsEmpty()) << text;
  }
}

TEST(EnviHeader, TakesListsAsScriptsPrintThem) {
  for (const char* text :
       {"wavelength = [400,\n 500]", "wavelength = (400, 500)", "wavelength = {400; 500}",
        "wavelength [nm] = {'400', '500'}", "wavelength =\n400, 500",
        "wavelength = {0.4 \u03bcm, 0.5 \u03bcm}\ninterleave = BIL",
        "wavelength = {400, 500}\nwavelength units = <unspecified>",
        "wavelength = {400, 500}\ndata ignore value = None"}) {
    EXPECT_THAT(parse_envi_header(kPlain + text).wavelengths_nm, ElementsAre(400, 500)) << text;
  }
}

TEST(EnviHeader, NeverPassesOverAKeyThatMatters) {
  EXPECT_EQ(parse_envi_header(kPlain + "description = {open\nheader offset = 8\nbbl = {1, 1}\n")
                .header_offset,
            8);
  EXPECT_THAT(parsing(kPlain + "header offset : 8"), refuses("no equals sign"));
  EXPECT_THAT(parsing(kPlain + "reflectance scale factor 10000"), refuses("no equals sign"));
}

TEST(EnviHeader, TakesWordsForNumbers) {
  EXPECT_EQ(parse_envi_header(plain_with("data type = 12", "DataType = Float32")).type.code, 4);
  EXPECT_TRUE(parse_envi_header(plain_with("order = 0", "order = Big Endian")).big_endian);
}

float value_at(int line, int band, int pixel) {
  return static_cast<float>(100 * line + 10 * band + pixel + 1);
}

template <class Stored>
void expect_cube_reads_back(int code, Interleave interleave, bool big_endian) {
  const EnviHeader header{.samples = 3,
                          .lines = 2,
                          .bands = 4,
                          .type = envi_type(code),
                          .interleave = interleave,
                          .big_endian = big_endian,
                          .header_offset = 5};
  std::string data(5 + 24 * sizeof(Stored), '\xff');
  for (int i = 0; i < 24; ++i) {
    const auto [line, band, pixel] = std::array{i / 12, i / 3 % 4, i % 3};
    const std::array positions = {i, 12 * line + 4 * pixel + band, 6 * band + 3 * line + pixel};
    char* bytes = &data[5 + sizeof(Stored) * positions[static_cast<int>(interleave)]];
    const auto stored = static_cast<Stored>(value_at(line, band, pixel));
    std::memcpy(bytes, &stored, sizeof stored);
    std::reverse(bytes, bytes + (big_endian ? sizeof stored : 0));
  }
  const test::Scratch folder;
  write_file(folder / "cube.hdr", format_envi_header(header));
  write_file(folder / "cube.raw", data);
  EnviReader reader(folder / "cube.hdr");
  for (int i = 23; i >= 0; --i) {
    ASSERT_EQ(reader.read(i / 12)(i % 3, i / 3 % 4), value_at(i / 12, i / 3 % 4, i % 3))
        << header.type.name << ' ' << name_of(interleave) << ' ' << big_endian;
  }
}

TEST(EnviReader, ReadsEveryTypeInterleaveAndByteOrder) {
  for (const Interleave interleave : {Interleave::kBil, Interleave::kBip, Interleave::kBsq}) {
    for (const bool big_endian : {false, true}) {
      expect_cube_reads_back<std::uint8_t>(1, interleave, big_endian);
      expect_cube_reads_back<std::int16_t>(2, interleave, big_endian);
      expect_cube_reads_back<std::int32_t>(3, interleave, big_endian);
      expect_cube_reads_back<float>(4, interleave, big_endian);
      expect_cube_reads_back<double>(5, interleave, big_endian);
      expect_cube_reads_back<std::uint16_t>(12, interleave, big_endian);
      expect_cube_reads_back<std::uint32_t>(13, interleave, big_endian);
      expect_cube_reads_back<std::int64_t>(14, interleave, big_endian);
      expect_cube_reads_back<std::uint64_t>(15, interleave, big_endian);
    }
  }
}

class EnviFiles : public testing::Test {
 protected:
  void write_counts(const std::string& name, const std::vector<std::uint16_t>& counts) {
    write_file(folder_ / name, {reinterpret_cast<const char*>(counts.data()), 2 * counts.size()});
  }

  test::Scratch folder_;
  const std::vector<std::uint16_t> counts_ = {10, 20, 0, 40, 50, 4095, 30, 40, 60, 40, 50, 100};
};

TEST_F(EnviFiles, HonourTheScaleFactorAndTheIgnoreValue) {
  write_file(folder_ / "a.hdr", kPlain + "reflectance scale factor = 100\ndata ignore value = 0\n");
  write_counts("a", counts_);
  EnviReader reader(EnviFile::open(folder_ / "a.hdr"), {.saturation_level = 4095});
  EXPECT_FLOAT_EQ(reader.read(0)(1, 0), 0.2F);
  EXPECT_TRUE(std::isnan(reader.read(0)(2, 0)));
  EXPECT_THAT(mean_line(open_cube(folder_ / "a.hdr", {.saturation_level = 4095})),
              testing::Pointwise(testing::FloatEq(), {0.2F, 0.3F, 0.6F, 0.4F, 0.5F, kInfinity}));
}

TEST_F(EnviFiles, HonourEachBandsGainAndOffset) {
  write_file(folder_ / "a.hdr", kPlain + "data gain values = {2, 3}\ndata offset values = {0, -1}");
  write_counts("a", counts_);
  EnviReader reader(folder_ / "a.hdr");
  EXPECT_EQ(reader.read(0)(1, 0), 40);
  EXPECT_EQ(reader.read(0)(1, 1), 149);
}

TEST_F(EnviFiles, WithoutACountOfLinesHaveThoseThatTheDataHolds) {
  write_file(folder_ / "A.hdr", plain_with("lines = 2", ""));
  write_file(folder_ / "A.log", "a camera's log");
  write_counts("a.cube", counts_);
  EXPECT_EQ(EnviReader(folder_ / "A.hdr").header().lines, 2);
  write_counts("a.cube", {1, 2, 3, 4, 5, 6, 7});
  EXPECT_THAT([&] { EnviReader(folder_ / "A.hdr"); }, refuses("whole number", "--follow"));
}

TEST_F(EnviFiles, AreFoundFromEitherHalfAndInAnyEncoding) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : kPlain) {
    utf16 += letter == '\n' ? std::string("\r\0\n\0", 4) : std::string{letter, '\0'};
  }
  write_file(folder_ / "a.cube.HDR", utf16);
  write_counts("a.cube", counts_);
  write_file(folder_ / "a.cube.png", "a picture");
  EXPECT_EQ(EnviReader(folder_ / "a.cube.HDR").read(1)(2, 1), 100);
  EXPECT_EQ(EnviReader(folder_ / "a.cube").read(1)(2, 1), 100);

  write_file(folder_ / "b.hdr", "\xEF\xBB\xBF" + kPlain);
  write_counts("b.img", counts_);
  write_counts("b.raw", counts_);
  EXPECT_THAT([&] { EnviReader(folder_ / "b.hdr"); }, refuses("b.img", "b.raw"));
  EXPECT_EQ(EnviReader(folder_ / "b.raw").header().lines, 2);
}

TEST_F(EnviFiles, ThatAreTruncatedOrMissingAreNamed) {
  write_file(folder_ / "a.hdr", kPlain);
  EXPECT_THAT([&] { EnviReader(folder_ / "a.hdr"); }, refuses("a.hdr has no data file"));
  write_counts("a.img", {1, 2, 3});
  EXPECT_THAT([&] { EnviReader(folder_ / "a.hdr"); },
              refuses("truncated", "6 bytes", "expected 24"));
  EXPECT_THAT([&] { EnviReader(folder_ / "b.hdr"); }, refuses("b.hdr", "No such file"));
}

TEST_F(EnviFiles, AppearWholeOrSayThatTheyAreNot) {
  const EnviHeader header{.samples = 1, .lines = 3, .bands = 1, .description = "odd } text"};
  const std::array<float, 1> line = {0.5F};
  {
    ResultFolder dropped(folder_.path(), {});
    EnviWriter abandoned(dropped, "a", header);
    abandoned.append(std::as_bytes(std::span(line)));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));

  ResultFolder files(folder_.path(), {});
  EnviWriter writer(files, "a", header);
  writer.append(std::as_bytes(std::span(line)));
  writer.append(std::as_bytes(std::span(line)));
  writer.finish_incomplete(1);
  files.commit();
  EnviReader reader(folder_ / "a.hdr");
  EXPECT_EQ(reader.header().description, "INCOMPLETE: only the first 1 of 3 lines. odd ) text");
  EXPECT_EQ(std::filesystem::file_size(folder_ / "a.img"), 4);
  EXPECT_EQ(reader.read(0)(0, 0), 0.5F);
}

TEST(EnviVendors, HeadersAreUnderstood) {
  const Path folder = test::reference_file("data/envi");
  SKIP_WITHOUT(folder);
  // The name, its bands, and whether it gives usable wavelengths.
  const std::vector<std::tuple<std::string, int, bool>> files = {
      {"agilent_offset", 9, false},
      {"airborne_425_bbl", 425, true},
      {"corn_kernel", 580, true},
      {"enmap_micrometers", 177, true},
      {"gdal_fwhm_bbl", 2, true},
      {"gdal_implicit_um", 2, true},
      {"headwall_mvx_dark", 301, true},
      {"headwall_mvx_white", 301, false},
      {"specim_fenix_radiometric", 363, true},
      {"headers-only/headwall_hyperspec3", 148, true},
      {"headers-only/hyspex_swir384", 288, true},
      {"headers-only/nested_braces", 110, true},
      {"headers-only/gdal_big_endian", 1, false}};
  for (const auto& [name, bands, has_wavelengths] : files) {
    const EnviFile file = EnviFile::open(folder / (name + ".hdr"));
    EXPECT_EQ(file.header.bands, bands) << name;
    EXPECT_EQ(file.header.wavelengths_nm.size(), has_wavelengths ? bands : 0) << name;
    EXPECT_EQ(file.data_path.has_value(), !name.starts_with("headers-only")) << name;
  }
  EXPECT_THAT([&] { EnviFile::open(folder / "headers-only/esri_style_not_envi.hdr"); },
              refuses("not an ENVI header"));
}

}  // namespace
}  // namespace unscatter::formats
