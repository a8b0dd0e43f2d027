// Labelled, filled contours of any quantity over a map's plane, cut to the measured region.

import { INK, axis, plain } from "./figure.js";
import { namedAmount, number, titleOf } from "./format.js";
import { placeLabels } from "./labels.js";
import { extent, rank } from "./levels.js";
import { insideOnly, outline } from "./plane.js";

/** @import {Drawing, Size} from "./figure.js" */
/** @import {Plane} from "./plane.js" */

/**
 * @typedef {object} Field
 * @property {string} title
 * @property {Matrix} values beyond the region too, so that the contours reach its edge
 * @property {number[]} levels
 * @property {string[]} colours from the lowest level to the highest
 * @property {(row: number, column: number) => string} describe a cell, for hovering
 * @property {Point[]} [enclosed] points that the region is known to hold
 */

/** @typedef {{traces: Marks[], annotations?: object[]}} Overlay */
/** @typedef {{x: number[], y: number[], mode: string} & Json} Marks */

/** Enough for the usual legend, axes and colour bar: were Plotly to widen them, it would draw all twice. */
const MARGIN = { l: 72, r: 134, t: 46, b: 58 };
const NARROW_MARGIN = { l: 48, r: 32, t: 46, b: 50 };
const PADDING_SHARE = 0.025;
const MAX_MARKERS_AVOIDED = 400;
/** As the `meta` of marks that the axes need not reach: a doubted point may lie far away. */
export const UNFRAMED = "unframed";
const HALO = "0 0 2px #fff, 0 0 2px #fff, 0 0 3px #fff";

/** @param {(number | null)[]} values */
export function paddedRange(values) {
  const [min, max] = extent(values);
  const padding = PADDING_SHARE * (max - min) || 1;
  return [min - padding, max + padding];
}

/**
 * @param {Field} field
 * @param {Size} size
 */
function colouring({ title, levels, colours }, size) {
  const colorbar = {
    title: { text: plain(title), side: "right" },
    tickvals: levels.map((_, i) => i),
    ticktext: levels.map((level) => number(level)),
    thickness: 12,
    outlinewidth: 0,
    ypad: 0,
    x: 1,
    xpad: 32,
  };
  const colorscale = colours.map((colour, i) => [i / (colours.length - 1), colour]);
  return { colorscale, colorbar, showscale: !size.narrow };
}

/**
 * Paper over all but the region: a frame around the grid, with the outline as its hole.
 * @param {Plane} map
 * @param {import("./plane.js").Pair[]} edge
 */
function maskTraces({ x, y }, edge) {
  const [[left, right], [bottom, top]] = [paddedRange(x.values), paddedRange(y.values)];
  const ring = [...edge, ...edge.slice(0, 1)];
  const frame = [[left, bottom], [left, top], [right, top], [right, bottom], [left, bottom]]; // prettier-ignore
  /** @param {number[][]} pairs */
  const path = (pairs) => ({ x: pairs.map(([a]) => a), y: pairs.map(([, b]) => b), mode: "lines" });
  const scenery = { hoverinfo: "skip", showlegend: false };
  return [
    {
      ...path([...frame, ...ring, frame[0]]),
      ...scenery,
      fill: "toself",
      fillcolor: "#fff",
      line: { width: 0, simplify: false },
    },
    { ...path(ring), ...scenery, line: { color: "#8793a0", width: 1 } },
  ];
}

/**
 * @param {Plane} map
 * @param {Matrix} shown
 * @param {Field["describe"]} describe
 */
function hoverTexts({ x, y }, shown, describe) {
  const [xTexts, yTexts] = [x, y].map(({ name, values }) =>
    values.map((value) => plain(namedAmount(name, value))),
  );
  return shown.map((values, row) =>
    values.map((value, column) =>
      value === null ? "" : `${describe(row, column)}<br>${xTexts[column]}, ${yTexts[row]}`,
    ),
  );
}

