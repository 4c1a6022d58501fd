#include <numeric>

#include <gmock/gmock.h>

#include "core/optics/chromophores.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/served.h"
#include "tests/support/skins.h"

namespace unscatter {
namespace {

using Values = std::map<std::string, double>;

v1::SkinModel model_of(const Values& fixed, const std::vector<std::string>& fitted = {}) {
  v1::SkinModel model;
  for (const auto& [name, value] : fixed) {
    (*model.mutable_parameters())[name].set_fixed(value);
  }
  for (const std::string& name : fitted) {
    (*model.mutable_parameters())[name].mutable_fitted();
  }
  return model;
}

/// The plain fit, which gives back just what a spectrum was made from.
v1::SkinModel plain(v1::SkinModel model = {}) {
  model.set_priors(v1::PRIORS_NONE);
  return model;
}

template <class Response>
double result_of(const Response& response, const std::string& name, int spectrum = 0) {
  for (const v1::NamedArray& result : response.results()) {
    if (result.name() == name) {
      return v1::elements<float>(result.values()).at(spectrum);
    }
  }
  throw std::out_of_range("no result " + name);
}

const Values kSkin = {{"melanin_per_cm", 3},
                      {"blood_fraction", 0.02},
                      {"oxygen_saturation", 0.6},
                      {"reduced_scattering_per_cm", 40}};

Values skin_with(Values more) {
  more.insert(kSkin.begin(), kSkin.end());
  return more;
}

class Spectra : public test::EngineTest {
 protected:
  const client::Client& client() { return (served_ ? *served_ : served_.emplace(engine_)).client; }

  v1::ForwardResponse forward(const v1::SkinModel& model,
                              v1::Solver solver = v1::SOLVER_TRANSPORT) {
    v1::ForwardRequest request;
    request.mutable_wavelengths_nm()->Assign(wavelengths_.begin(), wavelengths_.end());
    *request.mutable_model() = model;
    request.set_solver(solver);
    *request.mutable_monte_carlo() = settings_.monte_carlo();
    return client().forward(request);
  }

  std::vector<double> spectrum(const v1::SkinModel& model,
                               v1::Solver solver = v1::SOLVER_TRANSPORT) {
    const v1::ForwardResponse response = forward(model, solver);
    return {response.reflectance().begin(), response.reflectance().end()};
  }

  v1::FitResponse fit(const std::vector<double>& values, const v1::SkinModel& model = {}) {
    v1::FitRequest request;
    *request.mutable_settings() = settings_;
    request.mutable_settings()->mutable_wavelengths_nm()->Assign(wavelengths_.begin(),
                                                                 wavelengths_.end());
    *request.mutable_settings()->mutable_model() = model;
    *request.mutable_reflectance() =
        v1::make_array<double>(values, {values.size() / wavelengths_.size(), wavelengths_.size()});
    return client().fit(request);
  }

  void use_wavelengths(int first, int last, int step) {
    wavelengths_.clear();
    for (int nm = first; nm <= last; nm += step) {
      wavelengths_.push_back(nm);
    }
  }

