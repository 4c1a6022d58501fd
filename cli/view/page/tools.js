// What a click, a drag or Enter does in a picture. Points are [x, y] in pixels of the maps.

import { byId } from "./dom.js";
import { toLeaflet } from "./pane.js";

const { L } = globalThis;

const HINTS = {
  inspect: "Drag to pan, and scroll or pinch to zoom.",
  rectangle: "Drag, or click two corners. Escape cancels.",
  outline: "Drag around it, or click its corners and the last one twice.",
};
/** On the screen. A shorter move is a click, and a nearer click is at the same place. */
const SLACK_PX = 6;

export class Tools {
  #tool = "inspect";
  #points = [];
  #sketch = L.polygon([], {
    color: "#fff",
    weight: 2,
    dashArray: "5 4",
    fillOpacity: 0.15,
    interactive: false,
  });
  #panes;
  #actions;

  /** `actions` has inspect(pane, place) and draw(ring). */
  constructor(panes, actions) {
    this.#panes = panes;
    this.#actions = actions;
    for (const button of byId("tools").children) {
      button.addEventListener("click", () => this.choose(button.dataset.tool));
    }
    byId("finish").addEventListener("click", () => this.#finish(this.#points));
    panes.forEach((pane) => this.#listenTo(pane));
    this.choose("inspect");
  }

  choose(tool) {
    this.#tool = tool;
    this.#points = [];
    this.#sketch.remove();
    byId("finish").hidden = tool !== "outline";
    byId("hint").textContent = HINTS[tool];
    for (const button of byId("tools").children) {
      button.ariaPressed = String(button.dataset.tool === tool);
    }
    for (const { map } of this.#panes) {
      map.dragging[tool === "inspect" ? "enable" : "disable"]();
      map.getContainer().classList.toggle("draws", tool !== "inspect");
    }
  }

  #listenTo(pane) {
    const { map } = pane;
    const picture = map.getContainer();
    const pointOf = ({ lat, lng }) => [lng, lat];
    const under = (event) => pointOf(map.mouseEventToLatLng(event));
    let pressed = null;
    let isDragging = false;

    map.on("click", ({ latlng }) => this.#tool === "inspect" && this.#place(pane, pointOf(latlng)));
    map.on(
      "move",
      () => picture.classList.contains("by-keys") && this.#preview(pane, pointOf(map.getCenter())),
    );
    picture.addEventListener(
      "focus",
      () => picture.classList.toggle("by-keys", picture.matches(":focus-visible")),
    );
    picture.addEventListener("keydown", ({ key, target }) => {
      if (target !== picture || !(key === "Enter" || key.startsWith("Arrow"))) return;
      picture.classList.add("by-keys");
      if (key === "Enter") this.#place(pane, pointOf(map.getCenter()));
    });
    picture.addEventListener("pointerdown", (event) => {
      picture.classList.remove("by-keys");
      const draws = this.#tool !== "inspect" && event.button === 0 &&
        !event.target.closest(".leaflet-control");
      // A second finger means a pinch.
      pressed = draws && event.isPrimary ? under(event) : null;
      isDragging = false;
      if (pressed) picture.setPointerCapture(event.pointerId);
    });
    picture.addEventListener("pointermove", (event) => {
      const point = under(event);
      if (pressed && !isDragging && !isNear(pane, pressed, point)) {
        isDragging = true;
        this.#points = this.#tool === "rectangle" ? [pressed] : [...this.#points, pressed];
      }
      if (isDragging && this.#tool === "outline" && !isNear(pane, this.#points.at(-1), point)) {
        this.#points.push(point);
      }
      this.#preview(pane, point);
    });
    picture.addEventListener("pointerup", (event) => {
      if (pressed && this.#tool !== "inspect") {
        if (isDragging) this.#finish([...this.#points, under(event)]);
        else this.#place(pane, under(event));
      }
      [pressed, isDragging] = [null, false];
    });
  }

  #place(pane, point) {
    const points = this.#points;
    if (this.#tool === "inspect") {
      this.#actions.inspect(pane, { pixel: Math.floor(point[0]), line: Math.floor(point[1]) });
    } else if (this.#tool === "rectangle" && points.length === 1) {
      if (!isNear(pane, points[0], point)) this.#finish([points[0], point]);
    } else if (
      points.length > 2 && (isNear(pane, points[0], point) || isNear(pane, points.at(-1), point))
    ) {
      this.#finish(points);
    } else {
      points.push(point);
      this.#preview(pane, point);
    }
  }

  #ringOf(points) {
    if (this.#tool === "outline") {
      return points.map((point) => point.map((each) => Math.round(100 * each) / 100));
    }
    // It takes in whole pixels, from the first point's to the last one's.
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
      const ends = [points[0][axis], points.at(-1)[axis]].map(Math.floor);
      return [Math.min(...ends), Math.max(...ends) + 1];
    });
    return [[left, top], [right, top], [right, bottom], [left, bottom]];
  }

  #preview(pane, point) {
    if (this.#points.length === 0) return;
    if (!pane.map.hasLayer(this.#sketch)) this.#sketch.remove().addTo(pane.map);
    this.#sketch.setLatLngs(toLeaflet(this.#ringOf([...this.#points, point])));
  }

  /** The tool stays, for the next region. */
  #finish(points) {
    const ring = this.#ringOf(points);
    this.choose(this.#tool);
    if (ring.length > 2) this.#actions.draw(ring);
  }
}

function isNear({ map }, [x, y], [otherX, otherY]) {
  return Math.hypot(x - otherX, y - otherY) * 2 ** map.getZoom() < SLACK_PX;
}
