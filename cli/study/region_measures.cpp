#include "cli/study/region_measures.h"

#include <cmath>

#include <fmt/format.h>

#include "cli/common/map_bands.h"
#include "unscatter/array.h"

namespace unscatter::cli {
namespace {

/// Regions are measured together, in one pass over the lines, until their values are this many.
constexpr std::int64_t kValuesAtOnce = 1 << 24;

/// A band that is dead or saturated in some pixels would be the mean of other pixels than its
/// neighbours are, and so stand out where the light is uneven. So each band is taken relative to
/// the brightness of the pixels that have it.
class MeanSpectrum {
 public:
  void add(std::span<const float> spectrum) {
    sums_.resize(spectrum.size());
    double total = 0;
    int count = 0;
    for (const float value : spectrum) {
      total += std::isfinite(value) ? value : 0;
      count += std::isfinite(value) ? 1 : 0;
    }
    const double brightness = total / std::max(count, 1);
    for (std::size_t band = 0; band < spectrum.size(); ++band) {
      if (std::isfinite(spectrum[band])) {
        sums_[band].values += spectrum[band];
        sums_[band].brightness += brightness;
      }
    }
    brightness_ += brightness;
    ++pixels_;
  }

  [[nodiscard]] std::vector<float> mean() const {
    std::vector<float> mean(sums_.size());
    std::ranges::transform(sums_, mean.begin(), [&](Sums band) {
      return static_cast<float>(band.values / band.brightness * brightness_ / pixels_);
    });
    return mean;
  }

 private:
  struct Sums {
    double values = 0;
    double brightness = 0;
  };

