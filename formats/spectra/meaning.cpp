#include "formats/spectra/meaning.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/numerics/quantile.h"

namespace unscatter::formats {
namespace {

using enum Quantity;
using AllSeries = std::deque<Series>;

double median_of(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return quantile(std::move(values), 0.5);
}

/// A median in the visible, since instruments write wild values where their lamp is dark.
double typical_of(const Series& series) {
  std::vector<double> visible;
  for (std::size_t band = 0; const double nm : *series.wavelengths_nm) {
    visible.push_back(nm >= 450 && nm <= 800 ? series.spectrum.values[band] : NAN);
    ++band;
  }
  const double median = median_of(visible);
  return std::isnan(median) ? median_of(series.spectrum.values) : median;
}

double typical_of(const AllSeries& all, auto is_counted) {
  std::vector<double> typical;
  for (const Series& series : all | std::views::filter(is_counted)) {
    typical.push_back(series.typical);
  }
  return median_of(typical);
}

/// The darkest skin reflects about 5%, and no surface much over 1.
SpectraUnit unit_by_size(double typical) {
  if (typical > 150) {
    return SpectraUnit::kCounts;
  }
  if (typical >= 3) {
    return SpectraUnit::kPercent;
  }
  return typical <= 1.2 ? SpectraUnit::kFraction : SpectraUnit::kUnknown;
}

bool are_unlike(double a, double b) {
  return unit_by_size(a) != unit_by_size(b) && std::max(a, b) > 12 * std::min(a, b);
}

Series ratio_of(const Series& sample, const Series& reference, const Series* dark) {
  Series ratio{.spectrum = {.name = "reflectance", .values = sample.spectrum.values},
               .meaning = {.quantity = kReflectance},
               .wavelengths_nm = sample.wavelengths_nm};
  for (std::size_t band = 0; double& value : ratio.spectrum.values) {
    const double zero = dark != nullptr ? dark->spectrum.values[band] : 0;
    const double span = reference.spectrum.values[band++] - zero;
    value = span > 0 ? (value - zero) / span : NAN;
  }
  ratio.typical = typical_of(ratio);
  return ratio;
}

bool is_ratio(const Series& result, const Series& sample, const Series& reference,
              const Series* dark) {
  Series quotient = ratio_of(result, ratio_of(sample, reference, dark), nullptr);
  const double scale = unit_by_size(result.typical) == SpectraUnit::kPercent ? 100 : 1;
  for (double& value : quotient.spectrum.values) {
    value = std::abs((value / scale) - 1);
  }
  return result.typical <= 1.2 * scale && typical_of(quotient) < 0.005;
}

/// An instrument's export holds its readings beside their ratio. Where it lacks that, this adds it.
void recognise_readings(AllSeries& all, SpectraFile& file) {
  const auto the = [&](Reading reading) {
    auto found = all | std::views::filter([&](const Series& each) {
                   return each.meaning.reading == reading && each.meaning.quantity > kTransmittance;
                 });
    return std::ranges::distance(found) == 1 ? &found.front() : nullptr;
  };
  const Series* sample = the(Reading::kSample);
  const Series* reference = the(Reading::kReference);
  const Series* dark = the(Reading::kDark);
  if (sample == nullptr || reference == nullptr) {
    return;
  }
  const bool has_result =
      std::ranges::any_of(all, [](const Series& each) { return each.meaning.quantity < kUnknown; });
  // Without a dark, a further column might be one.
  const bool are_readings =
      dark != nullptr
          ? dark->typical < reference->typical &&
                (dark->typical <= sample->typical || all.size() > 3)
          : all.size() == 2 && (reference->meaning.quantity == kSignal || reference->typical > 150);
  if (!has_result && !are_readings) {
    return;
  }
  for (Series& each : all) {
    const bool is_reading =
        each.meaning.reading != Reading::kNone && each.meaning.quantity == kUnknown;
    each.meaning.quantity = is_reading ? kSignal : each.meaning.quantity;
  }
  if (std::ranges::none_of(all,
                           [](const Series& each) { return each.meaning.quantity <= kUnknown; })) {
    all.push_back(ratio_of(*sample, *reference, dark));
    file.notes.add(dark != nullptr
                       ? "the reflectance is worked out as (sample - dark) / (reference - dark)"
                       : "the reflectance is worked out as sample / reference, without a dark");
  }
}

/// Where no heading says which of three or four series is the result, arithmetic may.
void recognise_ratio(AllSeries& all) {
  if (all.size() < 3 || all.size() > 4 || all[0].spectrum.values.size() < 6 ||
      std::ranges::any_of(all,
                          [](const Series& each) { return each.meaning.quantity < kUnknown; })) {
    return;
  }
  std::vector<std::size_t> order = {0, 1, 2, 3};
  order.resize(all.size());
  std::vector<std::size_t> results;
  do {
    if (is_ratio(all[order[0]], all[order[1]], all[order[2]],
                 order.size() > 3 ? &all[order[3]] : nullptr)) {
      results.push_back(order[0]);
    }
  } while (std::ranges::next_permutation(order).found);
  // Spectra that are nearly flat can be one another's ratio by chance, and then several are.
  for (std::size_t i = 0; results.size() == 1 && i < all.size(); ++i) {
    all[i].meaning.quantity = i == results[0] ? kReflectance : kSignal;
  }
}

/// In a table of just a mean and something much smaller, that is its spread in any language.
void recognise_spread(AllSeries& all) {
  const auto central =
      std::ranges::find_if(all, [](const Series& each) { return each.meaning.is_central; });
  for (Series& each : all) {
    if (all.size() == 2 && central != all.end() && each.meaning.quantity == kUnknown &&
        each.typical < 0.25 * central->typical) {
      each.meaning = {.quantity = kSpread};
    }
  }
}

/// Beside spectra, a column that only repeats one whole number is a setting or a label.
void mark_constants(AllSeries& all) {
  const auto is_constant = [](const Series& each) {
    return each.typical == std::floor(each.typical) && each.typical != 0 &&
           each.spectrum.values.size() > 3 &&
           std::ranges::count(each.spectrum.values, each.typical) ==
               std::ssize(each.spectrum.values);
  };
  for (Series& each : all) {
    each.meaning.quantity =
        each.meaning.quantity == kUnknown && is_constant(each) ? kOther : each.meaning.quantity;
  }
}

/// A word that could be a name counts only if the values bear it out: "SD" must be small, "Total"
/// large, and "time" of another size. "Abs" must be what most series are headed.
void settle_doubts(AllSeries& all) {
  const auto quantity_of = [](const Series& each) { return each.meaning.quantity; };
  const double typical =
      typical_of(all, [](const Series& each) { return each.meaning.quantity <= kUnknown; });
  double largest = NAN;
  for (const Series& each : all) {
    largest = each.meaning.quantity <= kUnknown ? std::fmax(largest, each.typical) : largest;
  }
  const bool mostly_absorbs = std::ranges::count(all, kAbsorbance, quantity_of) >
                              std::ranges::count(all, kUnknown, quantity_of);
  const auto is_borne_out = [&](const Series& each) {
    switch (each.meaning.quantity) {
      case kAbsorbance:
        return mostly_absorbs;
      case kSpread:
        return each.typical < 0.5 * typical;
      case kTotal:
        return each.typical > 1.05 * largest;
      default:
        return !std::isnan(typical) && unit_by_size(each.typical) != unit_by_size(typical);
    }
  };
  for (Series& each : all) {
    each.meaning.quantity =
        each.meaning.is_doubtful && !is_borne_out(each) ? kUnknown : each.meaning.quantity;
  }
}

void leave_out_others(AllSeries& all, SpectraFile& file) {
  const Quantity best = std::ranges::min(
      all | std::views::transform([](const Series& each) { return each.meaning.quantity; }));
  if (best == kSpread) {
    throw InvalidInput(fmt::format("{} is {}; expected a spectrum beside it, or --select",
                                   quote(all[0].spectrum.name), describe(best)));
  }
  const double typical =
      typical_of(all, [&](const Series& each) { return each.meaning.quantity == best; });
  const auto has = [&](Quantity quantity) {
    return std::ranges::any_of(
        all, [&](const Series& each) { return each.meaning.quantity == quantity; });
  };
  const bool has_signals = has(kSignal);
  const bool has_others = has(kOther);
  std::size_t count = 0;
  std::string first;
  std::erase_if(all, [&](const Series& each) {
    const Quantity quantity = each.meaning.quantity;
    // Without a heading that says so, it is a spectrum if it is like those that have one, and
    // the headings name subjects rather than quantities.
    const bool is_export = has_signals || (has_others && each.spectrum.name.size() < 3);
    const bool stays =
        quantity == best || (quantity == kUnknown && !is_export && best != kAbsorbance &&
                             !are_unlike(each.typical, typical));
    if (!stays && best < kSpread) {
      const std::string why =
          fmt::format("{} is {}", quote(each.spectrum.name), describe(quantity));
      file.left_out.add(why);
      first = count++ == 0 ? why : first;
    }
    return !stays && best < kSpread;
  });
  if (count > 0) {
    file.notes.add(
        fmt::format("{}, and is left out{}. {} taken; --select names others", first,
                    count > 1 ? fmt::format(" with {} more", count - 1) : "",
                    all.size() == 1 ? quote(all[0].spectrum.name) + " is" : "The rest are"));
  }
}

/// A dead or stray spectrum among many is left to the fit, which flags it.
void check_sizes_agree(const AllSeries& all) {
  std::vector<const Series*> sorted;
  for (const Series& each : all) {
    if ((each.meaning.quantity == kUnknown || each.meaning.quantity == kReflectance) &&
        !each.meaning.is_percent && each.typical > 1e-3) {
      sorted.push_back(&each);
    }
  }
  std::ranges::sort(sorted, {}, &Series::typical);
  for (std::size_t i = (sorted.size() + 3) / 4; i > 0 && 4 * i <= 3 * sorted.size(); ++i) {
    if (are_unlike(sorted[i - 1]->typical, sorted[i]->typical)) {
      throw InvalidInput(fmt::format(
          "{} is about {:.3g} and {} about {:.3g}, so they are not spectra of one kind; expected "
          "--select or --value-column, to say which are",
          quote(sorted[i - 1]->spectrum.name), sorted[i - 1]->typical,
          quote(sorted[i]->spectrum.name), sorted[i]->typical));
    }
  }
}

void name_uniquely(AllSeries& all) {
  std::vector<std::string*> names;
  for (Series& each : all) {
    names.push_back(&each.spectrum.name);
    *names.back() =
        names.back()->empty() ? fmt::format("spectrum {}", names.size()) : *names.back();
  }
  std::ranges::stable_sort(names, {}, [](const std::string* name) -> const auto& { return *name; });
  for (std::size_t i = 1, first = 0; i < names.size(); ++i) {
    first = *names[i] == *names[first] ? first : i;
    *names[i] += first == i ? "" : fmt::format(" ({})", i - first + 1);
  }
}

/// In the order of the patterns. A name also selects its repeats, such as "arm (2)".
AllSeries selected(const AllSeries& all, const std::vector<std::string>& patterns) {
  AllSeries chosen;
  for (const std::string& wanted : patterns) {
    const std::size_t before = chosen.size();
    std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Series& each) {
      const std::string& name = each.spectrum.name;
      const std::size_t bracket = name.find_last_not_of("0123456789", name.size() - 2);
      return matches(wanted, name) ||
             (name.ends_with(')') && matches(wanted + " (", name.substr(0, bracket + 1)));
    });
    if (chosen.size() == before) {
      std::vector<std::string_view> names;
      for (const Series& each : all | std::views::take(20)) {
        names.emplace_back(each.spectrum.name);
      }
      throw InvalidInput(
          fmt::format("no spectrum is named {}; {}", quote(wanted), suggest(wanted, names)));
    }
  }
  return chosen;
}

