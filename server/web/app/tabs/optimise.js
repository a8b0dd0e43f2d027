// The best point or settings under limits: at chosen points, as tables, and along a trade-off.

import { box, element, stat, stats, table, warningList } from "../../draw/dom.js";
import { amount, intervalText, number, quantityOf, titleOf, withInterval } from "../../draw/format.js";
import { evenLevels } from "../../draw/levels.js";
import { inPlainWords } from "../../draw/messages.js";
import { isLoad } from "../../draw/names.js";
import { linePainter } from "../../draw/points.js";
import { matrixTable, orderColumn, quantityColumns } from "../../draw/summary.js";
import { foldable } from "../controls.js";

/** @import {Tab, Workspace} from "../workspace.js" */

const USUAL_BREAKPOINTS = 6;
const FRONT_POINTS = 12;
const WEIGHT = "weight";

/**
 * The speed and the load, in the form that was chosen.
 * @param {Workspace} space
 */
function operatingNames(space) {
  return space.operating.map((name) =>
    isLoad(name) ? (space.choice("load", space.slicer.axes.filter(isLoad)) ?? name) : name,
  );
}

/** @param {Workspace} space */
const loadMenu = (space) =>
  space.menu(
    "load",
    "Load as",
    space.slicer.axes.filter(isLoad).map((name) => [name, titleOf(name)]),
  );

/** @param {Workspace} space */
const modeInputs = (space) => [
  ...operatingNames(space).map((name) => space.field(`mode.${name}`, titleOf(name), "The best")),
  space.settings.length > 0 && space.field(`mode.${WEIGHT}`, "Share of the time", "Only for a cycle"),
];

/** @param {Workspace} space */
const modeFields = (space) =>
  box(
    "stack tight",
    element("h2", {}, "Operating points"),
    element("small", {}, "A number for each point, with spaces between. What is empty is chosen."),
    loadMenu(space),
    ...modeInputs(space),
  );

/** @param {Workspace} space */
function limitFields(space) {
  const { model, settings, targets, query } = space;
  const isUsed = (/** @type {string} */ prefix) =>
    Object.keys(query).some((key) => key.startsWith(prefix) && query[key]);
  const bounded = settings.length ? settings : model.inputs;
  const ranges = bounded.map((name) =>
    space.rangeField(
      name,
      [model.ranges[name].min, model.ranges[name].max].map((end) => number(end)),
      undefined,
      "best.",
    ),
  );
  return [
    targets.length > 1 &&
      foldable(
        "Limits at each point",
        isUsed("limit."),
        ...targets.map((name) => space.rangeField(name, ["At least", "At most"], undefined, "limit.")),
      ),

    targets.length > 1 &&
      settings.length > 0 &&
      foldable(
        "Limits over the cycle",
        isUsed("total."),
        ...targets.map((name) => space.field(`total.${name}`, titleOf(name), "At most")),
      ),
    foldable(
      settings.length ? "Ranges of the settings" : "Ranges",
      isUsed("best."),
      element("small", {}, "The same number twice holds it there."),
      ...ranges,
    ),
  ];
}

/** @param {Workspace} space */
const objectiveMenu = (space) =>
  space.menu(
    "minimise",
    "Make lowest",
    space.targets.map((name) => [name, titleOf(name)]),
  );

/**
 * A single number holds for every point.
 * @param {Workspace} space
 * @returns {Point[]}
 */
function modesOf(space) {
  const lists = [...operatingNames(space), WEIGHT]
    .map((name) => ({ name, values: space.numbers(`mode.${name}`) }))
    .filter(({ values }) => values.length);
  const length = Math.max(1, ...lists.map(({ values }) => values.length));
  const short = lists.find(({ values }) => values.length > 1 && values.length < length);
  if (short)
    throw new Error(`${quantityOf(short.name)} has ${short.values.length} numbers, for ${length} points.`);
  return Array.from({ length }, (_, i) =>
    Object.fromEntries(lists.map(({ name, values }) => [name, values[i] ?? values[0]])),
  );
}

/** @param {Workspace} space */
function limitsOf(space) {
  const { bounds, fixed } = space.ranges(space.targets, "limit.");
  const constraints = space.targets.flatMap((response) => {
    const [min, max] = bounds[response] ?? [fixed[response], fixed[response]];
    return min === undefined ? [] : [{ response, min, max }];
  });
  return { ...space.ranges(space.model.inputs, "best."), constraints };
}

