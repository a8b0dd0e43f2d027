// What is drawn on top of a map: points, the full-load line, constant power and the best operating line.

import { UNFRAMED } from "./contours.js";
import { ALERT, INK, MUTED, plain } from "./figure.js";
import { amount, measuredAmount, number, place } from "./format.js";
import { evenLevels, extent } from "./levels.js";
import { SPEED, excludedRows, responseOf } from "./names.js";
import { lowestAlong, nearPoints } from "./plane.js";

/** @import {Marks, Overlay} from "./contours.js" */
/** @import {PlaneScene} from "./plane.js" */
/** @typedef {(speed: number, power: number) => number} LoadAt */

const CROWD = 600;
const MAX_NUMBERED = 60;
const BEST_LINE_POWERS = 60;
const POWER_CURVES = 7;

export const OUTLIER_MARKER = {
  symbol: "diamond",
  size: 11,
  color: ALERT,
  line: { color: "#fff", width: 1.5 },
};
export const EXCLUDED_MARKER = { symbol: "x-thin", size: 8, line: { color: ALERT, width: 2 } };

/**
 * Small and faint where there are many.
 * @param {number} count
 */
export function dotMarker(count, color = INK) {
  return count > CROWD
    ? { size: 3, color, opacity: 0.35 }
    : { size: 5.5, color, line: { color: "#fff", width: 0.75 } };
}

/**
 * Measured points, with outliers and excluded rows apart. Picking an outlier gives its row.
 * @param {Scene} scene
 * @param {string} yName
 * @returns {Marks[]}
 */
export function pointTraces(scene, yName) {
  const { model, dataset, map } = scene;
  const outliers = new Set(responseOf(model, map.target).validation?.outliers);
  const excluded = excludedRows(model, dataset);
  const names = [...new Set([map.x.name, yName, ...Object.keys(map.fixed)])].filter(
    (name) => name !== map.target,
  );
  const points = nearPoints(scene).filter((point) => point[map.x.name] != null && point[yName] != null);
  /** @type {(name: string, members: Point[], marker: object) => Marks} */
  const trace = (name, members, marker) => ({
    name,
    mode: "markers",
    marker,
    x: members.map((point) => point[map.x.name]),
    y: members.map((point) => point[yName]),
    text: members.map((point) => {
      const value =
        map.target in point ? `<b>${plain(measuredAmount(point, map.target))}</b> measured<br>` : "";
      return `${value}${plain(place(point, names))}<br>Row ${point.row}`;
    }),
    hoverinfo: "text",
  });
  const ordinary = points.filter(({ row }) => !outliers.has(row) && !excluded.has(row));
  const odd = points.filter(({ row }) => outliers.has(row));
  return [
    trace("Measured", ordinary, dotMarker(ordinary.length)),
    { ...trace("Outlier", odd, OUTLIER_MARKER), customdata: odd.map(({ row }) => row), meta: UNFRAMED },
    {
      ...trace(
        "Left out",
        points.filter(({ row }) => excluded.has(row)),
        EXCLUDED_MARKER,
      ),
      meta: UNFRAMED,
    },
  ].filter(({ x }) => x.length > 0);
}

/**
 * @param {PlaneScene["map"]} map
 * @returns {Marks[]}
 */
export function fullLoadTraces({ full_load: curve, y }) {
  if (!curve) return [];
  const line = { color: INK, width: 2.5 };
  return [{ name: "Full load", x: curve[SPEED], y: curve[y.name], mode: "lines", line, hoverinfo: "skip" }];
}

/**
 * @param {EngineMap} map
 * @param {string} yName
 * @returns {Marks[]}
 */
export function bestPointTraces({ best, x, target }, yName) {
  if (!best) return [];
  const marker = { symbol: "star", size: 17, color: "#fff", line: { color: INK, width: 1.5 } };
  const where = place(
    best,
    [x.name, yName].filter((name) => name !== target),
  );
  const text = `<b>${plain(amount(target, best[target]))}</b>, the best point<br>${plain(where)}`;
  const at = { x: [best[x.name]], y: [best[yName]] };
  return [{ name: "Best point", ...at, mode: "markers", marker, text, hoverinfo: "text" }];
}

/**
 * Where a value was looked up.
 * @param {EngineMap} map
 * @param {Point | undefined} point
 * @param {string} yName
 * @returns {Marks[]}
 */