std::optional<SpectraUnit> stated_unit(const Series& series) {
  const Meaning& meaning = series.meaning;
  if (meaning.is_percent) {
    return SpectraUnit::kPercent;
  }
  if (meaning.quantity == kAbsorbance || meaning.quantity == kSignal) {
    return meaning.quantity == kSignal ? SpectraUnit::kCounts : SpectraUnit::kAbsorbance;
  }
  return std::nullopt;
}

}  // namespace

void keep_spectra(AllSeries& series, const SpectraHints& hints, SpectraFile& file) {
  for (Series& each : series) {
    each.typical = typical_of(each);
  }
  if (std::ranges::all_of(series, [](const Series& each) { return std::isnan(each.typical); })) {
    throw InvalidInput("there are wavelengths, but no numbers beside them, and so no spectrum");
  }
  const bool may_be_export = hints.value_columns.empty() && series.size() <= 8 &&
                             std::ranges::count(series, series[0].wavelengths_nm,
                                                &Series::wavelengths_nm) == std::ssize(series);
  if (may_be_export) {
    recognise_readings(series, file);
    recognise_ratio(series);
    recognise_spread(series);
  }
  if (file.layout == SpectraLayout::kColumns) {
    mark_constants(series);
  }
  settle_doubts(series);
  name_uniquely(series);
  if (!hints.names.empty()) {
    series = selected(series, hints.names);
  } else if (hints.value_columns.empty()) {
    leave_out_others(series, file);
  }
  if (!hints.any_sizes) {
    check_sizes_agree(series);
  }
  file.typical_value = typical_of(series, [](const Series&) { return true; });
  const SpectraUnit by_size =
      unit_by_size(typical_of(series, [](const Series& each) { return !stated_unit(each); }));
  for (Series& each : series) {
    // One heading may speak for all, where the sizes leave it open.
    each.spectrum.unit = stated_unit(each).value_or(
        by_size != SpectraUnit::kUnknown ? by_size : stated_unit(series[0]).value_or(by_size));
  }
}

}  // namespace unscatter::formats