/** @param {Workspace} space */
function modesRequest(space) {
  const at = modesOf(space);
  const totals = space.targets
    .map((response) => ({ response, max: space.number(`total.${response}`) }))
    .filter(({ max }) => max !== undefined);
  if (totals.length && !(WEIGHT in at[0]))
    throw new Error("A limit over the cycle needs each point’s share of the time.");
  return { at, ...limitsOf(space), totals: totals.length ? totals : null };
}

/** @param {Workspace} space */
const objectiveOf = (space) => ({
  minimize: space.targets.length > 1 ? space.choice("minimise", space.targets) : null,
});

/**
 * Marked where it has reached the end of its range.
 * @param {string} name
 */
const chosenColumn = (name) => ({
  title: titleOf(name),
  cell: (/** @type {Optimum} */ point) =>
    `${point.at_bound?.includes(name) ? "* " : ""}${number(point[name])}`,
  numeric: true,
});

/**
 * @param {Workspace} space
 * @param {Optimum[]} points
 * @param {string | null} [said] a reason that stands above the table already
 */
function optimaTable(space, points, said) {
  const names = [...operatingNames(space), ...space.operating, ...space.settings].filter(
    (name) => name in points[0],
  );
  const responses = space.targets.map((name) => ({
    title: titleOf(name),
    cell: (/** @type {Optimum} */ point) => {
      const { value, low, high } = withInterval(point, name);
      return box(
        "",
        element("strong", {}, number(value)),
        low != null && box("", element("small", {}, `${number(low)} to ${number(high)}`)),
      );
    },
    numeric: true,
  }));
  const misses = points.flatMap(({ reason }, i) =>
    reason && reason !== said ? [`No. ${i + 1}: ${inPlainWords(reason)}`] : [],
  );
  const edges = points.some((point) => point.at_bound?.length)
    ? " * At the end of its range: a better point may lie beyond."
    : "";
  return box(
    "stack tight",
    table(points, [orderColumn(points), ...[...new Set(names)].map(chosenColumn), ...responses]),
    ...misses.map((text) => element("p", { className: "alert" }, text)),
    element("small", {}, `Under each prediction is its 95 % interval.${edges}`),
  );
}

/**
 * @param {Workspace} space
 * @param {() => Json} requestOf
 * @param {Record<string, string>} formats their captions
 */
function downloadRow(space, requestOf, formats) {
  const buttons = Object.entries(formats).map(([format, caption]) =>
    space.downloadButton(caption, "optimize", () => ({ body: requestOf(), query: { format } })),
  );
  return [box("row", ...buttons)];
}

/**
 * @param {Workspace} space
 * @param {Point} totals
 */
const cycleStats = ({ targets }, totals) =>
  targets.map(
    (name) => name in totals && stat(`${quantityOf(name)} over the cycle`, amount(name, totals[name])),
  );

/** @param {Workspace} space */
const optimumRequest = (space) => ({ ...modesRequest(space), ...objectiveOf(space) });

/** @type {Tab} */
export const optimum = {
  title: "Optimum",
  asksFirst: true,
  questions: (space) => [modeFields(space), objectiveMenu(space), ...limitFields(space)],
  async answer(space) {
    /** @type {Optima} */
    const answer = await space.ask("optimize", { body: optimumRequest(space) });
    const { points, totals, reason, warnings = [] } = answer;
    const figures = totals
      ? cycleStats(space, totals)
      : space.targets.map(
          (name) =>
            points.length === 1 &&
            points[0].feasible &&
            stat(
              quantityOf(name),
              amount(name, points[0][name]),
              intervalText(withInterval(points[0], name)),
            ),
        );
    return {
      above: [
        warningList(reason ? [reason] : warnings),
        figures.some(Boolean) && stats(...figures),
        optimaTable(space, points, reason),
      ],
    };
  },
  downloads: (space) => downloadRow(space, () => optimumRequest(space), { csv: "Optima CSV" }),
};

/**
 * Round values within what was measured.
 * @param {Workspace} space
 * @param {string} name
 */
function usualBreakpoints({ model, dataset }, name) {
  const { min, max } = model.ranges[name] ?? dataset.columns.find((column) => column.name === name);
  return min < max ? evenLevels(min, max, USUAL_BREAKPOINTS) : [min];
}

/** @param {Workspace} space */
function tablesRequest(space) {
  const grid = operatingNames(space).map((name) => {
    const typed = space.numbers(`grid.${name}`);
    return [name, typed.length ? typed : usualBreakpoints(space, name)];
  });
  return {
    ...(space.query[`mode.${WEIGHT}`] && modesRequest(space)),
    grid: Object.fromEntries(grid),
    smoothing: space.number("smoothing"),
    ...limitsOf(space),
    ...objectiveOf(space),
  };
}