/**
 * An unseen layer that answers the pointer within the region.
 * @param {Plane} map
 * @param {Field} field
 * @param {Matrix} shown
 */
function hoverTrace(map, field, shown) {
  const { x, y } = map;
  const text = hoverTexts(map, shown, field.describe);
  const unseen = { opacity: 0, showscale: false, hoverongaps: false };
  return { type: "heatmap", x: x.values, y: y.values, z: shown, text, hoverinfo: "text", ...unseen };
}

/**
 * @param {Plane} map
 * @param {Matrix} ranks null outside the region
 * @param {number[]} levels
 * @param {Marks[]} marks what the labels keep clear of
 * @param {{x: number, y: number}} pixelsPerUnit
 */
function contourLabels({ x, y }, ranks, levels, marks, pixelsPerUnit) {
  const toX = (/** @type {number} */ value) => (value - x.values[0]) * pixelsPerUnit.x;
  const toY = (/** @type {number} */ value) => (value - y.values[0]) * pixelsPerUnit.y;
  const markers = marks
    .filter((trace) => trace.showlegend !== false && trace.x.length <= MAX_MARKERS_AVOIDED)
    .flatMap((trace) => trace.x.map((value, i) => ({ x: toX(value), y: toY(trace.y[i]) })));
  return placeLabels(ranks, { xs: x.values.map(toX), ys: y.values.map(toY) }, markers)
    .filter(({ level }) => level in levels)
    .map((label) => ({
      x: x.values[0] + label.x / pixelsPerUnit.x,
      y: y.values[0] + label.y / pixelsPerUnit.y,
      text: number(levels[label.level]),
      textangle: (-label.angle * 180) / Math.PI,
      showarrow: false,
      font: { size: 11, color: INK, weight: 600, shadow: HALO },
    }));
}

/**
 * @param {Plane} map
 * @param {Field} field
 * @param {Overlay} overlay
 * @param {Size} size
 * @returns {Drawing}
 */
export function drawContours(map, field, overlay, size) {
  const { x, y } = map;
  const shown = insideOnly(map, field.values);
  const levels =
    field.levels.length > 1 ? field.levels : [0, 1].map((step) => extent(shown.flat())[0] + step);
  const ranks = field.values.map((values) =>
    values.map((value) => (value === null ? null : rank(levels, value))),
  );
  const contours = {
    type: "contour",
    x: x.values,
    y: y.values,
    z: ranks,
    connectgaps: true,
    contours: { start: 0, end: levels.length - 1, size: 1 },
    line: { color: "rgba(24, 34, 45, 0.45)", width: 0.75 },
    hoverinfo: "skip",
    ...colouring({ ...field, levels }, size),
  };
  const framed = overlay.traces.filter(({ meta }) => meta !== UNFRAMED);
  const marked = framed.filter(({ mode }) => mode !== "lines").flatMap((trace) => trace.x);
  const xRange = paddedRange([...x.values, ...marked]);
  const yRange = paddedRange([...y.values, ...framed.flatMap((trace) => trace.y)]);
  const margin = { ...(size.narrow ? NARROW_MARGIN : MARGIN) };
  const pixelsPerUnit = {
    x: (size.width - margin.l - margin.r) / (xRange[1] - xRange[0]),
    y: (size.height - margin.t - margin.b) / (yRange[1] - yRange[0]),
  };
  const labels = contourLabels(map, insideOnly(map, ranks), levels, overlay.traces, pixelsPerUnit);
  const mask = maskTraces(map, outline(map, shown, field.enclosed ?? []));
  return {
    traces: [hoverTrace(map, field, shown), contours, ...mask, ...overlay.traces],
    layout: {
      margin,
      showlegend: true,
      xaxis: axis(titleOf(x.name), { range: xRange, showgrid: false, uirevision: x.name }),
      yaxis: axis(titleOf(y.name), { range: yRange, showgrid: false, uirevision: y.name }),
      annotations: [...labels, ...(overlay.annotations ?? [])],
      hoverdistance: 8,
    },
  };
}
