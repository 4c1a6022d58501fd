#include "formats/cameras/response_file.h"

#include <random>

#include <fmt/format.h>

#include "core/imaging/response_matrix.h"
#include "tests/support/files.h"

namespace unscatter::formats {
namespace {

using test::refuses;

class RandomSensor {
 public:
  explicit RandomSensor(unsigned seed) : random_(seed), bands_(1 + below(9)) {
    for (int nm = 400 + below(50), left = 3 + below(30); left > 0; --left, nm += 1 + below(9)) {
      wavelengths_.push_back(nm);
      filter_.push_back((1 + below(8)) / 8.0);
      for (std::vector<double>& band : bands_) {
        band.push_back((1 + below(64)) / 64.0);
      }
    }
  }

  std::string table() {
    const std::string mark = std::array{",", ";", "\t"}.at(below(3));
    const bool has_commas = mark == ";" && below(2) == 0;
    const bool falls = below(2) == 0;
    std::string text = std::string(below(2) == 0 ? "# sensor 7\n" : "") + "nm" + mark + "Bandpass";
    for (std::size_t band = 0; band < bands_.size(); ++band) {
      text += fmt::format("{}{}", mark,
                          falls ? fmt::format("{} nm", 500 + band) : fmt::format("band{}", band));
    }
    for (std::size_t row = 0; row < wavelengths_.size(); ++row) {
      const std::size_t i = falls ? wavelengths_.size() - 1 - row : row;
      text += fmt::format("\r\n{}{}{:.3f}", wavelengths_[i], mark, filter_[i]);
      for (const std::vector<double>& band : bands_) {
        text += fmt::format("{}{:.6f}", mark, band[i]);
      }
    }
    std::ranges::replace(text, '.', has_commas ? ',' : '.');
    return text;
  }

  std::string xml() {
    const bool is_old = below(2) == 0;
    const auto list = [&](const char* name, const std::vector<double>& values) {
      return is_old ? fmt::format("<{0}>{1}</{0}>", name, fmt::join(values, ", "))
                    : fmt::format("<{} values='{}'/>", name, fmt::join(values, " "));
    };
    std::string bands;
    for (std::size_t band = bands_.size(); band-- > 0;) {
      bands += fmt::format("<band index='{}'>{}</band>", band, list("response", bands_[band]));
    }
    const std::string filters = fmt::format(
        "<optical_components><optical_component>{}{}</optical_component></optical_components>",
        list("sample_points_nm", wavelengths_), list("response", filter_));
    return fmt::format(
        "<?xml "
        "version='1.0'?><sensor_calibration><filter_info><calibration_info>{}</"
        "calibration_info><filter_zones><filter_zone><bands>{}</bands></filter_zone></"
        "filter_zones></filter_info><system_info>{}</system_info></sensor_calibration>",
        list("sample_points_nm", wavelengths_), bands,
        is_old ? fmt::format("<matrix>{0}</matrix><matrix>{0}</matrix>", filters) : filters);
  }

  void expect_in(const MeasuredResponses& read) const {
    ASSERT_EQ(read.bands.size(), bands_.size());
    for (std::size_t band = 0; band < bands_.size(); ++band) {
      std::vector<double> through(filter_.size());
      std::ranges::transform(bands_[band], filter_, through.begin(), std::multiplies());
      EXPECT_EQ(read.bands[band].wavelengths_nm, wavelengths_);
      EXPECT_EQ(read.bands[band].values, through);
    }
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }

  std::mt19937 random_;
  std::vector<std::vector<double>> bands_;
  std::vector<double> wavelengths_;
  std::vector<double> filter_;
};

TEST(ResponseFile, AnySensorIsReadBackFromEitherForm) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    RandomSensor sensor(seed);
    for (const std::string& text : {sensor.table(), sensor.xml()}) {
      SCOPED_TRACE(text);
      sensor.expect_in(parse_responses(text));
    }
  }
}

TEST(ResponseFile, FaultsAreNamed) {
  const auto parsing = [](const char* text) { return [text] { parse_responses(text); }; };
  EXPECT_THAT(parsing("nm,a\n500,1\n510,\n520,1"), refuses("line 3"));
  EXPECT_THAT(parsing("nm,a\n500,1\n510,1\n505,1"), refuses("must rise"));
  EXPECT_THAT(parsing("nm,a,b\n500,1,0\n510,1,0"), refuses("band 1", "highest"));
  EXPECT_THAT(parsing("nm,filter\n500,1\n510,1"), refuses("no band"));
  EXPECT_THAT(parsing("<sensor_calibration><a>"), refuses("XML is faulty"));
  EXPECT_THAT(parsing("<svg/>"), refuses("imec's"));
}

TEST(ResponseFile, ABandSeesTheIntegralOfItsResponseUnderTheLamp) {
  // A triangle, and a faint level leak, under a lamp that rises as the wavelength.
  const MeasuredResponses responses = parse_responses(
      "nm,a,lamp\n400,0.0001,400\n540,0.0001,540\n550,1,550\n560,0.0001,560\n1000,0.0001,1000");
  const auto spectrum = [](double nm) { return 1.5 + std::sin(nm / 15); };
  double seen = 0;
  double light = 0;
  for (int step = 0; step < 60'000; ++step) {
    const double nm = 400.005 + (0.01 * step);
    const double weight = nm * (0.0001 + (0.9999 * std::max(0.0, 1 - (std::abs(nm - 550) / 10))));
    seen += weight * spectrum(nm);
    light += weight;
  }
  EXPECT_THAT(responses.wavelengths_nm(), testing::ElementsAre(550));
  const std::array bands = {responses.of_band(0, 550, {.low = 380, .high = 1000})};
  const ResponseMatrix matrix = sample_responses(bands, [](double /*nm*/) { return 4.0; });
  std::vector<double> samples;
  samples.reserve(matrix.samples.size());
  for (const BandResponse& sample : matrix.samples) {
    samples.push_back(spectrum(sample.centre_nm()));
  }
  EXPECT_LT(samples.size(), 50);  // Of 150 at the full resolution.
  // The leak is 0.8% of the signal, and is sampled coarsely.
  EXPECT_NEAR(matrix.apply(samples)[0], seen / light, 0.002);
}

}  // namespace
}  // namespace unscatter::formats