/** @type {Tab} */
export const tables = {
  title: "Tables",
  asksFirst: true,
  offered: ({ operating, settings }) => operating.length > 0 && settings.length > 0,
  questions: (space) => [
    box(
      "stack tight",
      element("h2", {}, "Breakpoints"),
      loadMenu(space),
      ...operatingNames(space).map((name) =>
        space.field(`grid.${name}`, titleOf(name), usualBreakpoints(space, name).join(" ")),
      ),
    ),
    space.field("smoothing", "Smoothing", "0", "1 is mild; 100 leaves little but the trend."),
    objectiveMenu(space),
    foldable("A cycle to meet limits over", !!space.query[`mode.${WEIGHT}`], ...modeInputs(space)),
    ...limitFields(space),
  ],
  async answer(space) {
    /** @type {Required<Optima>} */
    const {
      x,
      y,
      tables: matrices,
      points,
      totals,
      reason: missed,
      warnings = [],
    } = await space.ask("optimize", { body: tablesRequest(space) });
    const reasons = points.flatMap(({ reason }) => (reason ? [reason] : []));
    const sections = [...space.settings, ...space.targets]
      .filter((name) => name in matrices)
      .map((name) =>
        element(
          "section",
          { className: "stack tight" },
          element("h2", {}, titleOf(name)),
          matrixTable(x, y, matrices[name]),
        ),
      );
    const gaps =
      reasons.length > 0 &&
      warningList([`${reasons.length} of ${points.length} cells have no answer. ${reasons[0]}`]);
    return {
      above: [
        gaps,
        warningList(missed ? [missed] : warnings),
        totals && stats(...cycleStats(space, totals)),
        ...sections,
      ],
    };
  },
  downloads: (space) =>
    downloadRow(space, () => tablesRequest(space), {
      dcm: "Tables as DCM",
      mat: "Tables for MATLAB",
      csv: "Tables CSV",
    }),
};

/** @param {Workspace} space */
const tradedOf = (space) => space.choice("traded", space.targets.slice(1));

/** @param {Workspace} space */
const frontRequest = (space) => ({
  ...modesRequest(space),
  trade_off: { response: tradedOf(space), count: FRONT_POINTS },
});

/** @type {Tab} */
export const tradeOff = {
  title: "Trade-off",
  asksFirst: true,
  offered: ({ targets }) => targets.length > 1,
  questions: (space) => [
    space.menu(
      "traded",
      `${quantityOf(space.model.target)} against`,
      space.targets.slice(1).map((name) => [name, titleOf(name)]),
    ),
    modeFields(space),
    ...limitFields(space),
  ],
  async answer(space) {
    /** @type {Optima} */
    const { front = [], points, reason } = await space.ask("optimize", { body: frontRequest(space) });
    const miss = reason ?? points.find((point) => point.reason)?.reason;
    if (miss) return { above: [warningList([miss])] };
    const rows = front.map((entry) => entry.totals ?? /** @type {Point} */ (entry));
    const chosen = Math.min(rows.length, Math.max(1, Number(space.query.chosen) || rows.length)) - 1;
    const modes = front[chosen]?.points;
    const select = (/** @type {number} */ i) => space.change({ chosen: `${i + 1}` });
    const button = (/** @type {Point} */ row) => {
      const i = rows.indexOf(row);
      return element(
        "button",
        { id: `front-${i}`, className: "quiet", ariaPressed: `${i === chosen}`, onclick: () => select(i) },
        "Settings",
      );
    };
    const names = modes ? space.targets : [...space.targets, ...space.model.inputs];
    return {
      painter: linePainter("Front", rows, tradedOf(space), space.model.target),
      caption: `The lowest ${quantityOf(space.model.target)} for each ${quantityOf(tradedOf(space))}${modes ? ", over the cycle" : ""}.`,
      onPick: ({ x }) => select(rows.findIndex((row) => row[tradedOf(space)] === x)),
      below: [
        table(rows, [
          orderColumn(rows),
          ...quantityColumns(names),
          ...(modes ? [{ title: "", cell: button, numeric: true }] : []),
        ]),
        modes && element("h2", {}, `The settings of no. ${chosen + 1}`),
        modes && optimaTable(space, modes),
      ],
    };
  },
  downloads: (space) => downloadRow(space, () => frontRequest(space), { csv: "Trade-off CSV" }),
};
