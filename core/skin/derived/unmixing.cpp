#include "core/skin/derived/unmixing.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/optics/chromophores.h"

namespace unscatter::skin {
namespace {

constexpr std::size_t kMaxWindows = 16;

std::vector<Quantity> other_components(const UnmixSettings& settings, const Model& model) {
  std::vector<Quantity> others;
  for (const std::string& name : settings.chromophores) {
    const Quantity quantity = model.quantity_named(name);
    if (std::ranges::count(model.pigments(), quantity) == 0 ||
        std::ranges::count(others, quantity) > 0) {
      throw InvalidInput(
          fmt::format("{} is repeated or is no absorber; expected names such as \"lipid_fraction\"",
                      quote(name)));
    }
    others.push_back(quantity);
  }
  if (others.empty()) {
    others = {Quantity::kBilirubin, Quantity::kWaterFraction, Quantity::kBackgroundAbsorption};
    for (const auto& [name, chromophore] : model.chromophores()) {
      if (!chromophore.in_epidermis) {
        others.push_back(model.quantity_named(name));
      }
    }
  }
  whole_number("the number of chromophores besides haemoglobin", static_cast<double>(others.size()),
               {.low = 0, .high = kMaxComponents - 2});
  return others;
}

float peak_within(const Model& model, Quantity quantity, Interval range_nm) {
  float peak = 0;
  for (int step = 0; range_nm.contains(range_nm.low + step); ++step) {
    peak = std::max(peak, model.absorption_of(quantity, range_nm.low + step).dermis);
  }
  return peak;
}

void add_window(UnmixPlan& plan, Interval range, const std::vector<Quantity>& others,
                const Model& model, std::span<const Band> bands) {
  check_within("its start", range.low, kModelledNm);
  check_within("its end", range.high, {.low = range.low, .high = kModelledNm.high});
  UnmixWindow window{.first = static_cast<int>(plan.bands.size())};
  const auto use = [&](std::string_view name, float most) {
    std::string row = fmt::format("{}_{:g}_{:g}", name, range.low, range.high);
    if (std::ranges::count(plan.names, row) > 0) {
      throw InvalidInput("it is repeated");
    }
    window.amounts.at(window.components) = {.low = 0, .high = most, .longest_step = most};
    window.rows.at(window.components) = static_cast<int>(plan.names.size());
    plan.names.push_back(std::move(row));
    ++window.components;
  };
  constexpr float kUnbounded = 1e20F;
  use("oxyhaemoglobin_g_per_l", kUnbounded);
  use("deoxyhaemoglobin_g_per_l", kUnbounded);
  std::vector<Quantity> seen;
  for (const Quantity other : others) {
    // A user's own table may have a tail that is faint beside its peak, but not beside the blood.
    const float faint = model.chromophores().contains(model[other].name) ? 0.001F : 0.02F;
    if (peak_within(model, other, range) > faint * peak_within(model, other, kModelledNm)) {
      const bool is_fraction =
          other == Quantity::kWaterFraction || other == Quantity::kLipidFraction;
      use(model[other].name, is_fraction ? 1 : kUnbounded);
      seen.push_back(other);
    }
  }

  for (int band = 0; band < std::ssize(bands); ++band) {
    if (const double nm = bands[band].nm; range.contains(nm)) {
      model.check_covers(nm);
      UnmixBand& entry =
          plan.bands.emplace_back(UnmixBand{band,
                                            {static_cast<float>(oxyhaemoglobin_absorption(nm)),
                                             static_cast<float>(deoxyhaemoglobin_absorption(nm))}});
      for (std::size_t i = 0; i < seen.size(); ++i) {
        entry.absorption.at(2 + i) = model.absorption_of(seen[i], nm).dermis;
      }
      ++window.count;
    }
  }
  plan.windows.push_back(window);
}

}  // namespace

UnmixPlan plan_unmixing(const UnmixSettings& settings, const Model& model,
                        std::span<const Band> bands) {
  return in_context("unmixing", [&] {
    const std::vector<Quantity> others = other_components(settings, model);
    // Longer wavelengths reach deeper into the dermis.
    const std::vector<Interval> usual = {{460, 530}, {510, 590}, {690, 820}};
    whole_number("the number of windows", static_cast<double>(settings.windows_nm.size()),
                 {.low = 0, .high = kMaxWindows});
    UnmixPlan plan;
    for (const Interval& range : settings.windows_nm.empty() ? usual : settings.windows_nm) {
      in_context(fmt::format("the window from {:g} to {:g} nm", range.low, range.high), [&] {
        add_window(plan, range, others, model, bands);
        // A default window that the bands miss only gives NaN.
        const UnmixWindow& window = plan.windows.back();
        if (!settings.windows_nm.empty() && window.count <= window.components) {
          throw InvalidInput(
              fmt::format("it holds {} bands; expected more than its {} chromophores", window.count,
                          window.components));
        }
      });
    }
    return plan;
  });
}

std::vector<std::vector<float>> unmix_spectra(const UnmixPlan& plan, std::span<const float> spectra,
                                              std::size_t bands,
                                              const std::function<bool()>& cancelled) {
  const std::size_t count = spectra.size() / bands;
  std::vector<TeamVector<double>> memory(kUnmixVectors);
  std::vector<std::vector<float>> rows(plan.names.size(), std::vector<float>(count));
  for (std::size_t spectrum = 0; spectrum < count; ++spectrum) {
    if (spectrum % 256 == 0 && cancelled()) {
      throw Cancelled();
    }
    const auto sample = [&](const UnmixBand& band) {
      return UnmixSample<double>{.absorption = spectra[(spectrum * bands) + band.band],
                                 .haemoglobins = {band.absorption[0], band.absorption[1]}};
    };
    for (const UnmixWindow& window : plan.windows) {
      unmix(Alone(), window, plan.bands.data(), memory.data(), sample,
            [&](int row, double amount) { rows[row][spectrum] = static_cast<float>(amount); });
    }
  }
  return rows;
}

}  // namespace unscatter::skin
