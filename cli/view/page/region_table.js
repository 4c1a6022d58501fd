import { add, byId } from "./dom.js";

/** A row for each region and pane, with the statistics of the map that is shown. */
export class RegionTable {
  #table = byId("region-table");
  #regions;
  #bodies = new Map();

  constructor(regions) {
    this.#regions = regions;
  }

  /** Names are left alone, since one may be being typed. */
  show({ measures, moments, scale }) {
    const { list } = this.#regions;
    const present = new Set(list);
    for (const [region, { body }] of this.#bodies) {
      if (!present.has(region) && this.#bodies.delete(region)) body.remove();
    }
    for (const region of list) {
      if (!this.#bodies.has(region)) this.#bodies.set(region, this.#addRows(region));
      const { lines, remark } = this.#bodies.get(region);
      const shown = moments.map((moment) => measures.of(moment, region));
      lines.forEach((cells, pane) => {
        cells[0].parentNode.hidden = pane >= moments.length;
        figuresOf(shown[pane], scale).forEach((text, i) => cells[i].textContent = text);
      });
      remark.textContent = [...new Set(shown.map((each) => each?.remark).filter(Boolean))].join(
        "; ",
      );
      remark.parentNode.hidden = !remark.textContent;
    }
    this.#table.hidden = list.length === 0;
    this.#table.tHead.rows[0].cells[2].textContent = `Median${
      scale.style.unit && ", "
    }${scale.style.unit} (quartiles)`;
    byId("restore").hidden = this.#regions.removed.length === 0;
    byId("no-regions").hidden = list.length > 0;
    byId("save-regions").disabled = byId("export-table").disabled = list.length === 0;
  }

  #addRows(region) {
    const body = add(this.#table, "tbody");
    const [left, right, last] = [0, 1, 2].map(() => add(body, "tr"));
    const name = add(add(left, "td"), "input", {
      type: "text",
      value: region.name,
      ariaLabel: "Region's name",
    });
    name.style.borderLeftColor = region.colour;
    name.addEventListener("change", () => {
      this.#regions.rename(region, name.value);
      name.value = region.name;
    });
    add(right, "td", { className: "faint", textContent: "second picture" });
    const lines = [left, right].map((row) =>
      [0, 1, 2, 3, 4].map(() => add(row, "td", { className: "figure" }))
    );
    const remove = add(add(left, "td"), "button", {
      type: "button",
      textContent: "×",
      ariaLabel: "Delete the region",
      title: "Delete",
    });
    remove.addEventListener("click", () => this.#regions.remove(region));
    return { body, lines, remark: add(last, "td", { className: "faint", colSpan: 7 }) };
  }
}

function figuresOf(measure, scale) {
  const { name } = scale.style;
  const median = measure?.[name];
  if (!Number.isFinite(median)) return [measure ? measure.pixels ?? "" : "…", "", "", "", ""];
  const signed = (change = null) =>
    change === 0 ? "0" : `${change > 0 ? "+" : ""}${scale.text(change)}`;
  return [
    measure.pixels,
    `${scale.text(median)} (${scale.text(measure.lower_quartile[name])}–${
      scale.text(measure.upper_quartile[name])
    })`,
    signed(measure.change[name]),
    scale.textWithin(measure.fit?.[name] ?? null, measure.fit?.[`${name}_sd`]),
    signed(measure.fit_change?.[name]),
  ];
}
