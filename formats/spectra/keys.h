// Which lines of a block make one spectrum, where it has one value to a line.
#pragma once

#include <span>

#include "formats/tables/blocks.h"

namespace unscatter::formats {

/// Places in a block's rows.
using Group = std::vector<std::uint32_t>;

/// True if nearly all steps between sorted numbers are about equal.
bool is_even(std::span<const double> sorted);

/// Of `candidates`, the fewest that tell the spectra apart, with the first preferred. None if the
/// block is one spectrum. Throws InvalidInput for a column that may be a key or a remark.
std::vector<std::size_t> find_keys(const Cells& cells, const Block& block,
                                   std::vector<std::size_t> candidates);

/// In the order of the file. Where the axis starts again under one key, so does a spectrum.
std::vector<Group> spectra_by(const Cells& cells, const Block& block,
                              std::span<const std::size_t> keys);

}  // namespace unscatter::formats
