// One channel of a frame on the host, and the filters that registration needs.
#pragma once

#include <span>

#include "core/superres/settings.h"

namespace unscatter::superres {

/// NaN is a voxel that is not known.
struct Volume {
  Triple<int> size;
  std::vector<float> values;
};

/// Voxel i becomes the sum of taps[k] x voxel(i + first + k), and a voxel outside counts as
/// `outside`.
Volume filtered(const Volume& volume, int axis, std::span<const float> taps, int first,
                float outside);

/// Normalised convolution with a Gaussian along the first `axes`. A voxel with too few known ones
/// around it, or near the border, is NaN.
Volume smoothed(const Volume& volume, int axes);

/// What `smoothed` leaves of white noise's variance.
double smoothed_variance(int axes);

/// Voxel i becomes the value at i + by.
Volume moved(const Volume& volume, const Shift& by, int axes);

/// The means of pairs along one axis, or the one of them that is known.
Volume halved(const Volume& volume, int axis);

}  // namespace unscatter::superres
