// Names, units and numbers as an engineer writes them. A column's name carries its unit: `torque_nm`.

import { BSFC, FUEL_FLOW, isOperating } from "./names.js";

const ACRONYMS = /\b(bsfc|bmep|imep|ivo|ivc|evo|evc|egr|afr|soi|lhv|co2?|hc|thc|pm)\b/g;

/** @type {Suffix[]} the longest first */
let suffixes = [];

/**
 * The service says which ending of a name stands for which unit.
 * @param {Suffix[]} known
 */
export function setSuffixes(known) {
  suffixes = [...known].sort((a, b) => b.suffix.length - a.suffix.length);
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * `nox_g_kwh` is "NOx" in "g/kWh", and has the stem `nox`.
 * @param {string} name
 */
export function splitName(name) {
  const { suffix = "", unit = "" } = suffixes.find((known) => name.endsWith(known.suffix)) ?? {};
  const stem = name.slice(0, name.length - suffix.length);
  const words = stem
    .replaceAll("_", " ")
    .replace(ACRONYMS, (word) => word.toUpperCase())
    .replace(/\bnox\b/, "NOx");
  return { stem, words, unit };
}

/** @param {string} name */
export const quantityOf = (name) => capitalised(splitName(name).words);

/** @param {string} name */
export const unitOf = (name) => splitName(name).unit;

/**
 * "Torque (Nm)"
 * @param {string} name
 */
export function titleOf(name) {
  return unitOf(name) ? `${quantityOf(name)} (${unitOf(name)})` : quantityOf(name);
}

/**
 * To so many significant digits, but never rounding whole units away; a dash for none.
 * @param {unknown} value
 */
export function number(value, digits = 4) {
  if (typeof value !== "number") return "–";
  const rounded = Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits));
  return String(rounded).replace(/^-/, "−");
}

/**
 * "1.0 %"
 * @param {number | null | undefined} value
 */
export function percent(value) {
  return value == null
    ? "–"
    : `${value < 9.95 && value > 0.01 ? value.toPrecision(2) : number(value, 2)}\u00a0%`;
}

/**
 * "+1.5"
 * @param {unknown} value
 */
export const signed = (value, digits = 3) => (Number(value) > 0 ? "+" : "") + number(value, digits);

/**
 * For a table's column, whose decimal points line up.
 * @param {number | null} value
 * @param {number} decimals
 */
export function fixed(value, decimals) {
  return value?.toFixed(decimals).replace(/^-/, "−") ?? "–";
}

/**
 * "120 Nm"
 * @param {string} name
 * @param {unknown} value
 */
export function amount(name, value, digits = 4) {
  const unit = typeof value === "number" && unitOf(name);
  return number(value, digits) + (unit ? `\u00a0${unit}` : "");
}

/**
 * "120 Nm" for a speed or a load, which its unit tells, and "Spark 20 deg" for anything else.
 * @param {string} name
 * @param {unknown} value
 */
export function namedAmount(name, value) {
  return isOperating(name) ? amount(name, value) : `${quantityOf(name)} ${amount(name, value)}`;
}

/**
 * A point without load has no BSFC, but a fuel flow.
 * @param {Point} point
 * @param {string} target
 */
export function measuredAmount(point, target) {
  const name = target === BSFC && point[target] === null ? FUEL_FLOW : target;
  return amount(name, point[name]);
}

/**
 * "2500 r/min, 120 Nm"
 * @param {Point} point
 * @param {string[]} names
 */
export function place(point, names) {
  return names.map((name) => namedAmount(name, point[name])).join(", ");
}

/**
 * "1,200 points"
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} timestamp */
export function moment(timestamp) {
  return new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * A model or a benchmark goes by its data set's name, which is optional.
 * @param {Resource & {dataset?: string | null}} resource
 */
export function nameOf({ name, id, dataset }) {
  return name || `Data set ${(dataset ?? id).slice(-6)}`;
}

/**
 * A quantity and the bounds of its 95 % interval, from a point or a map. The bounds are named `NAME_low`, or like
 * `bsfc_low_g_kwh`.
 * @param {Json} holder
 * @param {string} name
 * @returns {{value: any, low?: any, high?: any}}
 */
export function withInterval(holder, name) {
  const ends = [...name.matchAll(/_|$/g)].map(({ index }) => index).reverse();
  const bound = (/** @type {string} */ end) =>
    ends
      .map((at) => holder[`${name.slice(0, at)}_${end}${name.slice(at)}`])
      .find((found) => found !== undefined);
  return { value: holder[name], low: bound("low"), high: bound("high") };
}

/**
 * "95 % interval: 240.1 to 244.9", or nothing.
 * @param {{low?: unknown, high?: unknown}} bounds
 * @param {(value: unknown) => string} write
 */
export function intervalText({ low, high }, write = number) {
  return low == null ? "" : `95 % interval: ${write(low)} to ${write(high)}`;
}
