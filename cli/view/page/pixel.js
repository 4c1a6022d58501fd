import { fill, lineChart } from "./charts.js";
import { add, byId } from "./dom.js";
import { askJson, coalesced } from "./server.js";

/** One pixel's values with their standard deviations, and its measured and fitted spectrum. */
export class PixelPanel {
  #box = byId("pixel").querySelector(".chart");
  #shaded = [];
  #chart = lineChart(this.#box.firstElementChild, () => this.#shaded, {
    plugins: { legend: { labels: { boxHeight: 2, boxWidth: 18 } } },
  });
  #wanted = null;
  #shown = {};

  /** `scales` are by the maps' names, and `current` is that of the map that is shown. */
  show(moment, place, scales, current) {
    this.#wanted = { moment, place, scales, current };
    this.#load();
  }

  #load = coalesced(async () => {
    const { moment, place, scales, current } = this.#wanted;
    const query = { ...moment.query, ...place };
    const isInside = place.pixel < moment.pixels && place.line < moment.linesPresent;
    const key = JSON.stringify([query, isInside]);
    if (key !== this.#shown.key) {
      const outside = { remark: "This scan has no such pixel." };
      this.#shown = { key, pixel: isInside ? await askJson("pixel", query) : outside };
      this.#drawSpectrum(this.#shown.pixel);
    }
    const { pixel } = this.#shown;
    const value = pixel.is_skin ? valueText(pixel.values, current) : "not skin";
    byId("readout").textContent = isInside
      ? `Line ${place.line}, pixel ${place.pixel}: ${value}`
      : "";
    byId("place").textContent = `Line ${place.line}, pixel ${place.pixel} of ${moment.name}`;
    byId("remark").textContent = pixel.remark ??
      (pixel.is_skin ? "" : "This pixel is not fitted skin.");
    listValues(pixel, scales);
  });

  #drawSpectrum({ wavelengths_nm: nm, measured, fitted = [], window_nm: fitRange }) {
    this.#box.hidden = !measured;
    if (!measured) return;
    const points = (values) =>
      nm.map((x, band) => ({ x, y: values[band] })).filter(({ y }) => Number.isFinite(y)).sort((
        a,
        b,
      ) => a.x - b.x);
    this.#shaded = fitRange ? [{ from: fitRange[0], to: fitRange[1], colour: "#f0f3f7" }] : [];
    const datasets = [
      {
        label: "fitted",
        data: points(fitted),
        pointRadius: 0,
        borderWidth: 1.5,
        borderColor: "#d55e00",
      },
      {
        label: "measured",
        data: points(measured),
        showLine: false,
        pointRadius: 1.5,
        borderColor: "#0072b2",
        backgroundColor: "#0072b2",
      },
    ];
    fill(this.#chart, datasets, "Wavelength, nm (shaded: the fit's window)", "Reflectance");
  }
}

function valueText(values, scale) {
  const { name, unit } = scale.style;
  return `${scale.textWithin(values[name] ?? null, values[`${name}_sd`])} ${unit}`;
}

function listValues({ values, flags, is_skin: isSkin }, scales) {
  const table = byId("values");
  const row = (name, text) =>
    add(add(add(table, "tr"), "th", { textContent: name }).parentNode, "td", { textContent: text });
  table.replaceChildren();
  if (!values) return;
  for (const [name, scale] of scales) {
    if (isSkin && name in values && !name.endsWith("_sd")) {
      row(scale.style.title, valueText(values, scale));
    }
  }
  row("Flags", flags.join(", ") || "none");
}
