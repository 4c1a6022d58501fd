import { download } from "./dom.js";
import { askJson } from "./server.js";

const { document } = globalThis;

// Okabe and Ito's palette without its yellow, as in the plots of `unscatter regions`.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

/** The regions, each with a name, polygons as in GeoJSON, and a colour. It fires "change". */
export class Regions extends EventTarget {
  list = [];
  /** All of them, as the server takes them. */
  geojson = "";
  isSaved = true;
  /** The latest last. */
  removed = [];
  #storageKey = "";

  /** Takes those of the command line, unless the page was only reloaded. */
  async start() {
    const given = await askJson("regions");
    this.#storageKey = `${document.title} ${JSON.stringify(given)}`;
    const kept = JSON.parse(sessionStorage.getItem(this.#storageKey));
    this.#addAll(kept?.regions ?? given);
    this.#changed(kept?.isSaved ?? true);
  }

  draw(ring) {
    let number = 1;
    while (this.list.some(({ name }) => name === `region ${number}`)) ++number;
    this.#add(`region ${number}`, [[[...ring, ring[0]]]]);
    this.#changed();
  }

  rename(region, name) {
    if (name === region.name) return;
    region.name = this.#distinct(name.trim() || region.name, region);
    this.#changed();
  }

  remove(region) {
    this.list = this.list.filter((each) => each !== region);
    this.removed.push(region);
    this.#changed();
  }

  restore() {
    const { name, polygons } = this.removed.pop();
    this.#add(name, polygons);
    this.#changed();
  }

  /** Adds a file's regions. Resolves to notes on what it held besides. */
  async open(file) {
    const { regions, notes } = await askJson("regions", {}, file);
    const wasEmpty = this.list.length === 0;
    this.#addAll(regions);
    this.#changed(wasEmpty);
    return notes;
  }

  /** It needs no server, which may have ended. */
  save() {
    download("regions.geojson", new Blob([this.geojson], { type: "application/geo+json" }));
    this.#keep(true);
  }

  #distinct(wanted, owner) {
    const taken = new Set(this.list.filter((each) => each !== owner).map(({ name }) => name));
    let name = wanted;
    for (let number = 2; taken.has(name); ++number) name = `${wanted} (${number})`;
    return name;
  }

  #add(name, polygons) {
    const unused = COLOURS.find((colour) => this.list.every((each) => each.colour !== colour));
    this.list.push({
      name: this.#distinct(name),
      polygons,
      colour: unused ?? COLOURS[this.list.length % COLOURS.length],
    });
  }

  #addAll({ features }) {
    for (const { properties, geometry: { type, coordinates } } of features) {
      this.#add(properties.name, type === "Polygon" ? [coordinates] : coordinates);
    }
  }

  #changed(isSaved = false) {
    const features = this.list.map(({ name, polygons }) => ({
      type: "Feature",
      geometry: polygons.length === 1
        ? { type: "Polygon", coordinates: polygons[0] }
        : { type: "MultiPolygon", coordinates: polygons },
      properties: { objectType: "annotation", name },
    }));
    this.geojson = JSON.stringify({ type: "FeatureCollection", features });
    this.#keep(isSaved || features.length === 0);
    this.dispatchEvent(new Event("change"));
  }

  #keep(isSaved) {
    this.isSaved = isSaved;
    try {
      sessionStorage.setItem(this.#storageKey, `{"isSaved":${isSaved},"regions":${this.geojson}}`);
    } catch {
      sessionStorage.removeItem(this.#storageKey); // They are more than the browser keeps.
    }
  }
}