  std::optional<test::Served> served_;
  std::vector<double> wavelengths_ = test::camera_wavelengths();
  v1::FitSettings settings_;
};

TEST_P(Spectra, ThreeLayersByTransportAgreeWithMonteCarlo) {
  wavelengths_ = {420, 560, 577, 620};
  settings_.mutable_monte_carlo()->set_standard_error(GetParam() == "cuda" ? 5e-5 : 3e-4);
  settings_.mutable_monte_carlo()->set_seed(1);
  const v1::SkinModel model = model_of(skin_with({{"upper_dermis_thickness_cm", 0.02},
                                                  {"lower_blood_fraction", 0.1},
                                                  {"lower_oxygen_saturation", 0.1}}));
  const v1::ForwardResponse walked = forward(model, v1::SOLVER_MONTE_CARLO);
  const std::vector<double> solved = spectrum(model);
  EXPECT_THAT(walked.reflectance(), testing::Pointwise(testing::DoubleNear(1e-3), solved));
  EXPECT_THAT(walked.reflectance_se(), testing::Each(testing::Le(3e-4)));
  EXPECT_EQ(walked.layers(2).name(), "lower_dermis");
  EXPECT_LT(solved[3], spectrum(model_of(kSkin))[3] - 0.05);
}

TEST_P(Spectra, AnyConstantCanBeFreedAndIsRecovered) {
  for (const Values& changed : std::vector<Values>{{{"gain", 1.3}},
                                                   {{"offset", 0.02}, {"scattering_power", 1.6}},
                                                   {{"epidermis_thickness_cm", 0.014}},
                                                   {{"vessel_radius_cm", 0.004},
                                                    {"melanin_power", 3.0},
                                                    {"epidermis_blood_fraction", 0.002}},
                                                   {{"water_fraction", 0.5},
                                                    {"lipid_fraction", 0.3},
                                                    {"bilirubin_umol_per_l", 20},
                                                    {"background_absorption_per_cm", 0.1}}}) {
    std::vector<std::string> names;
    for (const auto& [name, value] : changed) {
      names.push_back(name);
    }
    v1::SkinModel model = plain(model_of({}, names));
    model.set_window_max_nm(1000);
    settings_.mutable_outputs()->set_fitted_reflectance(true);
    settings_.mutable_outputs()->set_dermal_absorption(true);
    const v1::ForwardResponse truth = forward(model_of(skin_with(changed)));
    const v1::FitResponse found =
        fit({truth.reflectance().begin(), truth.reflectance().end()}, model);
    // The fit's polynomial is within about 2e-4 of the spectrum, which weak parameters magnify.
    for (const auto& [name, value] : skin_with(changed)) {
      EXPECT_NEAR(result_of(found, name) / value, 1, 0.1) << name << " with " << names[0];
    }
    EXPECT_THAT(v1::elements<float>(found.fitted_reflectance()),
                testing::Pointwise(testing::DoubleNear(1.5e-3), truth.reflectance()));
    EXPECT_NEAR(
        v1::elements<float>(found.dermal_absorption_per_cm())[45] / truth.layers(1).mua_per_cm(45),
        1, 0.05)
        << names[0];
  }
}

TEST_P(Spectra, CorrelationsAndDeviationsMatchTheScatterOfNoisyFits) {
  constexpr int kCount = 4000;
  const std::vector<double> clean = spectrum(model_of(kSkin));
  test::Draw draw(2);
  std::vector<double> noisy;
  noisy.reserve(kCount * clean.size());
  for (int i = 0; i < kCount * 160; ++i) {
    noisy.push_back(clean[i % 160] + draw.normal(0.001));
  }
  settings_.mutable_outputs()->set_correlations(true);
  const v1::FitResponse found = fit(noisy, plain(model_of({}, {"gain"})));
  const auto deviations = [&](int index) {
    std::vector<float> values = v1::elements<float>(found.results(2 * index).values());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / kCount;
    std::ranges::transform(values, values.begin(),
                           [&](float value) { return static_cast<float>(value - mean); });
    return values;
  };
  const auto covariance = [&](int one, int other) {
    const std::vector<float> first = deviations(one);
    return std::inner_product(first.begin(), first.end(), deviations(other).begin(), 0.0) / kCount;
  };
  EXPECT_THAT(found.fitted_parameters(),
              testing::ElementsAre("melanin_per_cm", "blood_fraction", "oxygen_saturation",
                                   "reduced_scattering_per_cm", "gain"));
  EXPECT_NEAR(std::sqrt(covariance(4, 4)) / result_of(found, "gain_sd"), 1, 0.25);
  EXPECT_NEAR(covariance(1, 4) / std::sqrt(covariance(1, 1) * covariance(4, 4)),
              v1::elements<float>(found.correlations())[5 + 4], 0.06);
  EXPECT_THAT(v1::elements<std::uint32_t>(found.confounded()), testing::Each(0));
}

TEST_P(Spectra, ParametersThatStandInForEachOtherAreNamed) {
  // Without vessels, only the product of the blood and its haemoglobin counts.
  settings_.mutable_outputs()->set_correlations(true);
  const v1::FitResponse found =
      fit(spectrum(model_of(skin_with({{"vessel_radius_cm", 0}}))),
          plain(model_of({{"vessel_radius_cm", 0}}, {"haemoglobin_g_per_l"})));
  EXPECT_NE(v1::elements<std::uint32_t>(found.flags())[0] &
                (v1::PIXEL_FLAG_UNDETERMINED | v1::PIXEL_FLAG_CONFOUNDED),
            0);
  EXPECT_EQ(v1::elements<std::uint32_t>(found.confounded())[0], 0b10010);
}

TEST_P(Spectra, OneBadSpectrumIsFlaggedAndTheOthersAreFitted) {
  const std::vector<double> good = spectrum(model_of(kSkin));
  std::vector<double> batch;
  for (int i = 0; i < 2500; ++i) {
    batch.insert(batch.end(), good.begin(), good.end());
  }
  std::fill_n(batch.begin() + 160, 160, NAN);
  std::fill_n(batch.begin() + 320, 160, 1e300);
  std::fill_n(batch.begin() + 480, 160, 7);
  std::vector<std::uint32_t> flags = v1::elements<std::uint32_t>(fit(batch).flags());
  EXPECT_THAT(std::span(flags).subspan(1, 3),
              testing::Each(testing::Truly([](std::uint32_t each) { return (each & 15U) != 0; })));
  EXPECT_EQ(std::ranges::count(flags, 0), 2497);
  EXPECT_EQ(result_of(fit(batch), "blood_fraction", 2499), result_of(fit(good), "blood_fraction"));
}

TEST_P(Spectra, InverseMonteCarloAndTransportAgreeOnAMonteCarloSpectrum) {
  use_wavelengths(450, 800, 7);
  settings_.mutable_monte_carlo()->set_seed(3);
  settings_.mutable_monte_carlo()->set_standard_error(GetParam() == "cuda" ? 1e-3 : 2e-3);
  settings_.mutable_outputs()->set_dermal_absorption(true);
  const v1::ForwardResponse truth = forward(model_of(kSkin), v1::SOLVER_MONTE_CARLO);
  const std::vector<double> walked(truth.reflectance().begin(), truth.reflectance().end());
  settings_.mutable_monte_carlo()->set_seed(4);
  for (const v1::SkinModel& model : {plain(), v1::SkinModel()}) {
    settings_.set_solver(v1::SOLVER_TRANSPORT);
    const v1::FitResponse solved = fit(walked, model);
    settings_.set_solver(v1::SOLVER_MONTE_CARLO);
    const v1::FitResponse inverse = fit(walked, model);
    for (const auto& [name, value] : kSkin) {
      const double sd = result_of(inverse, name + "_sd");
      std::cout << name << ": true " << value << ", transport " << result_of(solved, name) << " +- "
                << result_of(solved, name + "_sd") << ", Monte Carlo " << result_of(inverse, name)
                << " +- " << sd << '\n';
      EXPECT_NEAR(result_of(inverse, name), result_of(solved, name), sd) << name;
      EXPECT_NEAR(result_of(inverse, name), value, 3 * sd) << name;
      EXPECT_NEAR(result_of(solved, name), value, 3 * result_of(solved, name + "_sd")) << name;
    }
    EXPECT_NEAR(v1::elements<float>(inverse.dermal_absorption_per_cm())[14] /
                    truth.layers(1).mua_per_cm(14),
                1,
                model.priors() == v1::PRIORS_NONE
                    ? 0.1
                    : 2 * result_of(inverse, "blood_fraction_sd") / kSkin.at("blood_fraction"));
  }
}

TEST_P(Spectra, InverseMonteCarloFitsAMediumSeenThroughAProbe) {
  use_wavelengths(450, 650, 10);
  const Values medium = {{"haemoglobin_g_per_l", 2}, {"reduced_scattering_per_cm", 25}};
  const auto seen = [](v1::SkinModel model) {
    model.set_preset(v1::SKIN_PRESET_HOMOGENEOUS);
    for (const auto& [name, value] :
         Values{{"gain", 20}, {"anisotropy", 0.5}, {"scattering_power", 1}}) {
      (*model.mutable_parameters())[name].set_fixed(value);
    }
    v1::Probe& probe = *model.mutable_probe();
    probe.set_distance_cm(0.05);
    probe.set_source_radius_cm(0.02);
    probe.set_detector_radius_cm(0.02);
    probe.set_numerical_aperture(0.9);
    probe.set_n_above(1.45);
    return model;
  };
  settings_.mutable_monte_carlo()->set_seed(1);
  settings_.mutable_monte_carlo()->set_photons(GetParam() == "cuda" ? 5'000'000 : 100'000);
  const std::vector<double> walked = spectrum(seen(model_of(medium)), v1::SOLVER_MONTE_CARLO);
  settings_.set_solver(v1::SOLVER_MONTE_CARLO);
  settings_.mutable_monte_carlo()->set_seed(2);
  const v1::FitResponse found = fit(walked, seen({}));
  for (const auto& [name, value] : medium) {
    std::cout << name << ": " << result_of(found, name) << " +- " << result_of(found, name + "_sd")
              << '\n';
    EXPECT_NEAR(result_of(found, name) / value, 1, GetParam() == "cuda" ? 0.03 : 0.12) << name;
  }
}

TEST_P(Spectra, UnmixingRecoversAKnownMixture) {
  v1::UnmixRequest request;
  request.mutable_wavelengths_nm()->Assign(wavelengths_.begin(), wavelengths_.end());
  std::vector<double> mixture;
  mixture.reserve(wavelengths_.size());
  for (const double nm : wavelengths_) {
    mixture.push_back(2 * oxyhaemoglobin_absorption(nm) + deoxyhaemoglobin_absorption(nm) +
                      10 * bilirubin_absorption(nm) + 0.6 * water_absorption(nm) + 0.2);
  }
  mixture[40] = NAN;
  *request.mutable_absorption_per_cm() = v1::make_array<double>(mixture, {mixture.size()});
  const v1::UnmixResponse direct = client().unmix(request);
  for (const auto& [name, value] : Values{{"oxyhaemoglobin_g_per_l_460_530", 2},
                                          {"bilirubin_umol_per_l_460_530", 10},
                                          {"deoxyhaemoglobin_g_per_l_510_590", 1},
                                          {"water_fraction_690_820", 0.6},
                                          {"background_absorption_per_cm_690_820", 0.2}}) {
    EXPECT_NEAR(result_of(direct, name) / value, 1, 0.01) << name;
  }

  // From a skin's reflectance, whose blood lies in vessels: 2% of 150 g/L, 60% oxygenated.
  settings_.mutable_outputs()->mutable_unmixing();
  const v1::SkinModel jaundiced = model_of(skin_with({{"bilirubin_umol_per_l", 10}}));
  const v1::SkinModel asked = model_of({}, {"bilirubin_umol_per_l"});
  const v1::FitResponse found = fit(spectrum(jaundiced), plain(asked));
  const v1::FitResponse usual = fit(spectrum(jaundiced), asked);
  const double blood_sd =
      result_of(usual, "blood_fraction_sd") / result_of(usual, "blood_fraction");
  for (const auto& [name, value] : Values{{"oxyhaemoglobin_g_per_l_510_590", 1.8},
                                          {"deoxyhaemoglobin_g_per_l_510_590", 1.2},
                                          {"deoxyhaemoglobin_g_per_l_690_820", 1.2},
                                          {"bilirubin_umol_per_l_460_530", 10}}) {
    EXPECT_NEAR(result_of(found, name) / value, 1, 0.01) << name;
    EXPECT_NEAR(result_of(usual, name) / value, 1, blood_sd) << name;
  }
}

TEST_P(Spectra, IndicesFollowTheirDefinitions) {
  use_wavelengths(380, 900, 1);
  settings_.mutable_outputs()->set_indices(true);
  // A flat spectrum, and an absorbance that is a line plus blood, which is Stamatas's own model.
  std::vector<double> values(wavelengths_.size(), 0.184187);
  for (const double nm : wavelengths_) {
    values.push_back(std::pow(10, 0.001 * (nm - 1000)) *
                     std::exp(-0.3 * deoxyhaemoglobin_absorption(nm)));
  }
  const std::vector<double> skin =
      spectrum(model_of({{"melanin_per_cm", 3}, {"blood_fraction", 0.02}}));
  values.insert(values.end(), skin.begin(), skin.end());
  const v1::FitResponse found = fit(values);
  for (const auto& [name, value] : Values{{"dawson_melanin", 1.5},
                                          {"dawson_erythema", 0},
                                          {"kollias_slope", 0},
                                          {"cie_l", 50},
                                          {"cie_a", 0},
                                          {"cie_b", 0}}) {
    EXPECT_NEAR(result_of(found, name), value, 2e-3) << name;
  }
  EXPECT_NEAR(result_of(found, "stamatas_melanin_iterated", 1), 0.1, 1e-4);
  EXPECT_NEAR(result_of(found, "stamatas_deoxy_iterated", 1), 0.3, 1e-4);
  EXPECT_NEAR(result_of(found, "stamatas_oxy_iterated", 1), 0, 1e-4);
  EXPECT_GT(result_of(found, "kollias_slope", 1), 0.12);

  const auto absorbance = [&](int nm) { return -std::log10(skin[nm - 380]); };
  const double erythema = 100 * (absorbance(560) + 1.5 * (absorbance(543) + absorbance(576)) -
                                 2 * (absorbance(510) + absorbance(610)));
  EXPECT_NEAR(result_of(found, "dawson_erythema_corrected", 2),
              erythema * (1 + 0.04 * result_of(found, "dawson_melanin", 2)), 1e-2);
  EXPECT_NEAR(result_of(found, "saturation_660_817", 2),
              (deoxyhaemoglobin_absorption(660) -
               deoxyhaemoglobin_absorption(817) * skin[817 - 380] / skin[660 - 380]) /
                  (deoxyhaemoglobin_absorption(660) - oxyhaemoglobin_absorption(660)),
              1e-5);
  EXPECT_NEAR(std::tan(result_of(found, "ita_degrees", 2) * std::numbers::pi / 180),
              (result_of(found, "cie_l", 2) - 50) / result_of(found, "cie_b", 2), 1e-3);
  EXPECT_NEAR(result_of(found, "isosbestic_blood_fraction", 2), 0.02, 1e-3);

  use_wavelengths(450, 690, 5);
  EXPECT_TRUE(std::isnan(result_of(fit(spectrum({})), "dawson_melanin")));
}

TEST_P(Spectra, ALineGivesWhatABatchGives) {
  const std::vector<double> values = spectrum(model_of(skin_with({{"gain", 0.8}})));
  settings_.mutable_outputs()->mutable_unmixing();
  settings_.mutable_outputs()->set_indices(true);
  const v1::FitResponse batch = fit(values, model_of({}, {"gain"}));

  v1::StreamSetup setup = test::Camera(1, 1).setup;
  setup.set_sample_type(v1::SAMPLE_TYPE_FLOAT32);
  *setup.mutable_model() = model_of({}, {"gain"});
  setup.mutable_outputs()->mutable_unmixing();
  setup.mutable_outputs()->set_indices(true);
  client::LineStream stream = client().open_lines(setup);
  const std::vector<float> line(values.begin(), values.end());
  stream.send(0, std::as_bytes(std::span(line)));
  const v1::SkinMaps maps = stream.receive()->maps();
  ASSERT_EQ(maps.others_size(), 2 + 12 + 16 + 4);
  for (int i = 0; const std::string& name : stream.opened().other_maps()) {
    EXPECT_EQ(client::values(maps.others(i++))[0], result_of(batch, name)) << name;
  }
}

TEST_P(Spectra, BadRequestsAreRefusedByName) {
  const auto refuses = [](const char* words) { return test::refuses<client::Error>(words); };
  const std::vector<double> good = spectrum({});
  EXPECT_THAT([&] { fit(good, model_of({{"upper_dermis_thickness_cm", 0.1}})); },
              refuses("three layers"));
  EXPECT_THAT([&] { fit(good, model_of({{"blood_fraction", 0}})); }, refuses("no blood"));
  EXPECT_THAT([&] { fit({}); }, refuses("has 0 spectra"));
  wavelengths_[20] = wavelengths_[21];
  EXPECT_THAT([&] { fit(good); }, refuses("more than once"));
  wavelengths_ = {500, 600, 1100};
  EXPECT_THAT([&] { fit({0.1, 0.2, 0.3}); }, refuses("2 usable bands"));
  EXPECT_THAT([&] { spectrum({}); }, refuses("1100; expected 380 to 1000"));
}

INSTANTIATE_TEST_SUITE_P(Engines, Spectra, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter
