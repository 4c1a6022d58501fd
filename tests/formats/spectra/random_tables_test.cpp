// Known spectra, written in random combinations of the forms that labs and instruments use.
#include <functional>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "formats/spectra/spectra_file.h"
#include "tests/support/skins.h"

namespace unscatter::formats {
namespace {

using Line = std::vector<std::string>;

struct Known {
  std::string key;
  std::vector<double> nm;
  std::vector<double> reflectance;
};

class RandomTable {
 public:
  explicit RandomTable(unsigned seed) : draw_(seed) {
    delimiter_ = pick({",", ",", ";", "\t", "\t", "|", " "});
    decimal_commas_ = delimiter_ != "," && chance(0.3);
    quantity_ = draw_.below(5);
    micrometres_ = chance(0.1);
    const int layout = draw_.below(7);
    make_spectra(/*own_wavelengths=*/layout >= 4 && chance(0.3));
    add_details();
    if (layout < 2) {
      write_columns();
    } else if (layout < 4) {
      write_rows();
    } else {
      layout < 6 ? write_long() : write_blocks();
    }
    if (chance(0.2)) {
      lines_.push_back({pick({"End", "Exported_2024-03-01", ">>>>>End<<<<<"})});
    }
  }

  [[nodiscard]] const std::vector<Known>& spectra() const { return spectra_; }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const Line& line : lines_) {
      text += fmt::format("{}\n", fmt::join(line, delimiter_));
    }
    return text;
  }

 private:
  bool chance(double probability) { return draw_.uniform(0, 1) < probability; }

  std::string pick(std::initializer_list<const char*> words) {
    return words.begin()[draw_.below(static_cast<int>(words.size()))];
  }

  [[nodiscard]] std::string number(double value) const {
    std::string text = fmt::format("{:.7g}", value);
    std::ranges::replace(text, '.', decimal_commas_ ? ',' : '.');
    return text;
  }

  [[nodiscard]] std::string wavelength(double nm) const {
    return number(micrometres_ ? nm / 1000 : nm);
  }

  [[nodiscard]] std::string value(double reflectance) const {
    return number(quantity_ == kAbsorbance ? -std::log10(reflectance)
                                           : reflectance * (quantity_ == kPercent ? 100 : 1));
  }

  std::string axis_heading() {
    return micrometres_ ? pick({"um", "Wavelength (µm)", "lambda"})
                        : pick({"nm", "Wavelength (nm)", "wl", "Wellenlänge", "x", "variable"});
  }

  std::string value_heading() {
    if (quantity_ == kAbsorbance) {
      return pick({"Abs", "absorbance", "OD", "log(1/R)"});
    }
    return quantity_ == kPercent ? pick({"%R", "R (%)", "reflectance"})
                                 : pick({"reflectance", "value", "R", "Reflexion"});
  }

