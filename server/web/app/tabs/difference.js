// A model against another, over the map.

import { box, element } from "../../draw/dom.js";
import { nameOf, unitOf } from "../../draw/format.js";
import * as maps from "../../draw/map.js";
import { insideOnly, matricesOf } from "../../draw/plane.js";
import { NO_DATASET, meanDifferences, modelLabel } from "../../draw/summary.js";
import { Slicer, sameInput, sliceQuery } from "../slice.js";
import { emptySlice } from "./map.js";

/** @import {Tab, Workspace} from "../workspace.js" */

/**
 * The baseline's inputs that this model lacks, such as a sweep's settings.
 * @param {Workspace} space
 * @param {Model} baseline
 */
function baselineSettings({ model, query }, baseline) {
  const slicer = new Slicer(baseline, NO_DATASET, []);
  const names = baseline.inputs.filter((name) => !model.inputs.some((own) => sameInput(own, name)));
  return { slicer, values: slicer.valuesOf(names, query) };
}

/**
 * @param {Workspace} space
 * @param {Model} baseline
 */
const comparisonQuery = (space, baseline) => ({
  baseline: baseline.id,
  ...baselineSettings(space, baseline).values,
});

/** @param {Workspace} space */
const isRelative = (space) => space.query.difference !== "absolute";

/**
 * @param {Workspace} space
 * @param {string} format
 */
async function exportCall(space, format) {
  const baseline = await space.baseline();
  if (!baseline) throw new Error("Choose the model to compare with first.");
  const quantity = format !== "html" && isRelative(space) ? "difference_pct" : null;
  return { query: { ...sliceQuery(space.slice()), ...comparisonQuery(space, baseline), format, quantity } };
}

/** @type {Tab} */
export const difference = {
  title: "Difference",
  async questions(space) {
    const [chooser, baseline] = await Promise.all([
      space.baselinePicker("Choose a model"),
      space.baseline().catch(() => null),
    ]);
    const { slicer, values = {} } = baseline ? baselineSettings(space, baseline) : {};
    const sliders = Object.entries(values).map(([name, value]) =>
      slicer?.slider(name, value, (changed) => space.change(changed)),
    );
    return [
      chooser,
      space.menu("difference", "Difference in", [
        ["", "Per cent"],
        ["absolute", unitOf(space.model.target) || "Its own unit"],
      ]),
      space.sliceControls(),
      sliders.length > 0 && box("stack tight", element("h2", {}, "The other model’s settings"), ...sliders),
    ];
  },
  async answer(space) {
    const baseline = await space.baseline();
    if (!baseline) return { caption: "Choose the model to compare with." };
    const scene = await space.scene(space.model.target, {
      ...comparisonQuery(space, baseline),
      intervals: null,
    });
    const { map } = scene;
    const name = maps.differenceName(map, isRelative(space));
    if (
      insideOnly(map, matricesOf(map, name).value)
        .flat()
        .every((value) => value === null)
    )
      return (
        emptySlice(scene) ?? {
          caption: `This slice has no measured region in common with ${nameOf(baseline)}.`,
        }
      );
    return {
      painter: maps.differencePainter(scene, name),
      caption: `${maps.differenceCaption(map, modelLabel(baseline))} ${maps.sliceCaption(scene)}`,
      beside: [meanDifferences(map)],
    };
  },
  downloads(space) {
    const formats = Object.entries({
      html: "Comparison report",
      xlsx: "Difference in Excel",
      csv: "Difference CSV",
    });
    return [
      box(
        "row",
        ...formats.map(([format, caption]) =>
          space.downloadButton(caption, "map", () => exportCall(space, format)),
        ),
      ),
    ];
  },
};
