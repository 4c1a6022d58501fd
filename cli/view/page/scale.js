import { byId, short } from "./dom.js";

const { document } = globalThis;

/** How one map is coloured, in every scan alike. */
export class Scale {
  /** `style` is the server's. `colours` are 256 triples. */
  constructor(style, colours) {
    Object.assign(this, { style, colours });
    this.reset();
  }

  reset() {
    this.range = this.style.range;
  }

  get isLogarithmic() {
    return this.style.logarithmic && this.range[0] > 0;
  }

  /** A map without a stated range takes the middle 99% of the first values that are shown. */
  settle(values) {
    const sorted = this.range ? [] : values.filter(Number.isFinite).sort();
    if (sorted.length === 0) return;
    const tail = Math.floor(sorted.length / 200);
    const [low, high] = [sorted[tail], sorted.at(-1 - tail)].map((end) =>
      Number(end.toPrecision(2))
    );
    this.range = [low, high > low ? high : low + (Math.abs(low) || 1)];
  }

  colourOf(value) {
    const [low, high] = this.range;
    const share = this.isLogarithmic
      ? Math.log(Math.max(value, low) / low) / Math.log(high / low)
      : (value - low) / (high - low);
    return this.colours[Math.round(255 * Math.max(0, Math.min(1, share)))];
  }

  /** The value at this share of the bar, in the unit that is shown. */
  shownAt(share) {
    const [low, high] = this.range;
    const value = this.isLogarithmic ? low * (high / low) ** share : low + share * (high - low);
    return Number((this.style.scale * value).toPrecision(share % 1 ? 3 : 9));
  }

  /** A value of the map in that unit. */
  text(value) {
    return short(value === null ? NaN : this.style.scale * value);
  }

  /** The same, with its standard deviation if it has one. */
  textWithin(value, sd) {
    return this.text(value) + (sd ? ` ± ${Number((this.style.scale * sd).toPrecision(2))}` : "");
  }

  get label() {
    return [this.style.title, this.style.unit].filter(Boolean).join(", ");
  }
}

/** The bar and the fields beside it. */
export class ScaleControl {
  #scale = null;
  #ends = [byId("low"), byId("high")];

  constructor(onChange) {
    for (const end of this.#ends) {
      end.addEventListener("input", () => this.#read() && onChange());
      end.addEventListener("blur", ({ relatedTarget }) => {
        if (!this.#ends.includes(relatedTarget)) this.#fill();
      });
    }
    byId("reset-scale").addEventListener("click", () => {
      this.#scale?.reset();
      onChange();
    });
  }

  show(scale) {
    this.#scale = scale;
    const pixels = Uint8ClampedArray.from(scale.colours.flatMap((colour) => [...colour, 255]));
    byId("bar").firstElementChild.getContext("2d").putImageData(new ImageData(pixels, 256), 0, 0);
    byId("bar").lastElementChild.textContent = scale.range
      ? `${scale.shownAt(0.5)}${scale.isLogarithmic ? " (logarithmic)" : ""}`
      : "";
    byId("unit").textContent = scale.style.unit;
    if (!this.#ends.includes(document.activeElement)) this.#fill();
  }

  #fill() {
    this.#ends.forEach((end, share) => {
      end.value = this.#scale?.range ? this.#scale.shownAt(share) : "";
      end.setCustomValidity("");
    });
  }

  #read() {
    const [low, high] = this.#ends.map((end) => end.valueAsNumber / this.#scale?.style.scale);
    for (const end of this.#ends) {
      end.setCustomValidity(low < high ? "" : "The low end must be below the high end.");
    }
    if (low < high) this.#scale.range = [low, high];
    return low < high;
  }
}
