// The map, with a value looked up by typing or pointing, and the map as a surface.

import { box, element, stat, stats, warningList } from "../../draw/dom.js";
import { amount, intervalText, number, place, quantityOf, titleOf, withInterval } from "../../draw/format.js";
import * as maps from "../../draw/map.js";
import { hasPlane, nearestSettings } from "../../draw/plane.js";
import { headlineStats, sampleCaption } from "../../draw/summary.js";
import { surfacePainter, turnSurface } from "../../draw/surface.js";
import { errorNotice } from "../controls.js";
import { leaveOut } from "../correcting.js";

/** @import {Answer} from "../panel.js" */
/** @import {Tab, Workspace} from "../workspace.js" */

/**
 * Sliders can reach settings that were never measured together.
 * @param {Scene} scene
 * @returns {Answer | null}
 */
export function emptySlice(scene) {
  if (scene.map.inside.some((cells) => cells.includes(true))) return null;
  const moves = Object.entries(scene.points.length ? nearestSettings(scene) : {}).map(
    ([name, value]) => `${quantityOf(name)} towards ${amount(name, value, 3)}`,
  );
  return { caption: `Nothing was measured near these settings. Move ${moves.join(" and ") || "a slider"}.` };
}

/** @param {Scene} scene */
export const sceneCaption = (scene) =>
  `${maps.sliceCaption(scene)} ${scene.model.where ? "" : sampleCaption(scene.points.length, scene.dataset.rows)}`;

/** @param {Workspace} space */
function axesOf(space) {
  const { x, y } = space.slice();
  return y ? [x, y] : [x];
}

/**
 * The model's own answer at the typed point, not the nearest cell's.
 * @param {Workspace} space
 * @returns {Promise<{point?: Point, nodes: import("../../draw/dom.js").Child[]}>}
 */
async function lookUp(space) {
  const axes = axesOf(space);
  const typed = axes.map((name) => [name, space.number(`at.${name}`)]);
  if (typed.some(([, value]) => value === undefined)) return { nodes: [] };
  const at = { ...space.slice().fixed, ...Object.fromEntries(typed) };
  const point = { ...(await space.ask("predict", { query: at })), ...at };
  const figures = space.quantities.map((name) =>
    stat(quantityOf(name), amount(name, point[name]), intervalText(withInterval(point, name))),
  );
  const doubts = [
    ...(point.inside === false ? [`${place(point, axes)} is outside the measured region.`] : []),
    ...(point.reachable === false ? ["That is above the full-load curve."] : []),
  ];
  return { point, nodes: [box("stack readout", warningList(doubts), stats(...figures))] };
}

/** @type {Tab} */
export const map = {
  title: "Map",
  questions: (space) => [
    space.sliceControls(space.quantities),
    box(
      "stack tight",
      element("h2", {}, "Look up a point"),
      box("halves", ...axesOf(space).map((name) => space.field(`at.${name}`, titleOf(name)))),
    ),
  ],
  async answer(space) {
    const [scene, { point, nodes }] = await Promise.all([
      space.scene(space.choice("show", space.quantities)),
      lookUp(space).catch((error) => ({ point: undefined, nodes: [errorNotice(error)] })),
    ]);
    const beside = [...nodes, headlineStats(scene)];
    const contours = scene.map.y ? `Contours of ${titleOf(scene.map.target)}. ` : "";
    /** @type {Answer["onPick"]} */
    const onPick = ({ row, x, y }) => {
      if (row !== undefined) return leaveOut(space, [row]);
      const typed = axesOf(space).map((name, i) => [`at.${name}`, number([x, y][i])]);
      return space.change(Object.fromEntries(typed), true);
    };
    const caption = contours + sceneCaption(scene);
    return {
      ...(emptySlice(scene) ?? { painter: maps.valuePainter(scene, point), caption, onPick }),
      beside,
    };
  },
};

/** @type {Tab} */
export const surface = {
  title: "Surface",
  offered: (space) => space.slice().y !== undefined,
  questions: (space) => [space.sliceControls(space.quantities)],
  async answer(space) {
    const scene = await space.scene(space.choice("show", space.quantities));
    const painter = hasPlane(scene) ? surfacePainter(scene) : undefined;
    return (
      emptySlice(scene) ?? {
        painter,
        onDrag: turnSurface,
        caption: `Drag to turn it. ${sceneCaption(scene)}`,
        beside: [headlineStats(scene)],
      }
    );
  },
};
