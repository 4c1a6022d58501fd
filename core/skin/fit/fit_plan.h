#pragma once

#include <span>
#include <vector>

#include "core/skin/fit/fit_view.h"
#include "core/skin/fit/forward_tables.h"

namespace unscatter::skin {

/// The bands that take part in a fit, by rising wavelength.
struct FitWindow {
  std::vector<Band> bands;
  std::span<const BandResponse> responses;
  bool widths_assumed = false;
  std::vector<double> noise_sd;  ///< None, or one for each.
};

/// Whether a fit flags what is not skin.
enum class SkinMask : std::uint8_t {
  kNone,
  kOfSpectra,  ///< Only under the default priors, and after a whole fit.
  kOfScene,    ///< Where much is not skin, and no time is to be spent on that.
};

/// With fewer usable bands, a spectrum is not fitted.
int least_bands_for(const Model& model, int bands);

/// The members of Skin, fitted or not, and then the others that are fitted.
std::vector<Quantity> reported_quantities(const Model& model);

/// Of bands in kModelledNm.
std::vector<BandResponse> responses_of(std::span<const Band> bands);

/// All that is worked out once for a model and a camera, to fit any number of spectra. Immutable.
class FitPlan {
 public:
  /// Without a `table`, the solver is diffusion. Throws InvalidInput.
  FitPlan(const Model& model, const TransportTable* table, const FitWindow& window, SkinMask mask);

  [[nodiscard]] const FitSettings& settings() const { return settings_; }
  [[nodiscard]] int bands() const { return static_cast<int>(band_weights_.size()); }

  /// `place(vector)` returns where an engine keeps a copy of its elements.
  template <class Place>
  [[nodiscard]] FitView view(Place place, int warp_size = 1) const {
    StartLibrary starts = starts_;
    starts.skins = place(known_skins_);
    starts.spectra = place(known_spectra_);
    return {.settings = settings_,
            .models = {merged_.view(place, warp_size), window_.view(place, warp_size)},
            .unknowns = place(unknowns_),
            .parameters = place(parameters_),
            .band_weights = place(band_weights_),
            .merged_bands = place(merged_bands_),
            .smooth_shapes = place(smooth_shapes_),
            .starts = starts};
  }

 private:
  void add_parameters(const Model& model, const FitWindow& window);
  void weigh_bands(const FitWindow& window);
  std::vector<BandResponse> merge_bands(const FitWindow& window, const Resolution& resolution);
  void add_smooth_terms(std::span<const BandResponse> merged);
  std::vector<float> split_scattering(int column);
  void fill_shelves();

  FitSettings settings_{};
  ForwardTables merged_;
  ForwardTables window_;
  std::vector<Unknown> unknowns_;
  std::vector<FittedParameter> parameters_;
  std::vector<float> band_weights_;
  std::vector<MergedBand> merged_bands_;
  std::vector<float> smooth_shapes_;
  StartLibrary starts_{};  ///< Without its pointers.
  std::vector<KnownSkin<float>> known_skins_;
  std::vector<float> known_spectra_;
};

}  // namespace unscatter::skin
