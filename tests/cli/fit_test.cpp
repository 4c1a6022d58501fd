#include <gmock/gmock.h>

#include "formats/text/files.h"
#include "tests/support/shell.h"
#include "tests/support/skins.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

class SpectraCli : public test::ShellTest {
 protected:
  static double median_of(const nlohmann::json& fits, const std::string& name) {
    std::vector<double> values;
    for (const nlohmann::json& fit : fits) {
      values.push_back(fit[name].is_null() ? NAN : fit[name].get<double>());
    }
    std::cout << "median " << name << ": " << test::median(values) << '\n';
    return test::median(values);
  }

  [[nodiscard]] nlohmann::json fit(const test::Path& file, const std::string& flags) const {
    return shell("unscatter fit --json '" + file.string() + "' " + flags).json();
  }
};

TEST_F(SpectraCli, FitsWhatSpectrumPrints) {
  const test::Outcome csv = shell(
      "unscatter spectrum --melanin 3 --blood 0.01 --oxygen 0.7 --wavelengths 400:800:2.5 --plot "
      "s.png | tee s.csv");
  EXPECT_THAT(csv.output, testing::StartsWith("wavelength_nm,reflectance,epidermis_mua_per_cm"));
  EXPECT_THAT(csv.output, HasSubstr("\n550,0.307"));
  EXPECT_THAT(csv.output, HasSubstr("\n800,0.62"));
  const auto fits = fit("s.csv", "-o out --priors none --dermal-absorption --indices");
  ASSERT_EQ(fits.size(), 1);
  EXPECT_NEAR(fits[0]["blood_fraction"], 0.01, 1e-4);
  EXPECT_EQ(fits[0]["flags"], 0);
  EXPECT_NEAR(fits[0]["correlations"][2][2], 1, 1e-6);
  EXPECT_EQ(shell("ls out").output,
            "dermal_absorption.csv\nfits.csv\nfits.json\nfits.png\nfitted_reflectance.csv\n");
  EXPECT_THAT(shell("unscatter fit s.csv").output, HasSubstr("oxygen_saturation"));
  EXPECT_NEAR(fit("out/fitted_reflectance.csv", "--priors none")[0]["melanin_per_cm"], 3, 0.02);
}

TEST_F(SpectraCli, NamesStayTextAndABadSpectrumStaysAlone) {
  ASSERT_EQ(shell("unscatter spectrum | awk -F, 'NR == 1 { print \"nm;=cmd();none\" } NR > 1 { "
                  "print $1 \";\" 100 * $2 \";-\" }' | tr . , > s.csv")
                .status,
            0);
  const auto fits = fit("s.csv", "-o out --priors none");
  EXPECT_NEAR(fits[0]["melanin_per_cm"], 4, 0.02);
  EXPECT_TRUE(fits[1]["melanin_per_cm"].is_null());
  EXPECT_EQ(fits[1]["flag_names"][0], "too_few_bands");
  EXPECT_THAT(test::contents(folder_ / "out/fits.csv"), HasSubstr("\n\"'=cmd()\","));
}

TEST_F(SpectraCli, AUsersChromophoresAreFitted) {
  const test::Path tables = test::reference_file("data/chromophores");
  SKIP_WITHOUT(tables);
  formats::write_file(folder_ / "m.toml", "[chromophores.methaemoglobin]\nfile = '" +
                                              (tables / "methaemoglobin.csv").string() +
                                              "'\n[chromophores.carotene]\nfile = '" +
                                              (tables / "beta_carotene.csv").string() + "'\n");
  ASSERT_EQ(shell("unscatter spectrum --model m.toml --set methaemoglobin=5 --set carotene=3 "
                  "--wavelengths 450:900:2 > s.csv")
                .status,
            0);
  const auto usual = fit("s.csv", "--model m.toml")[0];
  EXPECT_NEAR(usual["methaemoglobin"], 5, usual["methaemoglobin_sd"]);
  EXPECT_NEAR(usual["carotene"], 3, usual["carotene_sd"]);
  const auto fits = fit("s.csv", "--model m.toml --priors none");
  EXPECT_NEAR(fits[0]["methaemoglobin"], 5, 0.1);
  EXPECT_NEAR(fits[0]["carotene"], 3, 0.06);
  expect_refusal("unscatter spectrum --model m.toml",
                 {"methaemoglobin", "450 to 1000 nm", "400 nm"});
}

