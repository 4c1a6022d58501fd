#include "cli/bench/accuracy.h"

#include <map>
#include <numeric>

#include <fmt/format.h>

#include "cli/bench/band_shape.h"
#include "core/base/text.h"
#include "core/numerics/quantile.h"
#include "core/skin/model/model.h"
#include "core/skin/phantom/population.h"
#include "formats/cameras/response_file.h"
#include "formats/cubes/cube.h"
#include "formats/spectra/spectra_file.h"
#include "unscatter/array.h"
#include "wire/fields.h"
#include "wire/imaging.h"

namespace unscatter::cli {
namespace {

using People = std::vector<std::size_t>;

constexpr std::uint32_t kOnABound = v1::PIXEL_FLAG_MELANIN_AT_BOUND |
                                    v1::PIXEL_FLAG_BLOOD_AT_BOUND | v1::PIXEL_FLAG_OXYGEN_AT_BOUND |
                                    v1::PIXEL_FLAG_SCATTERING_AT_BOUND |
                                    v1::PIXEL_FLAG_OTHER_AT_BOUND;

/// Spectra, fitted with default settings but for those given.
class Fits {
 public:
  Fits(const client::Client& client, const std::vector<double>& wavelengths_nm,
       const std::vector<float>& spectra, const v1::FitSettings& settings = {})
      : everyone_(spectra.size() / wavelengths_nm.size()) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
    v1::FitRequest request;
    *request.mutable_settings() = settings;
    request.mutable_settings()->mutable_wavelengths_nm()->Assign(wavelengths_nm.begin(),
                                                                 wavelengths_nm.end());
    *request.mutable_reflectance() =
        v1::make_array<float>(spectra, {everyone_.size(), wavelengths_nm.size()});
    const v1::FitResponse response = client.fit(request);
    for (const v1::NamedArray& result : response.results()) {
      results_[result.name()] = v1::elements<float>(result.values());
    }
    flags_ = v1::elements<std::uint32_t>(response.flags());
  }

  [[nodiscard]] const People& everyone() const { return everyone_; }
  [[nodiscard]] const float* operator[](const std::string& name) const {
    return results_.at(name).data();
  }
  [[nodiscard]] double saturation(std::size_t i) const {
    return 100 * (*this)["oxygen_saturation"][i];
  }
  [[nodiscard]] skin::Accuracy accuracy(const skin::Measurements& measured) const {
    const Fits& fits = *this;
    return skin::accuracy_of(
        measured.truth, {fits["melanin_per_cm"], fits["blood_fraction"], fits["oxygen_saturation"]},
        fits["oxygen_saturation_sd"]);
  }
  [[nodiscard]] bool has(std::size_t i, std::uint32_t flags) const {
    return (flags_[i] & flags) != 0;
  }
  [[nodiscard]] bool is_skin(std::size_t i) const {
    return !std::isnan(saturation(i)) && !has(i, v1::PIXEL_FLAG_NOT_SKIN);
  }

 private:
  People everyone_;
  std::map<std::string, std::vector<float>> results_;
  std::vector<std::uint32_t> flags_;
};

template <class Value>
double median_of(std::span<const std::size_t> people, Value value) {
  std::vector<double> values(people.size());
  std::ranges::transform(people, values.begin(), value);
  std::erase_if(values, [](double each) { return std::isnan(each); });
  return quantile(std::move(values), 0.5);
}

template <class Condition>
double percent_of(const People& people, Condition condition) {
  return 100.0 * static_cast<double>(std::ranges::count_if(people, condition)) /
         static_cast<double>(people.size());
}

std::vector<float> values_of(const formats::SpectraFile& file, double light = 1) {
  std::vector<float> values;
  for (const formats::NamedSpectrum& spectrum : file.spectra) {
    for (const double value : spectrum.values) {
      values.push_back(static_cast<float>(light * value));
    }
  }
  return values;
}

void on_synthetic_skin(const client::Client& client, skin::Population population,
                       std::string_view prefix, Figures& figures) {
  std::vector<double> wavelengths(160);
  std::ranges::generate(wavelengths, [band = 0]() mutable { return 400 + 600.0 * band++ / 159; });
  std::erase_if(wavelengths, [](double nm) { return nm < 450 || nm > 800; });
  for (std::uint64_t seed = 1; const skin::Tone& tone : skin::kTones) {
    population.melanin_per_cm = tone.melanin_per_cm;
    population.seed = seed++;
    const skin::Measurements measured = skin::measure(population, wavelengths);
    const Fits fits(client, wavelengths, measured.spectra);
    const skin::Accuracy found = fits.accuracy(measured);
    v1::FitSettings without_priors;
    without_priors.mutable_model()->set_priors(v1::PRIORS_NONE);
    const skin::Accuracy plain =
        Fits(client, wavelengths, measured.spectra, without_priors).accuracy(measured);
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, double>>{
             {"saturation_error", found.saturation_error},
             {"saturation_bias", found.saturation_bias},
             {"saturation_sd", found.saturation_sd},
             {"within_two_sd", found.within_two_sd},
             {"blood_error", found.blood_error},
             {"melanin_error", found.melanin_error},
             {"mostly_prior",
              percent_of(fits.everyone(),
                         [&](auto i) { return fits.has(i, v1::PIXEL_FLAG_MOSTLY_PRIOR); })},
             {"not_skin", percent_of(fits.everyone(), [&](auto i) { return !fits.is_skin(i); })},
             {"plain_saturation_error", plain.saturation_error},
             {"plain_within_two_sd", plain.within_two_sd}}) {
      figures.add(fmt::format("{}{}_{}", prefix, tone.name, name), value);
    }
  }
}

