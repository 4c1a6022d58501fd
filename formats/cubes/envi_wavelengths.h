#pragma once

#include "formats/cubes/envi_fields.h"
#include "formats/cubes/envi_header.h"

namespace unscatter::formats {

/// Sets the wavelengths and widths of a header that has its bands and their names, from a list or
/// else from those names. Where the unit cannot be known, it leaves them out and adds a note.
void read_wavelengths(const EnviFields& fields, EnviHeader& header);

}  // namespace unscatter::formats
