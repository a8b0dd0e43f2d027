// Corrections. Each makes a new revision of the data set, and trains the model again with the same choices.

import { box, card, element, field, muted, table } from "../draw/dom.js";
import { counted, fixed } from "../draw/format.js";
import { excludedRows, roleOf } from "../draw/names.js";
import { quantityColumns } from "../draw/summary.js";
import { create } from "./api.js";
import { action, link, once, textInput } from "./controls.js";
import { readNumber } from "./numbers.js";
import { CURVES, openReadingForm } from "./reading.js";
import { recipeOf, trainOrAsk, usualRecipe } from "./training.js";
import { uploadCall } from "./upload.js";

/**
 * @typedef {object} Subject What is being corrected.
 * @property {Dataset} dataset
 * @property {Model} [model] to train again
 * @property {() => string} [view] of the model, to return to
 */

/** A longer table is slow to build, and nobody reads it. */
const MAX_LISTED = 300;

/**
 * The address to go to.
 * @param {Subject} subject
 * @param {import("./api.js").Call} call
 * @param {(revised: Dataset) => Partial<Recipe>} changesOf
 * @param {AbortSignal} [cancelled]
 */
async function revise({ model, view }, call, changesOf, cancelled) {
  /** @type {Dataset} */
  const revised = await create("datasets", call, cancelled);
  if (!model) return `#/datasets/${revised.id}`;
  return trainOrAsk(
    revised,
    { ...recipeOf(model), ...changesOf(revised), dataset: revised.id },
    view?.() ?? "",
    cancelled,
  );
}

/**
 * Changes which rows are left out. Those that only the model left out pass to the data set, where they last.
 * @param {Subject} subject
 * @param {number[]} out
 * @param {number[]} back
 */
export function leaveOut(subject, out, back = []) {
  const { dataset, model } = subject;
  const exclude = [...new Set([...excludedRows(model, dataset), ...out])].filter(
    (row) => !back.includes(row),
  );
  return once("Correcting…", async () => {
    location.hash = await revise(subject, { body: { revises: dataset.id, exclude } }, () => ({
      exclude: [],
    }));
  });
}

/** @param {Subject} subject */
export function openCorrectionForm(subject) {
  const { dataset } = subject;
  const earlier = dataset.options ?? {};
  const roles = (/** @type {Dataset} */ { columns }) =>
    columns.flatMap((column) => (column.source ? [column.name, roleOf(column)] : [])).join();
  /** With other columns or roles, the model's inputs and targets may be gone. */
  const changesOf = (/** @type {Dataset} */ revised) =>
    roles(revised) === roles(dataset) ? {} : usualRecipe(revised);
  return openReadingForm({ dataset, options: earlier }, async (options, cancelled) => {
    const changed = Object.entries(options).filter(
      ([name, value]) => String(value) !== String(earlier[name] ?? "") || (value === "" && name in CURVES),
    );
    if (changed.length)
      return revise(
        subject,
        uploadCall({ ...Object.fromEntries(changed), revises: dataset.id }),
        changesOf,
        cancelled,
      );
  });
}

/** @param {Dataset} dataset */
export function supersededNotice({ superseded_by: newer }) {
  const text = [
    "This data set has been corrected or extended since. ",
    link(`#/datasets/${newer}`, "Open its next revision"),
  ];
  return newer ? box("notice", element("p", {}, ...text)) : null;
}

/**
 * A tick for each point that is used. Outliers and points that are left out come first.
 * @param {Subject} subject
 * @param {Point[]} points
 * @param {Point[]} residuals of the model, if there is one
 */
export function pointsCard(subject, points, residuals = []) {
  const { dataset, model } = subject;
  const excluded = excludedRows(model, dataset);
  const residualOf = new Map(residuals.map((residual) => [residual.row, residual]));
  const remarkOf = (/** @type {Point} */ { row }) =>
    excluded.has(row) ? "Left out" : residualOf.get(row)?.outlier ? "Outlier" : "";
  const shown = [...points.filter(remarkOf), ...points.filter((point) => !remarkOf(point))].slice(
    0,
    MAX_LISTED,
  );
  const ticks = new Map(
    shown.map(({ row }) => [
      row,
      element("input", {
        type: "checkbox",
        name: `use.${row}`,
        checked: !excluded.has(row),
        ariaLabel: `Use row ${row}`,
      }),
    ]),
  );
  const { inputs, targets } = model ? recipeOf(model) : usualRecipe(dataset);
  const groups = dataset.columns.filter(({ role }) => role === "group").map(({ name }) => name);
  const errorColumn = {
    title: "Held-out error (%)",
    cell: (/** @type {Point} */ { row }) => fixed(residualOf.get(row)?.error_pct ?? null, 2),
    numeric: true,
  };
  const list = table(shown, [
    { title: "Use", cell: ({ row }) => ticks.get(row) },
    {
      title: "Row",
      cell: (point) =>
        element("span", {}, `${point.row} `, element("span", { className: "alert" }, remarkOf(point))),
    },
    { title: "Line in the file", cell: (point) => String(point.source_line), numeric: true },
    ...quantityColumns([...groups, ...inputs, ...targets]),
    ...(residuals.length ? [errorColumn] : []),
  ]);
  list.classList.add("long");
  const others = textInput("rows", "");
  const apply = () => {
    const typed =
      others.value.match(/[^\s,;]+/g)?.map((word) => Number(readNumber(word, "Other rows"))) ?? [];
    const changed = [...ticks]
      .filter(([row, { checked }]) => checked === excluded.has(row))
      .map(([row]) => row)
      .concat(typed);
    if (changed.length === 0) throw new Error("Nothing has changed. Clear a point’s tick to leave it out.");
    return leaveOut(
      subject,
      changed.filter((row) => !excluded.has(row)),
      changed.filter((row) => excluded.has(row)),
    );
  };
  return card(
    "Points",
    muted(
      `Clear a tick to leave a point out, or set it to put one back. Listed: ${shown.length} of ${counted(dataset.rows, "point")}.`,
    ),
    list,
    shown.length < dataset.rows && field("Other rows to leave out or put back", others, "By their numbers."),
    box("row end", action(model ? "Apply and train again" : "Apply", apply, { className: "primary" })),
  );
}
