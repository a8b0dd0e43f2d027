// The geometry of a map's plane: its matrices, the measured region, and lines of constant power.

import { withInterval } from "./format.js";
import { POWER, SPEED, TORQUE } from "./names.js";

/** @typedef {[x: number, y: number]} Pair */
/** @typedef {Scene & {map: {y: MapAxis}}} PlaneScene A scene whose map has two axes. */
/** @typedef {{x: MapAxis, y: MapAxis, inside: boolean[][]}} Plane */

const KW_PER_RPM_NM = Math.PI / 30000;
const PIECES_PER_EDGE = 12;
const NEARLY_AS_LOW = 8e-4;
/** On a slice through more inputs, a point is shown if it is within this share of each one's range. */
export const NEAR_SHARE = 0.2;

/**
 * @param {Scene} scene
 * @returns {scene is PlaneScene}
 */
export const hasPlane = (scene) => scene.map.y !== null;

/**
 * An axis with a single value is rather a fixed input, and what is left is a curve.
 * @param {EngineMap} map
 * @returns {EngineMap}
 */
export function withoutFlatAxis(map) {
  const { x, y, fixed } = map;
  if (y?.values.length === 1) return { ...map, y: null, fixed: { ...fixed, [y.name]: y.values[0] } };
  if (!y || x.values.length > 1) return map;
  const rows = Object.entries(map).map(([name, member]) => [
    name,
    Array.isArray(member) ? [member.flat()] : member,
  ]);
  return { ...Object.fromEntries(rows), x: y, y: null, fixed: { ...fixed, [x.name]: x.values[0] } };
}

/**
 * The map with another of its quantities as the target. Its best point is only of the first.
 * @param {EngineMap} map
 * @param {string} quantity
 * @returns {EngineMap}
 */
export const showing = (map, quantity) =>
  quantity === map.target ? map : { ...map, target: quantity, best: null };

/**
 * The matrix of a quantity, and of its interval's bounds where the model has them.
 * @param {EngineMap} map
 * @param {string} name
 * @returns {{value: Matrix, low?: Matrix, high?: Matrix}}
 */
export const matricesOf = (map, name) => withInterval(map, name);

/**
 * @param {Pick<Plane, "inside">} map
 * @param {Matrix} matrix
 * @returns {Matrix}
 */
export function insideOnly(map, matrix) {
  return matrix.map((values, row) => values.map((value, column) => (map.inside[row][column] ? value : null)));
}

/**
 * The points that lie on or near the map's slice.
 * @param {Scene} scene
 */
export function nearPoints({ model, map, points }) {
  const limits = Object.entries(map.fixed).flatMap(([name, value]) => {
    const range = model.ranges[name];
    return range ? [{ name, value, reach: NEAR_SHARE * (range.max - range.min) }] : [];
  });
  return points.filter((point) =>
    limits.every(({ name, value, reach }) => Math.abs(point[name] - value) <= reach),
  );
}

/**
 * Of a slice without a measured cell: the fixed inputs in which it is far from the nearest point, with their values there.
 * @param {Scene} scene
 * @returns {Point}
 */
export function nearestSettings({ model, map, points }) {
  const names = Object.keys(map.fixed).filter((name) => model.ranges[name]?.min < model.ranges[name]?.max);
  /** @type {(point: Point, name: string) => number} */
  const gap = (point, name) =>
    Math.abs(point[name] - map.fixed[name]) / (model.ranges[name].max - model.ranges[name].min);
  const distance = (/** @type {Point} */ point) => Math.hypot(...names.map((name) => gap(point, name)));
  const nearest = points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  const widest = Math.max(...names.map((name) => gap(nearest, name)));
  return Object.fromEntries(
    names.filter((name) => gap(nearest, name) >= widest / 2).map((name) => [name, nearest[name]]),
  );
}

/**
 * Andrew's monotone chain, anticlockwise.
 * @param {Pair[]} pairs
 */