export function lookUpTraces({ x }, point, yName) {
  if (!point) return [];
  const marker = { symbol: "circle-cross-open", size: 16, color: INK, line: { width: 2 } };
  const at = { x: [point[x.name]], y: [point[yName]] };
  return [
    {
      name: "Looked up",
      ...at,
      mode: "markers",
      marker,
      hoverinfo: "skip",
      showlegend: false,
      meta: UNFRAMED,
    },
  ];
}

/**
 * The greatest power within the region.
 * @param {PlaneScene["map"]} map
 * @param {Matrix} shown
 * @param {LoadAt} loadAt
 */
function topPower({ x, y }, shown, loadAt) {
  const powers = shown.flatMap((values, row) =>
    values.map((value, column) => (value === null ? null : y.values[row] / loadAt(x.values[column], 1))),
  );
  return extent(powers)[1];
}

/**
 * Each is labelled where it leaves the map.
 * @param {PlaneScene["map"]} map
 * @param {Matrix} shown
 * @param {LoadAt} loadAt
 * @returns {Overlay}
 */
export function powerCurves(map, shown, loadAt) {
  const [[bottom, top], [, fastest]] = [extent(map.y.values), extent(map.x.values)];
  const curves = evenLevels(0, topPower(map, shown, loadAt), POWER_CURVES).flatMap((power) => {
    const entry = loadAt(1, power) / top;
    const x = [entry, ...map.x.values.filter((speed) => speed > entry)].filter(
      (speed) => speed >= map.x.values[0] && speed <= fastest && loadAt(speed, power) >= bottom,
    );
    return x.length > 1 ? [{ power, x, y: x.map((speed) => loadAt(speed, power)) }] : [];
  });
  const style = { mode: "lines", line: { color: "rgba(24, 34, 45, 0.4)", width: 1, dash: "4px,4px" } };
  const legend = { name: "Constant power", legendgroup: "power", hoverinfo: "skip" };
  return {
    traces: curves.map(({ x, y }, i) => ({ x, y, ...style, ...legend, showlegend: i === 0 })),
    annotations: curves.map(({ power, x, y }) => ({
      x: x.at(-1),
      y: y.at(-1),
      text: `${number(power)} kW`,
      xanchor: "left",
      xshift: 3,
      showarrow: false,
      font: { size: 10, color: MUTED },
    })),
  };
}

/**
 * For each power, the speed at which the map is lowest.
 * @param {PlaneScene["map"]} map
 * @param {Matrix} shown
 * @param {LoadAt} loadAt
 * @returns {Marks}
 */
export function bestLineTrace(map, shown, loadAt) {
  const reachable = shown.map((values, row) =>
    values.map((value, column) => (map.reachable?.[row][column] === false ? null : value)),
  );
  const step = topPower(map, reachable, loadAt) / BEST_LINE_POWERS;
  const stations = Array.from({ length: BEST_LINE_POWERS - 1 }, (_, i) => (i + 1.5) * step).flatMap(
    (power) => {
      const speed = lowestAlong(map, reachable, (at) => loadAt(at, power));
      return speed === null ? [] : [{ x: speed, y: loadAt(speed, power) }];
    },
  );
  // Averaging neighbours takes out the grid's steps where the line follows the region's edge.
  const evened = (/** @type {number[]} */ values) =>
    values.map((value, i) =>
      i > 0 && i < values.length - 1 ? (values[i - 1] + 2 * value + values[i + 1]) / 4 : value,
    );
  return {
    name: "Best operating line",
    x: evened(stations.map(({ x }) => x)),
    y: evened(stations.map(({ y }) => y)),
    mode: "lines",
    line: { color: ALERT, width: 2 },
    hoverinfo: "skip",
  };
}

/**
 * Numbered in their order.
 * @param {string} name
 * @param {Point[]} points
 * @param {string} xName
 * @param {string} yName
 * @returns {Marks}
 */
export function numberedTrace(name, points, xName, yName) {
  return {
    name,
    x: points.map((point) => point[xName]),
    y: points.map((point) => point[yName]),
    mode: points.length > MAX_NUMBERED ? "markers" : "markers+text",
    marker: {
      size: points.length > MAX_NUMBERED ? 8 : 20,
      color: ALERT,
      line: { color: "#fff", width: 1.5 },
    },
    text: points.map((_, i) => String(i + 1)),
    textfont: { color: "#fff", size: 11, weight: 700 },
    hovertext: points.map((point) => `<b>${name}</b><br>${plain(place(point, [xName, yName]))}`),
    hoverinfo: "text",
    cliponaxis: false,
  };
}
