#include <future>

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "core/skin/fit/part_scatter.h"
#include "core/skin/line_memory.h"
#include "core/skin/solvers/reweighted_table.h"
#include "server/runtime/signature.h"
#include "server/services/skin.h"
#include "unscatter/array.h"
#include "wire/skin.h"
#include "wire/spectra.h"

namespace unscatter::server {
namespace {

/// The same bytes for the same message, whatever the order of its maps.
std::string key_of(const google::protobuf::Message& message) {
  std::string key;
  {
    google::protobuf::io::StringOutputStream sink(&key);
    google::protobuf::io::CodedOutputStream output(&sink);
    output.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&output);
  }
  return key;
}

skin::LineSettings line_settings(const v1::FitSettings& settings) {
  const v1::FitOutputs& outputs = settings.outputs();
  return {
      .pixels = 1,
      .wavelengths_nm = distinct_wavelengths(settings.wavelengths_nm()),
      .fwhm_nm = {settings.fwhm_nm().begin(), settings.fwhm_nm().end()},
      .solver = from_wire(settings.solver()),
      .model = from_wire(settings.model()),
      .outputs = {.dermal_absorption = outputs.dermal_absorption(),
                  .fitted_spectrum = outputs.fitted_reflectance(),
                  .correlations = outputs.correlations(),
                  .indices = outputs.indices(),
                  .mask = skin::SkinMask::kOfSpectra,
                  .unmixing = wire::given(outputs.has_unmixing(), from_wire(outputs.unmixing())),
                  .parameters = {"all"}}};
}

/// From rows of spectra, one for each band, to [spectra, bands].
v1::Array by_spectrum(const float* rows, std::size_t spectra, std::size_t bands) {
  std::vector<float> values(spectra * bands);
  for (std::size_t spectrum = 0; spectrum < spectra; ++spectrum) {
    for (std::size_t band = 0; band < bands; ++band) {
      values[(spectrum * bands) + band] = rows[(band * spectra) + spectrum];
    }
  }
  return v1::make_array<float>(values, {spectra, bands});
}

/// One call, from its checks to its response.
class FitCall {
 public:
  FitCall(Resources& resources, const v1::FitRequest& request, const JobCall& call)
      : resources_(&resources),
        call_(&call),
        settings_(line_settings(request.settings())),
        spectra_("reflectance", request.reflectance(), request.settings().wavelengths_nm_size()) {
    *response_.mutable_used() = request.settings();
  }

  v1::FitResponse answer() {
    if (settings_.solver == skin::Solver::kMonteCarlo) {
      fit_by_monte_carlo();
    } else {
      const PlanCache::Plan plan = resources_->plans.plan_for(key_of(response_.used()), [&] {
        return skin::plan_lines(settings_, resources_->tables.source());
      });
      check_size(*plan);
      describe(*plan, run(*plan, spectra_.values())->result());
    }
    if (settings_.outputs.indices && settings_.model.preset != skin::Preset::kHomogeneous) {
      add_isosbestic_fit();
    }
    sign(response_, *resources_, kernel_seconds_, stopwatch_);
    return std::move(response_);
  }

 private:
  std::unique_ptr<skin::BatchFit> run(const skin::LinePlan& plan, std::span<const float> spectra) {
    memory_.push_back(resources_->scheduler.admit_memory(skin::batch_bytes(plan, spectra.size())));
    std::unique_ptr<skin::BatchFit> job = resources_->engine->open_fit(plan, spectra);
    kernel_seconds_ += run_job(*resources_, *call_, *job);
    return job;
  }

  void check_size(const skin::LinePlan& plan) const {
    const skin::ResultLayout& layout = plan.layout;
    const std::size_t each = 2 + plan.maps.size() + (layout.correlated * layout.correlated) +
                             layout.fitted_bands + layout.dermal_bands;
    if (spectra_.count() > kMaxSpectraValues / each) {
      throw InvalidInput(
          fmt::format("there are {} spectra; expected at most {} in one call with these outputs",
                      spectra_.count(), kMaxSpectraValues / each));
    }
  }

  void fit_by_monte_carlo() {
    // All that can be refused without the table is refused before the walk.
    check_size(skin::plan_lines(settings_, nullptr));
    const skin::Model model(settings_.model);
    v1::MonteCarloSettings& used = *response_.mutable_used()->mutable_monte_carlo();
    used = with_defaults(used, model.probe().has_value());
    if (!used.has_photons()) {
      // A share between 0 and 1 has a variance of at most 1/4, and the roulette adds a little.
      used.set_photons(std::llround(std::min(0.3 / std::pow(used.standard_error(), 2), 1e13)));
    }
    const skin::ReweightedTable walks(model, used.photons());
    const std::vector<mcml::Result> results =
        walk_runs(*resources_, *call_, walks.runs(), used.seed(), kernel_seconds_);

    const auto plan_for = [&](std::optional<int> part) {
      skin::LineSettings settings = settings_;
      settings.outputs = part ? skin::LineOutputs{} : settings.outputs;
      return skin::plan_lines(settings,
                              [&](const skin::Model&) { return walks.table(results, part); });
    };
    std::vector<std::future<skin::LinePlan>> parts(skin::ReweightedTable::kParts);
    for (int part = 0; part < std::ssize(parts); ++part) {
      parts[part] = std::async(std::launch::async, plan_for, part);
    }
    const skin::LinePlan plan = plan_for(std::nullopt);
    const std::unique_ptr<skin::BatchFit> whole = run(plan, spectra_.values());
    skin::PartScatter scatter(whole->result(), spectra_.count());
    for (std::future<skin::LinePlan>& part : parts) {
      scatter.add(run(part.get(), spectra_.values())->result());
    }
    scatter.widen_deviations();
    describe(plan, whole->result());
  }