TEST_F(SpectraCli, FitsRealPeople) {
  const test::Path nist = test::reference_file("data/skin-spectra/nist_skin_reflectance.csv");
  SKIP_WITHOUT(nist);
  const auto plain = fit(nist, "--select '*Average' --priors none");
  ASSERT_EQ(plain.size(), 67);
  EXPECT_LE(median_of(plain, "residual_rms"), 0.0055);
  EXPECT_LE(median_of(fit(nist,
                          "--select '*Average' --priors none --free scattering_power "
                          "--free background_absorption_per_cm"),
                      "residual_rms"),
            0.0042);
}

TEST_F(SpectraCli, FitsPhantomsOfKnownHaemoglobinThroughAProbe) {
  const test::Path phantoms = test::reference_file("data/skin-spectra/hb_phantoms_fibre_probe.csv");
  SKIP_WITHOUT(phantoms);
  // The authors measured their own haemoglobin, which absorbs about half of what the pure one does.
  ASSERT_EQ(
      shell("awk -F, 'BEGIN { print \"nm,mua_per_cm\" } $1 == 7 { print $4 \",\" $6 / 3 }' '" +
            phantoms.string() + "' > stock.csv")
          .status,
      0);
  formats::write_file(folder_ / "probe.toml",
                      "skin = 'homogeneous'\nwindow_nm = [400, 690]\n"
                      "probe = { distance_cm = 0.035, source_radius_cm = 0.01, detector_radius_cm "
                      "= 0.01, n_above = 1.45 }\n"
                      "parameters = { haemoglobin_g_per_l = 0, oxygen_saturation = 1 }\n"
                      "chromophores.stock.file = 'stock.csv'\n");
  const auto fits = fit(phantoms,
                        "--solver montecarlo --model probe.toml --photons 1e5 --seed 1 "
                        "--calibrate-on 1 --known stock=0 "
                        "--known reduced_scattering_per_cm=9.53 --known scattering_power=1.037");
  const std::vector<double> truth = {0, 0.5, 1.5, 2, 3, 0, 1, 1.5, 2.5, 3, 0.5, 1, 2, 2.5};
  ASSERT_EQ(fits.size(), truth.size());
  // The model misses these measurements by up to two fifths. No fit may be trapped at zero.
  for (std::size_t i = 0; i < truth.size(); ++i) {
    EXPECT_NEAR(fits[i]["stock"], truth[i], 0.5 * truth[i] + 0.05) << fits[i]["name"];
  }
}

TEST_F(SpectraCli, BadInputIsNamed) {
  formats::write_file(folder_ / "two.csv", "nm,r\n450,2\n500,2\n550,2\n");
  expect_refusal("unscatter fit two.csv", {"could be a fraction or a percentage", "--unit"});
  expect_refusal("unscatter fit two.csv --unit percent --priors none",
                 {"3 usable bands", "at least 5"});
  expect_refusal("unscatter fit two.csv --unit percent --free gaim", {"did you mean \"gain\""});
  expect_refusal("unscatter fit two.csv --unit percent --free gain=2:1", {"min 2 and max 1"});
  expect_refusal("unscatter spectrum --wavelengths 400:800", {"MIN:MAX:STEP"});
  expect_refusal("unscatter spectrum --oxygen 70", {"oxygen_saturation is 70", "0 to 1"});
  expect_refusal("cp two.csv fits.csv; unscatter fit fits.csv --unit percent -o .",
                 {"replace the input"});
}

TEST_F(SpectraCli, InvertWritesFurtherMaps) {
  ASSERT_EQ(shell("unscatter phantom -o p --scene patch --pixels 40 --lines 8 && unscatter invert "
                  "p/scan.hdr "
                  "--white p/white.hdr --dark p/dark.hdr "
                  "-o out --free gain --indices --unmix-window 510:590")
                .status,
            0);
  EXPECT_THAT(shell("unscatter info out/maps.hdr --json").json()["band_names"].dump(),
              HasSubstr(R"("flags","gain","gain_sd","oxyhaemoglobin_g_per_l_510_590")"));
  expect_refusal("unscatter invert out/maps.hdr -o out", {"out/maps.hdr"});
}

}  // namespace
}  // namespace unscatter
