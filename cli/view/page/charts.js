const { Chart } = globalThis;

/** An empty chart of lines over a linear axis. `marks` gives spans of that axis to shade. */
export function lineChart(canvas, marks, options = {}) {
  const shade = ({ ctx, chartArea: { left, right, top, height }, scales: { x } }) => {
    for (const { from, to, colour } of marks()) {
      const [start, end] = [from, to].map((each) =>
        Math.max(left, Math.min(right, x.getPixelForValue(each)))
      );
      ctx.fillStyle = colour;
      ctx.fillRect(start - 1, top, end - start + 2, height);
    }
  };
  const axis = () => ({ type: "linear", title: { display: true, text: "" } });
  return new Chart(canvas, {
    type: "line",
    plugins: [{ id: "marks", beforeDraw: shade }],
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: { x: { ...axis(), bounds: "data" }, y: axis() },
      interaction: { mode: "nearest", intersect: false },
      ...options,
    },
  });
}

export function fill(chart, datasets, xLabel, yLabel) {
  chart.data.datasets = datasets;
  chart.options.scales.x.title.text = xLabel;
  chart.options.scales.y.title.text = yLabel;
  chart.update();
}
