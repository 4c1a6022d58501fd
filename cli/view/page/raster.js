// A part of a scan, fetched at about the screen's resolution and painted from its values.

import { askBytes } from "./server.js";

const GREY = [150, 150, 150];

/** The part of a moment within `bounds`, in cells of whole pixels. Null if there is none. */
export function cropOf(moment, bounds, screenPixelsPerPixel) {
  const step = Math.max(1, Math.floor(1 / screenPixelsPerPixel));
  const span = (from, to, length) => {
    const first = Math.max(0, step * Math.floor(from / step));
    const count = Math.min(length, step * Math.ceil(to / step)) - first;
    return [first, count, Math.min(4096, Math.ceil(count / step))];
  };
  const [left, width, columns] = span(bounds.getWest(), bounds.getEast(), moment.pixels);
  const [top, height, rows] = span(bounds.getSouth(), bounds.getNorth(), moment.lines);
  return width > 0 && height > 0
    ? { ...moment.query, left, top, width, height, columns, rows }
    : null;
}

export async function fetchMap(crop, name) {
  const bytes = await askBytes("map", { ...crop, name });
  const cells = bytes.byteLength / 5;
  return { values: new Float32Array(bytes, 0, cells), doubtful: new Uint8Array(bytes, 4 * cells) };
}

export async function fetchPhotograph(crop) {
  return new Uint8Array(await askBytes("photograph", crop));
}

/** As the map covers it, the photograph loses its colours, which could be taken for the map's. */
export function paint(canvas, { crop, map, photograph }, scale, opacity) {
  const image = new ImageData(crop.columns, crop.rows);
  const cells = map.values.length || photograph.length / 3;
  for (let cell = 0; cell < cells; ++cell) {
    const seen = 3 * cell < photograph.length ? photograph.subarray(3 * cell, 3 * cell + 3) : GREY;
    const grey = 0.3 * seen[0] + 0.59 * seen[1] + 0.11 * seen[2];
    const colour = Number.isFinite(map.values[cell]) ? scale.colourOf(map.values[cell]) : null;
    const strength = scale.style.fades && map.doubtful[cell] ? 1 / 3 : 1;
    for (let i = 0; i < 3; ++i) {
      const over = colour ? GREY[i] + strength * (colour[i] - GREY[i]) : grey;
      image.data[4 * cell + i] = seen[i] + opacity * (over - seen[i]);
    }
    image.data[4 * cell + 3] = 255;
  }
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
