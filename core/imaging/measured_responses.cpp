#include "core/imaging/measured_responses.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace unscatter {
namespace {

double middle_of_peak(const Curve& curve) {
  const std::vector<double>& values = curve.values;
  const auto peak = std::ranges::max_element(values);
  const auto is_low = [&](double value) { return value < *peak / 2; };
  const auto first = std::find_if(std::reverse_iterator(peak), values.rend(), is_low).base();
  const auto last = std::find_if(peak, values.end(), is_low) - 1;
  return std::midpoint(curve.wavelengths_nm[first - values.begin()],
                       curve.wavelengths_nm[last - values.begin()]);
}

/// Calls `take(nm, area)` for strips that are at most half a nanometre wide within `fine_nm`.
template <class Take>
void for_each_strip(const Curve& curve, Interval fine_nm, Take take) {
  for (std::size_t i = 1; i < curve.values.size(); ++i) {
    const double start = curve.wavelengths_nm[i - 1];
    const double end = curve.wavelengths_nm[i];
    for (double low = start; low < end;) {
      const double longest = low < fine_nm.low ? fine_nm.low : low + 0.5;
      const double high = low < fine_nm.high ? std::min(longest, end) : end;
      const double nm = std::midpoint(low, high);
      take(nm, (high - low) *
                   std::lerp(curve.values[i - 1], curve.values[i], (nm - start) / (end - start)));
      low = high;
    }
  }
}

void check_is_at(const Curve& curve, int band, double nm) {
  // A header may name another of its peaks, or round the wavelength.
  const double middle = middle_of_peak(curve);
  if (std::abs(nm - middle) > 3 && curve.at(nm) < 0.3 * std::ranges::max(curve.values)) {
    throw InvalidInput(fmt::format(
        "band {} is at {:g} nm, but its response peaks at {:g} nm; expected the responses of these "
        "bands, in their order. A mosaic's responses are for its raw bands, not for corrected ones",
        band, nm, middle));
  }
}

}  // namespace

void Curve::check() const {
  if (wavelengths_nm.size() < 2 || wavelengths_nm.size() != values.size()) {
    throw InvalidInput(
        fmt::format("it has {} wavelengths and {} values; expected as many of each, and at least 2",
                    wavelengths_nm.size(), values.size()));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    check_within(
        "a wavelength, which must rise,", wavelengths_nm[i],
        {.low = i == 0 ? 1 : std::nextafter(wavelengths_nm[i - 1], HUGE_VAL), .high = 1e6});
    check_within("a value", values[i], {.low = -1e30, .high = 1e30});
  }
  check_within("its highest value", std::ranges::max(values), {.low = 1e-30, .high = 1e30});
}

double Curve::at(double nm) const {
  if (nm < wavelengths_nm.front() || nm > wavelengths_nm.back()) {
    return 0;
  }
  const auto high = std::lower_bound(wavelengths_nm.begin() + 1, wavelengths_nm.end(), nm) -
                    wavelengths_nm.begin();
  const double low_nm = wavelengths_nm[high - 1];
  return std::lerp(values[high - 1], values[high], (nm - low_nm) / (wavelengths_nm[high] - low_nm));
}

void MeasuredResponses::check_are_for(std::size_t count) const {
  if (bands.size() != count && (!bands.empty() || !lamp.values.empty())) {
    throw InvalidInput(fmt::format("there are {} responses; expected one for each of the {} bands",
                                   bands.size(), count));
  }
  for (int band = 0; band < std::ssize(bands); ++band) {
    in_context(fmt::format("the response of band {}", band), [&] { bands[band].check(); });
  }
  if (!lamp.wavelengths_nm.empty() || !lamp.values.empty()) {
    in_context("the lamp", [&] { lamp.check(); });
  }
}

std::vector<double> MeasuredResponses::wavelengths_nm() const {
  std::vector<double> middles(bands.size());
  std::ranges::transform(bands, middles.begin(), middle_of_peak);
  return middles;
}

BandResponse MeasuredResponses::of_band(int band, double named_nm, Interval known_nm) const {
  std::vector<double> areas(static_cast<std::size_t>(known_nm.high - known_nm.low) + 2);
  double whole = 0;
  double outside = 0;
  double own = 0;
  double unlit = 0;
  for_each_strip(bands[band], known_nm, [&](double nm, double area) {
    own += std::abs(area);
    if (!lamp.values.empty()) {
      const Interval lit{.low = lamp.wavelengths_nm.front(), .high = lamp.wavelengths_nm.back()};
      unlit += lit.contains(nm) ? 0 : std::abs(area);
      area *= lamp.at(std::clamp(nm, lit.low, lit.high));
    }
    whole += std::abs(area);
    outside += known_nm.contains(nm) ? 0 : std::abs(area);
    const double place = std::clamp(nm, known_nm.low, known_nm.high) - known_nm.low;
    const auto below = static_cast<std::size_t>(place);
    areas[below] += area * (1 - (place - std::floor(place)));
    areas[below + 1] += area * (place - std::floor(place));
  });
  if (unlit > 0.05 * own) {
    throw InvalidInput(fmt::format(
        "{:.0f}% of the response of band {} lies outside the lamp's {:g} to {:g} nm; expected a "
        "spectrum that covers it",
        100 * unlit / own, band, lamp.wavelengths_nm.front(), lamp.wavelengths_nm.back()));
  }
  if (outside > whole / 2) {
    throw InvalidInput(
        fmt::format("{:.0f}% of the response of band {} lies outside the model's {:g} to {:g} nm; "
                    "expected most "
                    "of it within. Is the camera's filter missing from the responses?",
                    100 * outside / whole, band, known_nm.low, known_nm.high));
  }
  if (std::reduce(areas.begin(), areas.end()) <= 0.1 * whole) {
    throw InvalidInput(
        fmt::format("the response of band {} sums to next to nothing; expected more", band));
  }
  check_is_at(bands[band], band, named_nm);
  std::vector<BandResponse::Point> points;
  for (std::size_t i = 0; i < areas.size(); ++i) {
    if (areas[i] != 0) {
      points.push_back({.nm = known_nm.low + static_cast<double>(i), .share = areas[i]});
    }
  }
  return BandResponse(std::move(points));
}

}  // namespace unscatter
