// Joins the parts of the viewer, and keeps them up with the study.

import { Course } from "./course.js";
import { add, byId, download, short, tell } from "./dom.js";
import { Measures } from "./measures.js";
import { link, Pane } from "./pane.js";
import { exportPicture } from "./picture.js";
import { PixelPanel } from "./pixel.js";
import { RegionTable } from "./region_table.js";
import { Regions } from "./regions.js";
import { Scale, ScaleControl } from "./scale.js";
import { ask, askJson } from "./server.js";
import { Study } from "./study.js";
import { Tools } from "./tools.js";

const { document, requestAnimationFrame } = globalThis;

const study = new Study();
const regions = new Regions();
const scales = new Map();
const panes = [new Pane(), new Pane()];
const scaleControl = new ScaleControl(show);
const regionTable = new RegionTable(regions);
const pixelPanel = new PixelPanel();
const course = new Course(goTo);
const tools = new Tools(panes, { inspect, draw: (ring) => regions.draw(ring) });
let baseline = 0;
let inspected = null;

const shownPanes = () => panes.filter(({ element }) => !element.hidden);
const shownIndices = () => shownPanes().map(({ index }) => index);
const currentScale = () => scales.get(byId("map").value);
const baselineMoment = () => study.moments[baseline] ?? study.moments.at(-1);
const baselineKey = () => `baseline ${study.description.baseline} of ${document.title}`;
const measures = new Measures(study, regions, shownIndices, baselineMoment);

function show() {
  if (study.moments.length === 0) return;
  const display = { scale: currentScale(), opacity: byId("opacity").valueAsNumber };
  scaleControl.show(display.scale);
  const { pixels, lines } = study.moments[0];
  byId("panes").classList.toggle("stacked", byId("compare").checked && pixels > 1.8 * lines);
  for (const pane of shownPanes()) pane.show(study.moments[pane.index], display);
  if (inspected) {
    pixelPanel.show(
      (inspected.pane.element.hidden ? panes[0] : inspected.pane).moment,
      inspected.place,
      scales,
      display.scale,
    );
  }
  measures.update();
  showMeasures();
}

let isDrawingDue = false;

/** At most once for each of the screen's frames, however fast the measures come. */
function showMeasures() {
  byId("course").ariaBusy = "true";
  if (isDrawingDue) return;
  isDrawingDue = true;
  requestAnimationFrame(() => {
    isDrawingDue = false;
    const all = study.moments;
    if (all.length === 0) return;
    const common = { measures, baseline: baselineMoment(), scale: currentScale() };
    regionTable.show({ ...common, moments: shownIndices().map((index) => all[index]) });
    course.show({ ...common, regions: regions.list, all, shown: shownIndices() });
  });
}

function goTo(index, pane = panes[0]) {
  pane.index = index;
  show();
}

function inspect(pane, place) {
  const { pixels, linesPresent } = pane.moment ?? {};
  if (!(place.pixel >= 0 && place.line >= 0 && place.pixel < pixels && place.line < linesPresent)) {
    return;
  }
  inspected = { pane, place };
  panes.forEach((each) => each.showPixel(place));
  show();
}

function compare() {
  const [first, second] = panes;
  const [centre, zoom] = [first.map.getCenter(), first.map.getZoom()];
  second.element.hidden = !byId("compare").checked;
  if (second.index === first.index) {
    second.index = first.index === baseline ? study.moments.length - 1 : baseline;
  }
  second.join(centre, zoom);
  show();
}

function pressKey({ key, target, ctrlKey, metaKey, altKey }) {
  // Some keyboards need Ctrl and Alt together, or Option, for a bracket.
  const isCommand = metaKey || (ctrlKey && !altKey) || (altKey && !"[]".includes(key));
  if (isCommand || target.matches("select, input[type=text], input[type=number]")) return;
  const pane = panes.find(({ element }) => element.contains(target)) ?? panes[0];
  const tool = { i: "inspect", escape: "inspect", r: "rectangle", o: "outline" }[key.toLowerCase()];
  if (tool) tools.choose(tool);
  if (key === "[" || key === "]") goTo(pane.index + (key === "]" ? 1 : -1), pane);
  if (key === "0") pane.showAll();
}

/** What goes wrong is told at the top of the page. */
function on(id, event, action) {
  byId(id).addEventListener(event, async () => {
    tell("");
    try {
      await action();
    } catch (error) {
      tell(error.message);
    }
  });
}

function listen() {
  for (const pane of panes) {
    pane.addEventListener("moment", show);
    pane.addEventListener("paint", () => scaleControl.show(currentScale()));
  }
  regions.addEventListener("change", () => {
    panes.forEach((pane) => pane.showRegions(regions.list));
    show();
  });
  measures.addEventListener("change", showMeasures);
  on("map", "input", show);
  on("opacity", "input", show);
  on("compare", "input", compare);
  on("as-change", "input", showMeasures);
  on("whole", "click", () => panes[0].showAll());
  on("set-baseline", "click", () => {
    baseline = panes[0].index;
    sessionStorage.setItem(baselineKey(), baseline);
    show();
  });
  on("open-regions", "click", () => byId("region-file").click());
  on("region-file", "change", async () => {
    const [file] = byId("region-file").files;
    byId("region-file").value = "";
    tell(
      (await regions.open(file).catch(({ message }) => [message])).map((note) =>
        `${file.name}: ${note}.`
      ).join(" "),
    );
  });
  on("restore", "click", () => regions.restore());
  on("save-regions", "click", () => regions.save());
  on("export-table", "click", async () => {
    download("regions.csv", await (await ask("table", { baseline }, regions.geojson)).blob());
  });
  on(
    "export-picture",
    "click",
    () => panes[0].raster && exportPicture(shownPanes(), regions.list, currentScale()),
  );
  addEventListener("keydown", pressKey);
  addEventListener("beforeunload", (event) => regions.isSaved || event.preventDefault());
}

async function refresh(palettes) {
  const wasLive = study.description.live;
  const hasChanged = await study.refresh();
  const { title, status, live, maps, median_ms: median, p99_ms: p99, kernels_ms: kernels } =
    study.description;
  byId("title").textContent = title;
  document.title = `${title} – unscatter`;
  if (byId("status").textContent !== status) byId("status").textContent = status;
  byId("latency").textContent = median === null
    ? ""
    : `Latency: median ${short(median)} ms, 99th percentile ${short(p99)} ms; kernels ${
      short(kernels)
    } ms`;
  for (const style of maps.filter(({ name }) => !scales.has(name))) {
    scales.set(style.name, new Scale(style, palettes[style.palette]));
    add(byId("map"), "option", {
      value: style.name,
      textContent: style.title,
      selected: style.name === "oxygen_saturation",
    });
  }
  if (hasChanged) {
    panes.forEach((pane) => pane.offer(study.moments, live || wasLive));
    show();
  }
}

panes[1].element.hidden = true;
link(...panes);
listen();
const palettes = await askJson("palettes");
await refresh(palettes);
baseline = Number(sessionStorage.getItem(baselineKey()) ?? study.description.baseline);
tell(study.description.notes.map((note) => `Note: ${note}.`).join(" "));
await regions.start();
// Asking also tells `invert --live` that the page is still open.
for (let failures = 0; failures < 3;) {
  const isQuick = study.description.live && failures === 0;
  await new Promise((resolve) => setTimeout(resolve, isQuick ? 80 : 1000));
  failures = await refresh(palettes).then(() => 0, () => failures + 1);
}
byId("status").textContent += " (unscatter has ended)";
