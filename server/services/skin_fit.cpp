
#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "core/skin/fit/part_scatter.h"
#include "core/skin/isosbestic_fit.h"
#include "core/skin/line_engine.h"
#include "core/skin/solvers/reweighted_table.h"
#include "server/services/skin.h"
#include "wire/skin_spectra.h"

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

skin::LineSettings settings_of(const v1::FitRequest& request, const JobCall& call) {
  call.claim_host_memory(kSettingsCopies * request.settings().ByteSizeLong());
  return wire::from_wire(request.settings());
}

/// One call, from its checks to its response.
class FitCall {
 public:
  FitCall(Resources& resources, const v1::FitRequest& request, const JobCall& call)
      : resources_(&resources),
        call_(&call),
        settings_(settings_of(request, call)),
        spectra_("reflectance", request.reflectance(), request.settings().wavelengths_nm_size()) {
    *response_.mutable_used() = request.settings();
  }

  v1::FitResponse answer() {
    if (settings_.solver == skin::Solver::kMonteCarlo) {
      fit_by_monte_carlo();
    } else {
      // A plan holds its model, whose chromophores may be of any size.
      constexpr std::size_t kLargestKept = 512 << 10;
      const auto make = [&] { return skin::plan_lines(settings_, resources_->tables.source()); };
      const auto plan = response_.used().ByteSizeLong() <= kLargestKept
                            ? resources_->plans.get(key_of(response_.used()), make)
                            : std::make_shared<const skin::LinePlan>(make());
      check_size(*plan);
      wire::fill(response_, *plan, run(*plan, spectra_.values())->result(), spectra_.count());
    }
    if (settings_.outputs.indices && has_epidermis(settings_.model.preset)) {
      add_isosbestic_fit();
    }
    sign(response_, *resources_, kernel_seconds_, stopwatch_);
    return std::move(response_);
  }

 private:
  std::unique_ptr<skin::BatchFit> run(const skin::LinePlan& plan, std::span<const float> spectra) {
    memory_.push_back(
        resources_->scheduler.admit_memory(skin::BatchFit::device_bytes(plan, spectra.size())));
    auto job = std::make_unique<skin::BatchFit>(*resources_->engine, plan, spectra);
    kernel_seconds_ += run_job(*resources_, *call_, *job);
    return job;
  }

  void check_size(const skin::LinePlan& plan) const {
    const skin::ResultLayout& layout = plan.layout;
    const std::size_t each = 2 + plan.maps.size() + (layout.correlated * layout.correlated) +
                             layout.fitted_bands + layout.dermal_bands;
    if (spectra_.count() > wire::kMaxSpectraValues / each) {
      throw InvalidInput(
          fmt::format("there are {} spectra; expected at most {} in one call with these outputs",
                      spectra_.count(), wire::kMaxSpectraValues / each));
    }
    call_->claim_host_memory(kResultCopies * sizeof(float) * each * spectra_.count());
  }

  void fit_by_monte_carlo() {
    // All that can be refused without the table is refused before the walk.
    check_size(skin::plan_lines(settings_, nullptr));
    const skin::Model model(settings_.model);
    v1::MonteCarloSettings& used = *response_.mutable_used()->mutable_monte_carlo();
    used = wire::with_defaults(used, model.probe().has_value());
    if (!used.has_photons()) {
      used.set_photons(skin::ReweightedTable::photons_for(used.standard_error()));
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
    const skin::LinePlan plan = plan_for(std::nullopt);
    const std::unique_ptr<skin::BatchFit> whole = run(plan, spectra_.values());
    skin::PartScatter scatter(whole->result(), spectra_.count());
    for (int part = 0; part < skin::ReweightedTable::kParts; ++part) {
      scatter.add(run(plan_for(part), spectra_.values())->result());
    }
    scatter.widen_deviations();
    wire::fill(response_, plan, whole->result(), spectra_.count());
  }

  void add_isosbestic_fit() {
    const skin::IsosbesticFit fit(settings_, spectra_.values());
    const skin::LinePlan plan = skin::plan_lines(fit.settings, resources_->tables.source());
    const std::unique_ptr<skin::BatchFit> job = run(plan, fit.spectra);
    for (int i = 0; const char* name : skin::IsosbesticFit::kNames) {
      wire::add_result(*response_.mutable_results(), name,
                       {job->result().value(i++), spectra_.count()});
    }
  }

  Stopwatch stopwatch_;
  Resources* resources_;
  const JobCall* call_;
  skin::LineSettings settings_;
  wire::Spectra spectra_;
  std::vector<Scheduler::Ticket> memory_;
  v1::FitResponse response_;
  double kernel_seconds_ = 0;
};

}  // namespace

v1::FitResponse fit(Resources& resources, const v1::FitRequest& request, const JobCall& call) {
  return FitCall(resources, request, call).answer();
}

}  // namespace unscatter::server