void through_a_mosaic(const client::Client& client, const MeasuredResponses& responses, int people,
                      Figures& figures) {
  const std::vector<double> wavelengths = responses.wavelengths_nm();
  std::vector<BandResponse> bands;
  v1::FitSettings as_measured;
  *as_measured.mutable_responses() = wire::to_wire(responses);
  v1::FitSettings as_gaussian;
  for (int band = 0; const double nm : wavelengths) {
    const Curve& curve = responses.bands[band];
    const double half = std::ranges::max(curve.values) / 2;
    double reach = 0;
    while (curve.at(nm - reach) + curve.at(nm + reach) > 2 * half) {
      reach += 0.05;
    }
    as_gaussian.add_fwhm_nm(2 * reach);
    bands.push_back(responses.of_band(band++, nm, skin::kModelledNm));
  }
  for (std::uint64_t seed = 1; const skin::Tone& tone : skin::kTones) {
    const skin::Population population{
        .melanin_per_cm = tone.melanin_per_cm, .people = people, .seed = seed++};
    const auto add = [&](const char* name, const skin::Measurements& measured,
                         const v1::FitSettings& settings) {
      const Fits fits(client, wavelengths, measured.spectra, settings);
      const skin::Accuracy found = fits.accuracy(measured);
      const std::string prefix = fmt::format("mosaic_{}_{}", tone.name, name);
      figures.add(prefix + "_error", found.saturation_error);
      figures.add(prefix + "_bias", found.saturation_bias);
      figures.add(prefix + "_sd", found.saturation_sd);
      figures.add(prefix + "_not_skin",
                  percent_of(fits.everyone(), [&](auto i) { return !fits.is_skin(i); }));
      figures.add(prefix + "_within_two_sd", found.within_two_sd);
    };
    const skin::Measurements real = skin::measure(population, bands, 0.005, false);
    add("measured", real, as_measured);
    add("gaussian", real, as_gaussian);
    add("ideal", skin::measure(population, bands, 0, true), as_measured);
  }
}

void on_fine_spectra(const client::Client& client, const std::string& name,
                     const formats::SpectraFile& file, Figures& figures) {
  const Fits fits(client, file.wavelengths_nm, values_of(file));
  const Fits dim(client, file.wavelengths_nm, values_of(file, 0.75));
  const auto add = [&](const char* figure, auto of_person) {
    figures.add(name + figure, median_of(fits.everyone(), of_person));
  };
  add("_saturation", [&](auto i) { return fits.saturation(i); });
  add("_saturation_sd", [&](auto i) { return 100 * fits["oxygen_saturation_sd"][i]; });
  add("_by_band_shape", [&](auto i) {
    return 100 * saturation_by_band_shape(file.wavelengths_nm, file.spectra[i].values);
  });
  add("_moved_by_a_quarter_less_light",
      [&](auto i) { return std::abs(dim.saturation(i) - fits.saturation(i)); });
  add("_residual", [&](auto i) { return fits["residual_rms"][i]; });
  figures.add(name + "_on_a_bound",
              percent_of(fits.everyone(), [&](auto i) { return fits.has(i, kOnABound); }));
  figures.add(name + "_not_skin",
              percent_of(fits.everyone(), [&](auto i) { return !fits.is_skin(i); }));
}

/// A spectrum's name has its lab as the second word.
void on_labs(const client::Client& client, const formats::SpectraFile& file, Figures& figures) {
  const Fits fits(client, file.wavelengths_nm, values_of(file));
  std::map<std::string, People> labs;
  for (const std::size_t i : fits.everyone()) {
    labs[std::string(split(file.spectra[i].name, " ").at(1))].push_back(i);
  }
  const auto median = [&](std::span<const std::size_t> people) {
    return median_of(people, [&](auto i) { return fits.saturation(i); });
  };
  std::vector<double> medians;
  double widest = 0;
  for (auto& [lab, people] : labs) {
    std::ranges::sort(people, {}, [&](auto i) {
      return std::reduce(file.spectra[i].values.begin(), file.spectra[i].values.end());
    });
    const std::size_t third = people.size() / 3;
    const double by_tone =
        median(std::span(people).last(third)) - median(std::span(people).first(third));
    widest = std::max(widest, std::abs(by_tone));
    figures.add("issa_" + lab + "_saturation", medians.emplace_back(median(people)));
    figures.add("issa_" + lab + "_lightest_less_darkest_third", by_tone);
  }
  figures.add("issa_span_of_labs", std::ranges::max(medians) - std::ranges::min(medians));
  figures.add("issa_widest_between_thirds", widest);
  const auto not_skin = [&](auto i) { return !fits.is_skin(i); };
  figures.add("issa_not_skin", percent_of(fits.everyone(), not_skin));
  figures.add("issa_lab8_not_skin", percent_of(labs.at("lab8"), not_skin));
  figures.add("issa_lab8_melanin_per_cm",
              median_of(labs.at("lab8"), [&](auto i) { return fits["melanin_per_cm"][i]; }));
}

