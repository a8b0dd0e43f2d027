// How far a model can be trusted: its held-out errors, its points, and which inputs matter.

import { box, element, stat, stats, table } from "../../draw/dom.js";
import { amount, counted, fixed, number, percent, place, quantityOf, titleOf } from "../../draw/format.js";
import { quantile } from "../../draw/levels.js";
import { excludedRows, responseOf } from "../../draw/names.js";
import { relevancePainter, validationPainter } from "../../draw/points.js";
import { engineFacts, errorStat, modelFacts, readingCard } from "../../draw/summary.js";
import { action, foldable } from "../controls.js";
import { leaveOut, pointsCard } from "../correcting.js";
import { MAX_POINTS_DRAWN } from "../dataset.js";

/** @import {Tab, Workspace} from "../workspace.js" */

const MAX_LISTED = 6;
/** No input has a capital in its name. */
const PARITY = "Parity";

/** @param {Workspace} space */
function targetQuery(space) {
  return { response: space.targets.length > 1 ? space.choice("show", space.targets) : null };
}

/**
 * @param {Workspace} space
 * @returns {Promise<Point[]>}
 */
async function fetchResiduals(space) {
  return (await space.ask("residuals", { query: { sample: MAX_POINTS_DRAWN, ...targetQuery(space) } }))
    .points;
}

/**
 * The keyboard's way to what a click on an outlier does.
 * @param {Workspace} space
 * @param {string} target
 * @param {Point[]} outliers
 */
function outlierList(space, target, outliers) {
  const excluded = [...excludedRows(space.model, space.dataset)];
  const items = outliers.slice(0, MAX_LISTED).map((point) => {
    const text = `Row ${point.row}: ${amount(target, point.measured)}`;
    const notes = [
      place(point, space.model.inputs.slice(0, 2)),
      `Expected ${number(point.predicted)}; line ${point.source_line} of the file`,
    ];
    const button = action("Leave out", () => leaveOut(space, [point.row]), {
      className: "quiet",
      ariaLabel: `Leave out row ${point.row}`,
    });
    return box("", box("heading", text, button), ...notes.map((note) => box("", element("small", {}, note))));
  });
  return box(
    "stack tight",
    outliers.length > 0 && element("h2", {}, "Outliers"),
    ...items,
    outliers.length > 1 &&
      action(`Leave out all ${outliers.length}`, () =>
        leaveOut(
          space,
          outliers.map(({ row }) => row),
        ),
      ),
    excluded.length > 0 &&
      action(`Put back ${counted(excluded.length, "point")}`, () => leaveOut(space, [], excluded)),
  );
}

/** @param {Workspace} space */
const plotChoices = ({ model: { inputs } }) => [
  ...inputs.filter((name) => name !== "speed_rpm"),
  ...inputs.filter((name) => name === "speed_rpm"),
  PARITY,
];

/** @type {Tab} */
export const validation = {
  title: "Validation",
  offered: ({ model }) => !!model.dataset,
  questions: (space) => [
    space.quantityMenu(space.targets),
    space.menu(
      "against",
      "Plot",
      plotChoices(space).map((name) => [
        name,
        name === PARITY ? "Predicted against measured" : `Error against ${quantityOf(name)}`,
      ]),
    ),
  ],
  async answer(space) {
    const { model } = space;
    const target = space.choice("show", space.targets);
    const about = foldable("About this model", false, modelFacts(model));
    const checked = responseOf(model, target).validation;
    if (!checked) return { caption: "This model was trained without validation.", beside: [about] };
    const residuals = await fetchResiduals(space);
    const against = space.choice("against", plotChoices(space));
    const sizes = residuals.flatMap(({ error_pct: error }) => (error === null ? [] : [Math.abs(error)]));
    const figures = stats(
      errorStat(model, target),
      stat("95 % are within", percent(quantile(sizes, 0.95)), `R² ${number(checked.r2)}`),
    );
    const isOwn = !checked.dataset; // or the rows are another data set's
    return {
      painter: validationPainter(model, target, residuals, against === PARITY ? undefined : against),
      caption: "Each point as predicted by a fit that did not see it.",
      onPick: ({ row }) => isOwn && row !== undefined && leaveOut(space, [row]),
      beside: [
        figures,
        isOwn &&
          outlierList(
            space,
            target,
            residuals.filter(({ outlier }) => outlier),
          ),
        about,
      ],
    };
  },
  downloads: (space) => [
    space.model.validation &&
      box(
        "row",
        space.downloadButton("Residuals CSV", "residuals", () => ({
          query: { format: "csv", ...targetQuery(space) },
        })),
      ),
  ],
};

/** @type {Tab} */
export const points = {
  title: "Points",
  offered: ({ model }) => !!model.dataset,
  questions: (space) => [space.quantityMenu(space.targets)],
  async answer(space) {
    const { model, dataset } = space;
    const residuals = model.validation && !model.validation.dataset ? await fetchResiduals(space) : [];
    return {
      above: [pointsCard(space, space.points, residuals), readingCard(dataset)],
      beside: [box("stack tight", element("h2", {}, "Engine and fuel"), engineFacts(dataset))],
    };
  },
};

/** @type {Tab} */
export const relevance = {
  title: "What matters",
  asksFirst: true,
  offered: ({ model }) => model.inputs.length > 1 && !!model.responses?.[0].relevance,
  async answer({ model }) {
    const shares = (model.responses ?? []).map((response) => ({
      title: `${quantityOf(response.name)} (%)`,
      cell: (/** @type {string} */ input) => fixed(100 * (response.relevance?.[input] ?? 0), 1),
      numeric: true,
    }));
    return {
      painter: relevancePainter(model),
      caption: "Each input’s share of a response’s variation over the measured region.",
      below: [table(model.inputs, [{ title: "Input", cell: titleOf }, ...shares])],
    };
  },
};
