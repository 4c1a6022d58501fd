#include <gmock/gmock.h>

#include "core/skin/solvers/layered_diffusion.h"
#include "core/skin/solvers/spectrum.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"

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

TEST(GeneralModel, SlopesMatchFiniteDifferences) {
  const std::vector<std::vector<std::string>> choices = {
      {"epidermis_thickness_cm", "epidermis_blood_fraction", "melanin_power", "vessel_radius_cm",
       "haemoglobin_g_per_l", "gain", "offset"},
      {"water_fraction", "lipid_fraction", "bilirubin_umol_per_l", "background_absorption_per_cm",
       "scattering_power"}};
  for (const auto& [preset, solver] : {std::pair(Preset::kStandard, Solver::kTransport),
                                       std::pair(Preset::kClassic, Solver::kDiffusion)}) {
    for (const std::vector<std::string>& names : choices) {
      ModelSettings settings{.preset = preset};
      for (const std::string& name : names) {
        if (name != "scattering_power" || preset == Preset::kStandard) {
          settings.parameters[name] = Fitted{};
        }
      }
      const Model model(settings);
      TransportTableCache tables;
      const std::vector<Band> bands = {{470, 12}, {930, 12}};
      const ForwardModel forward(model, solver, bands, tables.source());
      const std::vector<Quantity> order = model.fit_order();
      std::array<double, kMaxParameters> at{};
      std::ranges::transform(order, at.begin(), [&](Quantity each) {
        return std::lerp(model[each].value, model[each].bounds.high, 0.1);
      });
      for (int band = 0; band < 2; ++band) {
        for (std::size_t i = 0; i < order.size(); ++i) {
          const auto value = [&](double factor) {
            std::array<double, kMaxParameters> moved = at;
            moved[i] *= factor;
            return forward.general().reflectance(band, moved).value;
          };
          const double by_logarithm = (value(1.0001) - value(0.9999)) / 2e-4;
          // The slope of mean_decay's series differs from the exact one by a few parts in a
          // million.
          EXPECT_NEAR(at[i] * forward.general().reflectance(band, at).slope[i], by_logarithm,
                      2e-5 * std::abs(by_logarithm) + 1e-10)
              << model[order[i]].name;
        }
      }
    }
  }
}

TEST(GeneralModel, AveragesOverABandsResponse) {
  const Model model;
  TransportTableCache tables;
  for (const double fwhm : {4, 5, 7, 9, 12, 13, 15, 20, 25}) {
    const std::vector<Band> bands = {{455, fwhm}, {542, fwhm}, {560, fwhm},
                                     {577, fwhm}, {590, fwhm}, {600, fwhm}};
    const ForwardModel forward(model, Solver::kTransport, bands, tables.source());
    for (int band = 0; band < std::ssize(bands); ++band) {
      double sum = 0;
      double weights = 0;
      for (int step = -40; step <= 40; ++step) {
        const double weight = std::exp2(-4 * std::pow(step / 20.0, 2));
        sum += weight * solve({}, Solver::kTransport, bands[band].nm + fwhm * step / 20);
        weights += weight;
      }
      EXPECT_NEAR(forward.general().reflectance<double>(band, {4, 0.015, 0.7, 45}).value,
                  sum / weights, 6e-4)
          << fwhm << " at " << bands[band].nm;
    }
  }
}

}  // namespace
}  // namespace unscatter::skin
