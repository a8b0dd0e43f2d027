// Plots of single points: where a data set was measured, and how well a model predicts what it did not see.

import { INK, MUTED, SERIES, axis, plain } from "./figure.js";
import { amount, number, place, quantityOf, signed, titleOf } from "./format.js";
import { extent } from "./levels.js";
import { OUTLIER_MARKER, dotMarker } from "./overlays.js";

/** @import {Drawing, Painter} from "./figure.js" */

const WIDE_RATIO = 3;

/**
 * Where an engine was measured, or is to be, between its curves.
 * @param {object[]} marks
 * @param {string} xName
 * @param {string} yName
 * @param {Record<string, Point[] | null | undefined>} curves by their captions
 * @returns {Drawing}
 */
export function drawEnvelope(marks, xName, yName, curves) {
  const lines = Object.entries(curves).flatMap(([name, curve], i) => {
    if (!curve?.every((point) => xName in point && yName in point)) return [];
    const [x, y] = [xName, yName].map((axisName) => curve.map((point) => point[axisName]));
    return [{ name, x, y, mode: "lines", line: { color: i ? MUTED : INK, width: 2 } }];
  });
  return {
    traces: [...lines, ...marks],
    layout: { xaxis: axis(titleOf(xName)), yaxis: axis(titleOf(yName)), showlegend: true },
  };
}

/**
 * @param {Dataset} dataset
 * @param {Point[]} points
 * @param {string} xName
 * @param {string} yName
 * @returns {Painter}
 */
export const coveragePainter = (dataset, points, xName, yName) => () => {
  const excluded = new Set(dataset.exclude);
  const kept = points.filter(({ row }) => !excluded.has(row));
  const measured = {
    name: "Measured",
    x: kept.map((point) => point[xName]),
    y: kept.map((point) => point[yName]),
    text: kept.map((point) => `Row ${point.row}<br>${plain(place(point, [xName, yName]))}`),
    mode: "markers",
    marker: dotMarker(kept.length, SERIES[0]),
    hoverinfo: "text",
  };
  return drawEnvelope([measured], xName, yName, {
    "Full load": dataset.full_load,
    Motoring: dataset.motoring,
  });
};

/**
 * Predicted against measured, about the line where they agree. The axes are logarithmic where the few values near
 * no load would squeeze all others into a corner.
 * @param {object[]} traces
 * @param {Point[]} points
 * @param {string} target
 * @returns {Drawing}
 */
export function drawParity(traces, points, target) {
  const ends = extent(points.map(({ measured }) => measured));
  const positive = points.every(({ measured, predicted }) => measured > 0 && predicted > 0);
  const scale = positive && ends[1] > WIDE_RATIO * ends[0] ? { type: "log", minorloglabels: "complete" } : {};
  const diagonal = { x: ends, y: ends, mode: "lines", line: { color: MUTED, width: 1 }, hoverinfo: "skip" };
  return {
    traces: [{ ...diagonal, showlegend: false }, ...traces],
    layout: {
      xaxis: axis(`${titleOf(target)}, measured`, scale),
      yaxis: axis(`${titleOf(target)}, predicted`, scale),
      showlegend: true,
    },
  };
}

/**
 * An input that is called like one of a residual's own members has another name there.
 * @param {Point | undefined} residual
 * @param {string} input
 */
const memberOf = (residual, input) => (residual && `given_${input}` in residual ? `given_${input}` : input);

/**
 * The ordinary points and the outliers. Picking an outlier gives its row.
 * @param {Model} model
 * @param {string} target
 * @param {Point[]} residuals
 * @param {string} xName
 * @param {string} yName
 */
function residualTraces(model, target, residuals, xName, yName) {
  const describe = (/** @type {Point} */ point) => {
    const values = `${amount(target, point.measured)} measured, ${number(point.predicted)} predicted`;
    const error = point.error_pct === null ? "" : `<b>${signed(point.error_pct, 2)} %</b><br>`;
    const inputs = model.inputs.map((input) => memberOf(point, input));
    return `${error}${plain(values)}<br>${plain(place(point, inputs))}<br>Row ${point.row}`;
  };
  /** @type {(name: string, members: Point[], marker: object) => object} */
  const trace = (name, members, marker) => ({
    name,
    x: members.map((point) => point[xName]),
    y: members.map((point) => point[yName]),
    text: members.map(describe),
    mode: "markers",
    marker,
    hoverinfo: "text",
  });
  const ordinary = residuals.filter(({ outlier }) => !outlier);
  const odd = residuals.filter(({ outlier }) => outlier);
  return [
    { ...trace("Point", ordinary, dotMarker(ordinary.length, SERIES[0])), showlegend: odd.length > 0 },
    { ...trace("Outlier", odd, OUTLIER_MARKER), customdata: odd.map(({ row }) => row) },
  ];
}

/**
 * Held-out errors in per cent against an input, or else predictions against measurements.
 * @param {Model} model
 * @param {string} target
 * @param {Point[]} residuals
 * @param {string} [input]
 * @returns {Painter}
 */
export const validationPainter = (model, target, residuals, input) => () => {
  if (!input)
    return drawParity(residualTraces(model, target, residuals, "measured", "predicted"), residuals, target);
  const yaxis = axis(`Error of ${quantityOf(target)} (%)`, { zeroline: true, zerolinecolor: MUTED });
  return {
    traces: residualTraces(model, target, residuals, memberOf(residuals[0], input), "error_pct"),
    layout: { xaxis: axis(titleOf(input), { uirevision: input }), yaxis, showlegend: true },
  };
};

/**
 * A group of bars for each input, and a colour for each response.
 * @param {Model} model
 * @returns {Painter}
 */
export const relevancePainter =
  ({ inputs, responses = [] }) =>
  () => ({
    traces: responses.map(({ name, relevance }, i) => ({
      type: "bar",
      name: plain(quantityOf(name)),
      x: inputs.map((input) => plain(quantityOf(input))),
      y: inputs.map((input) => 100 * (relevance?.[input] ?? 0)),
      marker: { color: SERIES[i % SERIES.length] },
      hovertemplate: "%{x}: <b>%{y:.1f} %</b> of %{fullData.name}<extra></extra>",
    })),
    layout: {
      xaxis: axis("", { type: "category", ticks: "", showgrid: false }),
      yaxis: axis("Share of the variation (%)"),
      showlegend: true,
    },
  });

/**
 * Points joined in their order, such as a trade-off front.
 * @param {string} name
 * @param {Point[]} points
 * @param {string} xName
 * @param {string} yName
 * @returns {Painter}
 */
export const linePainter = (name, points, xName, yName) => () => ({
  traces: [
    {
      name,
      x: points.map((point) => point[xName]),
      y: points.map((point) => point[yName]),
      text: points.map((point) => plain(place(point, [xName, yName]))),
      mode: "lines+markers",
      marker: { color: SERIES[0], size: 8 },
      hoverinfo: "text",
    },
  ],
  layout: { xaxis: axis(titleOf(xName)), yaxis: axis(titleOf(yName)), uirevision: `${xName} ${yName}` },
});
