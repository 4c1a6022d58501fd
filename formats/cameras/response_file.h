// A camera's measured responses, from a table or from imec's calibration file. Everything throws
// InvalidInput.
#pragma once

#include "core/imaging/measured_responses.h"
#include "formats/text/files.h"

namespace unscatter::formats {

/// A table has the wavelengths and then a column for each band. A column headed bandpass or filter
/// multiplies all bands, and one headed lamp or illuminant is the lamp.
MeasuredResponses parse_responses(std::string_view text);
MeasuredResponses read_responses(const Path& path);

/// From a table of the wavelengths and one column.
Curve read_lamp(const Path& path);

}  // namespace unscatter::formats
