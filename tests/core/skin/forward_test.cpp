#include <gmock/gmock.h>

#include "core/skin/solvers/layered_diffusion.h"
#include "core/skin/solvers/spectrum.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/model_spectra.h"

namespace unscatter::skin {
namespace {

/// The same equations by finite volumes, with a tridiagonal solve.
double flux_on_a_grid(const std::vector<mcml::Layer>& layers, double boundary, bool eddington) {
  constexpr double kCell = 2e-5;
  struct Cell {
    double absorption, resistance, source, drift;
  };
  std::vector<Cell> cells;
  double beam = 1;
  for (const mcml::Layer& layer : layers) {
    const double g = layer.anisotropy;
    const double scattering = layer.mus_per_cm * (eddington ? 1 - g * g : 1 - g);
    const double fading = std::exp(-(layer.mua_per_cm + scattering) * kCell / 2);
    for (std::int64_t i = std::llround(std::min(layer.thickness_cm, 2.0) / kCell); i > 0; --i) {
      const double scattered = scattering * beam * fading * kCell;
      cells.push_back({layer.mua_per_cm * kCell,
                       1.5 * (layer.mua_per_cm + layer.mus_per_cm * (1 - g)) * kCell, scattered,
                       eddington ? 1.5 * g / (1 + g) * scattered : 0});
      beam *= fading * fading;
    }
  }
  // Going up, the flux through each face is slope * (fluence at that face) + constant.
  double slope = 0;
  double constant = 0;
  const auto half_cell = [&](const Cell& cell) {
    constant = (constant + slope * cell.drift) / (1 + slope * cell.resistance);
    slope /= 1 + slope * cell.resistance;
  };
  for (std::size_t i = cells.size(); i-- > 0;) {
    half_cell(cells[i]);
    slope += cells[i].absorption;
    constant -= cells[i].source;
    half_cell(cells[i]);
  }
  return -boundary * constant / (boundary + slope);
}

TEST(LayeredDiffusion, AgreesWithANumericalSolution) {
  const std::vector<std::vector<mcml::Layer>> stacks = {
      {{1.4, 12, 200, 0.8, 0.01}, {1.4, 2, 200, 0.8, HUGE_VAL}},
      {{1.4, 90, 150, 0.7, 0.01}, {1.4, 0.5, 300, 0.9, 0.03}, {1.4, 8, 100, 0.75, HUGE_VAL}},
      // The top layer's beam and fluence decay at the same rate, with the isotropic source.
      {{1.4, 20, 200, 0.8, 0.02}, {1.4, 0, 200, 0.8, 0.01}, {1.4, 3, 200, 0.8, HUGE_VAL}}};
  for (const std::vector<mcml::Layer>& layers : stacks) {
    EXPECT_NEAR(diffuse_flux(layers, 0.14386, DiffusionSource::kIsotropic),
                flux_on_a_grid(layers, 0.14386, false), 2e-6);
    EXPECT_NEAR(diffuse_flux(layers, 0.14386, DiffusionSource::kDeltaEddington),
                flux_on_a_grid(layers, 0.14386, true), 2e-6);
  }
}

double solve(const ModelSettings& settings, Solver solver, double nm) {
  static TransportTableCache tables;
  const Model model(settings);
  SpectrumJob job(model, solver, {layers_at(model, nm)}, tables);
  test::StepLog log;
  job.advance({1, 1}, log);
  return job.reflectance().at(0);
}

TEST(Spectrum, GivesTheReferenceValues) {
  const ModelSettings skin{.parameters = {{"melanin_per_cm", 3.0}, {"blood_fraction", 0.01}}};
  EXPECT_NEAR(solve(skin, Solver::kTransport, 550), 0.3076, 5e-4);
  EXPECT_NEAR(solve(skin, Solver::kDiffusion, 550), 0.3090, 1e-4);
}

TEST(Spectrum, EqualHalvesOfTheDermisAreOneDermis) {
  const ModelSettings three{.parameters = {{"upper_dermis_thickness_cm", 0.03}}};
  for (const double nm : {380, 420, 577, 1000}) {
    EXPECT_NEAR(solve(three, Solver::kDiffusion, nm), solve({}, Solver::kDiffusion, nm), 1e-12);
    EXPECT_NEAR(solve(three, Solver::kDeltaEddington, nm), solve({}, Solver::kDeltaEddington, nm),
                1e-12);
    // Three layers are solved directly, and two come from the table.
    EXPECT_NEAR(solve(three, Solver::kTransport, nm), solve({}, Solver::kTransport, nm), 1e-4);
  }
}

ForwardTables tables_for(const Model& model, Solver solver, const std::vector<Band>& bands) {
  return {model, solver == Solver::kDiffusion ? nullptr : test::tables()(model).get(),
          sample_responses(responses_of(bands), resolution_for(model))};
}

/// Each band's reflectance, and then its derivative by each column.
std::vector<std::vector<double>> predicted(const ForwardTables& tables, const Columns& columns,
                                           const std::vector<double>& values) {
  std::vector<TeamVector<double>> memory(columns.count + 1);
  std::vector<double> samples(memory.size() * tables.shared_samples());
  std::vector<std::vector<double>> bands;
  predict<true, double>(Alone(), tables.view(kInPlace), columns, values.data(), 0,
                        {.bands = memory.data(), .shared_samples = samples.data()},
                        [&](int /*row*/, double reflectance, auto derivative) {
                          bands.push_back({reflectance});
                          for (int column = 0; column < columns.count; ++column) {
                            bands.back().push_back(derivative(column));
                          }
                        });
  return bands;
}

void expect_right_derivatives(const Model& model, const ForwardTables& tables) {
  const std::vector<Quantity> fitted = model.fitted();
  Columns columns{};
  columns.places.fill(Columns::kFixed);
  std::vector<double> at = model.values();
  for (const Quantity each : fitted) {
    columns.places[index_of(each)] = static_cast<std::int16_t>(columns.count++);
    at[index_of(each)] = std::lerp(model[each].value, model[each].bounds.high, 0.1);
  }
  const auto found = predicted(tables, columns, at);
  for (const Quantity each : fitted) {
    const auto moved = [&](double factor) {
      std::vector<double> values = at;
      values[index_of(each)] *= factor;
      return predicted(tables, columns, values);
    };
    for (std::size_t band = 0; band < found.size(); ++band) {
      const double by_logarithm = (moved(1.0001)[band][0] - moved(0.9999)[band][0]) / 2e-4;
      // Thin vessels' derivative is a series of two terms, which is good to 6e-4.
      const double tolerance = each == Quantity::kVesselRadius ? 1e-3 : 2e-5;
      EXPECT_NEAR(at[index_of(each)] * found[band][1 + columns.of(each)], by_logarithm,
                  tolerance * std::abs(by_logarithm) + 1e-10)
          << model[each].name;
    }
  }
}

TEST(ForwardModel, DerivativesMatchFiniteDifferences) {
  for (const auto& [preset, solver] : {std::pair(Preset::kStandard, Solver::kTransport),
                                       std::pair(Preset::kClassic, Solver::kDiffusion)}) {
    ModelSettings settings{.preset = preset};
    for (const Quantity each : Model(settings).quantities(solver)) {
      if (definition_of(each).bounds) {
        settings.parameters[std::string(definition_of(each).name)] = Fitted{};
      }
    }
    settings.parameters["melanin_per_cm"] = Fitted{.max = 30};
    settings.parameters["reduced_scattering_per_cm"] = Fitted{.max = 60};
    const Model model(settings);
    for (const double fwhm : {3, 12}) {
      expect_right_derivatives(model,
                               tables_for(model, solver, {{470, fwhm}, {585, fwhm}, {930, fwhm}}));
    }
  }
}

TEST(ForwardModel, ReachesAThickOrFreeEpidermisUnderThePriorsToo) {
  using Setting = std::variant<double, Fitted>;
  for (const Setting& thickness : {Setting(0.05), Setting(Fitted{})}) {
    const Model model({.parameters = {{"epidermis_thickness_cm", thickness}}});
    EXPECT_NO_THROW(tables_for(model, Solver::kTransport, {{380, 0}, {450, 0}, {940, 0}}));
  }
}

TEST(ForwardModel, AWavelengthOffsetMovesHaemoglobinsSpectrum) {
  const auto blood_at = [](double nm, double offset) {
    const Model model({.parameters = {{"wavelength_offset_nm", offset}, {"water_fraction", 0.0}}});
    return layers_at(model, nm)[1].mua_per_cm;
  };
  for (const double nm : {530, 555, 570, 590}) {
    // A parabola through a table that has corners.
    EXPECT_NEAR(blood_at(nm, 2) / blood_at(nm + 2, 0), 1, 0.015) << nm;
  }
  EXPECT_LT(blood_at(590, 2), 0.85 * blood_at(590, 0));
}

TEST(ForwardModel, AveragesOverABandsResponse) {
  const Model model(test::plain());
  const std::vector<double> values = model.values();
  for (const double fwhm : {4.0, 5.0, 6.1, 6.5, 7.0, 9.0, 12.0, 13.0, 15.0, 20.0, 25.0}) {
    const std::vector<Band> bands = {{455, fwhm}, {542, fwhm}, {560, fwhm},
                                     {577, fwhm}, {590, fwhm}, {600, fwhm}};
    const std::vector<float> seen = tables_for(model, Solver::kTransport, bands)
                                        .spectrum(std::vector<float>(values.begin(), values.end()));
    for (int band = 0; band < std::ssize(bands); ++band) {
      double sum = 0;
      double weights = 0;
      for (int step = -40; step <= 40; ++step) {
        const double weight = std::exp2(-4 * std::pow(step / 20.0, 2));
        sum += weight * solve({}, Solver::kTransport, bands[band].nm + fwhm * step / 20);
        weights += weight;
      }
      EXPECT_NEAR(seen[band], sum / weights, 6e-4) << fwhm << " at " << bands[band].nm;
    }
  }
}

}  // namespace
}  // namespace unscatter::skin