  /// A measurement that is no spectrum: its heading, and its value beside a reflectance.
  std::pair<std::string, std::function<std::string(double)>> other_column() {
    switch (draw_.below(6)) {
      case 0:
        return {pick({"sd", "std", "reflectance_sd", "StdDev"}),
                [this](double r) { return number(r * draw_.uniform(0.01, 0.05)); }};
      case 1:
        return {pick({"Counts", "raw_counts"}),
                [this](double r) { return number(std::round(40'000 * r)); }};
      case 2:
        return {pick({"temperature", "Temp (C)"}),
                [this](double) { return number(draw_.uniform(31, 33)); }};
      case 3:
        return {pick({"remark", "status"}),
                [this](double) { return chance(0.9) ? "ok" : "noisy"; }};
      case 4:
        return {pick({"Radiance", "radiance_target"}),
                [this](double r) { return number(0.9 * r); }};
      default:
        return {pick({"gain", "operator"}), [](double) { return "2048"; }};
    }
  }

  void make_spectra(bool own_wavelengths) {
    const double step = std::stod(pick({"1", "2", "3.7", "5", "10", "20"}));
    const double first = 380 + (10 * draw_.below(8));
    std::vector<double> grid;
    for (int band = 0, bands = static_cast<int>(draw_.uniform(250, 500) / step); band < bands;
         ++band) {
      grid.push_back(first + (band * step));
    }
    if (grid.size() > 40 && chance(0.15)) {  // A second detector overlaps, or shares one band.
      const double start = grid.back() - (chance(0.5) ? 0 : 2.3 * step);
      for (int band = 0; band < 10; ++band) {
        grid.push_back(start + (band * step));
      }
    }
    if (chance(0.15)) {
      std::ranges::reverse(grid);
    }
    const int style = draw_.below(4);
    for (int i = 0, count = 1 + draw_.below(6); i < count; ++i) {
      const std::array keys = {
          std::string(std::array{"arm", "cheek", "palm", "lip", "back", "heel"}[i]),
          fmt::format("S{}", 401 + (7 * i)), std::to_string(501 + i), std::to_string(i + 1)};
      Known& known = spectra_.emplace_back(Known{.key = keys[style]});
      const double level = draw_.uniform(0.08, 0.4);
      const double dip = draw_.uniform(0.1, 0.4);
      for (const double nm : grid) {
        const double own = nm + (own_wavelengths ? 0.13 * i * step : 0);
        known.nm.push_back(own);
        known.reflectance.push_back(level * (own / 550) *
                                    (1 - (dip * std::exp(-std::pow((own - 560) / 30, 2)))));
      }
    }
  }

  void add_details() {
    for (int count = draw_.below(3); count > 0; --count) {
      const std::array<std::vector<Line>, 4> kinds = {
          {{{"Skin study, visit 2"}},
           {{"Integration time: 150 ms"}, {"Averages: 20"}},
           {{"subject", "visit"}, {std::to_string(400 + draw_.below(200)), "1"}, {}},
           {{"# 2024-03-01 12:30"}}}};
      std::ranges::copy(kinds[draw_.below(4)], std::back_inserter(lines_));
    }
  }

  void write_columns() {
    const bool is_one = spectra_.size() == 1;
    quantity_ = !is_one && quantity_ == kAbsorbance ? 0 : quantity_;
    const bool numbered = chance(0.2) && delimiter_ != " ";
    const auto other = other_column();
    const bool has_other = chance(0.4);
    Line heading = numbered ? Line{"", axis_heading()} : Line{axis_heading()};
    for (Known& known : spectra_) {
      heading.push_back(known.key = is_one ? value_heading() : known.key);
    }
    heading.insert(heading.end(), has_other ? 1 : 0, other.first);
    lines_.push_back(heading);
    Line total = {"Total"};
    for (std::size_t band = 0; band < spectra_[0].nm.size(); ++band) {
      Line line = numbered ? Line{std::to_string(band)} : Line{};
      line.push_back(wavelength(spectra_[0].nm[band]));
      for (const Known& known : spectra_) {
        line.push_back(value(known.reflectance[band]));
      }
      line.insert(line.end(), has_other ? 1 : 0, other.second(spectra_[0].reflectance[band]));
      lines_.push_back(line);
      lines_.insert(lines_.end(), chance(0.002) ? 1 : 0,
                    chance(0.5) ? heading : Line{"lamp_changed"});
    }
    total.resize(heading.size(), number(41.7));
    lines_.insert(lines_.end(), chance(0.1) && !numbered ? 1 : 0, total);
  }

  void write_rows() {
    const std::string prefix =
        quantity_ == kAbsorbance ? "absorbance_" : pick({"", "", "", "R", "X", "reflectance_"});
    const std::string suffix = !micrometres_ && prefix.empty() && chance(0.2) ? "nm" : "";
    const int before = chance(0.5) ? 0 : draw_.below(15);
    const int after = draw_.below(3);
    const auto add = [&](const std::string& key, bool is_heading, auto cell) {
      Line line = {key};
      for (int i = 0; i < before; ++i) {
        line.emplace_back(is_heading ? std::array{"SpO2", "side", "age", "lamp"}[i % 4]
                                     : std::array{"97", "left", "34", "halogen"}[i % 4]);
      }
      for (std::size_t band = 0; band < spectra_[0].nm.size(); ++band) {
        line.push_back(cell(band));
      }
      line.insert(line.end(), after,
                  is_heading ? pick({"total", "HbA1c", "remark"}) : pick({"12", "fine"}));
      lines_.push_back(line);
    };
    const bool under_pixels = prefix.empty() && !micrometres_ && chance(0.15);
    if (under_pixels) {
      add("pixel", true, [](std::size_t band) { return std::to_string(520 + band); });
    }
    add(under_pixels ? "nm" : pick({"id", "site", "wavelength"}), true,
        [&](std::size_t band) { return prefix + wavelength(spectra_[0].nm[band]) + suffix; });
    for (const Known& known : spectra_) {
      add(known.key, false, [&](std::size_t band) { return value(known.reflectance[band]); });
    }
    if (before == 0 && chance(0.2)) {
      const bool sums = chance(0.5);
      add(sums ? "Total" : "SD", false, [&](std::size_t band) {
        return number(sums ? 241.7 : 0.01 * spectra_[0].reflectance[band]);
      });
    }
  }

  void write_long() {
    const auto other = other_column();
    const bool two_keys = spectra_.size() == 4 && chance(0.7);
    std::vector<int> order = {0, 1, 2};
    order.insert(order.end(), chance(0.4) ? 1 : 0, 3);
    order.insert(order.end(), two_keys ? 1 : 0, 4);
    for (int shuffles = draw_.below(30); shuffles > 0; --shuffles) {
      std::ranges::next_permutation(order);
    }
    const auto add = [&](const Line& cells) {
      Line& line = lines_.emplace_back();
      std::ranges::transform(order, std::back_inserter(line), [&](int i) { return cells[i]; });
    };
    const std::string heading = value_heading();
    add({pick({"site", "subject"}), axis_heading(), heading, other.first, "side"});
    const std::size_t count = spectra_.size();
    const std::size_t bands = spectra_[0].nm.size();
    for (std::size_t i = 0; two_keys && i < count; ++i) {
      spectra_[i].key = spectra_[i - (i % 2)].key;
    }
    const bool by_wavelength = chance(0.4);
    for (std::size_t i = 0; i < count * bands; ++i) {
      const std::size_t which = by_wavelength ? i % count : i / bands;
      const std::size_t band = by_wavelength ? i / count : i % bands;
      const Known& known = spectra_[which];
      add({known.key, wavelength(known.nm[band]), value(known.reflectance[band]),
           other.second(known.reflectance[band]), which % 2 == 0 ? "left" : "right"});
    }
    spectra_[0].key = count == 1 ? heading : spectra_[0].key;
  }

  void write_blocks() {
    const Line heading = {axis_heading(), value_heading()};
    const bool is_jcamp = chance(0.4);
    for (Known& known : spectra_) {
      if (is_jcamp) {
        lines_.push_back({"##TITLE= " + known.key});
        lines_.push_back(
            {quantity_ == kAbsorbance ? "##YUNITS= ABSORBANCE" : "##YUNITS= REFLECTANCE"});
      } else {
        lines_.insert(lines_.end(), {{}, {"Sample: " + known.key}, heading});
      }
      known.key = spectra_.size() == 1 ? "" : known.key;
      for (std::size_t band = 0; band < known.nm.size(); ++band) {
        lines_.push_back({wavelength(known.nm[band]), value(known.reflectance[band])});
      }
    }
  }

  static constexpr int kPercent = 3;
  static constexpr int kAbsorbance = 4;
  test::Draw draw_;
  std::string delimiter_;
  bool decimal_commas_;
  bool micrometres_;
  int quantity_;
  std::vector<Known> spectra_;
  std::vector<Line> lines_;
};

/// What differs from the truth, or nothing.
std::string fault_in(const SpectraFile& file, const std::vector<Known>& truth) {
  if (file.spectra.size() != truth.size()) {
    return fmt::format("{} spectra, the last {}", file.spectra.size(), file.spectra.back().name);
  }
  for (std::size_t i = 0; const Known& known : truth) {
    const NamedSpectrum& read = file.spectra[i++];
    if (read.name.find(known.key) == std::string::npos) {
      return "the name " + read.name;
    }
    std::set<std::size_t> bands;
    for (std::size_t j = 0; j < known.nm.size(); ++j) {
      const std::size_t band = std::ranges::lower_bound(file.wavelengths_nm, known.nm[j] - 1e-3) -
                               file.wavelengths_nm.begin();
      const double written = band < read.values.size() ? read.values[band] : NAN;
      const double value = read.unit == SpectraUnit::kAbsorbance
                               ? std::pow(10, -written)
                               : written / (read.unit == SpectraUnit::kPercent ? 100 : 1);
      // Seven digits were written.
      if (!(std::abs(value - known.reflectance[j]) < 1e-6) ||
          file.wavelengths_nm[band] > known.nm[j] + 1e-3) {
        return fmt::format("{} at {} nm in {}", value, known.nm[j], read.name);
      }
      bands.insert(band);
    }
    if (std::ranges::count_if(read.values, [](double x) { return !std::isnan(x); }) !=
        std::ssize(bands)) {
      return "further values in " + read.name;
    }
  }
  return "";
}

TEST(RandomTables, AreReadRightOrRefusedByCause) {
  constexpr int kTables = 2000;
  int read = 0;
  for (int seed = 0; seed < kTables; ++seed) {
    const RandomTable table(seed);
    const std::string text = table.text();
    try {
      EXPECT_EQ(fault_in(parse_spectra(text), table.spectra()), "") << seed << '\n'
                                                                    << text.substr(0, 400);
      ++read;
    } catch (const InvalidInput& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("--")) << seed << '\n' << text.substr(0, 400);
    }
  }
  std::cout << read << " of " << kTables << " were read without a flag\n";
  EXPECT_GE(read, 0.9 * kTables);
}

}  // namespace
}  // namespace unscatter::formats
