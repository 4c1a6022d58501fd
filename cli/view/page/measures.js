import { askJson, coalesced } from "./server.js";
import { keyOf } from "./study.js";

/** The regions' statistics in every moment, as they come from the server. It fires "change". */
export class Measures extends EventTarget {
  /** By moment: the key and the regions that were asked about, and each region's measure. */
  #known = new Map();
  #study;
  #regions;
  #shown;
  #baseline;

  /** `shown` gives the indices of the moments that are wanted first, and `baseline` that moment. */
  constructor(study, regions, shown, baseline) {
    super();
    this.#study = study;
    this.#regions = regions;
    this.#shown = shown;
    this.#baseline = baseline;
  }

  /** Undefined until it has come. That of a growing scan may be a little behind. */
  of(moment, region) {
    return moment && this.#known.get(idOf(moment))?.measures.get(region);
  }

  get isComplete() {
    return !this.#study.moments.some((moment) => this.#isDue(moment));
  }

  #keyOf(moment) {
    return `${keyOf(moment)} from ${keyOf(this.#baseline())}`;
  }

  #isDue(moment) {
    const known = this.#known.get(idOf(moment));
    return this.#regions.list.length > 0 &&
      (known?.key !== this.#keyOf(moment) || known.geojson !== this.#regions.geojson);
  }

  update = coalesced(async (isOutdated) => {
    const { moments } = this.#study;
    const first = new Set(this.#shown().map((index) => moments[index]).filter(Boolean));
    let hasMoved = false;
    for (const moment of [...first, ...moments]) {
      if (!this.#isDue(moment)) continue;
      // A camera outdates it all the time, and the other moments must still get their turn.
      if (isOutdated() && hasMoved) return;
      hasMoved = !first.has(moment);
      const { geojson } = this.#regions;
      const regions = [...this.#regions.list];
      const failed = ({ message }) => regions.map(() => ({ remark: message }));
      const key = this.#keyOf(moment);
      const { scan, frame } = this.#baseline().query;
      const query = { ...moment.query, "baseline_scan": scan, "baseline_frame": frame };
      const measures = await askJson("measure", query, geojson).catch(failed);
      this.#known.set(idOf(moment), {
        key,
        geojson,
        measures: new Map(regions.map((region, i) => [region, measures[i]])),
      });
      this.dispatchEvent(new Event("change"));
    }
  });
}

const idOf = ({ query }) => `${query.scan} ${query.frame}`;
