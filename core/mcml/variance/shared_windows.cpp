#include "core/mcml/variance/shared_windows.h"

namespace unscatter::mcml {
namespace {

/// To one of 2^`digits` even steps in its octave.
double rounded(double value, int digits) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, digits + 1)), exponent - digits - 1);
}

double rounded_index(double refractive_index) {
  return rounded(refractive_index, 4);
}

/// The light at the detector then changes by a factor of two or so, which diffusion theory does not
/// know better.
std::vector<Layer> rounded_layers(const Slab& slab, double falls) {
  const int digits = std::ilogb(std::max(falls / 2, 2.0));
  std::vector<Layer> layers;
  for (const Layer& layer : slab.layers) {
    layers.push_back({.refractive_index = rounded_index(layer.refractive_index),
                      .mua_per_cm = rounded(layer.mua_per_cm, digits),
                      .mus_per_cm = rounded(layer.mus_per_cm, digits),
                      .anisotropy = 1 - rounded(1 - layer.anisotropy, digits),
                      .thickness_cm = layer.thickness_cm});
  }
  return layers;
}

/// All that the windows depend on.
std::vector<double> key_of(const Slab& slab, const Beam& beam, std::span<const Fibre> fibres,
                           const Efforts& efforts) {
  const auto& [reflectance, transmittance, of_fibres, thin_out] = efforts;
  std::vector<double> key{reflectance,
                          transmittance,
                          of_fibres,
                          static_cast<double>(thin_out),
                          beam.radius_cm,
                          beam.depth_cm.value_or(-1),
                          slab.index_above,
                          slab.index_below,
                          static_cast<double>(slab.size())};
  for (const Layer& layer : slab.layers) {
    key.insert(key.end(), {layer.refractive_index, layer.mua_per_cm, layer.mus_per_cm,
                           layer.anisotropy, layer.thickness_cm});
  }
  for (const Fibre& fibre : fibres) {
    key.insert(key.end(), {fibre.distance_cm, fibre.radius_cm, static_cast<double>(fibre.below)});
  }
  return key;
}

}  // namespace

const WeightWindows& SharedWindows::find(const Slab& slab, const Beam& beam,
                                         std::span<const Fibre> fibres, const Efforts& efforts,
                                         double falls) {
  const std::vector<Layer> layers = rounded_layers(slab, falls);
  const Slab rough{layers, rounded_index(slab.index_above), rounded_index(slab.index_below)};
  Entry& entry = entry_for(key_of(rough, beam, fibres, efforts));
  std::call_once(entry.made, [&] {
    // Only what is in the key is passed on.
    std::vector<Fibre> places;
    for (const Fibre& each : fibres) {
      places.push_back(
          {.distance_cm = each.distance_cm, .radius_cm = each.radius_cm, .below = each.below});
    }
    entry.windows = weight_windows(rough, {.radius_cm = beam.radius_cm, .depth_cm = beam.depth_cm},
                                   places, efforts);
  });
  return entry.windows;
}

SharedWindows::Entry& SharedWindows::entry_for(std::vector<double> key) {
  const std::scoped_lock lock(mutex_);
  return entries_[std::move(key)];
}

}  // namespace unscatter::mcml