void on_another_groups_skins(const client::Client& client, const formats::SpectraFile& file,
                             Figures& figures) {
  const Fits fits(client, file.wavelengths_nm, values_of(file));
  for (const std::size_t i : fits.everyone()) {
    figures.add("three_layer_" + file.spectra[i].name + "_saturation", fits.saturation(i));
    figures.add("three_layer_" + file.spectra[i].name + "_sd",
                100 * fits["oxygen_saturation_sd"][i]);
  }
}

/// The regions are model-labelled, on the picture of 128 x 128 pixels.
void on_a_face(const client::Client& client, const formats::Path& path, Figures& figures) {
  const formats::Cube cube = formats::open_cube(path);
  const formats::Cube::Reader read = cube.reader();
  std::vector<float> spectra;
  for (int line = 0; line < cube.lines; ++line) {
    const LineView view = read(line);
    for (int i = 0; i < cube.format.pixels * cube.format.bands; ++i) {
      spectra.push_back(view(i / cube.format.bands, i % cube.format.bands));
    }
  }
  const Fits fits(client, cube.wavelengths_nm, spectra);
  const auto where = [&](auto holds) {
    People pixels;
    std::ranges::copy_if(fits.everyone(), std::back_inserter(pixels), [&](std::size_t i) {
      return holds(static_cast<int>(i) % cube.format.pixels,
                   static_cast<int>(i) / cube.format.pixels);
    });
    return pixels;
  };
  const auto box = [&](int left, int right, int top, int bottom) {
    return where([=](int x, int y) { return x >= left && x < right && y >= top && y < bottom; });
  };
  const auto is_skin = [&](auto i) { return fits.is_skin(i); };
  const auto blood = [&](const People& pixels) {
    return median_of(pixels, [&](auto i) { return fits["blood_fraction"][i]; });
  };
  People face =
      where([](int x, int y) { return std::hypot((x - 78) / 24.0, (y - 74) / 37.0) < 1; });
  figures.add("cave_face_is_skin", percent_of(face, is_skin));
  std::erase_if(face, std::not_fn(is_skin));
  figures.add("cave_face_on_a_bound",
              percent_of(face, [&](auto i) { return fits.has(i, kOnABound); }));
  figures.add("cave_lips_blood_over_forehead",
              blood(box(72, 84, 92, 97)) / blood(box(66, 88, 42, 52)));
  figures.add("cave_grey_patches_are_skin", percent_of(box(8, 17, 14, 109), is_skin));
  figures.add("cave_hair_is_skin", percent_of(box(62, 100, 22, 33), is_skin));
  figures.add("cave_background_is_skin",
              percent_of(where([](int x, int y) {
                           return y < 10 || (y < 110 && (x > 114 || (x > 28 && x < 44)));
                         }),
                         is_skin));
}

}  // namespace

void bench_accuracy(const client::Client& client, int people, const formats::Path& data,
                    Figures& figures) {
  figures.heading("Four-layer skins under imperfect cameras: medians, in points and per cent");
  on_synthetic_skin(client, {.people = people}, "", figures);
  figures.heading("The same, with constants that lie a prior's sd off centre");
  on_synthetic_skin(client, {.people = people, .off_centre = true}, "off_centre_", figures);
  figures.heading("The first again, with another table of blood's absorption than the fit's");
  on_synthetic_skin(client, {.people = people, .other_blood = true}, "other_blood_", figures);
  if (!data.empty()) {
    figures.heading("Saturations through a real mosaic sensor");
    through_a_mosaic(client,
                     formats::read_responses(data / "real-skin/camera_ximea_4x4_460_600.csv"),
                     people, figures);
    figures.heading("Measured forearms and cheeks");
    on_fine_spectra(client, "nist",
                    formats::read_spectra(data / "skin-spectra/nist_skin_reflectance.csv",
                                          {.names = {"*Average"}}),
                    figures);
    on_fine_spectra(client, "hyspex",
                    formats::read_spectra(data / "skin-spectra/hyspex_cheek_reflectance.csv"),
                    figures);
    figures.heading("Measured faces from eleven labs");
    on_labs(client, formats::read_spectra(data / "real-skin/issa_faces.csv"), figures);
    figures.heading("Another group's simulated forearms, all at a saturation of 70");
    on_another_groups_skins(
        client, formats::read_spectra(data / "real-skin/three_layer_tones_spectra.csv"), figures);
    figures.heading("A photographed face");
    on_a_face(client, data / "real-skin/cave_face.hdr", figures);
  }
  const v1::Device device = client.status().device();
  figures.finish(device.kind(), device.name());
}

}  // namespace unscatter::cli
