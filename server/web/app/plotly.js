// Loads Plotly beside the first view, which need not wait for it.

import { drawContours } from "../draw/contours.js";
import { box } from "../draw/dom.js";
import { SPEED, TORQUE } from "../draw/names.js";

/** @type {Promise<Plotly> | null} */
let loading = null;
let isWarm = false;

export function loadPlotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = "assets/vendor/plotly-cartesian.min.js";
    script.onload = () => resolve(Reflect.get(window, "Plotly"));
    script.onerror = () => {
      loading = null;
      reject(new Error("The plotting library did not load. Check that the service runs, and try again."));
    };
    document.head.append(script);
  }));
}

/** Plotly's code is compiled as it first runs. A small unseen map has that done before anyone waits for it. */
export async function warmUpPlotly() {
  const plotly = await loadPlotly();
  if (isWarm) return;
  isWarm = true;
  const steps = [...Array(12).keys()];
  const [x, y] = [SPEED, TORQUE].map((name) => ({ name, values: steps }));
  const map = { x, y, inside: steps.map(() => steps.map(() => true)) };
  const values = steps.map((row) => steps.map((column) => row + column));
  const field = { title: "Map", values, levels: [5, 10, 15], colours: ["#fff", "#000"], describe: () => "" };
  const marks = ["markers", "lines"].map((mode) => ({ x: steps, y: steps, mode }));
  const size = { width: 700, height: 400, narrow: false };
  const { traces, layout } = drawContours(map, field, { traces: marks }, size);
  const plot = document.body.appendChild(box("unseen"));
  await plotly.react(plot, traces, { ...layout, ...size }, { displayModeBar: false });
  plotly.purge(plot);
  plot.remove();
}
