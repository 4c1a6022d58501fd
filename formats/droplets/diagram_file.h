// Scattering diagrams as a table of text: a column of angles, and one for each diagram.
#pragma once

#include "formats/tables/cells.h"
#include "formats/text/files.h"

namespace unscatter::formats {

struct DiagramFile {
  std::vector<double> angles_deg;
  std::vector<double> sensor_weights;  ///< Empty if there is no such column.
  std::vector<std::string> names;      ///< For each diagram. One without a heading has its number.
  std::vector<float> intensities;      ///< By diagram and angle. NaN where a cell is empty.
  std::vector<std::string> notes;
};

struct DiagramHints {
  CellHints cells;
  std::string angle_column;  ///< Its heading, or its number from 1.
};

/// Both throw InvalidInput that names the line.
DiagramFile parse_diagrams(std::string_view text, const DiagramHints& hints = {});
DiagramFile read_diagrams(const Path& path, const DiagramHints& hints = {});

}  // namespace unscatter::formats
