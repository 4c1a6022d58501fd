import { byId } from "./dom.js";
import { cropOf, fetchMap, fetchPhotograph, paint } from "./raster.js";
import { coalesced } from "./server.js";
import { captionOf, keyOf } from "./study.js";

const { document, L, ResizeObserver } = globalThis;

// A position's latitude is its line, counted downward, and its longitude is its pixel.
const PIXELS = { ...L.CRS.Simple, transformation: new L.Transformation(1, 0, 1, 0) };
const PHOTOGRAPH_PATIENCE_MS = 300;

export const toLeaflet = (points) =>
  points.map((each) => Array.isArray(each[0]) ? toLeaflet(each) : [each[1], each[0]]);

/** One picture with its slider. It fires "moment" when the user moves that, and "paint". */
export class Pane extends EventTarget {
  element = byId("panes").appendChild(byId("pane").content.firstElementChild.cloneNode(true));
  canvas = document.createElement("canvas");
  map = L.map(this.element.querySelector(".picture"), {
    crs: PIXELS,
    minZoom: -12,
    maxZoom: 6,
    zoomSnap: 0,
    zoomAnimation: false,
    keyboardPanDelta: 20,
    doubleClickZoom: false,
    attributionControl: false,
  }).setView([0, 0], 0);
  /** What the canvas holds. */
  raster = null;
  moment = null;

  #slider = this.element.querySelector("input");
  #overlay = L.svgOverlay(this.canvas, [[0, 0], [0, 0]], { className: "raster", pane: "tilePane" })
    .addTo(this.map);
  #outlines = L.layerGroup().addTo(this.map);
  #mark = L.circleMarker([0, 0], {
    radius: 6,
    color: "#000",
    weight: 2,
    fill: false,
    interactive: false,
    className: "outline",
  });
  #display = null;
  #fittedTo = null;

  constructor() {
    super();
    this.#slider.addEventListener("input", () => this.dispatchEvent(new Event("moment")));
    this.map.on("moveend", () => this.#load());
    new ResizeObserver(() => {
      const wasWhole = this.#showsAll();
      this.map.invalidateSize({ animate: false });
      if (wasWhole) this.showAll();
    }).observe(this.map.getContainer());
  }

  get index() {
    return this.#slider.valueAsNumber;
  }

  set index(index) {
    this.#slider.value = index;
  }

  /** A slider at its end stays there if `follows`. */
  offer(moments, follows) {
    const wasLast = this.index === Number(this.#slider.max);
    this.#slider.max = Math.max(0, moments.length - 1);
    this.#slider.hidden = moments.length < 2;
    if (follows && wasLast) this.index = moments.length - 1;
  }

  /** `display` has the scale and the opacity. */
  show(moment, display) {
    const fits = this.#fittedTo === null || this.#showsAll();
    const isResized = moment.pixels !== this.moment?.pixels || moment.lines !== this.moment?.lines;
    this.moment = moment;
    this.#display = display;
    this.element.querySelector("figcaption span").textContent = captionOf(moment);
    this.#slider.setAttribute("aria-valuetext", captionOf(moment));
    if (fits && isResized) this.showAll();
    return this.#load();
  }

  showAll() {
    if (!this.moment || this.element.hidden) return;
    this.map.fitBounds([[0, 0], [this.moment.lines, this.moment.pixels]], { animate: false });
    this.#fittedTo = { zoom: this.map.getZoom(), centre: this.map.getCenter() };
  }

  /** Takes up another pane's view, after it has been hidden. */
  join(centre, zoom) {
    this.map.invalidateSize({ animate: false }).setView(centre, zoom, { animate: false });
    this.#fittedTo = { zoom: NaN };
  }

  #showsAll() {
    if (this.#fittedTo?.zoom !== this.map.getZoom()) return false;
    return this.map.latLngToContainerPoint(this.#fittedTo.centre).distanceTo(
      this.map.getSize().divideBy(2),
    ) < 2;
  }

  showRegions(regions) {
    const MOST_LABELS = 30;
    this.#outlines.clearLayers();
    for (const { name, polygons, colour } of regions) {
      const style = {
        color: colour,
        weight: 2.5,
        fill: false,
        interactive: false,
        className: "outline",
      };
      const outline = L.polygon(toLeaflet(polygons), style).addTo(this.#outlines);
      if (regions.length <= MOST_LABELS && outline.getBounds().isValid()) {
        const bounds = outline.getBounds();
        // Leaflet would take a string for markup.
        L.tooltip({ permanent: true, direction: "top" })
          .setContent(Object.assign(document.createElement("span"), { textContent: name }))
          .setLatLng([bounds.getSouth(), bounds.getCenter().lng])
          .addTo(this.#outlines);
      }
    }
  }

  showPixel({ pixel, line }) {
    this.#mark.setLatLng([line + 0.5, pixel + 0.5]).addTo(this.map);
  }

  /** Resolves once the picture is as it should be. */
  settled() {
    return this.#load();
  }

  #load = coalesced(async (isOutdated) => {
    if (!this.moment || this.element.hidden) return;
    const { moment } = this;
    const { scale } = this.#display;
    const crop = cropOf(moment, this.map.getBounds().pad(0.25), 2 ** this.map.getZoom());
    if (!crop) return this.#clear();
    const key = `${keyOf(moment)} ${JSON.stringify(crop)}`;
    const known = this.raster?.key === key ? this.raster : {};
    const raster = { key, crop, scale, photograph: known.photograph ?? new Uint8Array() };
    this.element.ariaBusy = "true";
    // The maps are worth showing without it.
    const photograph = known.photograph ??
      fetchPhotograph(crop).then((bytes) => raster.photograph = bytes, () => {});
    try {
      raster.map = known.scale === scale ? known.map : await fetchMap(crop, scale.style.name);
    } catch (error) {
      this.#clear(); // Or another scan's picture would stand under this one's name.
      throw error;
    }
    const impatience = setTimeout(() => this.#paint(raster), PHOTOGRAPH_PATIENCE_MS);
    await photograph;
    clearTimeout(impatience);
    this.#paint(raster);
    this.element.ariaBusy = String(isOutdated());
  });

  #clear() {
    this.raster = null;
    this.#overlay.setBounds(L.latLngBounds([0, 0], [0, 0]));
  }

  #paint(raster) {
    const { left, top, width, height } = raster.crop;
    this.raster = raster;
    raster.scale.settle(raster.map.values);
    paint(this.canvas, raster, raster.scale, this.#display.opacity);
    this.#overlay.setBounds(L.latLngBounds([top, left], [top + height, left + width]));
    this.dispatchEvent(new Event("paint"));
  }
}

/** Makes each of two panes follow the other's zoom and pan. */
export function link(first, second) {
  let isFollowing = false;
  for (const [leader, follower] of [[first, second], [second, first]]) {
    leader.map.on("move", () => {
      if (isFollowing || second.element.hidden) return;
      isFollowing = true;
      follower.map.setView(leader.map.getCenter(), leader.map.getZoom(), { animate: false });
      isFollowing = false;
    });
  }
}
