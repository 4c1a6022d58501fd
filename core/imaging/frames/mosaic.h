// A snapshot sensor, whose pixels have a tile of filters repeated over them. Each tile gives one
// spectrum.
#pragma once

#include <algorithm>

#include "core/imaging/calibration.h"

namespace unscatter {

/// One filter of a tile.
struct MosaicCell {
  int x;
  int y;
  int band;
};

/// A raw frame as spectra, wherever a device keeps it.
struct MosaicFrame {
  int columns;  ///< Of tiles.
  int rows;
  int width;  ///< Of a tile.
  int height;
  const MosaicCell* cells;  ///< By rising band.
  LineView raw;             ///< One band, row after row.
  /// For each cell in turn, of all tiles.
  const SampleCalibration* calibration;
  float saturation_level;

  [[nodiscard]] UNSCATTER_INLINE int tiles() const { return columns * rows; }
  [[nodiscard]] UNSCATTER_INLINE int cell_count() const { return width * height; }

  [[nodiscard]] UNSCATTER_INLINE int raw_pixel(int column, int row, int cell) const {
    return (((row * height) + cells[cell].y) * columns * width) + (column * width) + cells[cell].x;
  }

  [[nodiscard]] UNSCATTER_INLINE float reflectance(int column, int row, int cell) const {
    return calibration[(cell * tiles()) + (row * columns) + column].reflectance(
        raw(raw_pixel(column, row, cell), 0), saturation_level);
  }

  /// Calls `take(band, reflectance)` for each band. The cells see different spots, so each is
  /// interpolated to the tile's centre, which keeps shading from tilting the spectrum.
  template <class Take>
  UNSCATTER_INLINE void demosaic(int column, int row, Take take) const {
    float sum = 0;
    float count = 0;
    for (int cell = 0; cell < cell_count(); ++cell) {
      const float value = at_centre(column, row, cell);
      sum += std::isnan(value) ? 0 : value;
      count += std::isnan(value) ? 0 : 1;
      if (cell + 1 == cell_count() || cells[cell + 1].band != cells[cell].band) {
        take(cells[cell].band, sum / count);
        sum = count = 0;
      }
    }
  }

  /// How the brightness curves at a tile, which interpolation cannot follow.
  struct alignas(16) Bend {
    /// Second differences over the brightness, as means of the cells.
    float across;
    float down;
    float noise;  ///< The variance of such a mean.
  };

  [[nodiscard]] UNSCATTER_INLINE Bend bend(int column, int row) const {
    if (columns < 3 || rows < 3) {
      return {};
    }
    float across = 0;
    float down = 0;
    float squares = 0;
    float count = 0;
    for (int cell = 0; cell < cell_count(); ++cell) {
      const auto second = [&](int dx, int dy) {
        constexpr float kBlack = 0.004F;
        const int x = std::clamp(column, dx, columns - 1 - dx);
        const int y = std::clamp(row, dy, rows - 1 - dy);
        const float own = 2 * reflectance(x, y, cell);
        const float others = std::min(reflectance(x - dx, y - dy, cell), 2.0F) +
                             std::min(reflectance(x + dx, y + dy, cell), 2.0F);
        return 4 * (others - own) / (std::abs(others + own) + kBlack);
      };
      const float along_x = second(1, 0);
      const float along_y = second(0, 1);
      if (std::isfinite(along_x + along_y)) {
        across += along_x;
        down += along_y;
        squares += (along_x - along_y) * (along_x - along_y);
        ++count;
      }
    }
    // A second difference has six times a sample's variance, and the difference of two has four.
    return {
        .across = across / count, .down = down / count, .noise = 1.5F * squares / (count * count)};
  }

 private:
  [[nodiscard]] UNSCATTER_INLINE float at_centre(int column, int row, int cell) const {
    struct Pair {
      int other;
      float share;
    };
    // At the frame's border, the line through the tile and its inner neighbour is extended.
    const auto pair_for = [](int tile, int tiles, int place, int size) {
      const float offset = (0.5F * static_cast<float>(size - 1) - static_cast<float>(place)) /
                           static_cast<float>(size);
      const int toward = offset < 0 ? -1 : 1;
      const int side = tile + toward >= 0 && tile + toward < tiles ? toward : -toward;
      return tiles > 1 ? Pair{tile + side, offset * static_cast<float>(side)} : Pair{tile, 0};
    };
    const Pair x = pair_for(column, columns, cells[cell].x, width);
    const Pair y = pair_for(row, rows, cells[cell].y, height);
    const auto along_row = [&](int which) {
      const float near = reflectance(column, which, cell);
      return near + (x.share * (reflectance(x.other, which, cell) - near));
    };
    const float near = along_row(row);
    const float value = near + (y.share * (along_row(y.other) - near));
    return std::isfinite(value) ? value : reflectance(column, row, cell);
  }
};

/// An item is a tile.
struct DemosaicBands {
  static constexpr const char* kName = "demosaic_bands";

  MosaicFrame frame;
  float* spectra;  ///< BIL.
  MosaicFrame::Bend* bends;

  UNSCATTER_INLINE void operator()(std::int64_t tile) const {
    const auto column = static_cast<int>(tile % frame.columns);
    const auto row = static_cast<int>(tile / frame.columns);
    frame.demosaic(column, row,
                   [&](int band, float value) { spectra[(band * frame.tiles()) + tile] = value; });
    bends[tile] = frame.bend(column, row);
  }
};

/// Flags tiles whose cells lie on both sides of an edge, which makes a false spectrum. An item is a
/// tile.
struct FlagEdges {
  static constexpr const char* kName = "flag_edges";
  /// A smaller step in brightness moves a saturation by under two points.
  static constexpr float kLeastBend = 0.0003F;

  int columns;
  int rows;
  const MosaicFrame::Bend* bends;
  std::uint32_t* flags;
  std::uint32_t flag;

  UNSCATTER_INLINE void operator()(std::int64_t tile) const {
    const auto mirrored = [](int place, int count) {
      return std::max(count - 1 - std::abs(count - 1 - std::abs(place)), 0);
    };
    const auto at = [&](int dx, int dy) {
      const int x = mirrored(static_cast<int>(tile % columns) + dx, columns);
      const int y = mirrored(static_cast<int>(tile / columns) + dy, rows);
      return bends[(y * columns) + x];
    };
    // An edge inflates the noise near it. The least of nine estimates is about half the truth.
    float noise = kInfinity;
    for (int i = 0; i < 9; ++i) {
      noise = std::fmin(noise, 2 * at(3 * ((i % 3) - 1), 3 * ((i / 3) - 1)).noise);
    }
    const float least = std::fmax(kLeastBend, 4 * std::sqrt(noise));
    const auto is_bent = [&](int dx, int dy) {
      return std::fmax(std::abs(at(dx, dy).across), std::abs(at(dx, dy).down)) > least ? 1 : 0;
    };
    // An edge through a tile's middle, or past its corner, bends two of its neighbours instead.
    if ((2 * is_bent(0, 0)) + is_bent(-1, 0) + is_bent(1, 0) + is_bent(0, -1) + is_bent(0, 1) >=
        2) {
      flags[tile] |= flag;
    }
  }
};

}  // namespace unscatter