  /// Melanin and blood alone, from three wavelengths at which the saturation does not matter.
  void add_isosbestic_fit() {
    skin::LineSettings settings{.pixels = 1,
                                .wavelengths_nm = {548, 569, 585},
                                .solver = settings_.solver == skin::Solver::kDiffusion
                                              ? settings_.solver
                                              : skin::Solver::kTransport,
                                .model = {.preset = settings_.model.preset,
                                          .priors = skin::Priors::kNone,
                                          .chromophores = settings_.model.chromophores}};
    const skin::Model model(settings_.model);
    for (const skin::Quantity quantity : model.quantities(settings.solver)) {
      if (quantity != skin::Quantity::kMelanin && quantity != skin::Quantity::kBloodFraction) {
        settings.model.parameters[model[quantity].name] = model[quantity].value;
      }
    }
    const std::vector<Band> bands = bands_at(settings_.wavelengths_nm);
    std::vector<float> points(3 * spectra_.count());
    for (std::size_t point = 0; point < 3; ++point) {
      const std::vector<double> weights =
          skin::interpolation_weights(bands, settings.wavelengths_nm[point]);
      for (std::size_t band = 0; band < bands.size(); ++band) {
        for (std::size_t i = 0; weights[band] != 0 && i < spectra_.count(); ++i) {
          points[(3 * i) + point] +=
              static_cast<float>(weights[band]) * spectra_.values()[(i * bands.size()) + band];
        }
      }
    }
    const skin::LinePlan plan = skin::plan_lines(settings, resources_->tables.source());
    const std::unique_ptr<skin::BatchFit> job = run(plan, points);
    add("isosbestic_melanin_per_cm", job->result().value(0));
    add("isosbestic_blood_fraction", job->result().value(1));
  }

  void add(const std::string& name, const float* row) {
    add_result(*response_.mutable_results(), name, {row, spectra_.count()});
  }

  void describe(const skin::LinePlan& plan, const skin::FitResult& result) {
    response_.mutable_used()->set_solver(to_wire(settings_.solver));
    *response_.mutable_used()->mutable_model() = to_wire(plan.model, settings_.solver);
    response_.mutable_notes()->Assign(plan.notes.begin(), plan.notes.end());
    for (const skin::Map& map : plan.maps) {
      add(map.name, result.row(map.row));
    }
    for (const skin::Quantity quantity : plan.model.fitted()) {
      response_.add_fitted_parameters(plan.model[quantity].name);
    }
    const std::size_t count = spectra_.count();
    *response_.mutable_flags() = v1::make_array<std::uint32_t>({result.flags(), count}, {count});
    if (settings_.outputs.fitted_spectrum) {
      *response_.mutable_fitted_reflectance() =
          by_spectrum(result.fitted_spectrum(0), count, plan.format.bands);
    }
    if (settings_.outputs.dermal_absorption) {
      *response_.mutable_dermal_absorption_per_cm() =
          by_spectrum(result.dermal_absorption(0), count, plan.format.bands);
    }
    if (plan.layout.correlated > 0) {
      describe_correlations(result);
    }
  }

  void describe_correlations(const skin::FitResult& result) {
    const std::size_t count = spectra_.count();
    const int fitted = result.layout().correlated;
    std::vector<float> matrices;
    for (std::size_t spectrum = 0; spectrum < count; ++spectrum) {
      const bool has_none =
          (result.flags()[spectrum] & skin::kNotFitted & ~skin::kUndetermined) != 0;
      const float itself = has_none ? kNaN : 1;
      for (int i = 0; i < fitted * fitted; ++i) {
        const auto [earlier, later] = std::minmax({i / fitted, i % fitted});
        matrices.push_back(earlier == later ? itself
                                            : result.correlation(later, earlier)[spectrum]);
      }
    }
    const auto side = static_cast<std::uint64_t>(fitted);
    *response_.mutable_correlations() = v1::make_array<float>(matrices, {count, side, side});
    *response_.mutable_confounded() =
        v1::make_array<std::uint32_t>({result.confounded(), count}, {count});
  }

  Stopwatch stopwatch_;
  Resources* resources_;
  const JobCall* call_;
  skin::LineSettings settings_;
  Spectra spectra_;
  std::vector<Scheduler::Ticket> memory_;
  v1::FitResponse response_;
  double kernel_seconds_ = 0;
};

}  // namespace

v1::FitResponse fit(Resources& resources, const v1::FitRequest& request, const JobCall& call) {
  return FitCall(resources, request, call).answer();
}

}  // namespace unscatter::server
