#include "wire/spectra.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/mcml/batch.h"
#include "core/mcml/run.h"
#include "server/runtime/signature.h"
#include "unscatter/array.h"

namespace unscatter::server {

Spectra::Spectra(std::string_view field, const v1::Array& array, int bands) {
  const bool narrow = array.type() == v1::ELEMENT_TYPE_FLOAT32;
  if (!narrow && array.type() != v1::ELEMENT_TYPE_FLOAT64) {
    throw InvalidInput(
        fmt::format("{}.type is {}; expected ELEMENT_TYPE_FLOAT32 or ELEMENT_TYPE_FLOAT64", field,
                    static_cast<int>(array.type())));
  }
  const auto& shape = array.shape();
  if (shape.empty() || shape.size() > 2 || *shape.rbegin() != static_cast<std::uint64_t>(bands)) {
    throw InvalidInput(fmt::format(
        "{} has the shape [{}]; expected [spectra, {}], with a band for each wavelength", field,
        fmt::join(shape.begin(), shape.begin() + std::min(shape.size(), 8), ", "), bands));
  }
  count_ = shape.size() == 2 ? shape[0] : 1;
  if (count_ < 1 || count_ > kMaxSpectraValues / bands) {
    throw InvalidInput(fmt::format("{} has {} spectra; expected 1 to {} of {} bands in one call",
                                   field, count_, kMaxSpectraValues / bands, bands));
  }
  const std::size_t size = count_ * bands;
  if (const std::size_t bytes = size * (narrow ? sizeof(float) : sizeof(double));
      array.data().size() != bytes) {
    throw InvalidInput(fmt::format("{}.data has {} bytes; expected {} for its type and shape",
                                   field, array.data().size(), bytes));
  }
  if (narrow) {
    values_ = {reinterpret_cast<const float*>(array.data().data()), size};
  } else {
    const std::span wide(reinterpret_cast<const double*>(array.data().data()), size);
    narrowed_.assign(wide.begin(), wide.end());
    values_ = narrowed_;
  }
}

std::vector<double> distinct_wavelengths(
    const google::protobuf::RepeatedField<double>& wavelengths_nm) {
  whole_number("the number of wavelengths_nm", wavelengths_nm.size(),
               {.low = 1, .high = skin::kMaxBands});
  std::vector<double> sorted;
  for (const double wavelength : wavelengths_nm) {
    check_within("one of wavelengths_nm", wavelength, {.low = 1e-3, .high = 1e9});
    if (skin::kModelledNm.contains(wavelength)) {
      sorted.push_back(wavelength);
    }
  }
  std::ranges::sort(sorted);
  if (const auto repeated = std::ranges::adjacent_find(sorted); repeated != sorted.end()) {
    throw InvalidInput(
        fmt::format("wavelengths_nm holds {} more than once; expected each once", *repeated));
  }
  return {wavelengths_nm.begin(), wavelengths_nm.end()};
}

v1::MonteCarloSettings with_defaults(v1::MonteCarloSettings settings, bool has_probe) {
  if (!settings.has_seed()) {
    settings.set_seed(mcml::draw_seed());
  }
  if (settings.has_standard_error()) {
    check_within("monte_carlo.standard_error", settings.standard_error(), {.low = 1e-9, .high = 1});
  }
  if (settings.has_photons()) {
    whole_number("monte_carlo.photons", static_cast<double>(settings.photons()),
                 {.low = 1, .high = mcml::kMaxPhotons});
  } else if (!settings.has_standard_error()) {
    if (has_probe) {
      settings.set_photons(1'000'000);
    } else {
      settings.set_standard_error(1e-3);
    }
  }
  return settings;
}

void add_result(google::protobuf::RepeatedPtrField<v1::NamedArray>& results,
                const std::string& name, std::span<const float> values) {
  v1::NamedArray& result = *results.Add();
  result.set_name(name);
  *result.mutable_values() = v1::make_array(values, {values.size()});
}

}  // namespace unscatter::server
