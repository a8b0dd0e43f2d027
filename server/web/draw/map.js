// The views of a model's map: its values, their uncertainty, the difference from another model.

import { UNFRAMED, drawContours, paddedRange } from "./contours.js";
import { INK, SERIES, axis, plain } from "./figure.js";
import { counted, intervalText, namedAmount, number, place, quantityOf, titleOf, unitOf } from "./format.js";
import { evenLevels, extent, growingLevels, islandLevels, quantile, symmetricLevels } from "./levels.js";
import { BSFC, EFFICIENCY, POWER, excludedRows } from "./names.js";
import * as overlays from "./overlays.js";
import { NEAR_SHARE, hasPlane, insideOnly, loadAtPower, matricesOf, nearPoints } from "./plane.js";

/** @import {Drawing, Painter} from "./figure.js" */
/** @import {PlaneScene} from "./plane.js" */

// Each scale changes steadily in lightness, on either side of zero for a difference, and so reads in grey.
const VALUE_COLOURS = ["#fff6b0", "#d9eda4", "#a3d8ab", "#6fc0b9", "#55a0c2", "#5580b8"];
const UNCERTAINTY_COLOURS = ["#fbfaff", "#dddcf0", "#b9b4dc", "#9488c4"];
const DIFFERENCE_COLOURS = ["#4a90c6", "#a8cce4", "#f7f7f7", "#f9cd98", "#e08a2e"];
/** The colours span all but the extremes, which lie near no load. */
const COLOURED_SHARE = 0.97;
const STIPPLES_ACROSS = 40;

/**
 * "242.1 g/kWh", with its interval if there is one.
 * @param {EngineMap} map
 * @param {string} name
 * @returns {(row: number, column: number) => string}
 */
function describer(map, name) {
  const { value, low, high } = matricesOf(map, name);
  const unit = plain(unitOf(name) && `\u00a0${unitOf(name)}`);
  return (row, column) => {
    const interval = intervalText({ low: low?.[row][column], high: high?.[row][column] });
    return `<b>${number(value[row][column])}${unit}</b>${interval && "<br>"}${interval}`;
  };
}

/**
 * The points that the region was made from, unless the map is a slice through more inputs.
 * @param {PlaneScene} scene
 */
function enclosedPoints({ model, dataset, map, points }) {
  if (Object.keys(map.fixed).length > 0) return [];
  const excluded = excludedRows(model, dataset);
  const names = [model.target, map.x.name, map.y.name];
  // A row whose speed or load was mistyped has no say in the region, and lies beyond the model's ranges.
  const inRange = (/** @type {Point} */ point) =>
    Object.entries(model.ranges).every(([name, { min, max }]) => point[name] >= min && point[name] <= max);
  return points.filter(
    (point) => !excluded.has(point.row) && inRange(point) && names.every((name) => point[name] != null),
  );
}

/**
 * The map's own quantity.
 * @param {PlaneScene} scene
 * @returns {Required<import("./contours.js").Field>}
 */
export function valueField(scene) {
  const { map } = scene;
  const values = matricesOf(map, map.target).value;
  const [min, max] = extent(insideOnly(map, values).flat());
  return {
    title: titleOf(map.target),
    values,
    levels: map.target === BSFC ? islandLevels(min, max) : evenLevels(min, max),
    colours: map.target === EFFICIENCY ? [...VALUE_COLOURS].reverse() : VALUE_COLOURS,
    describe: describer(map, map.target),
    enclosed: enclosedPoints(scene),
  };
}

/**
 * A map with one axis: the quantity within its interval.
 * @param {EngineMap} map
 * @param {string} name
 * @param {import("./contours.js").Marks[]} marks
 * @returns {Drawing}
 */
function drawCurve(map, name, marks) {
  const { value, low, high } = matricesOf(map, name);
  const x = map.x.values;
  const describe = describer(map, name);
  const text = x.map((at, column) => `${describe(0, column)}<br>${plain(namedAmount(map.x.name, at))}`);
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const band = [
    { ...edge, y: low?.[0], showlegend: false },
    { ...edge, y: high?.[0], name: "95 % interval", fill: "tonexty", fillcolor: "rgba(0, 114, 178, 0.18)" },
  ];
  const line = {
    x,
    y: value[0],
    name: "Model",
    mode: "lines",
    line: { color: SERIES[0] },
    text,
    hoverinfo: "text",
  };
  const framed = marks.filter(({ meta }) => meta !== UNFRAMED);
  const xRange = paddedRange([...x, ...framed.flatMap((trace) => trace.x)]);
  const heights = [value, low ?? [], high ?? []].flat(2);
  const yRange = paddedRange([...heights, ...framed.flatMap((trace) => trace.y)]);
  return {
    traces: [...(hasIntervals(map, name) ? band : []), line, ...marks],
    layout: {
      xaxis: axis(titleOf(map.x.name), { range: xRange, uirevision: map.x.name }),
      yaxis: axis(titleOf(name), { range: yRange, uirevision: name }),
      showlegend: true,
    },
  };
}

/** @param {EngineMap} map */
export function hasIntervals(map, name = map.target) {
  return matricesOf(map, name).low?.some((values) => values.some((value) => value !== null)) ?? false;
}

/**
 * In per cent, or in the target's unit.
 * @param {EngineMap} map
 * @param {boolean} relative
 */
export function differenceName(map, relative = true) {
  if (relative && "difference_pct" in map) return "difference_pct";
  return map.target === BSFC ? "difference_g_kwh" : "difference";
}

