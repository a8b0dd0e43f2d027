// Models and data sets in words and numbers.

import { box, element, factList, stat, stats, table } from "./dom.js";
import {
  amount,
  capitalised,
  counted,
  intervalText,
  moment,
  nameOf,
  number,
  percent,
  place,
  quantityOf,
  signed,
  splitName,
  titleOf,
  withInterval,
} from "./format.js";
import { extent } from "./levels.js";
import { BSFC, FACTS, SPEED, TORQUE, excludedRows, responseOf, roleOf, targetsOf } from "./names.js";

/** @import {Child, TableColumn} from "./dom.js" */

/** @type {Record<string, string>} */
export const ROLES = {
  operating: "Operating point",
  setting: "Setting",
  response: "Response",
  group: "Group",
  note: "Note",
};

/**
 * "Honda, revision 2"
 * @param {Dataset} dataset
 */
export const revisionName = (dataset) =>
  nameOf(dataset) + (dataset.revision > 1 ? `, revision ${dataset.revision}` : "");

/**
 * "BSFC, NOx from Speed, Torque · B100 · method auto"
 * @param {Model} model
 */
export function modelSubtitle(model) {
  const [targets, inputs] = [targetsOf(model), model.inputs].map((names) => names.map(quantityOf).join(", "));
  const parts = [
    `${targets} from ${inputs}`,
    ...Object.values(model.where ?? {}),
    `method ${model.method}`,
    model.prior && "with a former map",
  ];
  return parts.filter(Boolean).join(" · ");
}

/**
 * Enough to tell a model from its twins: "Honda (B100, auto, 2 Jan 2027, 11:30)"
 * @param {Model} model
 */
export function modelLabel(model) {
  const marks = [...Object.values(model.where ?? {}), model.method, moment(model.created_at)];
  return `${nameOf(model)} (${marks.join(", ")})`;
}

/** @param {Scene} scene */
function bestStat({ map }) {
  const term = `${map.target === BSFC ? "Best BSFC" : "Lowest value"}${Object.keys(map.fixed).length ? " in this slice" : ""}`;
  const axes = map.y ? [map.x.name, map.y.name] : [map.x.name];
  return map.best && stat(term, amount(map.target, map.best[map.target]), `at ${place(map.best, axes)}`);
}

/**
 * @param {Model} model
 * @param {string} target
 */
export function errorStat(model, target) {
  const { name, validation } = responseOf(model, target);
  const spread = validation ? `RMSE ${amount(name, validation.rmse, 3)}` : "Not validated";
  return stat("Mean held-out error", percent(validation?.mape_pct), spread);
}

/** @param {Scene} scene */
export function headlineStats(scene) {
  const { model, dataset, map } = scene;
  const outliers = responseOf(model, map.target).validation?.outliers.length;
  return stats(
    bestStat(scene),
    errorStat(model, map.target),
    dataset.rows > 0 &&
      stat(
        "Points",
        dataset.rows.toLocaleString("en"),
        `${excludedRows(model, dataset).size || "None"} left out`,
      ),
    outliers !== undefined &&
      stat("Outliers", `${outliers}`, outliers ? "Worth a second look" : "No point stands out"),
  );
}

/**
 * A difference in per cent, and whether its interval leaves any doubt of its sign.
 * @param {string} term
 * @param {Json} holder
 * @param {string} name
 */
export function differenceStat(term, holder, name) {
  const { value, low, high } = withInterval(holder, name);
  if (value == null) return null;
  const verdict = low == null ? "" : low > 0 || high < 0 ? ". It is beyond doubt." : ". It may be chance.";
  return stat(term, `${signed(value)}\u00a0%`, intervalText({ low, high }, signed) + verdict);
}

/**
 * Between fuels of different heating values, only the energy tells which engine is the more efficient.
 * @param {EngineMap} map
 */