  std::vector<Sums> sums_;
  double brightness_ = 0;
  double pixels_ = 0;
};

struct RegionTally {
  RegionMeasure* measure;
  std::vector<std::vector<float>> values;  ///< By band.
  MeanSpectrum spectrum;
};

struct TalliedRun {
  PixelRun run;
  std::size_t tally;
};

/// Returns the runs of skin.
std::vector<TalliedRun> gather_values(const MappedScan& scan, int first_line,
                                      const std::vector<TalliedRun>& runs,
                                      std::vector<RegionTally>& tallies) {
  const MappedScan::Lines read(scan);
  std::vector<TalliedRun> skin;
  LineView maps;
  for (int line = -1; const auto& [run, owner] : runs) {
    maps = std::exchange(line, run.line) == run.line ? maps : read(first_line + line);
    RegionTally& tally = tallies[owner];
    bool goes_on = false;
    for (int pixel = run.first; pixel < run.end; ++pixel) {
      const bool is_skin = is_fitted_skin(maps, pixel);
      if (!std::exchange(goes_on, is_skin) && is_skin) {
        skin.push_back({.run = {.line = line, .first = pixel}, .tally = owner});
      }
      if (!is_skin) {
        continue;
      }
      skin.back().run.end = pixel + 1;
      ++tally.measure->pixels;
      tally.measure->doubtful_pixels += is_doubtful(maps, pixel) ? 1 : 0;
      for (int band = 0; band < maps.format.bands; ++band) {
        if (const float value = maps(pixel, band); band != kFlagsBand && std::isfinite(value)) {
          tally.values[band].push_back(value);
        }
      }
    }
  }
  return skin;
}

void gather_spectra(const ScanReflectance& scan, int first_line,
                    const std::vector<TalliedRun>& skin, std::vector<RegionTally>& tallies) {
  ScanReflectance::Lines lines(scan);
  std::vector<float> spectrum(scan.bands());
  for (int line = -1; const auto& [run, owner] : skin) {
    if (std::exchange(line, run.line) != run.line) {
      lines.read(first_line + line);
    }
    for (int pixel = run.first; pixel < run.end; ++pixel) {
      lines.spectrum(pixel, spectrum);
      tallies[owner].spectrum.add(spectrum);
    }
  }
}

/// `use` gets each map that the fit has too, with its value for each spectrum.
template <class Use>
void for_each_fitted(const v1::FitResponse& fit, RegionMeasure& measure, Use use) {
  for (const v1::NamedArray& result : fit.results()) {
    const auto map = std::ranges::find(measure.maps, result.name(), &RegionMeasure::Map::name);
    if (map != measure.maps.end()) {
      use(*map, v1::elements<float>(result.values()));
    }
  }
}

void fit_mean(const ScanReflectance& scan, std::vector<float> mean, const FitSpectrum& fit,
              RegionMeasure& measure) {
  const v1::FitResponse reply = fit(scan.fit_request(mean, measure.pixels));
  const v1::FitSettings& used = reply.used();
  measure.fit_flags = v1::elements<std::uint32_t>(reply.flags()).at(0);
  for_each_fitted(reply, measure, [](auto& map, const auto& values) { map.fit = values.at(0); });
  measure.spectrum = {
      .wavelengths_nm = {used.wavelengths_nm().begin(), used.wavelengths_nm().end()},
      .mean = std::move(mean),
      .fitted = v1::elements<float>(reply.fitted_reflectance())};
  const Interval window{.low = used.model().window_min_nm(), .high = used.model().window_max_nm()};
  for (int band = 0; band < scan.bands(); ++band) {
    if (!window.contains(used.wavelengths_nm(band))) {
      measure.spectrum.fitted.at(band) = kNaN;
    }
  }
}

/// The baseline's mean and then the other, each without the baseline's misfit.
std::vector<float> without_misfit(const RegionMeasure::Spectrum& baseline,
                                  const std::vector<float>& other) {
  std::vector<float> both;
  for (const std::vector<float>* spectrum : {&baseline.mean, &other}) {
    for (std::size_t band = 0; band < other.size(); ++band) {
      const float factor = baseline.fitted[band] / baseline.mean[band];
      both.push_back((*spectrum)[band] * (factor > 0 && std::isfinite(factor) ? factor : 1));
    }
  }
  return both;
}

void measure_together(const MappedScan& scan, int first_line, std::vector<TalliedRun> runs,
                      std::vector<RegionTally> tallies, const FitSpectrum& fit) {
  std::ranges::sort(runs, {}, &TalliedRun::run);
  const std::vector<TalliedRun> skin = gather_values(scan, first_line, runs, tallies);
  const ScanReflectance* spectra = fit && !skin.empty() ? scan.spectra() : nullptr;
  if (spectra != nullptr) {
    gather_spectra(*spectra, first_line, skin, tallies);
  }
  for (RegionTally& tally : tallies) {
    RegionMeasure& measure = *tally.measure;
    tally.values.erase(tally.values.begin() + kFlagsBand);
    for (std::size_t i = 0; i < measure.maps.size(); ++i) {
      measure.maps[i].values = quartiles(std::move(tally.values[i]));
    }
    if (measure.pixels > 0 && spectra != nullptr) {
      fit_mean(*spectra, tally.spectrum.mean(), fit, measure);
      measure.spectrum.settings = scan.facts().settings;
    }
  }
}

/// Its runs, as far as their lines have come. It says in `measure` what is missing.
std::vector<PixelRun> runs_present(const Region& region, const MappedScan& scan, int first_line,
                                   RegionMeasure& measure) {
  try {
    Coverage coverage = region.cover(scan.size());
    const int lines = scan.lines_present() - first_line;
    if (std::erase_if(coverage.runs, [&](PixelRun run) { return run.line >= lines; }) > 0) {
      measure.remark = "not all its lines have come";
    } else if (coverage.is_clipped) {
      measure.remark = "a part of it lies outside the picture, and the rest is measured";
    }
    return std::move(coverage.runs);
  } catch (const InvalidInput& error) {
    measure.is_placed = false;
    measure.remark = error.what();
    return {};
  }
}

}  // namespace

RegionMeasure::Map RegionMeasure::map(const std::string& name) const {
  const auto found = std::ranges::find(maps, name, &Map::name);
  return found == maps.end() ? Map{.name = name} : *found;
}

std::vector<RegionMeasure> measure_regions(const MappedScan& scan, int frame,
                                           std::span<const Region> regions,
                                           const FitSpectrum& fit) {
  const std::vector<std::string>& names = scan.facts().maps;
  const int first_line = scan.first_line(frame);
  RegionMeasure blank;
  for (int band = 0; band < std::ssize(names); ++band) {
    if (band != kFlagsBand) {
      blank.maps.push_back({.name = names[band]});
    }
  }
  std::vector<RegionMeasure> measures(regions.size(), blank);
  for (std::size_t next = 0; next < regions.size();) {
    std::vector<TalliedRun> runs;
    std::vector<RegionTally> tallies;
    for (std::int64_t values = 0; next < regions.size() && values < kValuesAtOnce; ++next) {
      for (const PixelRun& run : runs_present(regions[next], scan, first_line, measures[next])) {
        runs.push_back({.run = run, .tally = tallies.size()});
        values += (run.end - run.first) * std::ssize(names);
      }
      tallies.push_back(
          {.measure = &measures[next], .values = std::vector<std::vector<float>>(names.size())});
    }
    measure_together(scan, first_line, std::move(runs), std::move(tallies), fit);
  }
  const bool is_whole = scan.lines_present() >= first_line + scan.size().lines;
  for (RegionMeasure& measure : measures) {
    if (!scan.facts().is_complete) {
      measure.remark =
          joined("the scan is incomplete" + std::string(measure.remark.empty() ? "" : ", and"),
                 measure.remark);
    } else if (measure.is_placed && measure.pixels == 0 && (is_whole || measure.remark.empty())) {
      measure.remark = "none of its pixels is fitted skin";
    }
  }
  return measures;
}

void compare_regions(std::vector<RegionMeasure>& measures,
                     const std::vector<RegionMeasure>& baseline, const MappedScan& scan,
                     const FitSpectrum& fit) {
  for (std::size_t region = 0; region < measures.size(); ++region) {
    RegionMeasure& measure = measures[region];
    const RegionMeasure& before = baseline[region];
    for (RegionMeasure::Map& map : measure.maps) {
      map.change = map.values.median - before.map(map.name).values.median;
      map.fit_change = map.fit - before.map(map.name).fit;
    }
    const RegionMeasure::Spectrum own = std::exchange(measure.spectrum, {});
    if (!own.mean.empty() && own.settings == before.spectrum.settings &&
        own.wavelengths_nm == before.spectrum.wavelengths_nm) {
      const v1::FitRequest pair =
          scan.spectra()->fit_request(without_misfit(before.spectrum, own.mean), measure.pixels);
      for_each_fitted(fit(pair), measure, [](auto& map, const auto& values) {
        map.fit_change = std::isnan(map.fit_change) ? kNaN : double{values.at(1)} - values.at(0);
      });
    }
  }
}

}  // namespace unscatter::cli
