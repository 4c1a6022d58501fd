#include "core/mcml/batch.h"

#include <numeric>
#include <random>
#include <set>

#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/mcml/photon_state.h"

namespace unscatter::mcml {
namespace {

/// Equal for layers that can share a table.
std::vector<double> table_key(const PhaseFunction& phase, double layer_index) {
  std::vector<double> key = identity_of(phase);
  key.push_back(std::holds_alternative<MieSpheres>(phase) ? layer_index : 0);
  return key;
}

/// The tables of a batch's phase functions, each made once.
class PhaseTables {
 public:
  explicit PhaseTables(std::span<const Run> runs) {
    struct Use {
      const PhaseFunction* phase;
      double layer_index;
      std::string name;
    };
    std::vector<Use> first_uses;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (int number = 1; const Layer& layer : runs[run].layers) {
        if (layer.phase &&
            places_.try_emplace(table_key(*layer.phase, layer.refractive_index), places_.size())
                .second) {
          first_uses.push_back({&*layer.phase, layer.refractive_index,
                                fmt::format("run {}: layer {}: phase", run + 1, number)});
        }
        ++number;
      }
    }
    tables_.resize(first_uses.size());
    for_each_in_parallel(static_cast<int>(tables_.size()), [&](int i) {
      const Use& use = first_uses[i];
      tables_[i] =
          in_context(use.name, [&] { return tabulate(density_of(*use.phase, use.layer_index)); });
    });
  }

  [[nodiscard]] const std::vector<PhaseTable>& all() const { return tables_; }

  [[nodiscard]] LayerPhase of(const Layer& layer) const {
    if (!layer.phase) {
      return {.moments = henyey_greenstein_moments(layer.anisotropy)};
    }
    const int place = places_.at(table_key(*layer.phase, layer.refractive_index));
    return {.moments = tables_[place].moments, .first_quantile = place * kQuantilePieces};
  }

 private:
  std::map<std::vector<double>, int> places_;
  std::vector<PhaseTable> tables_;
};

/// Returns where they begin.
template <class Element>
int append_to(std::vector<Element>& all, const auto& more) {
  all.insert(all.end(), more.begin(), more.end());
  return static_cast<int>(all.size() - more.size());
}

}  // namespace

std::uint64_t Batch::check_and_measure(std::span<const Run> runs) {
  check_run_count(runs.size());
  std::uint64_t values = 0;
  std::uint64_t bytes = 0;
  std::set<std::vector<double>> phases;
  for (int number = 1; const Run& run : runs) {
    in_context(fmt::format("run {}", number), [&] { check(run); });
    values += profile_values(run);
    if (values > kMaxProfileValues) {
      throw InvalidInput(
          fmt::format("by run {}, the profiles have {} values; expected at most {} in "
                      "one batch. Send fewer runs at a time",
                      number, values, kMaxProfileValues));
    }
    for (const Layer& layer : run.layers) {
      if (layer.phase) {
        phases.insert(table_key(*layer.phase, layer.refractive_index));
      }
    }
    if (phases.size() > kMaxPhaseTables) {
      throw InvalidInput(fmt::format(
          "by run {}, there are {} different phase functions; expected at most {} in one batch",
          number, phases.size(), kMaxPhaseTables));
    }
    bytes += most_plan_bytes(run);
    ++number;
  }
  return bytes + (sizeof(std::uint64_t) * values) +
         (phases.size() * kQuantilePieces * sizeof(QuantilePiece<float>));
}

Batch::Batch(std::vector<Run> asked, std::uint64_t given_seed, int specular_layers)
    : runs(std::move(asked)), seed(given_seed) {
  check_and_measure(runs);
  const PhaseTables phases(runs);
  for (const PhaseTable& table : phases.all()) {
    append_to(quantiles, table.pieces);
  }
  std::vector<Plan> plans(runs.size());
  SharedWindows shared;
  for_each_in_parallel(static_cast<int>(runs.size()), [&](int task) {
    // Neighbours share their windows, and would wait for each other if they were planned together.
    constexpr std::size_t kPrimeStride = 100'003;
    static_assert(kPrimeStride > kMaxRuns);
    const std::size_t i = task * kPrimeStride % runs.size();
    std::vector<LayerPhase> own;
    for (const Layer& layer : runs[i].layers) {
      own.push_back(phases.of(layer));
    }
    plans[i] = plan_run(runs[i], own, specular_layers, shared);
    plans[i].parameters.random = RandomStream::of(seed, runs[i].stream);
  });
  residuals.reserve(std::transform_reduce(plans.begin(), plans.end(), std::size_t{0}, std::plus(),
                                          [](const Plan& plan) { return plan.residuals.size(); }));
  std::map<const Window<float>*, int> first_windows;
  for (Plan& plan : plans) {
    const auto [place, is_new] = first_windows.try_emplace(plan.windows.data());
    if (is_new) {
      place->second = append_to(windows, plan.windows);
    }
    append(std::move(plan), place->second);
  }
}

void Batch::append(Plan plan, int first_window) {
  RunParameters& parameters = run_parameters.emplace_back(plan.parameters);
  parameters.first_word = words;
  words += parameters.words;
  parameters.first_medium = append_to(media, plan.media);
  parameters.first_fibre = append_to(fibres, plan.fibres);
  parameters.first_number = append_to(numbers, plan.numbers);
  parameters.windows.first = first_window;
  if (!plan.residuals.empty()) {
    parameters.control.first_piece = append_to(residuals, plan.residuals);
  }
  facts.push_back(std::move(plan.facts));
}

int Batch::scratch_size() const {
  int paths = 0;
  int store = 0;
  for (const RunParameters& run : run_parameters) {
    paths = std::max(paths, run.details.paths.layers());
    store = std::max(store, Scratch::store_size(run));
  }
  return paths + store;
}

std::uint64_t draw_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53U) - 1)(entropy);
}

}  // namespace unscatter::mcml