function convexHull(pairs) {
  /** @param {Pair[]} sorted */
  const half = (sorted) => {
    /** @type {Pair[]} */
    const chain = [];
    for (const [x, y] of sorted) {
      while (chain.length > 1) {
        const [[x0, y0], [x1, y1]] = chain.slice(-2);
        if ((x1 - x0) * (y - y0) > (y1 - y0) * (x - x0)) break;
        chain.pop();
      }
      chain.push([x, y]);
    }
    return chain.slice(0, -1);
  };
  pairs.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(pairs), ...half(pairs.reverse())];
}

/**
 * A smooth outline around the cells that have a value, and around the given points. The measured region is convex
 * in speed and torque, so an axis of power is turned into torque and back.
 * @param {Plane} map
 * @param {Matrix} shown
 * @param {Point[]} points
 * @returns {Pair[]}
 */
export function outline({ x, y }, shown, points) {
  /** @type {(pair: Pair, exponent: number) => Pair} */
  const timesSpeed = ([a, b], exponent) => {
    if (x.name === SPEED && y.name === POWER) return [a, b * (a || 1) ** exponent];
    return y.name === SPEED && x.name === POWER ? [a * (b || 1) ** exponent, b] : [a, b];
  };
  /** @type {Pair[]} */
  const pairs = points.map((point) => [point[x.name], point[y.name]]);
  /** @type {(row: number, column: number) => boolean} */
  const has = (row, column) => shown[row]?.[column] != null;
  for (let row = 0; row < y.values.length; row++)
    for (let column = 0; column < x.values.length; column++) {
      const isInner =
        has(row - 1, column) && has(row + 1, column) && has(row, column - 1) && has(row, column + 1);
      if (has(row, column) && !isInner) pairs.push([x.values[column], y.values[row]]);
    }
  const corners = convexHull(pairs.map((pair) => timesSpeed(pair, -1)));
  return corners.flatMap(([x0, y0], i) => {
    const [x1, y1] = corners[(i + 1) % corners.length];
    const shares = Array.from({ length: PIECES_PER_EDGE }, (_, piece) => piece / PIECES_PER_EDGE);
    return shares.map((share) => timesSpeed([x0 + share * (x1 - x0), y0 + share * (y1 - y0)], 1));
  });
}

/**
 * How a load on the y axis follows from speed and power; null unless the map is one of speed and load. BMEP without
 * a displacement is taken for torque: that keeps the lines of constant power, though not their values.
 * @param {PlaneScene} scene
 * @returns {((speed: number, power: number) => number) | null}
 */
export function loadAtPower({ map, points }) {
  if (map.x.name !== SPEED || ![TORQUE, POWER, "bmep_bar"].includes(map.y.name)) return null;
  if (map.y.name === POWER) return (_, power) => power;
  const sample = points.find((point) => point.torque_nm > 0 && point[map.y.name] > 0);
  const loadPerNm = sample ? sample[map.y.name] / sample.torque_nm : 1;
  return (speed, power) => (loadPerNm * power) / (KW_PER_RPM_NM * speed);
}

/**
 * The x at which the map is lowest along a line; null if the line misses the region. Places that are nearly as low
 * count too, or a flat valley would make the answer jump from column to column.
 * @param {PlaneScene["map"]} map
 * @param {Matrix} shown positive
 * @param {(x: number) => number} line
 */
export function lowestAlong({ x, y }, shown, line) {
  const samples = x.values.flatMap((at, column) => {
    const height = line(at);
    const row = y.values.findIndex((value) => value >= height);
    const [below, above] = row > 0 ? [shown[row - 1][column], shown[row][column]] : [null, null];
    if (below === null || above === null) return [];
    const share = (height - y.values[row - 1]) / (y.values[row] - y.values[row - 1]);
    return [{ at, value: below + share * (above - below) }];
  });
  const min = Math.min(...samples.map(({ value }) => value));
  let [moment, mass] = [0, 0];
  for (const { at, value } of samples) {
    const weight = Math.exp((1 - value / min) / NEARLY_AS_LOW);
    moment += weight * at;
    mass += weight;
  }
  return mass > 0 ? moment / mass : null;
}
