// The map as a table with chosen breakpoints, in each tool's format, and the model as a file.

import { box, element, muted, stat, stats } from "../../draw/dom.js";
import { percent, quantityOf, titleOf } from "../../draw/format.js";
import { BSFC, SPEED, isLoad } from "../../draw/names.js";
import { matricesOf } from "../../draw/plane.js";
import { matrixTable } from "../../draw/summary.js";
import { sliceQuery } from "../slice.js";

/** @import {Tab, Workspace} from "../workspace.js" */

const USUAL_BREAKPOINTS = 12;
/** A larger table is only for a program to read. */
const MAX_PREVIEWED = 1200;

/** @type {Record<string, [caption: string, about: string]>} */
const TABLES = {
  xlsx: ["Excel", "The coloured matrix, the points and the model’s facts"],
  csv: ["CSV matrix", "As shown above"],
  csv_long: ["CSV list", "A row for each cell"],
  json: ["JSON", "Every quantity, for scripts"],
  dcm: ["DCM", "For INCA and Vector’s tools"],
};

/** @type {typeof TABLES} these hold fuel flow over speed and torque, whatever is shown */
const SIMULATORS = {
  mat: ["MATLAB", "For Simulink’s look-up tables"],
  fmu: ["FMU", "For Simulink, GT-SUITE, Amesim and Modelica"],
  c: ["C source", "One file, for a controller or a rig"],
  m: ["ADVISOR", "Its parameter script"],
  alpha: ["ALPHA", "Its engine script"],
  fastsim: ["FASTSim", "Efficiency along the best operating line"],
  vmap: ["VECTO map", "Fuel flow down to motoring"],
  vfld: ["VECTO full load", "The full-load and motoring curves"],
};

/** @param {Workspace} space */
const spacingOf = (space) => space.choice("spacing", ["even", "best", "own"]);

/**
 * @param {Workspace} space
 * @returns {[axis: string, name: string][]}
 */
function axesOf(space) {
  const { x, y } = space.slice();
  return y ? [["x", x], ["y", y]] : [["x", x]]; // prettier-ignore
}

/**
 * @param {Workspace} space
 * @param {number} [usualCount] if absent, each format has its own
 */
function gridQuery(space, usualCount) {
  const spacing = spacingOf(space);
  const breakpoints = axesOf(space).map(([axis, name]) =>
    spacing === "own"
      ? [`${axis}_values`, space.numbers(`values.${name}`).join(",")]
      : [`n${axis}`, space.number(`count.${axis}`) ?? (spacing === "best" ? USUAL_BREAKPOINTS : usualCount)],
  );
  return {
    ...sliceQuery(space.slice()),
    ...Object.fromEntries(breakpoints),
    breakpoints: spacing === "best" ? spacing : null,
  };
}

/** @param {Workspace} space */
function tableQuery(space) {
  const quantity = space.choice("show", space.quantities);
  return {
    ...gridQuery(space, USUAL_BREAKPOINTS),
    quantity,
    outside: space.query.fill && "fill",
    intervals: space.query.intervals && true,
  };
}

/**
 * @param {Workspace} space
 * @param {string} format
 */
function simulatorQuery(space, format) {
  const query = gridQuery(space);
  const isEnginePlane = query.x === SPEED && isLoad(query.y ?? "");
  if (!isEnginePlane && format !== "mat") throw new Error("A simulator needs speed and load as the axes.");
  return query;
}

/**
 * @param {string} title
 * @param {...([button: HTMLElement, about: string] | false)} offers
 */
function offerList(title, ...offers) {
  const items = offers.map((offer) => offer && box("field", offer[0], element("small", {}, offer[1])));
  return box("stack tight", element("h2", {}, title), box("fields", ...items));
}

/** @type {Tab} */
export const files = {
  title: "Files",
  asksFirst: true,
  questions: (space) => [
    space.sliceControls(space.quantities),
    space.menu("spacing", "Breakpoints", [
      ["even", "Evenly spaced"],
      ["best", "Placed for the least error"],
      ["own", "My own"],
    ]),
    ...axesOf(space).map(([axis, name]) =>
      spacingOf(space) === "own"
        ? space.field(`values.${name}`, titleOf(name), "Rising, with spaces between")
        : space.field(`count.${axis}`, `Breakpoints of ${quantityOf(name)}`, `${USUAL_BREAKPOINTS}`),
    ),
    space.checkbox("fill", "Fill beyond the measured region"),
    space.checkbox("intervals", "Add the 95 % intervals"),
    space.field("label", "Name in DCM and C", "The usual one"),
  ],
  async answer(space) {
    const query = tableQuery(space);
    /** @type {EngineMap} */
    const map = await space.ask("map", { query });
    const { value } = matricesOf(map, query.quantity);
    const error = map.table_error_pct;
    const size = [map.x, map.y].flatMap((axis) => axis?.values.length ?? []).join(" × ");
    return {
      above: [
        element("h2", {}, `${titleOf(query.quantity)}, ${size}`),
        value.flat().length <= MAX_PREVIEWED
          ? matrixTable(map.x, map.y, value)
          : muted("It is too large to show here."),
      ],
      beside: [
        error &&
          stats(
            stat("Mean error", percent(error.mean), "Of the table’s fuel flow, against the model"),
            stat("Largest error", percent(error.max)),
          ),
      ],
    };
  },
  downloads(space) {
    const { model, dataset } = space;
    /** @type {(formats: typeof TABLES, queryOf: (format: string) => Json) => [HTMLElement, string][]} */
    const offers = (formats, queryOf) =>
      Object.entries(formats)
        .filter(([format]) => format !== "vfld" || dataset.full_load)
        .map(([format, [caption, about]]) => {
          const label = () => (format === "dcm" || format === "c" ? space.query.label : null);
          return [
            space.downloadButton(caption, "map", () => ({
              query: { ...queryOf(format), format, label: label() },
            })),
            about,
          ];
        });
    const isFuelMap = model.target === BSFC && space.operating.length === 2;
    const report = space.downloadButton("HTML report", "map", () => ({
      query: {
        ...sliceQuery(space.slice()),
        quantity: space.choice("show", space.quantities),
        format: "html",
      },
    }));
    return [
      offerList("This table", ...offers(TABLES, () => tableQuery(space))),
      offerList(
        "For simulators, from idle to full load",
        ...offers(isFuelMap ? SIMULATORS : { mat: SIMULATORS.mat }, (format) =>
          simulatorQuery(space, format),
        ),
      ),
      offerList(
        "To pass on",
        [report, "One file to mail or print; it needs no service"],
        [
          space.downloadButton("Model file", "file", () => ({})),
          "Drop it on any bsfcd to have this model there",
        ],
      ),
    ];
  },
};
