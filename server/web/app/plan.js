// Which points to measure on an engine that has no data yet.

import { box, element, heading, stat, stats, table } from "../draw/dom.js";
import { percent, titleOf } from "../draw/format.js";
import { SPEED, TORQUE } from "../draw/names.js";
import { numberedTrace } from "../draw/overlays.js";
import { drawEnvelope } from "../draw/points.js";
import { modelLabel, orderColumn, quantityColumns } from "../draw/summary.js";
import { api, download } from "./api.js";
import { action } from "./controls.js";
import { Panel } from "./panel.js";
import { picker } from "./picker.js";

const USUAL_COUNT = 20;
const SPACES = [["curve", "Under a full-load curve"], ["ranges", "Within ranges"]]; // prettier-ignore
const LOADS = [TORQUE, "bmep_bar", "power_kw"];

/** @param {Panel} panel */
const hasCurve = (panel) => panel.query.space !== "ranges";

/**
 * The numbers of the settings' rows.
 * @param {Panel} panel
 */
const settingRows = (panel) =>
  Array.from({ length: Number(panel.query.settings) || 0 }, (_, i) => `${i + 1}`);

/**
 * Each setting's name and range. "Rail pressure (bar)" goes by `rail_pressure_bar`.
 * @param {Panel} panel
 */
function settingRanges(panel) {
  const rows = settingRows(panel);
  const { bounds, fixed } = panel.ranges(rows);
  const settings = rows.flatMap((row) => {
    const words = (panel.query[`name.${row}`] ?? "")
      .toLowerCase()
      .replace("%", " pct")
      .replace(/°(?!\p{L})/u, " deg")
      .match(/[\p{L}\d]+/gu);
    const ends = row in fixed ? [fixed[row], fixed[row]] : bounds[row];
    if (!words && !ends) return [];
    if (!words) throw new Error(`Setting ${row} needs a name.`);
    if (!ends || ends.includes(null)) throw new Error(`Setting ${row} needs both ends of its range.`);
    return [{ name: words.join("_"), ends }];
  });
  if (new Set(settings.map(({ name }) => name)).size < settings.length)
    throw new Error("Two settings have the same name.");
  return Object.fromEntries(settings.map(({ name, ends }) => [name, ends]));
}

/** @param {Panel} panel */
function typedCurve(panel) {
  const [speeds, torques] = [SPEED, TORQUE].map((name) => panel.numbers(`curve.${name}`));
  if (speeds.length === 0 || torques.length === 0) return null;
  if (speeds.length !== torques.length)
    throw new Error(`The curve has ${speeds.length} speeds and ${torques.length} torques.`);
  return speeds.map((speed, i) => ({ [SPEED]: speed, [TORQUE]: torques[i] }));
}

/**
 * Null until there is a space to plan in.
 * @param {Panel} panel
 */
async function planRequest(panel) {
  const curve = hasCurve(panel) ? ((await panel.files.curve?.text()) ?? typedCurve(panel)) : null;
  const { bounds, fixed } = panel.ranges(hasCurve(panel) ? [] : [SPEED, panel.choice("load", LOADS)]);
  const prior = panel.query.prior || null;
  if (!curve && !prior && Object.keys({ ...bounds, ...fixed }).length < 2) return null;
  return {
    count: panel.number("count") ?? USUAL_COUNT,
    full_load: curve,
    idle_rpm: curve ? panel.number("idle") : null,
    bounds: { ...bounds, ...settingRanges(panel) },
    fixed,
    prior,
  };
}

/** @param {Panel} panel */
function spaceFields(panel) {
  if (!hasCurve(panel))
    return [
      panel.rangeField(SPEED),
      panel.menu(
        "load",
        "Load as",
        LOADS.map((name) => [name, titleOf(name)]),
      ),
      panel.rangeField(panel.choice("load", LOADS)),
    ];
  const typed = [
    panel.field(`curve.${SPEED}`, "Its speeds (r/min)", "1000 2000 4000 5500"),
    panel.field(`curve.${TORQUE}`, "Its torques (Nm)", "140 220 220 190"),
  ];
  return [
    panel.fileField("curve", "Full-load curve", "A text file of speed and torque, or type it here."),
    ...(panel.files.curve ? [] : typed),
    panel.field("idle", "Idle speed (r/min)"),
  ];
}

/** @type {import("./panel.js").Topic<Panel>} */
const plan = {
  title: "Plan",
  asksFirst: true,
  async questions(panel) {
    const rows = settingRows(panel);
    const priorLook = {
      name: "prior",
      caption: "Former map",
      none: "None",
      chosen: panel.query.prior,
      help: "This engine before a change, or a relative.",
    };
    const labelOf = (/** @type {Model} */ model) => model.status === "ready" && modelLabel(model);
    return [
      panel.field("count", "Number of points", `${USUAL_COUNT}`),
      panel.menu("space", "Where", SPACES),
      ...spaceFields(panel),
      ...rows.map((row) =>
        box(
          "stack tight",
          panel.field(`name.${row}`, `Setting ${row}`, "Such as Spark (deg)"),
          panel.rangeField(row, undefined, "Its range"),
        ),
      ),
      action("Add a setting", () => panel.change({ settings: `${rows.length + 1}` }, true), {
        name: "settings",
      }),
      await picker("models", priorLook, labelOf, (prior) => panel.change({ prior })),
    ];
  },
  async answer(panel) {
    const body = await planRequest(panel);
    if (!body)
      return {
        caption:
          "Give the engine’s full-load curve, or ranges of speed and load, to see the points that will make the best map.",
      };
    /** @type {{points: Point[], full_load: Point[] | null, expected_mape_pct?: number}} */
    const {
      points,
      full_load: curve,
      expected_mape_pct: error,
    } = await api("plans", { body, signal: panel.signal });
    const names = Object.keys(points[0]).filter(
      (name) => !/^(expected_|gain_)/.test(name) && typeof points[0][name] === "number",
    );
    const [x, y = x] = names;
    return {
      painter: () =>
        drawEnvelope([numberedTrace("Planned point", points, x, y)], x, y, { "Full load": curve }),
      caption:
        "The points, numbered by how much each adds. The sheet has them in the order in which to run them.",
      below: [box("long", table(points, [orderColumn(points), ...quantityColumns(names)]))],
      beside: [error != null && stats(stat("Expected error of the map", percent(error)))],
    };
  },
  downloads(panel) {
    const sheet = (/** @type {string} */ format) => async () => {
      const body = await planRequest(panel);
      if (!body) throw new Error("Give a full-load curve or ranges first.");
      await download("plans", { body, query: { format } });
    };
    const note = element("small", {}, "Fill the sheet in at the bench, and drop it on “New map”.");
    return [
      box(
        "row",
        action("Bench sheet for Excel", sheet("xlsx")),
        action("Bench sheet CSV", sheet("csv")),
        note,
      ),
    ];
  },
};

/** @type {View} */
export async function planView(visit) {
  const panel = new Panel(visit, "New engine");
  visit.show(
    heading("Plan the bench points", ["For an engine that has not been measured yet."]),
    box("card", panel.node),
  );
  await panel.open(plan);
}
