// A benchmark's figures, as the two papers draw them. A method keeps its colour and symbol in all of them.

import { MUTED, SERIES, SYMBOLS, axis, plain } from "./figure.js";
import { number, titleOf } from "./format.js";
import { drawParity } from "./points.js";

/** @import {Painter} from "./figure.js" */

const BANDS = ["0–1", "1–2", "2–3", "3–5", "5–8", "8–10", "> 10"];
const MAX_POINTS_PER_METHOD = 500;

/** @param {number | null} holdout */
export const holdoutTitle = (holdout) =>
  holdout === null ? "Test data" : `${number(100 * holdout)} % held out`;

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export const distinct = (items, keyOf) => [...new Set(items.map(keyOf))];

/**
 * A trace for each method.
 * @template {{label: string}} Item
 * @param {string[]} labels
 * @param {Item[]} items
 * @param {(own: Item[], style: {color: string, symbol: string}) => object} traceOf
 */
function byMethod(labels, items, traceOf) {
  return labels.map((label, i) => {
    const style = { color: SERIES[i % SERIES.length], symbol: SYMBOLS[i % SYMBOLS.length] };
    const own = items.filter((item) => item.label === label);
    return { name: plain(label), ...traceOf(own, style) };
  });
}

/**
 * @param {string[]} labels
 * @param {Result[]} results
 * @param {Metric} metric
 * @param {string} title
 * @returns {Painter}
 */
export const metricPainter = (labels, results, metric, title) => () => ({
  traces: byMethod(labels, results, (own, { color }) => ({
    type: "bar",
    x: own.map(({ holdout }) => holdoutTitle(holdout)),
    y: own.map((result) => result[metric].mean),
    error_y: {
      visible: own.some((result) => result[metric].sd !== null),
      array: own.map((result) => result[metric].sd),
      color: MUTED,
      thickness: 1,
      width: 3,
    },
    marker: { color, line: { color: "#fff", width: 1 } },
    hovertemplate: "%{fullData.name}: <b>%{y:.3~g}</b><extra></extra>",
  })),
  layout: {
    xaxis: axis("", { ticks: "", showgrid: false }),
    yaxis: axis(title, { rangemode: "nonnegative" }),
  },
});

/**
 * @param {string[]} labels
 * @param {Result[]} results of one hold-out
 * @returns {Painter}
 */
export const bandsPainter = (labels, results) => () => ({
  traces: byMethod(labels, results, ([result], { color }) => ({
    type: "bar",
    x: BANDS,
    y: result?.relative_error.bands_pct ?? [],
    marker: { color, line: { color: "#fff", width: 1 } },
    hovertemplate: "%{fullData.name}: <b>%{y:.1f} %</b> of the points<extra></extra>",
  })),
  layout: {
    xaxis: axis("Size of the error (%)", { type: "category", showgrid: false }),
    yaxis: axis("Share of test points (%)"),
  },
});

/**
 * @param {string[]} labels
 * @param {Prediction[]} predictions
 * @param {string} xName
 * @param {string} yName
 */
function scatterTraces(labels, predictions, xName, yName) {
  return byMethod(labels, predictions, (own, { color, symbol }) => {
    const stride = Math.ceil(own.length / MAX_POINTS_PER_METHOD);
    const shown = own.filter((_, i) => i % stride === 0);
    return {
      x: shown.map((point) => point[xName]),
      y: shown.map((point) => point[yName]),
      customdata: shown.map(({ row }) => row),
      mode: "markers",
      marker: { color, symbol, size: 6, opacity: 0.8 },
      hovertemplate: "%{fullData.name}, row %{customdata}: <b>%{y:.4~r}</b> at %{x:.4~r}<extra></extra>",
    };
  });
}

/**
 * @param {string[]} labels
 * @param {Prediction[]} predictions
 * @param {string} target
 * @returns {Painter}
 */
export const parityPainter = (labels, predictions, target) => () =>
  drawParity(scatterTraces(labels, predictions, "measured", "predicted"), predictions, target);

/**
 * @param {string[]} labels
 * @param {Prediction[]} predictions
 * @param {string} load
 * @returns {Painter}
 */
export const errorPainter = (labels, predictions, load) => () => ({
  traces: scatterTraces(labels, predictions, load, "error_pct"),
  layout: { xaxis: axis(titleOf(load)), yaxis: axis("Error (%)", { zeroline: true, zerolinecolor: MUTED }) },
});

/**
 * R² against the size of the network, a line for each number of epochs.
 * @param {Result[]} results
 * @param {Metric} metric
 * @param {string} title
 * @returns {Painter}
 */
export const sweepPainter = (results, metric, title) => () => {
  const runs = results.map((result) => ({ ...result, label: `${result.params.epochs} epochs` }));
  const labels = distinct(runs, ({ label }) => label);
  return {
    traces: byMethod(labels, runs, (own, { color, symbol }) => ({
      x: own.map(({ params }) => params.hidden?.[0]),
      y: own.map((result) => result[metric].mean),
      mode: "lines+markers",
      marker: { color, symbol, size: 7 },
      hovertemplate: "%{x} neurons, %{fullData.name}: <b>%{y:.5f}</b><extra></extra>",
    })),
    layout: { xaxis: axis("Neurons in each hidden layer"), yaxis: axis(title), showlegend: true },
  };
};