/**
 * @param {EngineMap} map
 * @param {string} baseline its name
 */
export function differenceCaption({ target }, baseline) {
  const lower = target === BSFC ? "burns less" : `has less ${quantityOf(target)}`;
  return `In blue, this model ${lower} than ${baseline}; in orange, more.`;
}

/**
 * Which slice a map is, and which points are on it.
 * @param {Scene} scene
 */
export function sliceCaption(scene) {
  const fixed = Object.keys(scene.map.fixed);
  if (fixed.length === 0) return "";
  const near = `${counted(nearPoints(scene).length, "point")} within ${100 * NEAR_SHARE} % of this slice`;
  return `At ${place(scene.map.fixed, fixed)}; ${near}.`;
}

/**
 * @param {Scene} scene
 * @param {Point} [lookedUp]
 * @returns {Painter}
 */
export const valuePainter = (scene, lookedUp) => (size) => {
  const { target } = scene.map;
  const yName = scene.map.y?.name ?? target;
  const best = target === BSFC ? overlays.bestPointTraces(scene.map, yName) : [];
  const marks = [
    ...overlays.pointTraces(scene, yName),
    ...best,
    ...overlays.lookUpTraces(scene.map, lookedUp, yName),
  ];
  if (!hasPlane(scene)) return drawCurve(scene.map, target, marks);

  const { map } = scene;
  const field = valueField(scene);
  const shown = insideOnly(map, field.values);
  const loadAt = loadAtPower(scene);
  const hasCurves = loadAt && map.y.name !== POWER && scene.points.some((point) => point.power_kw > 0);
  const power = hasCurves ? overlays.powerCurves(map, shown, loadAt) : { traces: [] };
  const bestLine = loadAt && target === BSFC ? [overlays.bestLineTrace(map, shown, loadAt)] : [];
  const traces = [...power.traces, ...overlays.fullLoadTraces(map), ...bestLine, ...marks];
  return drawContours(map, field, { ...power, traces }, size);
};

/**
 * Half the width of the interval: as a share of BSFC, or in the unit of another target, which may cross zero.
 * @param {Scene} scene
 * @param {Point[]} suggestions
 * @returns {Painter}
 */
export const uncertaintyPainter = (scene, suggestions) => (size) => {
  const yName = scene.map.y?.name ?? scene.map.target;
  const next = suggestions.length
    ? [overlays.numberedTrace("Measure next", suggestions, scene.map.x.name, yName)]
    : [];
  const marks = [...overlays.pointTraces(scene, yName), ...next];
  if (!hasPlane(scene)) return drawCurve(scene.map, scene.map.target, marks);
  const { map } = scene;
  const { value, low, high } = matricesOf(map, map.target);
  const relative = map.target === BSFC;
  const values = value.map((centres, row) =>
    centres.map((centre, column) => {
      const [min, max] = [low?.[row][column], high?.[row][column]];
      return centre && min != null && max != null ? ((max - min) / 2) * (relative ? 100 / centre : 1) : null;
    }),
  );
  const unit = relative ? "%" : unitOf(map.target);
  const shown = insideOnly(map, values).flat();
  const describeValue = describer(map, map.target);
  /** @type {import("./contours.js").Field} */
  const field = {
    title: `95 % interval (± ${unit || quantityOf(map.target)})`,
    values,
    levels: growingLevels(extent(shown)[0], quantile(shown, COLOURED_SHARE)),
    colours: UNCERTAINTY_COLOURS,
    describe: (row, column) => `± ${number(values[row][column], 2)} ${unit} of ${describeValue(row, column)}`,
    enclosed: enclosedPoints(scene),
  };
  const traces = [...overlays.fullLoadTraces(map), ...marks];
  return drawContours(map, field, { traces }, size);
};

/**
 * Dots where the difference exceeds its own uncertainty.
 * @param {PlaneScene["map"]} map
 */
function stippleTrace({ x, y, significant = [] }) {
  const [across, up] = [x, y].map(({ values }) => Math.ceil(values.length / STIPPLES_ACROSS));
  const cells = significant.flatMap((flags, row) =>
    flags.flatMap((flag, column) =>
      flag && row % up === 0 && column % across === 0 ? [{ row, column }] : [],
    ),
  );
  return {
    name: "Beyond the models’ uncertainty",
    x: cells.map(({ column }) => x.values[column]),
    y: cells.map(({ row }) => y.values[row]),
    mode: "markers",
    marker: { size: 3, color: INK, opacity: 0.6 },
    hoverinfo: "skip",
  };
}

/**
 * @param {Scene} scene whose map has a baseline
 * @param {string} name of the difference's matrix
 * @returns {Painter}
 */
export const differencePainter = (scene, name) => (size) => {
  if (!hasPlane(scene)) return drawCurve(scene.map, name, []);
  const { map } = scene;
  const values = matricesOf(map, name).value;
  const sizes = insideOnly(map, values).flatMap((row) => row.map((value) => value && Math.abs(value)));
  const field = {
    title: name === "difference" ? `Difference in ${titleOf(map.target)}` : titleOf(name),
    values,
    levels: symmetricLevels(quantile(sizes, COLOURED_SHARE) || 1),
    colours: DIFFERENCE_COLOURS,
    describe: describer(map, name),
  };
  return drawContours(map, field, { traces: [stippleTrace(map)] }, size);
};
