// Where a model is unsure, and what to measure next.

import { box, element, stat, stats, table } from "../../draw/dom.js";
import { counted, number, percent } from "../../draw/format.js";
import * as maps from "../../draw/map.js";
import { BSFC } from "../../draw/names.js";
import { orderColumn, quantityColumns } from "../../draw/summary.js";
import { errorNotice } from "../controls.js";
import { sliceQuery } from "../slice.js";
import { emptySlice, sceneCaption } from "./map.js";

/** @import {Tab, Workspace} from "../workspace.js" */

const USUAL_COUNT = 5;
const PREFIX = "next.";

/** @param {Workspace} space */
function suggestRequest(space) {
  return {
    count: space.number(`${PREFIX}count`) ?? USUAL_COUNT,
    ...space.ranges(space.model.inputs, PREFIX),
  };
}

/**
 * @param {Workspace} space
 * @returns {Promise<import("../panel.js").Answer & {points: Point[]}>}
 */
async function suggestions(space) {
  /** @type {{points: Point[], expected_mape_pct?: number}} */
  const { points, expected_mape_pct: now } = await space.ask("suggest", { body: suggestRequest(space) });
  const list = table(points, [
    orderColumn(points),
    ...quantityColumns(space.model.inputs),
    {
      title: "Expected error once measured",
      cell: (point) => percent(point.expected_mape_pct),
      numeric: true,
    },
  ]);
  const figures = stats(
    stat("Expected error now", percent(now)),
    stat(`After ${counted(points.length, "point")}`, percent(points.at(-1)?.expected_mape_pct)),
  );
  return { points, below: [element("h2", {}, "What to measure next"), list], beside: [figures] };
}

/** @type {Tab} */
export const uncertainty = {
  title: "Uncertainty",
  questions: (space) => [
    space.sliceControls(space.targets),
    box(
      "stack tight",
      element("h2", {}, "What to measure next"),
      space.field(`${PREFIX}count`, "Number of points", `${USUAL_COUNT}`),
      ...space.model.inputs.map((name) => {
        const { min, max } = space.model.ranges[name];
        return space.rangeField(name, [number(min), number(max)], undefined, PREFIX);
      }),
    ),
  ],
  async answer(space) {
    const [scene, { points, ...around }] = await Promise.all([
      space.scene(space.choice("show", space.targets), { intervals: true }),
      suggestions(space).catch((error) => ({ points: [], beside: [errorNotice(error)] })),
    ]);
    if (!maps.hasIntervals(scene.map))
      return {
        ...around,
        caption: `The method ${space.model.method} gives no intervals. Train with auto to see them.`,
      };
    const what = scene.map.y
      ? `Half the width of the 95 % interval for a new measurement${scene.map.target === BSFC ? ", in per cent" : ""}.`
      : "";
    const plot = {
      painter: maps.uncertaintyPainter(scene, points),
      caption: `${what} ${sceneCaption(scene)}`,
    };
    return { ...around, ...(emptySlice(scene) ?? plot) };
  },
  downloads: (space) => [
    box(
      "row",
      space.downloadButton("Bench sheet for Excel", "suggest", () => ({
        body: suggestRequest(space),
        query: { format: "xlsx" },
      })),
      space.downloadButton("Bench sheet CSV", "suggest", () => ({
        body: suggestRequest(space),
        query: { format: "csv" },
      })),
      space.downloadButton("Intervals CSV", "map", () => ({
        query: { ...sliceQuery(space.slice()), intervals: true, format: "csv_long" },
      })),
      element("small", {}, "Fill the sheet in at the bench, and bring it back with “Add points…”."),
    ),
  ],
};