export function meanDifferences(map) {
  return stats(
    differenceStat("Mean difference", map, "mean_difference_pct"),
    differenceStat("In the fuel’s energy", map, "mean_energy_difference_pct"),
  );
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function valueText(value) {
  if (typeof value === "number") return number(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return Array.isArray(value) ? value.map(valueText).join(", ") : String(value ?? "–").replaceAll("_", " ");
}

/**
 * How a model was made: what it was given, then what training chose.
 * @param {Model} model
 */
export function modelFacts({ method, params, seed, fitted, fit_seconds: seconds, validation }) {
  const scheme =
    validation && [validation.scheme, validation.by && splitName(validation.by).words].filter(Boolean);
  const facts = {
    method,
    ...params,
    seed,
    ...fitted,
    validation: scheme,
    fit_time: `${number(seconds, 2)} s`,
  };
  return factList(
    Object.entries(facts).map(([name, value]) => [capitalised(valueText(name)), valueText(value)]),
  );
}

/** @param {Point[] | null} curve */
function curveText(curve) {
  if (!curve) return "None";
  const [speeds, torques] = [SPEED, TORQUE].map((name) => extent(curve.map((point) => point[name])));
  const peak = torques[1] > 0 ? torques[1] : torques[0];
  return `${counted(curve.length, "point")} from ${number(speeds[0])} to ${amount(SPEED, speeds[1])}, reaching ${amount(TORQUE, peak)}`;
}

/** @param {Dataset} dataset */
export function engineFacts(dataset) {
  /** @type {[string, Child][]} */
  const facts = Object.entries(FACTS).map(([name, caption]) => {
    const value = dataset[/** @type {Fact} */ (name)];
    return [caption, value == null ? name === "displacement_l" && "Not given" : number(value)];
  });
  return factList([
    ...facts,
    ["Full-load curve", curveText(dataset.full_load)],
    ["Motoring curve", curveText(dataset.motoring)],
  ]);
}

/**
 * Which header became what.
 * @param {Dataset} dataset
 */
export function readingCard({ columns, ignored_columns: ignored, dialect }) {
  /** @param {Column} column */
  const origin = ({ source, source_unit: unit }) =>
    source
      ? element("span", {}, element("code", {}, source), unit && element("small", {}, ` in ${unit}`))
      : element("small", {}, "derived");
  const list = table(columns, [
    { title: "Quantity", cell: ({ name }) => titleOf(name), wraps: true },
    { title: "Role", cell: (column) => ROLES[roleOf(column)] },
    { title: "Read from", cell: origin, wraps: true },
    {
      title: "Values",
      cell: ({ min, max, levels }) => levels?.join(", ") ?? `${number(min)} to ${number(max)}`,
      wraps: true,
    },
  ]);
  const notes = [
    dialect.sheet && `Sheet “${dialect.sheet}”`,
    dialect.encoding,
    dialect.decimal && `decimal ${dialect.decimal}`,
    ignored.length > 0 && `not used: ${ignored.join(", ")}`,
  ].filter(Boolean);
  const title = element("h2", {}, "How the file was read");
  return box("card", title, list, notes.length > 0 && element("small", {}, notes.join(" · ")));
}

/**
 * A table's columns for these quantities of a point.
 * @param {string[]} names
 * @returns {TableColumn<Point>[]}
 */
export function quantityColumns(names) {
  const text = (/** @type {unknown} */ value) => (typeof value === "string" ? value : number(value));
  return [...new Set(names)].map((name) => ({
    title: titleOf(name),
    cell: (point) => text(point[name]),
    numeric: true,
  }));
}

/**
 * @param {unknown[]} rows
 * @returns {TableColumn<unknown>}
 */
export const orderColumn = (rows) => ({ title: "No.", cell: (row) => String(rows.indexOf(row) + 1) });

/**
 * Says so where only a sample of the points is drawn.
 * @param {number} shown
 * @param {number} rows
 */
export function sampleCaption(shown, rows) {
  return shown < rows ? `Drawn: ${shown.toLocaleString("en")} of ${counted(rows, "point")}.` : "";
}

/**
 * A data set warns that it is a sweep, which is no news to a model that has taken its settings in.
 * @param {Model} model
 * @param {Dataset} dataset
 */
export function modelWarnings(model, { warnings, settings }) {
  const isSettled = settings?.every((name) => model.inputs.includes(name));
  return [...warnings.filter((text) => !(isSettled && /\bsweep\b/.test(text))), ...(model.warnings ?? [])];
}

/** Stands in for the data set of a model that came as a file. */
export const NO_DATASET = /** @type {Dataset} */ (
  /** @type {unknown} */ ({ rows: 0, columns: [], warnings: [] })
);

/**
 * A look-up table, tinted by value, with y rising upwards as on the map.
 * @param {MapAxis} x
 * @param {MapAxis | null} y
 * @param {Matrix} matrix
 */
export function matrixTable(x, y, matrix) {
  const sorted = matrix
    .flat()
    .filter((value) => value !== null)
    .sort((a, b) => a - b);
  const cellOf = (/** @type {number | null} */ value) => {
    const cell = element("td", {}, value === null ? "" : number(value));
    if (value !== null) cell.style.setProperty("--rank", `${sorted.indexOf(value) / sorted.length}`);
    return cell;
  };
  const corner = element("th", {}, y ? `${titleOf(y.name)} \\ ${titleOf(x.name)}` : titleOf(x.name));
  const head = element("tr", {}, corner, ...x.values.map((value) => element("th", {}, number(value, 6))));
  const rows = matrix.map((values, row) =>
    element("tr", {}, element("th", {}, y && number(y.values[row], 6)), ...values.map(cellOf)),
  );
  return box(
    "scroll",
    element(
      "table",
      { className: "matrix" },
      element("thead", {}, head),
      element("tbody", {}, ...rows.reverse()),
    ),
  );
}
