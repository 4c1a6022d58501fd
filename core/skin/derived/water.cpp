#include "core/skin/derived/water.h"

namespace unscatter::skin {

bool WaterPlan::suits(const Model& model, std::span<const Band> bands) {
  const bool is_wanted = model.priors() == Priors::kDefault && is_living(model.preset()) &&
                         !model[Quantity::kWaterFraction].fitted() &&
                         !model[Quantity::kLipidFraction].fitted();
  return is_wanted && bands.size() >= 6 && bands.front().nm <= 900 && bands.back().nm >= 970;
}

WaterPlan plan_water(const Model& model, Solver solver, const TransportTable* table,
                     std::span<const Band> bands, std::span<const BandResponse> responses) {
  constexpr int kMostRuns = 12;
  WaterPlan plan{.runs = merge_bands(bands, [](double /*nm*/) { return 10.0; }, kMostRuns)};
  ResponseMatrix merged;
  for (const BandRun run : plan.runs) {
    merged.samples.push_back(BandResponse::mean_of(responses.subspan(run.first, run.count),
                                                   std::vector<float>(run.count, 1)));
  }
  // The tissue's table keeps the spectra of the pigments that its model fits.
  ModelSettings settings = model.spelled_out(solver);
  for (const Quantity quantity : {Quantity::kWaterFraction, Quantity::kLipidFraction}) {
    settings.parameters[model[quantity].name] = Fitted{};
  }
  for (const Quantity quantity : {Quantity::kGain, Quantity::kOffset}) {
    settings.parameters[model[quantity].name] = model[quantity].value;
  }
  plan.tables = ForwardTables(Model(settings), table, std::move(merged));
  return plan;
}

}  // namespace unscatter::skin
