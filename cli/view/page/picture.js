// The panes as they are seen, with their captions, the regions and the colour bar, as a PNG file.

import { download } from "./dom.js";
import { captionOf } from "./study.js";

const { document, L, Path2D } = globalThis;

const MARGIN = 16;
const HEADING = 34;
const FOOT = 74;
const SHARPNESS = 2;

/** The part of a pane that the scan fills, in the pane's own pixels. */
function seenPart({ map, moment }) {
  const [from, to] = [[0, 0], [moment.lines, moment.pixels]].map((corner) =>
    map.latLngToContainerPoint(corner)
  );
  const [left, top] = [Math.max(0, from.x), Math.max(0, from.y)];
  const size = map.getSize();
  return {
    left,
    top,
    width: Math.max(1, Math.min(size.x, to.x) - left),
    height: Math.max(1, Math.min(size.y, to.y) - top),
  };
}

function drawPane(pen, pane, part, regions) {
  const at = ([x, y]) => pane.map.latLngToContainerPoint([y, x]);
  const { left, top, width, height } = pane.raster.crop;
  const [from, to] = [at([left, top]), at([left + width, top + height])];
  pen.save();
  pen.beginPath();
  pen.rect(0, 0, part.width, part.height);
  pen.clip();
  pen.translate(-part.left, -part.top);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(pane.canvas, from.x, from.y, to.x - from.x, to.y - from.y);
  for (const { name, polygons, colour } of regions) {
    const rings = polygons.flat().map((ring) => ring.map(at));
    const path = new Path2D(
      rings.map((ring) => `M${ring.map(({ x, y }) => `${x} ${y}`).join("L")}Z`).join(""),
    );
    const corner = L.bounds(rings.flat()).min ?? L.point(0, 0);
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 4, lineJoin: "round", fillStyle: colour });
    pen.stroke(path);
    pen.strokeText(name, corner.x, corner.y - 7);
    pen.fillText(name, corner.x, corner.y - 7);
    Object.assign(pen, { strokeStyle: colour, lineWidth: 2 });
    pen.stroke(path);
  }
  pen.restore();
}

function drawBar(pen, scale) {
  scale.colours.forEach((colour, step) => {
    pen.fillStyle = `rgb(${colour})`;
    pen.fillRect(step, 24, 1, 14);
  });
  pen.fillStyle = "#202024";
  pen.fillText(scale.label, 0, 18);
  for (const [share, textAlign] of [[0, "left"], [0.5, "center"], [1, "right"]]) {
    Object.assign(pen, { textAlign }).fillText(
      scale.range ? scale.shownAt(share) : "",
      256 * share,
      54,
    );
  }
}

export async function exportPicture(panes, regions, scale) {
  const LEAST_WIDTH = 260;
  await Promise.all(panes.map((pane) => pane.settled()));
  const parts = panes.map(seenPart);
  const widths = parts.map(({ width }) => Math.max(width, LEAST_WIDTH));
  const height = Math.max(...parts.map((part) => part.height));
  const canvas = Object.assign(document.createElement("canvas"), {
    width: SHARPNESS * widths.reduce((sum, width) => sum + width + MARGIN, MARGIN),
    height: SHARPNESS * (HEADING + height + FOOT),
  });
  const pen = Object.assign(canvas.getContext("2d"), {
    fillStyle: "#fff",
    font: "14px system-ui, sans-serif",
  });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(SHARPNESS, 0, 0, SHARPNESS, SHARPNESS * MARGIN, SHARPNESS * HEADING);
  pen.save();
  panes.forEach((pane, i) => {
    pen.fillStyle = "#202024";
    pen.fillText(captionOf(pane.moment), 0, -10, widths[i]);
    if (pane.raster) drawPane(pen, pane, parts[i], regions);
    pen.translate(widths[i] + MARGIN, 0);
  });
  pen.restore();
  pen.translate(0, height + 6);
  drawBar(pen, scale);
  download(`${scale.style.name}.png`, await new Promise((resolve) => canvas.toBlob(resolve)));
}
