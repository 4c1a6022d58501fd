import { fill, lineChart } from "./charts.js";
import { byId } from "./dom.js";

const MOST_REGIONS = 12;

/** Each region's median over time, with its quartiles shaded. */
export class Course {
  #marks = [];
  #times = [];
  #chart;

  /** `onChoice` gets the index of the moment nearest to a click. */
  constructor(onChoice) {
    this.#chart = lineChart(byId("course").querySelector("canvas"), () => this.#marks, {
      onClick: ({ x }, _, chart) => {
        const distances = this.#times.map((time) =>
          Math.abs(time - chart.scales.x.getValueForPixel(x))
        );
        onChoice(distances.indexOf(distances.reduce((a, b) => Math.min(a, b))));
      },
      plugins: { legend: { display: false }, tooltip: { filter: ({ dataset }) => dataset.label } },
    });
  }

  show({ measures, regions, all, shown, baseline, scale }) {
    byId("course").hidden = regions.length === 0 || all.length < 2;
    byId("course").ariaBusy = String(!measures.isComplete);
    if (byId("course").hidden) return;
    const hasTimes = all[0].seconds !== null;
    const asChange = byId("as-change").checked;
    const { name } = scale.style;
    this.#times = all.map(({ seconds }, index) => hasTimes ? seconds : index);
    this.#marks = shown.map((index) => ({
      from: this.#times[index],
      to: this.#times[index],
      colour: "#8e8e94",
    }));

    const datasets = regions.slice(0, MOST_REGIONS).flatMap((region) => {
      const zero = asChange ? measures.of(baseline, region)?.[name] ?? NaN : 0;
      const line = (pick, style) => ({
        data: all.map((moment, index) => {
          const value = pick(measures.of(moment, region))?.[name] ?? NaN;
          return { x: this.#times[index], y: scale.style.scale * (value - zero) };
        }).sort((a, b) => a.x - b.x),
        borderWidth: 0,
        pointRadius: 0,
        pointHitRadius: 0,
        ...style,
      });
      const { colour } = region;
      return [
        line((each) => each, {
          label: region.name,
          borderWidth: 2,
          pointRadius: all.length > 100 ? 0 : 2.5,
          borderColor: colour,
          backgroundColor: colour,
        }),
        line((each) => each?.lower_quartile, {}),
        line((each) => each?.upper_quartile, { fill: "-1", backgroundColor: `${colour}28` }),
      ];
    });
    byId("baseline").textContent = baseline.name;
    const label = asChange ? `Change in ${scale.label}` : scale.label;
    fill(this.#chart, datasets, hasTimes ? "Seconds" : "Scan or frame, counted from 0", label);
  }
}
